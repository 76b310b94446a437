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

_NEIGHBOURS = 0.4  # under a half, so that they cannot outvote a pure table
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


def _with_neighbours(mix: np.ndarray, ids: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Blend in the tables that a text could join. Its own is nearly always pure, and so overconfident."""
    owners, totals = np.indices(ids.shape)[0], weights.sum(1, keepdims=True)
    parts = (_NEIGHBOURS * weights / np.maximum(totals, 1e-30)).astype(np.float32)
    blend = sparse.csr_array((parts.ravel(), (owners.ravel(), ids.ravel())), (len(mix), len(mix))) @ mix
    return blend + mix * np.float32(1 - _NEIGHBOURS * (totals > 0))


def learnt_from(documents: Documents, runs: Sequence[Run], n_topics: int, links: Any) -> Learnt:
    """The model is the chain with the best mean likelihood. Topics of different chains cannot be averaged."""
    best = int(np.argmax([run.trace.log_likelihood[run.burn_in :].mean() for run in runs]))
    run, copies = runs[best], _copies(documents)
    table_mix, own_mix, words, tokens = (np.asarray(mean)[..., :n_topics] for mean in run.estimates)
    if links is not None:
        table_mix = _with_neighbours(table_mix, *links)
    # Copies have one posterior, so their mean is a better estimate, and keeps them in one topic.
    shares, own = (
        (add_rows(mix, copies) / np.bincount(copies).astype(np.float32)[:, None])[copies]
        for mix in (table_mix, own_mix)
    )
    labels = _of_rows(documents, shares.argmax(1), -1)
    shares, own = _of_rows(documents, shares, 1 / n_topics), _of_rows(documents, own, 1 / n_topics)
    remoteness = -(shares * own).max(1) if links is None else documents.chords(labels, n_topics)
    trace = {name: np.concatenate([getattr(run.trace, name) for run in runs]) for name in Info._fields}
    arrays = prefixed("trace", trace) | {"own_mix": own, "word_given_topic": words, "topic_tokens": tokens}
    arrays |= {name: _of_rows(documents, getattr(run, name), -1) for name in ("tables", "restaurants")}
    facts = {
        "method": "paper" if links is None else "guided",
        "chain": best,
        "burn_in": [run.burn_in for run in runs],
        "n_sweeps": [len(run.trace.gamma) for run in runs],
        "gamma": float(run.trace.gamma[-1]),
        "delta": float(run.trace.delta[-1]),
    }
    return Learnt(shares, labels, remoteness, documents.centred_sums(labels, n_topics), facts, arrays)


def word_distributions(words: tuple[str, ...], topics: Topics, delta: float, arrays: Arrays) -> Words:
    """Words are ranked by probability, without those that only the prior δ gives to a topic."""
    masses = arrays["topic_tokens"].astype(np.float64) + max(len(words), 1) * delta
    smoothed = arrays["word_given_topic"][: len(words)].T * masses[:, None]
    counts, components = add_rows(smoothed - delta, topics.homes), add_rows(smoothed, topics.homes)
    components /= components.sum(1, keepdims=True)
    held = sparse.csr_array(np.where(counts >= 0.5, counts, 0))
    return Words(components.astype(np.float32), rank_words(words, held))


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

    def key(of: Corpus, row: Any, point: Any) -> tuple[int, bytes]:
        return point, of.tokens[of.offsets[row] : of.offsets[row + 1]].tobytes()

    rows, matched = np.full(len(corpus), -1), np.flatnonzero(points >= 0)
    there = np.flatnonzero(np.isin(documents.places, points[matched]))
    known = {key(documents.corpus, row, documents.places[row]): row for row in there}
    rows[matched] = [known.get(key(corpus, row, points[row]), -1) for row in matched]
    return rows
