"""From finished chains to a fitted model's shares and words, and from those to new texts' shares."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from destm_jax.running import Run
from destm_jax.sweep import Info
from destm_jax.unseen import fold_in
from topic_core.kernels.blocks import bucket, padded
from topic_core.model.documents import Documents
from topic_core.model.topics import Learnt, Topics, Words, add_rows, rank_words
from topic_core.storage import Arrays, prefixed
from topic_core.text.corpus import Corpus

_CELLS = 1 << 24  # tokens × topics in one fold-in


def _of_rows(documents: Documents, values: np.ndarray, fill: Any) -> np.ndarray:
    """From the sampler's order to the input's."""
    rows = np.full((len(documents.places), *values.shape[1:]), fill, values.dtype)
    rows[documents.order] = values
    return rows


def _copies(documents: Documents) -> np.ndarray:
    """In the sampler's order, a number that texts with the same vector and the same tokens share."""
    keys = np.stack([documents.places, documents.corpus.distinct()[1]])[:, documents.order]
    return np.cumsum(np.diff(keys, prepend=-1).any(0)) - 1


def learnt_from(documents: Documents, runs: Sequence[Run], n_topics: int, method: str) -> Learnt:
    """The model is the chain with the best mean likelihood. Topics of different chains cannot be averaged."""
    best = int(np.argmax([run.trace.log_likelihood[run.burn_in :].mean() for run in runs]))
    run, copies = runs[best], _copies(documents)
    table_mix, own_mix, words, tokens = (np.asarray(mean)[..., :n_topics] for mean in run.estimates)
    # Copies have one posterior, so their mean is a better estimate, and keeps them in one topic.
    shares, own = (
        (add_rows(mix, copies) / np.float32(np.bincount(copies))[:, None])[copies]
        for mix in (table_mix, own_mix)
    )
    labels = _of_rows(documents, shares.argmax(1), -1)
    shares, own = _of_rows(documents, shares, 1 / n_topics), _of_rows(documents, own, 1 / n_topics)
    remoteness = documents.chords(labels, n_topics) if method == "guided" else -(shares * own).max(1)
    trace = {name: np.concatenate([getattr(run.trace, name) for run in runs]) for name in Info._fields}
    arrays = prefixed("trace", trace) | {"own_mix": own, "word_given_topic": words, "topic_tokens": tokens}
    arrays |= {name: _of_rows(documents, getattr(run, name), -1) for name in ("tables", "restaurants")}
    facts = {
        "method": method,
        "chain": best,
        "burn_in": [run.burn_in for run in runs],
        "n_sweeps": [len(run.trace.gamma) for run in runs],
        "gamma": float(run.trace.gamma[-1]),
        "delta": float(run.trace.delta[-1]),
    }
    return Learnt(shares, labels, remoteness, documents.centred_sums(labels, n_topics), facts, arrays)


def describe(documents: Documents, topics: Topics, facts: dict[str, Any], arrays: Arrays) -> Words:
    """Word distributions, and each topic's words without those that only the prior δ gives it.

    The paper ranks words by probability. The guided method ranks them by their part in the topic's
    divergence from the corpus, so that a word that is common everywhere does not lead every list.
    """
    words, delta = documents.corpus.words, facts["delta"]
    masses = arrays["topic_tokens"].astype(np.float64) + max(len(words), 1) * delta
    smoothed = arrays["word_given_topic"][: len(words)].T * masses[:, None]
    counts = add_rows(np.maximum(smoothed - delta, 0), topics.homes)
    components = add_rows(smoothed, topics.homes)
    components /= components.sum(1, keepdims=True)
    held, scores = sparse.csr_array(np.where(counts >= 0.5, counts, 0)), components
    if facts["method"] == "guided":
        held = (
            documents.members(topics.labels, len(topics)) @ documents.presence
            + held * ~np.isin(np.arange(len(topics)), topics.labels)[:, None]
        )
        held.eliminate_zeros()
        shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
        scores = shares * np.log(
            np.maximum(shares, 1e-30) * max(counts.sum(), 1) / np.maximum(counts.sum(0), 1e-9)
        )
    return Words(components.astype(np.float32), rank_words(words, held, scores))


def folded(corpus: Corpus, components: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """`fold_in` from the host, in chunks that fit in memory."""
    shares, word_given_topic = np.empty_like(prior), padded(components.T, bucket(components.shape[1]))
    chunks = (corpus.offsets[:-1] + np.arange(len(corpus))) * prior.shape[1] // _CELLS
    for start, stop in pairwise([0, *np.flatnonzero(np.diff(chunks)) + 1, len(corpus)]):
        words, size = corpus.tokens[corpus.offsets[start] : corpus.offsets[stop]], bucket(stop - start)
        texts = (
            padded(words, bucket(len(words), 4096)),
            padded(corpus.lengths[start:stop].astype(np.int32), size),
        )
        found = fold_in(*texts, word_given_topic, padded(prior[start:stop], size, 1))
        shares[start:stop] = np.asarray(found)[: stop - start]
    return shares


def fitted_rows(documents: Documents, corpus: Corpus, points: np.ndarray) -> np.ndarray:
    """For each new text, a fitted row at the given point that has the same tokens, or −1."""

    def key(of: Corpus, row: int, point: int) -> tuple[int, bytes]:
        return point, of.tokens[of.offsets[row] : of.offsets[row + 1]].tobytes()

    rows, matched = np.full(len(corpus), -1), np.flatnonzero(points >= 0)
    there = np.flatnonzero(np.isin(documents.places, points[matched]))
    known = {key(documents.corpus, row, documents.places[row]): row for row in there}
    rows[matched] = [known.get(key(corpus, row, points[row]), -1) for row in matched]
    return rows
