import numpy as np
import pytest
from scipy import sparse

from topic_core import InputError, distinct_points
from topic_core.vectors import as_vectors, directions_of


def test_a_mapped_float32_file_is_not_copied(tmp_path):
    np.save(tmp_path / "x.npy", np.ones((3, 2), np.float32))
    mapped = np.load(tmp_path / "x.npy", mmap_mode="r")
    assert np.shares_memory(as_vectors(mapped), mapped)


@pytest.mark.parametrize(
    ("vectors", "message"),
    [
        ([[1, 2], [3]], "table of numbers"),
        ([["a", "b"]], "table of numbers"),
        (np.ones((2, 2), complex), "table of numbers"),
        (np.ones(3), r"not \(3,\)"),
        (np.ones((3, 0)), r"not \(3, 0\)"),
        (np.r_[np.ones((5000, 1)), [[1e60]]], "row 5000 holds NaN or infinity"),
        (sparse.csr_array((2**16, 2**15)), "exceed the limit.*lsa"),
    ],
)
def test_refusals(vectors, message):
    with pytest.raises(InputError, match=message):
        as_vectors(vectors)


def test_distinct_points_ignore_order_zero_rows_and_the_sign_of_zero():
    points = distinct_points([[1, 0.0], [0, 0], [2, 3], [1, -0.0], [4, 5]])
    assert sorted(points.tolist()) == [[1, 0], [2, 3], [4, 5]]
    assert np.array_equal(points, distinct_points([[4, 5], [2, 3], [1, 0]]))


def test_huge_and_tiny_vectors_have_a_direction():
    vectors = np.array([[3e30, 4e30], [3e-30, 4e-30]], np.float32)
    np.testing.assert_allclose(directions_of(vectors, np.arange(2)), [[0.6, 0.8]] * 2, rtol=1e-6)
