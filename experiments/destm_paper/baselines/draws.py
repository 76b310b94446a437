"""The collapsed Gibbs draws that the baselines share: a token's topic, and a spike-and-slab selector.

DESTM's public topic draw takes one prior for all documents and one for all words. Selectors give each
document and each word its own, so it does not fit here.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.experimental.xla_metadata import set_xla_metadata
from jax.scipy.special import gammaln
from scipy import special

from experiments.destm_paper.baselines.corpus import count


def in_turn(n_steps: int, step: Callable[[Array, Any], Any], start: Any) -> Any:
    """A `fori_loop` that XLA compiles into one CPU function, and does not dispatch operation by operation."""
    end = jax.jit(lambda start: lax.fori_loop(0, n_steps, step, start))(start)
    return set_xla_metadata(end, xla_cpu_small_call="true", inlineable="false")


def at(array: Array, index: Array) -> Array:
    """`array[index]`, without the handling of negative indices that would slow a loop over tokens."""
    return lax.dynamic_index_in_dim(array, index, keepdims=False, allow_negative_indices=False)


def put(array: Array, index: Array, value: Array) -> Array:
    """`array.at[index].set(value)`, in the form that XLA can compile into such a loop."""
    return lax.dynamic_update_index_in_dim(array, value, index, 0, allow_negative_indices=False)


def add(array: Array, index: Array, value: Array | int) -> Array:
    return put(array, index, at(array, index) + value)


def choose(weights: Array, uniform: Array) -> tuple[Array, Array]:
    """The option that a uniform number falls on, and how far into it, which is uniform again."""
    target = uniform * weights.sum()
    option, rest = lax.while_loop(
        lambda found: (found[1] >= at(weights, found[0])) & (found[0] < len(weights) - 1),
        lambda found: (found[0] + 1, found[1] - at(weights, found[0])),
        (0, target),
    )
    return option, rest / at(weights, option)


def draw_topics(
    key: Array, topics: Array, words: Array, documents: Array, document_prior: Array, word_prior: Array
) -> Array:
    """Redraw each token's topic in turn, as in LDA. The priors are (documents, K) and (V, K)."""
    uniforms, n_topics = jax.random.uniform(key, topics.shape), word_prior.shape[1]
    prior_in_all = word_prior.sum(0)

    def draw(token: Array, carry: tuple[Array, list[Array]]) -> tuple[Array, list[Array]]:
        # The counts by document, by word and in all are flat, and these are the token's rows in them.
        (drawn, counts), rows = carry, (at(documents, token) * n_topics, at(words, token) * n_topics, 0)
        counts = [add(part, row + at(topics, token), -1) for part, row in zip(counts, rows, strict=True)]
        in_document, of_word, in_all = (
            lax.dynamic_slice_in_dim(part, row, n_topics, allow_negative_indices=False)
            for part, row in zip(counts, rows, strict=True)
        )
        mix = in_document + at(document_prior, at(documents, token))
        emission = (of_word + at(word_prior, at(words, token))) / (in_all + prior_in_all)
        topic, _ = choose(mix * emission, at(uniforms, token))
        return put(drawn, token, topic), [
            add(part, row + topic, 1) for part, row in zip(counts, rows, strict=True)
        ]

    by_word = count(words, topics, word_prior.shape)
    counts = [count(documents, topics, document_prior.shape).ravel(), by_word.ravel(), by_word.sum(0)]
    return in_turn(len(topics), draw, (topics, counts))[0]


class SpikeAndSlab(NamedTuple):
    """A Dirichlet prior of `strong` where a selector is on, plus `weak` everywhere.

    A row's selectors are on at a rate that is drawn from Beta(`on`, `off`).
    """

    strong: float
    weak: float = 1e-12
    on: float = 1.0
    off: float = 1.0

    def dirichlet(self, selectors: Any) -> Any:
        return self.strong * selectors + self.weak


def draw_selectors(key: Array, selectors: Array, counts: Array, prior: SpikeAndSlab, n_tokens: int) -> Array:
    """Redraw (rows, options) selectors given the counts of the same shape, one after another."""
    n_options = selectors.shape[1]

    # The log odds have a part from the option's own count, and a part from how many others are on.
    on, off = (special.gammaln(np.arange(n_tokens + 1) + prior.dirichlet(is_on)) for is_on in (1, 0))
    own = jnp.asarray(on - on[0] - off + off[0])[counts.astype(int)]
    n_on = np.arange(n_options + 1)
    in_all = prior.strong * n_on + n_options * prior.weak
    normaliser = gammaln(in_all + counts.sum(1, keepdims=True)) - special.gammaln(in_all)
    others = np.log((prior.on + n_on[:-1]) / (prior.off + n_options - n_on[1:])) - jnp.diff(normaliser)
    evidence = (own + jax.random.logistic(key, own.shape)).ravel()

    def draw_row(row: Array, drawn: Array) -> Array:
        def draw(place: Array, carry: tuple[Array, Array]) -> tuple[Array, Array]:
            drawn, n_on = carry[0], carry[1] - at(selectors.ravel(), place)
            is_on = at(evidence, place) + at(at(others, row), n_on) > 0
            return put(drawn, place, is_on), n_on + is_on

        first = row * n_options
        return lax.fori_loop(first, first + n_options, draw, (drawn, at(selectors, row).sum()))[0]

    return in_turn(len(selectors), draw_row, selectors.ravel()).reshape(selectors.shape)
