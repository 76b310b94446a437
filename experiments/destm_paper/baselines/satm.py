"""The self-aggregation topic model of Quan et al. (2015), after the STTM toolkit.

Each token has a long document and a topic. A sweep first works out how likely each text is to come from each
long document, and then redraws the tokens. These steps are no Gibbs sampler of any one distribution.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from experiments.destm_paper.baselines.corpus import Corpus, Estimates, count, normalise
from experiments.destm_paper.baselines.draws import at, choose, in_turn, put


class Priors(NamedTuple):
    n_topics: int
    n_long: int = 300
    concentration: float = 50.0  # K·α
    beta: float = 0.1
    threshold: float = 0.001  # a text's tokens go only to long documents that are likelier than this
    floor: float = 1e-10  # stands for a probability of zero
    empty: float = 0.0  # the whole product for a long document with no tokens. STTM has 1e-10.


class State(NamedTuple):
    topics: Array  # (tokens,)
    long: Array  # (tokens,) each token's long document


def init(key: Array, corpus: Corpus, priors: Priors) -> State:
    keys = jax.random.split(key)
    return State(
        jax.random.randint(keys[0], corpus.words.shape, 0, priors.n_topics),
        jax.random.randint(keys[1], corpus.words.shape, 0, priors.n_long),
    )


def sweep(key: Array, state: State, corpus: Corpus, priors: Priors) -> State:
    uniforms, every = jax.random.uniform(key, state.topics.shape), jnp.arange(priors.n_topics)
    alpha = priors.concentration / priors.n_topics
    by_long = count(state.long, state.topics, (priors.n_long, priors.n_topics))
    by_word = count(corpus.words, state.topics, (corpus.n_words, priors.n_topics))
    # Both stay as they are at the start of the sweep.
    sizes, word_long = (
        by_long.sum(1),
        count(corpus.words, state.long, (corpus.n_words, priors.n_long), jnp.int32),
    )
    per_token = 1 / jnp.maximum(sizes, 1)
    scale = priors.floor**-0.5  # of every factor alike, to keep products within the range of a float

    def candidates(first: Array, end: Array) -> tuple[Array, Array, Array]:
        """p(long document | text), a list that starts with those above the threshold, and their number."""

        def times_token(token: Array, product: Array) -> Array:
            factor = jnp.maximum(at(word_long, at(corpus.words, token)) * per_token, priors.floor)
            return product * jnp.where(sizes > 0, factor * scale, scale)

        start = jnp.where(sizes > 0, sizes / len(corpus.words), priors.empty)
        chances = normalise(lax.fori_loop(first, end, times_token, start))

        def enlist(long: Array, found: tuple[Array, Array]) -> tuple[Array, Array]:
            return put(found[0], found[1], long), found[1] + (at(chances, long) > priors.threshold)

        return chances, *lax.fori_loop(0, priors.n_long, enlist, (jnp.zeros(priors.n_long, int), 0))

    def draw_text(text: Array, carry: tuple[Array, ...]) -> tuple[Array, ...]:
        first, end = at(corpus.starts, text), at(corpus.starts, text + 1)
        chances, listed, n_listed = candidates(first, end)

        def draw_token(token: Array, carry: tuple[Array, ...]) -> tuple[Array, ...]:
            topics, longs, by_long, by_word, in_all = carry
            word, was_in, old = (
                at(corpus.words, token),
                at(state.long, token),
                every == at(state.topics, token),
            )
            of_word, in_all = at(by_word, word) - old, in_all - old
            emission = (of_word + priors.beta) / (in_all + corpus.n_words * priors.beta)

            def offer(place: Array, held: tuple[Array, ...]) -> tuple[Array, ...]:
                """Take a candidate with its share of the weight so far, and stretch the uniform number."""
                (by_long, chosen, total, uniform), long = held, at(listed, place)
                # The token is taken out here, since XLA would copy counts that this loop only read.
                by_long = put(by_long, was_in, at(by_long, was_in) - old * (place == 0))
                weight = at(chances, long) * (normalise(at(by_long, long) + alpha) * emission).sum()
                share = weight / (total + weight)
                taken = uniform < share
                uniform = jnp.where(taken, uniform / share, (uniform - share) / (1 - share))
                return by_long, jnp.where(taken, long, chosen), total + weight, uniform

            by_long, long, _, uniform = lax.fori_loop(
                0, n_listed, offer, (by_long, was_in, 0.0, at(uniforms, token))
            )
            topic, _ = choose((at(by_long, long) + alpha) * emission, uniform)
            new = every == topic
            by_long, by_word = put(by_long, long, at(by_long, long) + new), put(by_word, word, of_word + new)
            return put(topics, token, topic), put(longs, token, long), by_long, by_word, in_all + new

        return lax.fori_loop(first, end, draw_token, carry)

    return State(*in_turn(corpus.n_texts, draw_text, (*state, by_long, by_word, by_word.sum(0)))[:2])


def estimates(state: State, corpus: Corpus, priors: Priors) -> Estimates:
    """A text's share of a topic is in proportion to the probability of its words in that topic."""
    topic_words = normalise(
        count(state.topics, corpus.words, (priors.n_topics, corpus.n_words)) + priors.beta
    )
    scores = jax.ops.segment_sum(jnp.log(topic_words).T[corpus.words], corpus.texts, corpus.n_texts)
    own = count(corpus.texts, state.topics, scores.shape) + priors.concentration / priors.n_topics
    return Estimates(topic_words, jax.nn.softmax(scores), normalise(own))
