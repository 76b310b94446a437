"""From the sampler's mean mixes to each text's shares."""

import jax
import jax.numpy as jnp
from jax import Array, lax

from destm_jax.kernels.data import Links
from topic_core.kernels.blocks import Lists, add_lists

_NEIGHBOURS = 0.4  # under a half, so that they cannot outvote a pure table


def _with_neighbours(mix: Array, links: Links) -> Array:
    """Blend in the tables that a text could join. Its own is nearly always pure, and so overconfident."""
    totals = links.weights.sum(1, keepdims=True)
    parts = _NEIGHBOURS * links.weights / jnp.maximum(totals, 1e-30)

    def add_link(link: Array, blend: Array) -> Array:
        return blend + parts[:, link, None] * mix[links.ids[:, link]]

    return lax.fori_loop(0, parts.shape[1], add_link, jnp.where(totals > 0, (1 - _NEIGHBOURS) * mix, mix))


@jax.jit
def text_shares(
    table_mix: Array, own_mix: Array, first_copy: Array, links: Links | None
) -> tuple[Array, Array]:
    """Each text's shares, and the mix of its own tokens.

    Copies of a text are adjacent, and `first_copy` is the first of each text's. They have one posterior, so
    their mean is a better estimate, and keeps them in one topic.
    """
    mixes = jnp.hstack([table_mix if links is None else _with_neighbours(table_mix, links), own_mix])
    texts, n_copies = jnp.arange(len(mixes)), jnp.zeros(len(mixes), jnp.int32).at[first_copy].add(1)
    sums = add_lists(mixes, mixes, Lists(texts, texts + 1, jnp.maximum(n_copies - 1, 0)))
    shares, own = jnp.hsplit(sums[first_copy] / n_copies[first_copy, None], 2)
    return shares, own
