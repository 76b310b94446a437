"""A topic's words, by information gain on the documents nearest to its centroid."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.scipy.special import xlogy

from topic_core.kernels.neighbours import Tile, cosines, nearest, unit


class Presence(NamedTuple):
    """One entry for each distinct word of each document. Padding names a document past the last."""

    documents: Array
    words: Array


class Sample(NamedTuple):
    sizes: Array  # (topics,) sampled documents
    holders: Array  # (topics, words) how many of them hold each word


@partial(jax.jit, static_argnames="tile")
def assign(
    vectors: Array, centroids: Array, n_topics: Any = None, *, tile: Tile = Tile()
) -> tuple[Array, Array]:
    """Each vector's most similar centroid among the first `n_topics`, and its chord to it. Zeros get −1."""
    found = nearest(unit(vectors), unit(centroids), 1, n_topics, tile=tile)
    return jnp.where(vectors.any(1), found.ids[:, 0], -1), found.chords[:, 0]


@jax.jit
def topic_shares(vectors: Array, centroids: Array, n_topics: Any = None, temperature: Any = 1.0) -> Array:
    """The softmax of the cosines with the first `n_topics` centroids. The paper's temperature is 1."""
    live = jnp.arange(len(centroids)) < (len(centroids) if n_topics is None else n_topics)
    return jax.nn.softmax(cosines(unit(vectors), unit(centroids)) / temperature, where=live)


@partial(jax.jit, static_argnames=("n_topics", "n_words"))
def sample_words(
    labels: Array, chords: Array, presence: Presence, beta: Any, n_topics: int, n_words: int
) -> Sample:
    """Count the words in the ⌊β·size⌋ documents, at least one, that are nearest to each topic's centroid.

    A label of −1 is padding. Of documents equally near, the earlier is taken.
    """
    labels = jnp.where(labels < 0, n_topics, labels)
    sizes = jnp.zeros(n_topics + 1, jnp.int32).at[labels].add(1)
    order = jnp.lexsort((chords, labels))
    ranks = jnp.zeros_like(order).at[order].set(jnp.arange(len(order))) - (jnp.cumsum(sizes) - sizes)[labels]
    # The nudge keeps 0.7 × 10 from rounding down to 6.
    taken = jnp.minimum(jnp.maximum(jnp.floor(beta * sizes * (1 + 2e-7)).astype(jnp.int32), 1), sizes)
    sampled = jnp.where(ranks < taken[labels], labels, n_topics)
    topics = sampled.at[presence.documents].get(mode="fill", fill_value=n_topics)
    holders = jnp.zeros((n_topics, n_words), jnp.int32).at[topics, presence.words].add(1, mode="drop")
    return Sample(taken[:-1], holders)


@jax.jit
def information_gain(sample: Sample) -> Array:
    """(topics, words): the bits that a word's presence tells about "this topic against the rest"."""
    total, holding = jnp.maximum(sample.sizes.sum(), 1).astype(jnp.float32), sample.holders.sum(0)

    def term(count: Array, of_word: Array, of_topic: Array) -> Array:
        return xlogy(count, jnp.maximum(count * total, 1) / jnp.maximum(1.0 * of_word * of_topic, 1))

    def of_topic(topic: Sample) -> Array:
        size, both = topic
        others, lacking = total - size, total - holding
        held = term(both, holding, size) + term(holding - both, holding, others)
        return held + term(size - both, lacking, size) + term(others - holding + both, lacking, others)

    return jnp.maximum(lax.map(of_topic, sample) / (total * jnp.log(2)), 0)
