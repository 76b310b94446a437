import jax
import numpy as np
import pytest
from hypothesis import given, strategies as st
from sklearn.preprocessing import normalize

from prosit_jax import Graph, Presence, Refinement, link, project, refined, search, settle, smooth
from prosit_jax.evidence import relabel
from prosit_jax.graph import shared_words
from topic_core.ops.neighbours import Neighbours

N, SIZE = 40, 48


def random_graph(rng):
    weights = rng.random((SIZE, 12), np.float32) * (rng.random((SIZE, 12)) < 0.7)
    return Graph(rng.integers(N, size=(SIZE, 12)), weights * (np.arange(SIZE) < N)[:, None])


def dense(graph):
    links = np.zeros((SIZE, SIZE))
    np.add.at(links, (np.indices(graph.ids.shape)[0], graph.ids), graph.weights)
    return links


def test_shared_words_promote_a_neighbour_and_no_point_links_to_itself():
    ids = (np.arange(SIZE)[:, None] + np.arange(16)) % N
    chords, overlaps = np.tile(np.linspace(0, 0.9, 16), (SIZE, 1)), np.zeros((SIZE, 16))
    overlaps[:, 15] = 1
    graph = link(Neighbours(ids, chords), overlaps, N)
    assert [row[weights > 0].tolist() for row, weights in zip(*graph, strict=True)][3] == [18, 4, 5]
    assert not graph.weights[N:].any()


def test_smoothing_equals_dense_products_with_the_symmetric_graph():
    rng = np.random.default_rng(0)
    graph, vectors = random_graph(rng), normalize(rng.normal(size=(SIZE, 6)))
    found, links = smooth(vectors, graph, Refinement(smoothing_steps=3)), dense(graph)
    for _ in range(3):
        vectors = normalize(vectors + (links + links.T) / 2 @ vectors)
    np.testing.assert_allclose(found, vectors, atol=1e-5)


def test_projection_keeps_the_centred_cosines_of_low_rank_vectors():
    rng = np.random.default_rng(0)
    points = normalize(rng.normal(size=(SIZE, 9)) @ rng.normal(size=(9, 120)) + 1)
    found, centred = np.asarray(project(points, N)), normalize(points[:N] - points[:N].mean(0))
    np.testing.assert_allclose(found[:N] @ found[:N].T, centred @ centred.T, atol=1e-4)
    assert not found[N:].any()


def test_the_projection_learns_from_rows_past_a_whole_block():
    points = np.eye(3)[np.repeat([0, 1, 2], [256, 256, 88])]
    found, centred = np.asarray(project(points, 600)), normalize(points - points.mean(0))
    np.testing.assert_allclose(found @ found[-1], centred @ centred[-1], atol=1e-4)


def test_a_narrower_projection_keeps_the_axes_of_most_variance():
    points = normalize(np.random.default_rng(0).normal(size=(SIZE, 120)) * 0.7 ** np.arange(120))
    centred = points[:N] - points[:N].mean(0)
    expected = normalize(centred @ np.linalg.svd(centred)[2][:3].T)
    found = np.asarray(project(points, N, Refinement(width=3)))[:N]
    np.testing.assert_allclose(found @ found.T, expected @ expected.T, atol=1e-3)


@pytest.mark.parametrize("approximate", [False, True])
@pytest.mark.parametrize("n_points", [5, N])
def test_the_search_finds_the_nearest_points_and_no_padding(n_points, approximate):
    vectors = (
        normalize(np.random.default_rng(0).normal(size=(SIZE, 6))) * (np.arange(SIZE) < n_points)[:, None]
    )
    found, cosines = search(vectors, n_points, k=8, approximate=approximate), vectors @ vectors[:n_points].T
    k = min(8, n_points)
    np.testing.assert_array_equal(found.ids[:n_points, :k], np.argsort(-cosines)[:n_points, :k])
    np.testing.assert_allclose(found.cosines[:n_points, :k], -np.sort(-cosines)[:n_points, :k], atol=1e-5)
    assert (found.cosines[:n_points, k:] < -1).all()


def test_shared_words_are_the_tf_idf_cosines():
    rng = np.random.default_rng(0)
    holds, ids = rng.random((N, 60)) < 0.08, rng.integers(N, size=(512, 5))
    data = refined.prepare(rng.normal(size=(N, 4)), [list(map(str, row.nonzero()[0])) for row in holds])
    weighted = normalize(holds * np.log(N / holds.sum(0).clip(1)))[data.row_of_point[:N]]
    expected, is_other = (
        np.take_along_axis(weighted @ weighted.T, ids[:N], 1),
        ids[:N] != np.arange(N)[:, None],
    )
    np.testing.assert_allclose(
        shared_words(ids, data.rare_words)[:N][is_other], expected[is_other], atol=1e-5
    )


def test_settling_equals_a_literal_version():
    rng, options = np.random.default_rng(1), Refinement(settling_steps=2)
    graph, holds = random_graph(rng), rng.random((N, 9)) < 0.4
    vectors, smoothed = (normalize(rng.normal(size=(SIZE, 6))) for _ in range(2))
    start = np.where(np.arange(SIZE) < N, np.arange(SIZE) % 3, 4)
    found, shares = settle(start, vectors, smoothed, graph, Presence(*holds.nonzero()), 4, 9, options)

    def cosines(of, labels):
        return of[:N] @ normalize(np.eye(3)[labels].T @ of[:N]).T

    def scores(labels):
        members, words = np.eye(3)[labels], np.zeros((N, 3))
        for row in range(N):
            counts = np.delete(members, row, 0).T @ np.delete(holds, row, 0) + 0.1
            logs = np.log(counts / counts.sum(1, keepdims=True))
            words[row] = logs @ holds[row] / np.sqrt(max(holds[row].sum(), 1))
        votes = normalize(dense(graph)[:N, :N], "l1") @ members
        return (
            5 * cosines(smoothed, labels) + 10 * cosines(vectors, labels) + 2 * np.log(votes + 0.02) + words
        )

    labels = scores(scores(start[:N]).argmax(1)).argmax(1)
    assert found.tolist() == [*labels, *[4] * (SIZE - N)]
    np.testing.assert_allclose(shares[:N, :3], normalize(np.exp(scores(labels) / 4), "l1"), atol=1e-5)


@given(st.integers(0, 999), st.integers(1, 6))
def test_no_row_leaves_a_topic_that_would_grow_too_small(seed, least):
    rng = np.random.default_rng(seed)
    labels, best = rng.integers(9, size=SIZE), rng.choice(8, SIZE, p=rng.dirichlet([0.5] * 8))
    expected, needed = np.where(labels < 8, best, 8), np.bincount(labels, minlength=9).clip(max=least)
    while (stays := (np.bincount(expected, minlength=9) < needed)[labels]).any():
        expected[stays] = labels[stays]
    np.testing.assert_array_equal(jax.jit(relabel, static_argnums=2)(labels, best, 8, least), expected)


@pytest.mark.parametrize("width", [200, 800])
def test_narrow_and_wide_vectors_keep_their_main_axes(width):
    rng = np.random.default_rng(0)
    points = normalize(
        rng.normal(size=(300, 5)) @ rng.normal(size=(5, width)) + rng.normal(size=(300, width))
    )
    centred = points - points.mean(0)
    expected = normalize(centred @ np.linalg.svd(centred, full_matrices=False)[2][:5].T)
    found = np.asarray(project(points, 300, Refinement(width=5)))
    np.testing.assert_allclose(found @ found.T, expected @ expected.T, atol=1e-3)
