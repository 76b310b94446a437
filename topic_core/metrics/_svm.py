"""Many linear SVMs on the same features, each with its own row weights, as one vmapped optax fit.

The objective is that of scikit-learn's default `LinearSVC`, one class against the rest:
½‖w‖² + Σᵢ weightᵢ · max(0, 1 − yᵢ w·xᵢ)², where x ends in a constant 1 for the intercept.

Its Hessian is at most M = I + 2 Xᵀ diag(weight) X for every class. In coordinates where M is the
identity, topics of very different sizes converge at the same rate, and L-BFGS needs tens of steps.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

MAX_STEPS = 300
MEMORY = 8
BACKTRACK = 0.3
TOLERANCE = 1e-6
BLOCK_ROWS = 1024
BATCH_VALUES = 2**21

matmul = partial(jnp.matmul, precision="highest")


class Problem(NamedTuple):
    """One training set in blocks of rows, padded with rows of weight 0. w = basis @ coefficients."""

    features: jax.Array | np.ndarray  # (blocks, rows, width), in the new coordinates
    classes: jax.Array | np.ndarray  # (blocks, rows)
    weights: jax.Array | np.ndarray  # (blocks, rows)
    penalty: jax.Array | np.ndarray  # (width,): ‖w‖² = Σ penalty · coefficient²


class Search(NamedTuple):
    """L-BFGS for one class. Every step tries one point, so no class waits for another's line search."""

    coefficients: jax.Array
    value: jax.Array
    direction: jax.Array
    memory: optax.OptState
    converged: jax.Array


def objective(coefficients: jax.Array, problem: Problem) -> tuple[jax.Array, jax.Array]:
    """Each class's value and gradient, by hand because autodiff would keep every block's margins."""

    def add_block(
        total: tuple[jax.Array, jax.Array], block: tuple[jax.Array | np.ndarray, ...]
    ) -> tuple[tuple[jax.Array, jax.Array], None]:
        features, classes, weights = block
        scores = matmul(coefficients, features.T)
        own = classes == jnp.arange(len(coefficients))[:, None]
        excess = jnp.where(own, jnp.minimum(scores - 1, 0), jnp.maximum(scores + 1, 0))
        pull = weights * excess
        return (total[0] + jnp.sum(pull * excess, axis=1), total[1] + 2 * matmul(pull, features)), None

    shrink = coefficients * problem.penalty
    return jax.lax.scan(add_block, (jnp.sum(coefficients * shrink, axis=1) / 2, shrink), problem[:3])[0]


def advance(search: Search, value: jax.Array, gradient: jax.Array) -> Search:
    """Move to the point just tried if it is lower; otherwise try a nearer one next."""
    tried = search.coefficients + search.direction
    ascent, memory = optax.scale_by_lbfgs(MEMORY).update(gradient, search.memory, tried)
    moved = Search(tried, value, -ascent, memory, jnp.sum(gradient**2) <= TOLERANCE * value)
    stayed = search._replace(direction=search.direction * BACKTRACK)
    # The objective is convex, so a slope that still falls proves a gain too small for float32 to show.
    lower = (value < search.value) | (jnp.sum(gradient * search.direction) <= 0)
    return jax.tree.map(partial(jnp.where, lower & ~search.converged), moved, stayed)


def fit(problem: Problem, n_classes: int, max_steps: int) -> tuple[jax.Array, jax.Array]:
    """The coefficients, (classes, width), and whether all of them converged."""

    def start(zeros: jax.Array) -> Search:
        memory = optax.scale_by_lbfgs(MEMORY).init(zeros)
        return Search(zeros, jnp.float32(jnp.inf), zeros, memory, jnp.bool_(False))

    def step(carry: tuple[jax.Array, Search]) -> tuple[jax.Array, Search]:
        steps, search = carry
        value, gradient = objective(search.coefficients + search.direction, problem)
        return steps + 1, jax.vmap(advance)(search, value, gradient)

    def unfinished(carry: tuple[jax.Array, Search]) -> jax.Array:
        return (carry[0] < max_steps) & ~carry[1].converged.all()

    search = jax.vmap(start)(jnp.zeros((n_classes, len(problem.penalty)), jnp.float32))
    _, search = jax.lax.while_loop(unfinished, step, (jnp.int32(0), search))
    return search.coefficients, search.converged.all()


@partial(jax.jit, static_argnames="n_classes")
def fit_batch(problems: Problem, n_classes: int, max_steps: int) -> tuple[jax.Array, jax.Array]:
    with jax.default_matmul_precision("highest"):  # for the products inside optax
        return jax.vmap(lambda problem: fit(problem, n_classes, max_steps))(problems)


def prepare(
    features: np.ndarray, classes: np.ndarray, weights: np.ndarray, shape: tuple[int, int]
) -> tuple[Problem, np.ndarray]:
    """The rows with a weight as a `Problem` of `shape` = (blocks, rows), and its basis, found in float64."""
    rows = np.flatnonzero(weights)
    padding = (0, shape[0] * shape[1] - len(rows))
    weights, rows = np.pad(weights[rows], padding), np.pad(rows, padding)
    features = features[rows]
    curvatures, axes = np.linalg.eigh(2 * (features.T * weights) @ features)
    scales = 1 / (1 + np.maximum(curvatures, 0))
    basis = axes * np.sqrt(scales)
    problem = Problem(
        (features @ basis).astype(np.float32).reshape(*shape, -1),
        classes[rows].astype(np.int32).reshape(shape),
        weights.astype(np.float32).reshape(shape),
        scales.astype(np.float32),
    )
    return problem, basis


def predictions(
    shares: np.ndarray, classes: np.ndarray, weights: np.ndarray
) -> Iterator[tuple[np.ndarray, bool]]:
    """For each row of `weights`, the class that its SVM gives every text, and whether the fit converged."""
    features = np.column_stack([shares, np.ones(len(shares))])
    n_classes, width = int(classes.max()) + 1, features.shape[1]
    n_rows = int(np.count_nonzero(weights, axis=1).max())
    block = min(BLOCK_ROWS, 1 << (n_rows - 1).bit_length())  # few distinct shapes, so few compilations
    shape = (-(-n_rows // block), block)
    values_per_fit = n_rows * width + n_classes * (block + 2 * MEMORY * width)
    n_batches = -(-len(weights) // max(1, BATCH_VALUES // values_per_fit))
    size = -(-len(weights) // n_batches)
    for first in range(0, len(weights), size):
        batch = weights[first : first + size]
        problems, bases = zip(*(prepare(features, classes, row, shape) for row in batch), strict=True)
        padded = problems + problems[:1] * (size - len(batch))
        stacked = jax.tree.map(lambda *leaves: np.stack(leaves), *padded)
        coefficients, converged = jax.device_get(fit_batch(stacked, n_classes, MAX_STEPS))
        for index, (row, basis) in enumerate(zip(batch, bases, strict=True)):
            trained = np.unique(classes[row > 0])  # as in LinearSVC, an unseen class is never predicted
            planes = basis @ coefficients[index, trained].T
            blocks = np.split(features, range(BLOCK_ROWS, len(features), BLOCK_ROWS))
            best = np.concatenate([(rows @ planes).argmax(axis=1) for rows in blocks])
            yield trained[best], bool(converged[index])
