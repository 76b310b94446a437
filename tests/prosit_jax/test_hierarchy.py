import jax
import numpy as np
import pytest
from sklearn.preprocessing import normalize

from prosit_jax import cut, ladder
from prosit_jax.hierarchy import choose_n_topics, clearest_level, tightness_by_level

N_CLUSTERS, CAPACITY = 500, 512


def clearest(steps, least=4, most=200):
    """`steps` maps a number of topics to how much higher every merge is that leaves fewer."""
    before = np.maximum(N_CLUSTERS - np.arange(CAPACITY), 1)
    heights = 1 + sum(rise * (before <= n_topics) for n_topics, rise in steps.items())
    return int(
        jax.jit(clearest_level, static_argnums=4)(
            np.float32(heights ** (1 / 0.15) / before), N_CLUSTERS, least, most, 200
        )
    )


@pytest.mark.parametrize("n_topics", [4, 7, 30, 150])
def test_the_clearest_level_is_where_merging_becomes_dear(n_topics):
    assert clearest({n_topics: 0.3}) == n_topics


@pytest.mark.parametrize(("fine_rise", "expected"), [(0.2, 5), (0.28, 40), (0.4, 40)])
def test_a_finer_level_wins_if_it_is_nearly_as_clear(fine_rise, expected):
    assert clearest({5: 0.3, 40: fine_rise}) == expected


def test_the_number_stays_in_range():
    steps = {5: 0.2, 100: 0.4}
    assert (clearest(steps), clearest(steps, most=30)) == (100, 5)
    assert clearest({5: 0.4, 100: 0.2}, least=20) == 100


def nested(spread, n=480):
    """Four themes of five parts, which lie `spread` from them. Smoothing has found only the themes."""
    rng, parts = np.random.default_rng(0), np.arange(n) % 20
    themes, own = np.eye(32)[parts % 4], np.eye(32)[4 + parts] + 0.02 * rng.normal(size=(n, 32))
    vectors = normalize(themes + spread * own)
    return vectors, ladder(vectors, normalize(themes + 0.01 * own), n)


def test_tightness_is_the_root_of_the_mean_cosine_in_each_points_topic():
    vectors, tree = nested(1.0)
    tightness = jax.jit(tightness_by_level)(tree)
    for n_topics in (1, 4, 11, 300):
        labels = np.asarray(cut(tree.merges, tree.n_clusters, n_topics))[tree.clusters]
        members = [vectors[labels == topic] for topic in range(n_topics)]
        means = [
            (each @ each.T)[~np.eye(len(each), dtype=bool)].sum() / max(len(each) - 1, 1) for each in members
        ]
        expected = sum(np.sqrt(mean * len(each)) for mean, each in zip(means, members, strict=True)) / len(
            labels
        )
        assert tightness[n_topics] == pytest.approx(expected, abs=1e-3)


def test_a_clear_level_stays_and_a_vague_one_goes_finer():
    clear, vague = nested(0.3)[1], nested(2.0)[1]
    assert choose_n_topics(clear, 4, 0.8, 10) == choose_n_topics(vague, 4, 0.0, 10) == 4
    assert choose_n_topics(vague, 4, 0.8, 10) == 10
    assert 10 < choose_n_topics(vague, 4, 0.8, 200) <= choose_n_topics(vague, 4, 1.0, 200) <= 480 // 6
