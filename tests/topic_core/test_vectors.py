import numpy as np
import pandas as pd
import pyarrow as pa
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
        (np.r_[np.ones((5000, 1)), [[1e60]]], r"row 5000 is too large for float32.* 1e\+60"),
        ([[1, 0], [1, -1e300]], "row 1 is too large"),
        (sparse.coo_matrix([[0, 1], [1e60, 0]]), "row 1 is too large"),
        (np.array([[0, 0], [1e-60, 2e-60]]), "row 1 is too small for float32.* 2e-60"),
        ([[1, 0], [np.inf, 1e60]], "row 1 holds NaN or infinity"),
        (pa.array([[1.0, 2.0], None]), "row 1 holds 'None' in place of a vector"),
        (pd.Series([np.nan, [1.0, 2.0]]), "row 0 holds 'nan' in place of a vector"),
        (pa.array([[1.0, 2.0], [3.0]]), "row 1 has 1 numbers, and row 0 has 2"),
        (pa.array([[1.0, 2.0], [3.0, None]]), "row 1 holds NaN"),
        (sparse.csr_array((2**16, 2**15)), "exceed the limit.*lsa"),
    ],
)
def test_refusals(vectors, message):
    with pytest.raises(InputError, match=message):
        as_vectors(vectors)


def datasets_column(rows):
    from datasets import Dataset

    return Dataset.from_dict({"vector": rows})["vector"]


@pytest.mark.parametrize(
    "column",
    [
        pa.array,
        lambda rows: pa.array([[9, 9], *rows], pa.large_list(pa.float32()))[1:],
        lambda rows: pa.chunked_array([rows[:1], rows[1:]], pa.list_(pa.float32(), 2)),
        lambda rows: pa.FixedShapeTensorArray.from_numpy_ndarray(np.array(rows)),
        lambda rows: pa.table({"vector": rows}),
        lambda rows: pd.Series(rows, [5, 1, 3], pd.ArrowDtype(pa.list_(pa.float64()))),
        lambda rows: pd.Series(list(np.array(rows))).to_numpy(),
        lambda rows: pd.DataFrame({"vector": rows}),
        lambda rows: np.array(rows, object),
        datasets_column,
    ],
)
def test_a_column_of_vectors_is_read_as_their_table(column):
    rows = [[1.0, 2.0], [0.0, -0.5], [3.0, 4.0]]
    vectors = as_vectors(column(rows), 3)
    assert vectors.dtype == np.float32
    assert vectors.tolist() == rows


def test_a_tiny_number_beside_ordinary_ones_is_only_rounded():
    assert as_vectors([[1e-60, 1.0]]).tolist() == [[0, 1]]


def test_distinct_points_ignore_order_zero_rows_and_the_sign_of_zero():
    points = distinct_points([[1, 0.0], [0, 0], [2, 3], [1, -0.0], [4, 5]])
    assert sorted(points.tolist()) == [[1, 0], [2, 3], [4, 5]]
    assert np.array_equal(points, distinct_points([[4, 5], [2, 3], [1, 0]]))


def test_huge_and_tiny_vectors_have_a_direction():
    vectors = np.array([[3e30, 4e30], [3e-30, 4e-30]], np.float32)
    np.testing.assert_allclose(directions_of(vectors, np.arange(2)), [[0.6, 0.8]] * 2, rtol=1e-6)
