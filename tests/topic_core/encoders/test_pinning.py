"""A model reads new texts with the very encoder that it was fitted with."""

import json
import shutil
import warnings

import huggingface_hub
import numpy as np
import pytest

from tests.complaints import complaints
from tests.tiny_bert import write_checkpoint
from topic_core import InputError, TopicWarning, embed
from topic_core.encoders.encoder import Encoder, restored_encoder, saved_encoder
from topic_core.text.texts import as_texts

TEXTS = complaints().text[:20].tolist()
FIRST, SECOND = "a" * 40, "b" * 40


class Hub:
    """The real client, on a cache of our making. It is never let out to the network."""

    def __init__(self, folder):
        self.folder, self.downloads = folder / "models--some--model", 0
        (self.folder / "refs").mkdir(parents=True)

    def release(self, commit, seed, ref="main"):
        (self.folder / "refs" / ref).write_text(commit)
        return write_checkpoint(self.folder / "snapshots" / commit, seed=seed)

    def fetch(self, repository, local_files_only, client=huggingface_hub.snapshot_download, **options):
        if not local_files_only:
            self.downloads += 1
            raise ConnectionError("no route")
        return client(repository, local_files_only=True, cache_dir=self.folder.parent, **options)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    hub = Hub(tmp_path / "hub")
    monkeypatch.setattr(huggingface_hub, "snapshot_download", hub.fetch)
    return hub


def encode(encoder):
    return encoder.encode(as_texts(TEXTS), None, None)


def fitted(source):
    """The vectors of a fit, and what its manifest holds."""
    vectors = encode(encoder := Encoder(source))
    return vectors, json.loads(json.dumps(saved_encoder(encoder)))


def test_the_revision_of_the_fit_is_used_after_the_hub_has_moved_on(hub):
    hub.release(FIRST, seed=0)
    vectors, content = fitted("some/model")
    hub.release(SECOND, seed=1)
    assert content["encoder_pin"]["revision"] == FIRST
    assert not np.allclose(embed(TEXTS, "some/model"), vectors, atol=0.01)
    assert np.array_equal(encode(restored_encoder(content, {}, None)), vectors)
    assert np.array_equal(encode(restored_encoder(content, {}, "some/model")), vectors)
    assert hub.downloads == 0


def test_a_name_can_hold_a_commit_or_a_tag(hub):
    expected = embed(TEXTS, hub.release(FIRST, seed=0, ref="v1"))
    hub.release(SECOND, seed=1)
    for revision in FIRST, "v1":
        vectors, content = fitted(f"some/model@{revision}")
        assert np.array_equal(vectors, expected)
        assert content["encoder_pin"]["revision"] == FIRST


def test_a_revision_that_is_gone_is_an_error_unless_todays_files_are_the_same(hub):
    snapshot = hub.release(FIRST, seed=0)
    vectors, content = fitted("some/model")
    shutil.rmtree(snapshot)
    hub.release(SECOND, seed=1)
    with pytest.raises(InputError, match=f"at revision {FIRST}.*no route.*encoder=.*embeddings=.*fit again"):
        encode(restored_encoder(content, {}, None))
    (hub.release("c" * 40, seed=0) / "README.md").write_text("Only this is new.")
    assert np.array_equal(encode(restored_encoder(content, {}, None)), vectors)


@pytest.mark.parametrize(
    "change",
    [{"seed": 1}, {"pooling": ["cls_token"]}, {"normalize": False}, {"hidden_act": "relu"}, "tokenizer"],
    ids=str,
)
def test_a_folder_that_changes_after_the_fit_is_an_error(tmp_path, change):
    folder = write_checkpoint(tmp_path / "bert")
    vectors = encode(in_memory := Encoder(folder))
    if change == "tokenizer":
        file = folder / "tokenizer.json"
        file.write_text(file.read_text().replace('"the": 4, "and": 5', '"the": 5, "and": 4'))
    else:
        shutil.copytree(write_checkpoint(tmp_path / "other", **change), folder, dirs_exist_ok=True)
    for encoder in in_memory, restored_encoder(saved_encoder(in_memory), {}, None):
        with pytest.raises(InputError, match=r"have changed since the fit.*encoder="):
            encode(encoder)
    assert not np.array_equal(embed(TEXTS, folder), vectors)  # a new fit gets the new files


def test_a_folder_that_moved_is_asked_for_and_checked(tmp_path):
    vectors, content = fitted(write_checkpoint(tmp_path / "bert"))
    moved = (tmp_path / "bert").rename(tmp_path / "renamed")
    with pytest.raises(InputError, match=r"bert does not exist.*encoder="):
        encode(restored_encoder(content, {}, None))
    with warnings.catch_warnings(action="error", category=TopicWarning):
        assert np.array_equal(encode(restored_encoder(content, {}, moved)), vectors)
    with pytest.raises(InputError, match="have changed"):
        encode(restored_encoder(content, {}, write_checkpoint(tmp_path / "elsewhere" / "bert", seed=1)))
    with pytest.warns(TopicWarning, match="new labels mean nothing"):
        other = restored_encoder(content, {}, write_checkpoint(tmp_path / "other", seed=1))
    assert np.array_equal(encode(other), embed(TEXTS, tmp_path / "other"))


def test_an_encoder_named_for_supplied_vectors_is_pinned_without_a_download(hub):
    (encoder := Encoder("some/model")).pin_if_on_disk()
    assert encoder.pin is None
    hub.release(FIRST, seed=0)
    encoder.pin_if_on_disk()
    assert (encoder.pin.revision, hub.downloads) == (FIRST, 0)


def test_format_1_has_no_pin_and_takes_the_files_of_today(hub):
    expected = embed(TEXTS, hub.release(FIRST, seed=0))
    assert np.array_equal(encode(restored_encoder({"encoder": "some/model"}, {}, None)), expected)
