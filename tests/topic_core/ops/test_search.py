import jax
import numpy as np
import pytest
from hypothesis import given, strategies as st
from sklearn.preprocessing import normalize

from topic_core.ops import own_search
from topic_core.ops.inverted_lists import InvertedLists, nearest_in_lists
from topic_core.ops.neighbours import Tile, highest, nearest
from topic_core.search import Index


def all_chords(queries, keys):
    return np.linalg.norm(queries[:, None].astype(np.float64) - keys, axis=2)


@pytest.mark.parametrize("tile", [Tile(7, 13), Tile(64, 384)])
@given(st.integers(0, 999), st.integers(3, 400), st.sampled_from(["random", "tied", "close"]))
def test_the_tiled_search_equals_the_dense_one(tile, seed, n_keys, kind):
    rng = np.random.default_rng(seed)
    keys = rng.normal(size=(400, 6))
    keys = {"random": keys, "tied": (keys > 0) + np.eye(6)[0], "close": 1 + keys * 1e-3}[kind]
    keys = normalize(keys).astype(np.float32)
    lengths, found = all_chords(keys[-20:], keys[:n_keys]), nearest(keys[-20:], keys, 3, n_keys, tile=tile)
    third = np.sort(lengths)[:, 2:3]
    expected = np.argsort(np.where(abs(lengths - third) <= 1e-6, third, lengths), kind="stable")[:, :3]
    np.testing.assert_array_equal(np.sort(found.ids), np.sort(expected))
    np.testing.assert_allclose(found.chords, np.take_along_axis(lengths, np.asarray(found.ids), 1), atol=1e-6)


def test_the_search_never_holds_all_pairs():
    points = jax.ShapeDtypeStruct((100_000, 16), np.float32)
    memory = jax.jit(nearest, static_argnums=2).lower(points, points, 15).compile().memory_analysis()
    assert memory.temp_size_in_bytes < 100_000**2 * 4 / 200


@given(st.integers(0, 999), st.integers(1, 16))
def test_cells_that_fit_their_places_lose_nothing(seed, size):
    """With every cell probed, and no more keys in one than a skim has places, the search is exact."""
    rng = np.random.default_rng(seed)
    keys, centres = (normalize(rng.normal(size=(n, 6))).astype(np.float32) for n in (160, 10))
    list_of_key = rng.permutation(np.minimum(np.arange(160) // size, 10))  # 10 stands for padding
    found = nearest_in_lists(keys[:30], keys, InvertedLists(centres, list_of_key), 5, 12, tile=Tile(8, 32))
    lengths = np.where(list_of_key < 10, all_chords(keys[:30], keys), np.inf)
    np.testing.assert_array_equal(np.sort(found.ids), np.sort(np.argsort(lengths)[:, :5]))


def test_a_skimmed_cell_gives_up_its_nearest_key_from_any_tile():
    rng = np.random.default_rng(0)
    keys, centres = (normalize(rng.normal(size=(n, 6))).astype(np.float32) for n in (900, 10))
    found = nearest_in_lists(
        keys, keys, InvertedLists(centres, rng.integers(10, size=900)), 2, 10, tile=Tile(8, 32)
    )
    np.testing.assert_array_equal(found.ids[:, 0], np.arange(900))


@given(st.integers(0, 999))
def test_lists_side_by_side_give_what_one_at_a_time_gives(seed):
    """Some lists are empty, some fill several tiles, and some have no queries."""
    rng = np.random.default_rng(seed)
    keys, centres = (normalize(rng.normal(size=(n, 6))).astype(np.float32) for n in (900, 20))
    given = keys[:70], keys, InvertedLists(centres, rng.choice(20, 900, p=rng.dirichlet([0.3] * 20))), 5, 8
    one, three = (nearest_in_lists(*given, tile=Tile(8, 32), at_once=at_once) for at_once in (1, 3))
    np.testing.assert_array_equal(three.chords, one.chords)
    np.testing.assert_array_equal(three.ids[one.chords < 3], one.ids[one.chords < 3])


def test_chunks_side_by_side_give_what_one_gives():
    points = normalize(np.random.default_rng(0).normal(size=(4200, 6))).astype(np.float32)
    found = Index(points[:500], None, Tile()).query(points, 3)
    np.testing.assert_array_equal(found.ids, nearest(points, points[:500], 3).ids)


@pytest.mark.slow
def test_the_search_by_cells_finds_most_neighbours_whatever_the_batch():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(300, 24))[rng.integers(300, size=20_000)] + rng.normal(size=(20_000, 24))
    points = normalize(points).astype(np.float32)
    index = Index(points, None, Tile(), is_approximate=True)
    found, true = index.query(points[:500], 10).ids, np.argsort(-points[:500] @ points.T)[:, :10]
    assert 0.95 <= (found[:, :, None] == true[:, None]).any(2).mean() < 1
    np.testing.assert_array_equal(index.query(points[7:9], 10).ids, found[7:9])


@pytest.mark.parametrize("n_keys", [4608, 4100])
def test_a_wide_tile_loses_no_neighbour_to_its_buckets(n_keys):
    """A query's nearest keys fill whole buckets, and padding lies nearer still."""
    rng = np.random.default_rng(0)
    keys, queries = normalize(rng.normal(size=(4608, 8))), normalize(rng.normal(size=(5, 8)))
    keys[::72] = normalize(queries[0] + 0.05 * rng.normal(size=(64, 8)))
    keys[n_keys:] = queries[1]
    found = nearest(queries, keys, 32, n_keys, tile=Tile(128, 8192))
    np.testing.assert_array_equal(found.ids, np.argsort(-queries @ keys[:n_keys].T)[:, :32])


def test_points_searched_among_the_runs_near_them_find_themselves_and_most_neighbours(monkeypatch):
    monkeypatch.setattr(own_search, "_RUNS_SEARCHED", 8)
    rng, n = np.random.default_rng(0), 4000
    points = normalize(
        rng.normal(size=(30, 12))[rng.integers(30, size=4090)] + 0.5 * rng.normal(size=(4090, 12))
    )
    found = jax.jit(own_search.among_near, static_argnums=2)(points.astype("f"), n, 10)
    ids, true = np.asarray(found.ids[:n]), np.argsort(-points[:500] @ points[:n].T)[:, :10]
    assert (ids[:, 0] == np.arange(n)).all() and ids.max() < n
    assert 0.9 <= (ids[:500, :, None] == true[:, None]).any(2).mean() < 1
    np.testing.assert_allclose(found.cosines[:n], (points[:n, None] * points[ids]).sum(2), atol=1e-5)


@pytest.mark.parametrize("axis", [0, 1])
def test_the_highest_score_is_found_at_any_sign_and_the_first_of_equal_ones_wins(axis):
    rng, values = np.random.default_rng(0), np.float32([-np.inf, -3e4, -1, -1e-9, 0, 1e-9, 1, 1.001])
    scores = np.minimum(rng.choice(values, (500, 37)), rng.choice(values, (500, 1)))
    np.testing.assert_array_equal(highest(scores if axis else scores.T, axis), scores.argmax(1))
