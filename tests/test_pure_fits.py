"""`refined.fit` and `guided.fit` under jit and vmap, against the estimators that are built on them."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from destm_jax import DESTM, GUIDED_DRAWS, guided
from experiments import corpora
from prosit_jax import Graph, ProSiT, Refinement, refined
from tests.complaints import complaints, hashed
from topic_core import InputError, TopicWarning, metrics, tokenize

FRAME = complaints()
TEXTS = FRAME.text.tolist()
THEMES = np.unique(FRAME.theme, return_inverse=True)[1]


@pytest.fixture(scope="module")
def data():
    return guided.prepare(hashed(TEXTS), tokenize(TEXTS))


@pytest.fixture(scope="module")
def hwu64(data_dir):
    """Enough texts for the ladder to make the clusters."""
    corpus = corpora.load("HWU64").sample(1700)
    return corpus.texts, corpus.vectors()


def traced_once(function):
    """`function` under jit and vmap. A second call with other values must not trace it again."""
    traces = []

    def counted(*cell):
        traces.append(cell)
        assert len(traces) == 1
        return function(*cell)

    return jax.jit(jax.vmap(counted))


@pytest.mark.slow
def test_each_vmapped_refined_cell_has_the_estimators_labels(hwu64):
    texts, vectors = hwu64
    data, n_topics, own = refined.prepare(vectors, tokenize(texts)), [0, 64, 40], [10.0, 10.0, 3.0]
    fit = traced_once(lambda n_topics, own: refined.fit(data, n_topics, Refinement(own=own)))
    found = fit(jnp.array(n_topics), jnp.array(own))
    assert not found.overflow.any()
    for cell in range(3):
        model = ProSiT(n_topics[cell] or None, refinement=Refinement(own=own[cell]))
        model.fit(texts, embeddings=vectors)
        np.testing.assert_array_equal(found.labels[cell], model.labels_)
        np.testing.assert_allclose(found.shares[cell, :, : model.n_topics_], model.doc_topic_, atol=1e-4)
    assert fit(jnp.array([5, 6, 7]), jnp.array([1.0, 2.0, 3.0])).n_topics.tolist() == [5, 6, 7]


@pytest.mark.slow
def test_each_vmapped_guided_cell_has_the_estimators_labels(hwu64):
    texts, vectors = hwu64
    data, betas = guided.prepare(vectors, tokenize(texts)), [300.0, 30.0]
    fit = traced_once(
        lambda key, beta: guided.fit(key, data, 40, guided.PRIORS._replace(beta=beta), max_topics=40)
    )
    found = fit(jax.vmap(jax.random.key)(jnp.arange(2)), jnp.array(betas))
    for seed, beta in enumerate(betas):
        model = DESTM(40, beta=beta, random_state=seed).fit(texts, embeddings=vectors)
        np.testing.assert_array_equal(found.labels[seed], model.labels_)
        assert (found.burn_in[seed], found.n_sweeps[seed]) == (model.burn_in_, len(model.trace_))


def test_a_number_past_the_capacity_is_flagged_and_padding_comes_last(data):
    within, past = (refined.fit(data.points, n, max_topics=16) for n in (4, 17))
    assert past.overflow and not within.overflow
    assert metrics.nmi(THEMES, np.asarray(within.labels)) == pytest.approx(1)
    assert np.bincount(within.labels).tolist() == [56, 48, 40, 32] and not within.shares[:, 4:].any()


def test_a_callers_graph_decides_the_topics(data):
    """Its links join the texts by the parity of their row, which their vectors know nothing of."""
    rows = np.arange(len(TEXTS))
    ids = (rows[:, None] + 2 * np.random.default_rng(0).integers(1, 88, (len(rows), 12))) % len(rows)
    fit = partial(refined.fit, data.points, 2, Refinement(smoothing_steps=30), max_topics=16)
    found = fit(graph=Graph(ids, np.ones(ids.shape, np.float32)))
    assert metrics.nmi(rows % 2, np.asarray(found.labels)) > 0.9 and not found.overflow
    assert fit(graph=Graph(ids + 1000, np.ones(ids.shape, np.float32))).overflow
    with pytest.raises(InputError, match=r"graph must be two \(176, k\) arrays"):
        fit(graph=Graph(ids[:9], np.ones((9, 12))))


@pytest.mark.slow
def test_a_replaced_draw_is_the_one_that_the_guided_fit_makes(data):
    alone = GUIDED_DRAWS._replace(table=lambda uniforms, state, batch, *_: batch.new_tables)
    priors = guided.PRIORS._replace(beta=1e-3)  # with which the usual draw would share nearly every table
    found = guided.fit(jax.random.key(0), data, 4, priors, max_topics=4, n_sweeps=5, draws=alone)
    assert found.trace.n_tables.tolist() == [len(TEXTS)] * 5


def test_a_refinement_is_a_grid_axis_and_is_saved(tmp_path):
    model = ProSiT(4, refinement=Refinement(votes=1.0), encoder=hashed)
    grid = model.grid(TEXTS, measures=["c_v"], own=[10.0, 0.5])
    grid.model(1).save(tmp_path)
    opened = ProSiT.load(tmp_path, encoder=hashed)
    assert grid.scores.own.tolist() == [10.0, 0.5] and opened.refinement == Refinement(own=0.5, votes=1.0)
    assert opened.confidence_.mean() < grid.model(0).confidence_.mean()
    np.testing.assert_array_equal(opened.doc_topic_.copy(), opened.fit(TEXTS).doc_topic_)


def test_a_refinement_that_cannot_apply_is_named():
    with pytest.raises(InputError, match="smoothing_steps must be a whole number"):
        ProSiT(refinement=Refinement(smoothing_steps=1.5)).fit(TEXTS)
    with pytest.warns(TopicWarning, match="Only method='refined' uses refinement"):
        ProSiT(method="paper", refinement=Refinement(own=1.0), encoder=hashed).fit(TEXTS)
