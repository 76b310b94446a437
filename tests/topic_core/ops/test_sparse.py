import jax
import numpy as np
import pytest
from hypothesis import given, strategies as st

from topic_core.ops import sparse
from topic_core.ops.blocks import stable_order

PRODUCTS = [jax.jit(sparse._row_by_row), jax.jit(sparse._by_scatter)]


@pytest.mark.parametrize("product", PRODUCTS, ids=["a CPU's", "an accelerator's"])
@given(st.integers(0, 2**32 - 1))
def test_a_product_equals_the_dense_one_and_ignores_padding(product, seed):
    rng, dense = np.random.default_rng(seed), np.zeros((21, 9))
    rows, columns, weights = rng.integers(21, size=50), rng.integers(9, size=50), rng.normal(size=50)
    values = (rng.normal(size=(9, 3)) * [1, 1e-6, 1e6]).astype("f")
    np.add.at(dense, (rows, columns), weights)
    found = product(values, sparse.from_entries(rows, columns, weights, 20))
    np.testing.assert_allclose(
        found / np.array([1, 1e-6, 1e6]), dense[:20] @ values / [1, 1e-6, 1e6], atol=1e-5
    )


def test_cells_under_vmap_each_have_their_own_links():
    rng, dense = np.random.default_rng(0), np.zeros((2, 8, 8))
    ids, weights, values = rng.integers(8, size=(2, 8, 3)), rng.random((2, 8, 3)), rng.random((8, 4), "f")
    np.add.at(dense, (*np.indices(ids.shape)[:2], ids), weights)
    found = jax.vmap(lambda *links: sparse.sparse_product(sparse.two_way(*links), values))(ids, weights)
    np.testing.assert_allclose(found, (dense + dense.swapaxes(1, 2)) / 2 @ values, atol=1e-5)


@pytest.mark.parametrize(("size", "most"), [(1, 0), (1000, 7), (1024, 2**31 - 1), (70_000, 2**20)])
def test_the_radix_sort_is_the_stable_argsort(size, most):
    numbers = np.random.default_rng(0).choice(np.linspace(0, most, 300).astype(np.int32), size)
    found = jax.jit(stable_order, static_argnums=1)(numbers, most)
    np.testing.assert_array_equal(found, np.argsort(numbers, kind="stable"))
