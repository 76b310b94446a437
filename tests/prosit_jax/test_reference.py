"""Real tweets, against what the authors' package returns."""

import json

import numpy as np
import pytest

from prosit_jax import ProSiT
from topic_core import metrics

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def tweets(data_dir):
    return [line.split() for line in (data_dir / "Tweet.txt").read_text().splitlines()]


@pytest.mark.parametrize("number", range(6))
def test_ladder_labels_and_descriptors_equal_the_authors(number, tweets, reference_dir):
    run = json.loads((reference_dir / "prosit_tweet.json").read_text())[number]
    vectors, entering = np.load(reference_dir / run["vectors"]), run["points_entering_each_iteration"]
    shared = []
    for at, beta in enumerate(words["beta"] for words in run["levels"][0]["by_beta"]):
        model = ProSiT(method="paper", alpha=run["alpha"], beta=beta, max_topics=25)
        model.fit(tweets, embeddings=vectors)
        assert model.ladder_["n_points"].tolist()[: len(entering) - 1] == entering[1:]
        assert [level.n_topics for level in model.levels_] == [level["n_topics"] for level in run["levels"]]
        for ours, theirs in zip(model.levels_, run["levels"], strict=True):
            pairs = set(zip(ours.labels.tolist(), theirs["labels"], strict=True))
            assert len(pairs) == ours.n_topics == len(set(theirs["labels"]))
            words, expected = ours.top_words(10), theirs["by_beta"][at]["descriptors"]
            shared += [len(set(words[a]) & set(expected[b])) / len(expected[b]) for a, b in pairs]
        scores = [metrics.coherence(level.top_words(10), tweets) for level in model.levels_]
        assert model.n_topics_ == model.levels_[np.argmax(scores)].n_topics
    assert np.mean(shared) >= 0.9


@pytest.mark.parametrize(("method", "encoder"), [("paper", "bow"), ("refined", None)])
def test_row_order_and_tile_size_change_nothing(method, encoder, tweets, reference_dir):
    vectors = np.load(reference_dir / "tweet.minilm.npy")

    def fit(order, **options):
        model = ProSiT(method=method, encoder=encoder, **options)
        return model.fit([tweets[row] for row in order], embeddings=None if encoder else vectors[order])

    order = np.random.default_rng(0).permutation(len(tweets))
    plain, shuffled = fit(np.arange(len(tweets))), fit(order, tile_size=300)
    np.testing.assert_array_equal(shuffled.labels_, plain.labels_[order])
    assert shuffled.top_words(20) == plain.top_words(20)
    assert shuffled.ladder_.equals(plain.ladder_)
