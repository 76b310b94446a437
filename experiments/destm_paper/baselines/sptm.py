"""The pseudo-document topic model (PTM) of Zuo et al. (2016), and its sparse form (SPTM).

Each text belongs to one of a fixed number of long documents, and takes its topics from that document's mix.
In SPTM a long document selects its topics. In PTM every selector stays on.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from experiments.destm_paper.baselines.corpus import Corpus, Estimates, count, normalise
from experiments.destm_paper.baselines.draws import (
    SpikeAndSlab,
    add,
    at,
    choose,
    draw_selectors,
    draw_topics,
    in_turn,
    put,
)

STRIDE = 4  # tokens that one pass over the long documents takes in
GROUP = 40  # a draw picks a group of long documents, and then one of the group


class Priors(NamedTuple):
    n_topics: int
    sparse: bool = True
    n_long: int = 1000
    topics: SpikeAndSlab = SpikeAndSlab(0.1, on=0.1)  # α and γ₀
    beta: float = 0.01
    smoothing: float = 0.01  # λ, of the long documents' sizes. The paper gives none, and this is tomotopy's.


class State(NamedTuple):
    topics: Array  # (tokens,)
    long: Array  # (texts,) each text's long document
    selectors: Array  # (long documents, K)


def init(key: Array, corpus: Corpus, priors: Priors) -> State:
    keys = jax.random.split(key)
    return State(
        jax.random.randint(keys[0], corpus.words.shape, 0, priors.n_topics),
        jax.random.randint(keys[1], (corpus.n_texts,), 0, priors.n_long),
        jnp.ones((priors.n_long, priors.n_topics), bool),
    )


def _long_topics(state: State, corpus: Corpus) -> Array:
    return count(state.long[corpus.texts], state.topics, state.selectors.shape)


def _earlier_in_text(state: State, corpus: Corpus, priors: Priors) -> Array:
    """For each token, how many before it in its text have its topic."""
    cells = corpus.texts * priors.n_topics + state.topics

    def step(token: Array, carry: tuple[Array, Array]) -> tuple[Array, Array]:
        seen = add(carry[1], at(cells, token), 1)
        return put(carry[0], token, at(seen, at(cells, token)) - 1), seen

    return in_turn(len(cells), step, (jnp.zeros(len(cells)), jnp.zeros(corpus.n_texts * priors.n_topics)))[0]


class _Seating(NamedTuple):
    counts: Array  # (long documents, K) tokens
    sizes: Array  # (long documents,) texts
    # (K, long documents) counts plus prior. A weak prior would not survive adding and subtracting.
    mixes: Array
    totals: Array  # (long documents,) their sums


def draw_long_documents(key: Array, state: State, corpus: Corpus, priors: Priors) -> Array:
    """Redraw each text's in turn: its size + λ, times the probability of the text's topics in it."""
    uniforms = jax.random.uniform(key, state.long.shape)
    own = count(corpus.texts, state.topics, (corpus.n_texts, priors.n_topics))
    prior, earlier = priors.topics.dirichlet(state.selectors), _earlier_in_text(state, corpus, priors)

    def move(seating: _Seating, text: Array, long: Array, sign: int) -> _Seating:
        counts = add(seating.counts, long, sign * at(own, text))
        row = at(counts, long) + at(prior, long)
        mixes = lax.dynamic_update_index_in_dim(seating.mixes, row, long, 1)
        return _Seating(counts, add(seating.sizes, long, sign), mixes, put(seating.totals, long, row.sum()))

    def draw(text: Array, carry: tuple[Array, _Seating]) -> tuple[Array, _Seating]:
        seating = move(carry[1], text, at(state.long, text), -1)
        first, end = at(corpus.starts, text), at(corpus.starts, text + 1)

        def times_tokens(step: Array, weights: Array) -> Array:
            above = below = 1.0
            for token in [first + step * STRIDE + place for place in range(STRIDE)]:
                above *= jnp.where(
                    token < end, at(seating.mixes, at(state.topics, token)) + at(earlier, token), 1
                )
                below *= jnp.where(token < end, seating.totals + (token - first), 1)
            return weights * above / below

        weights = lax.fori_loop(0, -((first - end) // STRIDE), times_tokens, seating.sizes + priors.smoothing)
        weights = jnp.pad(weights, (0, -priors.n_long % GROUP)).reshape(-1, GROUP)
        column, uniform = choose(sum(weights), at(uniforms, text))
        long = choose(lax.dynamic_index_in_dim(weights, column, 1, False), uniform)[0] * GROUP + column
        return put(carry[0], text, long), move(seating, text, long, 1)

    counts, sizes = _long_topics(state, corpus), jnp.zeros(priors.n_long).at[state.long].add(1)
    seating = _Seating(counts, sizes, (counts + prior).T, (counts + prior).sum(1))
    return in_turn(corpus.n_texts, draw, (state.long, seating))[0]


def sweep(key: Array, state: State, corpus: Corpus, priors: Priors) -> State:
    keys = jax.random.split(key, 3)
    state = state._replace(long=draw_long_documents(keys[0], state, corpus, priors))
    dirichlets = (
        priors.topics.dirichlet(state.selectors),
        jnp.full((corpus.n_words, priors.n_topics), priors.beta),
    )
    topics = draw_topics(keys[1], state.topics, corpus.words, state.long[corpus.texts], *dirichlets)
    state = state._replace(topics=topics)
    if not priors.sparse:
        return state
    selectors = draw_selectors(
        keys[2], state.selectors, _long_topics(state, corpus), priors.topics, len(topics)
    )
    return state._replace(selectors=selectors)


def estimates(state: State, corpus: Corpus, priors: Priors) -> Estimates:
    """A text's shares are its long document's, as section 5.3 of the DESTM paper has them."""
    mixes = normalise(_long_topics(state, corpus) + priors.topics.dirichlet(state.selectors))
    topic_words = count(state.topics, corpus.words, (priors.n_topics, corpus.n_words)) + priors.beta
    own = count(corpus.texts, state.topics, (corpus.n_texts, priors.n_topics)) + priors.topics.strong
    return Estimates(normalise(topic_words), mixes[state.long], normalise(own))
