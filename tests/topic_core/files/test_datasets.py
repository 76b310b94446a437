from pathlib import Path

import datasets
import pytest

from topic_core import InputError
from topic_core.files import read_table

TRAIN = {"text": ["a late parcel", "a wrong bill", "no label"], "label": ["post", "bank", None]}


@pytest.fixture
def splits():
    features = datasets.Features(
        text=datasets.Value("string"), label=datasets.ClassLabel(names=["bank", "post"])
    )
    train = datasets.Dataset.from_dict({"text": TRAIN["text"], "label": [1, 0, -1]}, features)
    return datasets.DatasetDict(train=train, test=train.select([1]))


@pytest.fixture
def hub(monkeypatch, splits):
    """Stands in for the Hub, and records what it was asked for."""
    asked = []

    def load_dataset(name, configuration, split):
        asked.append((name, configuration, split))
        if name != "acme/complaints":
            raise ConnectionError(f"Couldn't reach\n{name}")
        return splits[split] if split else splits

    monkeypatch.setattr(datasets, "load_dataset", load_dataset)
    return asked


def test_a_saved_data_set_has_its_class_names(tmp_path, splits):
    splits["train"].save_to_disk(tmp_path)
    table = read_table(tmp_path)
    assert table.texts.tolist() == TRAIN["text"]
    assert table.column("label").tolist() == ["post", "bank", ""]
    with pytest.raises(InputError, match="no splits"):
        read_table(tmp_path, split="test")


def test_saved_splits(tmp_path, splits):
    splits.save_to_disk(tmp_path)
    table = read_table(tmp_path)
    assert table.texts.tolist() == TRAIN["text"]
    assert "split 'train'" in table.notes[0]
    assert read_table(tmp_path, split="test").texts.tolist() == ["a wrong bill"]
    with pytest.raises(InputError, match="'train', 'test'"):
        read_table(tmp_path, split="dev")


def test_hub_addresses(hub):
    assert read_table("hf://acme/complaints").texts.tolist() == TRAIN["text"]
    assert read_table(Path("hf://datasets/acme/complaints:en"), split="test").texts.tolist() == [
        "a wrong bill"
    ]
    assert hub == [("acme/complaints", None, None), ("acme/complaints", "en", "test")]


def test_a_failure_of_the_hub_is_one_line(hub):
    with pytest.raises(InputError, match="hf://acme/other cannot be loaded: Couldn't reach acme/other"):
        read_table("hf://acme/other")


def test_a_local_folder_is_not_read_in_place_of_the_hub(hub, tmp_path, monkeypatch):
    (tmp_path / "acme/complaints").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="also a local path"):
        read_table("hf://acme/complaints")
    assert hub == []
