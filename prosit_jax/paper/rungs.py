"""The host's side of the ladder: padding, chunks of a grid, and a retry with more capacity on overflow."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh

from prosit_jax.paper.ladder import Capacity, Ladder, State, advance, ascend, climb
from topic_core.errors import InputError
from topic_core.ops.blocks import bucket, coarse_bucket, padded
from topic_core.ops.compiling import quick_jit
from topic_core.ops.mesh import WHOLE, device_memory, fetch, place, sharded
from topic_core.ops.neighbours import NONE, Shortlist, Tile
from topic_core.search import Index
from topic_core.vectors import directions_of

MAX_LISTED = 1 << 27  # points × the largest group
_EXACT_ANYWAY = 8192  # so few points fill no more inverted lists than a query probes


class Rung(NamedTuple):
    threshold: float
    size: int
    centroids: Any  # None for a rung too large to keep


def group_capacity(needed: int, n_points: int, alpha: float) -> int:
    capacity = bucket(needed, 16)
    if capacity * n_points > MAX_LISTED:
        raise InputError(
            f"alpha={alpha:g} puts {needed - 1:,} of {n_points:,} points in one group, and groups that large "
            f"are past the limit of {MAX_LISTED:,} listed points in all. Use a smaller alpha."
        )
    return capacity


def _climb_grid(
    points: jax.Array,
    alphas: jax.Array,
    least: int,
    n_points: jax.Array,
    first: int,
    capacity: Capacity,
    mesh: Mesh | None,
) -> Ladder:
    if len(alphas) == 1:
        alone = sharded(partial(ascend, capacity=capacity, mesh=mesh), mesh, WHOLE, WHOLE)
        return jax.tree.map(lambda each: each[None], alone(points, n_points, alphas[0], least, first))
    mask = jnp.arange(len(points)) < n_points
    return jax.vmap(
        lambda alpha: climb(points, alpha, least, mask, iteration=first, capacity=capacity, mesh=mesh)
    )(alphas)


def climb_all(
    points: np.ndarray,
    alphas: Sequence[float],
    min_topics: int,
    capacity: Capacity,
    mesh: Mesh | None,
    first: int = 1,
) -> dict[float, list[Rung]]:
    """The rungs for each α. Cells that overflow climb again together, to share the first search."""
    size = coarse_bucket(len(points))
    placed, n_points = place((padded(points, size), np.int32(len(points))), mesh)
    climb_grid = quick_jit(_climb_grid, ("capacity", "mesh"), mesh, size * points.shape[1])
    done: dict[float, list[Rung]] = {}
    waiting = {capacity._replace(rungs=capacity.rungs + first - 1): list(alphas)}
    while waiting:
        capacity = min(waiting)
        step = max(1, device_memory(mesh) // (64 * capacity.rungs * capacity.topics * points.shape[1]))
        queue = waiting.pop(capacity)
        for chunk in (queue[start : start + step] for start in range(0, len(queue), step)):
            ladders = fetch(
                climb_grid(placed, np.array(chunk, np.float32), min_topics, n_points, first, capacity, mesh)
            )
            for alpha, ladder in zip(chunk, map(Ladder._make, zip(*ladders, strict=True)), strict=True):
                if ladder.group_needed > capacity.group:
                    group = group_capacity(int(ladders.group_needed.max()), len(points), max(chunk))
                    waiting.setdefault(capacity._replace(group=group), []).append(alpha)
                elif ladder.overflow:
                    waiting.setdefault(capacity._replace(rungs=4 * capacity.rungs), []).append(alpha)
                else:
                    done[alpha] = [
                        Rung(
                            float(threshold),
                            int(n),
                            np.array(centroids[:n]) if n <= capacity.topics else None,
                        )
                        for threshold, n, centroids in zip(
                            ladder.thresholds, ladder.sizes, ladder.centroids, strict=True
                        )
                        if n
                    ]
    return done


_advance = jax.jit(advance, static_argnums=2)


def _approximate_rung(
    points: np.ndarray, alpha: float, iteration: int, tile: Tile, mesh: Mesh | None
) -> np.ndarray:
    directions, size, group = (
        directions_of(points, np.arange(len(points))),
        bucket(len(points)),
        Capacity().group,
    )
    index = Index(directions, mesh, tile, is_approximate=True)
    while ((found := index.query(directions, group)).cosines[:, -1] > 1 - alpha / iteration).any():
        group = group_capacity(4 * group, len(points), alpha)
    nearby = Shortlist(padded(found.ids, size), padded(np.maximum(found.cosines, NONE), size, NONE))
    state = State(
        padded(points, size), padded(directions, size), jnp.int32(len(points)), nearby, jnp.int32(iteration)
    )
    following, n_points, _ = _advance(state, np.float32(alpha), tile)
    return np.asarray(following)[: int(n_points)]


def climb_approximately(
    points: np.ndarray, alpha: float, min_topics: int, capacity: Capacity, mesh: Mesh | None
) -> list[Rung]:
    """The same steps, with shortlists from the approximate search while the rungs are large."""
    rungs: list[Rung] = []
    while len(points) > max(_EXACT_ANYWAY, 4 * capacity.topics):
        points = _approximate_rung(points, alpha, len(rungs) + 1, capacity.tile, mesh)
        kept = points if len(points) <= capacity.topics else None
        rungs.append(Rung(1 - alpha / (len(rungs) + 1), len(points), kept))
    return rungs + climb_all(points, [alpha], min_topics, capacity, mesh, len(rungs) + 1)[alpha]
