"""The code that only a GPU or TPU gets, run on the CPU."""

from functools import partial
from unittest.mock import patch

import jax
import numpy as np
import pytest
from sklearn.base import clone
from sklearn.preprocessing import normalize

from destm_jax import DESTM
from experiments.accelerator_paths import accelerator_paths
from experiments.benchmarks.synthetic import clustered
from prosit_jax import Graph, ProSiT, Refinement, smooth
from tests.prosit_jax import test_refined as oracles

pytestmark = pytest.mark.slow


def test_smoothing_and_settling_equal_their_literal_versions():
    """Settling scatters the words in several runs, of which the last is not full."""
    with accelerator_paths(), patch("topic_core.ops.sparse._TERMS", 4 * 37):
        oracles.test_smoothing_equals_dense_products_with_the_symmetric_graph()
        oracles.test_settling_equals_a_literal_version()


def test_a_point_that_all_others_link_to_overflows_nothing_and_blurs_no_other():
    vectors = normalize(np.random.default_rng(0).normal(3, 1, (5000, 4)))
    ids = np.column_stack([np.zeros(5000, int), np.arange(5000) // 2])
    given = vectors, Graph(ids, np.tile([1e6, 1e-3], (5000, 1))), Refinement(smoothing_steps=1)
    links = ids[:, 1:], np.ones((5000, 1))
    expected = smooth(*given), smooth(vectors, Graph(*links))
    with accelerator_paths():
        np.testing.assert_allclose((smooth(*given), smooth(vectors, Graph(*links))), expected, atol=1e-5)


def test_whole_fits_give_what_the_cpu_paths_give():
    texts, vectors = clustered(1500, 16)
    texts[:2] = " ".join(texts[:150]), " ".join(texts[150:200])
    models = [
        ProSiT(8, neighbours="approximate"),
        DESTM(8, n_sweeps=6, block_size=32),
        DESTM(8, "paper", n_sweeps=6, block_size=32),
    ]
    expected = [clone(model).fit(texts, embeddings=vectors) for model in models]
    with accelerator_paths():
        for model, on_cpu in zip(models, expected, strict=True):
            np.testing.assert_array_equal(model.fit(texts, embeddings=vectors).labels_, on_cpu.labels_)
            np.testing.assert_allclose(model.doc_topic_, on_cpu.doc_topic_, atol=1e-4)


def test_a_grid_side_by_side_in_chunks_gives_what_its_cells_give_in_turn():
    texts, vectors = clustered(500, 16)
    grid = partial(ProSiT().grid, texts, embeddings=vectors, measures=[], n_topics=[5, 8], own=[3.0, 10.0])
    in_turn, chunks = grid(), []
    with (
        patch("prosit_jax.method.on_cpu", lambda _: False),
        patch("prosit_jax.method.device_memory", lambda _: 4 << 20),
        patch("prosit_jax.method.fetch", lambda x: chunks.append(x) or jax.device_get(x)),
    ):
        side_by_side = grid()
    assert [len(each.labels) for each in chunks if np.ndim(getattr(each, "labels", 0)) == 2] == [2, 2]
    for cell in range(4):
        np.testing.assert_array_equal(side_by_side.model(cell).labels_, in_turn.model(cell).labels_)
