"""One pass over the reference texts that counts, for each kind of window, all that any topic needs."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from topic_core.metrics._stream import Chunk, Texts, chunks
from topic_core.metrics._windows import Window, find_intervals, shared_windows
from topic_core.text.corpus import Corpus

BLOCK_SETS = 128


class Counts(NamedTuple):
    together: sparse.csr_array  # (words, words): windows that hold both, for words that share a topic
    n_windows: np.ndarray  # (sets,): the filter leaves each topic set its own total

    def probabilities(self, ids: np.ndarray, sets: np.ndarray) -> np.ndarray:
        """P(i, j) within each row of `ids`, with P(i) on the diagonal: (topics, length, length)."""
        rows, columns = np.broadcast_arrays(ids[:, :, None], ids[:, None, :])
        together = self.together[rows.ravel(), columns.ravel()].reshape(rows.shape)
        return together / self.n_windows[sets, None, None]


def count(
    topics: Corpus, sets: np.ndarray, texts: Texts, windows: Iterable[Window], only_matching_texts: bool
) -> dict[Window, Counts]:
    n_words, n_sets = len(topics.words), int(sets.max(initial=0)) + 1
    presence = topics.presence()
    # Keeping only pairs that share a topic bounds the memory, however long the stream is.
    wanted = (presence.T @ presence).tocsr().astype(bool)
    ones = np.ones(len(topics.tokens), np.float32)
    members = sparse.csc_array((ones, (topics.tokens, sets[topics.owners])), (n_words, n_sets))

    kinds = list(dict.fromkeys(windows))
    singles = np.zeros((len(kinds), n_words), np.int64)
    pairs = [sparse.csr_array((n_words, n_words), dtype=np.int64) for _ in kinds]
    totals = np.zeros((len(kinds), n_sets))
    for chunk in chunks(texts, topics.words):
        per_text = np.array([kind.per_text(chunk.lengths) for kind in kinds], np.float64)
        # A text that the filter drops holds none of the set's words, so only the total changes.
        totals += _matching(per_text, chunk, members) if only_matching_texts else per_text.sum(1)[:, None]
        for index, kind in enumerate(kinds):
            intervals = find_intervals(chunk, kind)
            np.add.at(singles[index], intervals.word, intervals.stop - intervals.start)
            for block in shared_windows(intervals, n_words):
                pairs[index] += block.multiply(wanted)
    return {kind: Counts(_symmetric(pairs[i], singles[i]), totals[i]) for i, kind in enumerate(kinds)}


def _matching(per_text: np.ndarray, chunk: Chunk, members: sparse.csc_array) -> np.ndarray:
    """Sum each row of `per_text` over the texts that hold a word of a set: (rows, sets)."""
    n_words, n_sets = members.shape
    ones = np.ones(len(chunk.word), np.float32)
    held = sparse.csr_array((ones, (chunk.text, chunk.word)), (len(chunk.lengths), n_words))
    blocks = (members[:, low : low + BLOCK_SETS].toarray("C") for low in range(0, n_sets, BLOCK_SETS))
    return np.hstack([per_text @ (held @ block > 0) for block in blocks])


def _symmetric(pairs: sparse.csr_array, singles: np.ndarray) -> sparse.csr_array:
    words = np.arange(len(singles))
    together = (pairs + pairs.T + sparse.csr_array((singles, (words, words)), pairs.shape)).tocsr()
    together.sum_duplicates()  # sorted rows are searched by bisection
    return together
