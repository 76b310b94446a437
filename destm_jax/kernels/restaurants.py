"""The restaurant draw (the paper's l*, equation 5).

It ignores words and tables, so a sweep makes all its restaurant draws first. The table draws then replay
them in the same order, and see each restaurant as it was at that moment.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from destm_jax.kernels.categorical import choose, own_lanes, uniforms
from destm_jax.kernels.data import Data
from destm_jax.kernels.state import Design, Priors, State
from topic_core.errors import InputError
from topic_core.kernels.blocks import label_sums, lists_by, true_first
from topic_core.kernels.mesh import gather
from topic_core.kernels.neighbours import cosines


class Restaurants(NamedTuple):
    sizes: Array  # (slots,)
    sums: Array  # (slots, d) of the members' unit vectors


class Queue(NamedTuple):
    """Restaurant r holds `members[heads[r] : tails[r]]`.

    Each restaurant lists its members of the last sweep and then those of this one, both in the order of
    their turns. So texts leave at the head and arrive at the tail, and no list is ever rebuilt or stale.
    """

    members: Array
    heads: Array
    tails: Array


def restaurant_weights(restaurants: Restaurants, vectors: Array, seats: Array, alpha: Array) -> Array:
    """(1 + slots, lanes): α for a new restaurant, then Σ (1 + s(i, j)) over each one's other members."""
    own = jnp.arange(len(restaurants.sizes))[:, None] == seats
    others = restaurants.sizes[:, None] - own
    weights = others + cosines(restaurants.sums, vectors) - own * (vectors**2).sum(1)
    return jnp.vstack([jnp.full(len(seats), alpha), jnp.where(others > 0, jnp.maximum(weights, 0), 0)])


def _open_slots(restaurants: Restaurants, opens: Array) -> tuple[Array, Array]:
    """A slot for each text that opens a restaurant, and whether there were too few."""
    free, n_free = true_first(restaurants.sizes == 0)
    return free[jnp.cumsum(opens) - 1], opens.sum() > n_free


def _move(restaurants: Restaurants, vectors: Array, old: Array, new: Array) -> Restaurants:
    slots = jnp.arange(len(restaurants.sizes))[:, None]
    changes = (slots == new).astype(jnp.float32) - (slots == old)
    sizes = restaurants.sizes.at[new].add(1, mode="drop").at[old].add(-1, mode="drop")
    return Restaurants(sizes, restaurants.sums + jnp.matmul(changes, vectors, precision="highest"))


def keep_restaurants(
    key: Array, state: State, data: Data, priors: Priors, design: Design
) -> tuple[Array, Array]:
    """The guided method's choice: no text changes its restaurant."""
    return state.restaurants, jnp.bool(False)


def draw_restaurants(
    key: Array, state: State, data: Data, priors: Priors, design: Design
) -> tuple[Array, Array]:
    """Inside `sharded`: every text's next restaurant, and whether the slots ran out."""
    vectors, mesh = data.vectors, data.mesh
    seats, alpha, n_slots = state.restaurants, priors.alpha, design.restaurants
    if vectors is None:
        raise InputError("The paper's restaurant draw needs vectors: pass them to prepare.")

    def visit(carry: tuple[Restaurants, Array], block: tuple[Array, Array]) -> tuple[tuple, Array]:
        (restaurants, overflow), (texts, uniform) = carry, block
        live, mine = texts < data.n_texts, own_lanes(texts, mesh)
        chosen, total = choose(restaurant_weights(restaurants, vectors[mine], seats[mine], alpha), uniform[0])
        drawn = gather(jnp.where(total > 0, chosen - 1, seats[mine]), mesh)  # α = 0 can leave no choice
        slots, short = _open_slots(restaurants, live & (drawn < 0))
        old = jnp.where(live, seats[texts], n_slots)
        new = jnp.where(live, jnp.where(drawn < 0, slots, drawn), n_slots)
        return (_move(restaurants, vectors[texts], old, new), overflow | short), new

    # Summed afresh, so that rounding errors do not build up over the sweeps.
    restaurants = Restaurants(jnp.bincount(seats, length=n_slots), label_sums(vectors, seats, n_slots))
    carry, following = (restaurants, jnp.bool(False)), seats
    for group in data.groups:
        carry, drawn = lax.scan(visit, carry, (group.texts, uniforms(key, own_lanes(group.texts, mesh), 1)))
        following = following.at[group.texts].set(drawn, mode="drop")
    return following, carry[1]


def queue_of(old: Array, new: Array, data: Data, n_slots: int) -> Queue:
    turns = jnp.concatenate([group.texts.ravel() for group in data.groups])
    owners = [seats.at[turns].get(mode="fill", fill_value=n_slots) for seats in (old, new)]
    lists = lists_by(jnp.concatenate(owners), n_slots)
    return Queue(
        turns[lists.members % len(turns)], lists.starts, lists.starts + jnp.bincount(old, length=n_slots)
    )
