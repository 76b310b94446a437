"""The dual-sparse topic model of Lin et al. (2014): LDA whose texts select topics, and topics words.

It is sampled by collapsed Gibbs, as the DESTM paper says of all its models. A selector's odds include
the term for its being off, which the variational updates of the TopicModel4J toolkit leave out.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from experiments.destm_paper.baselines.corpus import Corpus, Estimates, count, normalise
from experiments.destm_paper.baselines.draws import SpikeAndSlab, draw_selectors, draw_topics


class Priors(NamedTuple):
    n_topics: int
    topics: SpikeAndSlab = SpikeAndSlab(0.1)  # π
    words: SpikeAndSlab = SpikeAndSlab(0.01)  # γ


class State(NamedTuple):
    topics: Array  # (tokens,)
    topic_selectors: Array  # (texts, K)
    word_selectors: Array  # (K, V)


def init(key: Array, corpus: Corpus, priors: Priors) -> State:
    return State(
        jax.random.randint(key, corpus.words.shape, 0, priors.n_topics),
        jnp.ones((corpus.n_texts, priors.n_topics), bool),
        jnp.ones((priors.n_topics, corpus.n_words), bool),
    )


def _counts(state: State, corpus: Corpus) -> tuple[Array, Array]:
    return (
        count(corpus.texts, state.topics, state.topic_selectors.shape),
        count(state.topics, corpus.words, state.word_selectors.shape),
    )


def _dirichlets(state: State, priors: Priors) -> tuple[Array, Array]:
    return priors.topics.dirichlet(state.topic_selectors), priors.words.dirichlet(state.word_selectors)


def sweep(key: Array, state: State, corpus: Corpus, priors: Priors) -> State:
    keys, (text_prior, word_prior) = jax.random.split(key, 3), _dirichlets(state, priors)
    topics = draw_topics(keys[0], state.topics, corpus.words, corpus.texts, text_prior, word_prior.T)
    text_topics, topic_words = _counts(state._replace(topics=topics), corpus)
    return State(
        topics,
        draw_selectors(keys[1], state.topic_selectors, text_topics, priors.topics, len(topics)),
        draw_selectors(keys[2], state.word_selectors, topic_words, priors.words, len(topics)),
    )


def estimates(state: State, corpus: Corpus, priors: Priors) -> Estimates:
    (text_topics, topic_words), (text_prior, word_prior) = _counts(state, corpus), _dirichlets(state, priors)
    shares = normalise(text_topics + text_prior)
    return Estimates(normalise(topic_words + word_prior), shares, shares)
