"""Cuts texts into passages, at the ends of sentences."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pyarrow as pa
import regex
from scipy import sparse

from topic_core.text.texts import Texts

MODES = ("auto", "sentences")
# Lengths are in UTF-8 bytes, which follow an encoder's tokens in any script more closely than words do.
_JOINED = 220  # about 35 English words
_LONGEST = 440  # a longer sentence is cut between words
_SAYS_SOMETHING = regex.compile(r"[\p{L}\p{N}]")
_LIST_NUMBER = regex.compile(r"\s*\(?\d{1,3}[.)]\s*")
_BREAK = regex.compile(r"</?(?:br|p|div|li|[ou]l)(?:\s[^<>]{0,200}|/)?>", regex.IGNORECASE)
_WORD = regex.compile(r"\S{1,60}\s*|\s+")  # a long run is of a script that has no spaces


@dataclass(frozen=True, eq=False)
class Cut:
    """Passage i is `whole[rows[i]][starts[i] : ends[i]]`. They are in order, and no text has none."""

    whole: Texts
    rows: np.ndarray
    starts: np.ndarray
    ends: np.ndarray

    @classmethod
    def nowhere(cls, texts: Texts) -> "Cut":
        lengths = np.fromiter(map(len, texts), np.int64, len(texts))
        return cls(texts, np.arange(len(texts)), np.zeros_like(lengths), lengths)

    @cached_property
    def passages(self) -> Texts:
        bounds, spans = self.bounds.tolist(), np.column_stack([self.starts, self.ends]).tolist()
        pieces = (
            text[start:end]
            for text, (first, last) in zip(self.whole, pairwise(bounds), strict=True)
            for start, end in spans[first:last]
        )
        return Texts(pa.array(pieces, pa.large_string(), size=len(self.rows)))

    @property
    def bounds(self) -> np.ndarray:
        """Text i has the passages from `bounds[i]` up to `bounds[i + 1]`."""
        return np.searchsorted(self.rows, np.arange(len(self.whole) + 1))

    def weights(self, filled: np.ndarray) -> sparse.csr_array:
        """(texts, passages): each of the `filled` passages' share of the length of those of its text."""
        rows, lengths = self.rows[filled], (self.ends - self.starts)[filled]
        shares = (lengths / np.bincount(rows, lengths)[rows]).astype(np.float32)
        return sparse.csr_array((shares, (rows, filled)), (len(self.whole), len(self.rows)))

    def followed_by(self, more: "Cut") -> "Cut":
        rows = np.concatenate([self.rows, len(self.whole) + more.rows])
        starts, ends = np.concatenate([self.starts, more.starts]), np.concatenate([self.ends, more.ends])
        return Cut(self.whole.followed_by(more.whole), rows, starts, ends)


def _size(text: str, start: int, end: int) -> int:
    return len(text[start:end].encode())


def _joined(text: str, ends: list[int], start: int, most: int) -> Iterator[int]:
    """Those of the `ends` that leave pieces of at most `most` bytes, where they can."""
    for end, following in pairwise(ends):
        if _size(text, start, following) > most:
            yield (start := end)
    yield ends[-1]


def _sentence_ends(text: str, language: str) -> Iterator[int]:
    import sentencex

    ends = {found["end_index"] for found in sentencex.get_sentence_boundaries(language, text)}
    for start, end in pairwise(sorted({0, len(text), *ends})):
        if end < len(text) and _LIST_NUMBER.fullmatch(text, start, end):
            continue  # it belongs to the next sentence
        if _size(text, start, end) <= _LONGEST:
            yield end
        else:
            yield from _joined(
                text, [word.end() for word in _WORD.finditer(text, start, end)], start, _JOINED
            )


def _spans(text: str, language: str, most: int) -> list[list[int]]:
    """Passages without the space around them. Mere punctuation stays with the passage before it."""
    spans: list[list[int]] = []
    text = _BREAK.sub(lambda tag: "\n" * len(tag[0]), text)  # as long, so that the offsets hold
    for start, end in pairwise([0, *_joined(text, list(_sentence_ends(text, language)), 0, most)]):
        piece = text[start:end]
        start, end = end - len(piece.lstrip()), start + len(piece.rstrip())
        if start < end and spans and not _SAYS_SOMETHING.search(piece):
            spans[-1][1] = end
        elif start < end:
            spans.append([start, end])
    return spans or [[0, len(text)]]


def cut_texts(texts: Texts, chosen: np.ndarray, language: str, mode: str) -> Cut:
    """Cut the `chosen` texts: into sentences, or for "auto" into runs of sentences. Others stay whole."""
    most, rows, spans = _JOINED if mode == "auto" else 0, [], []
    for row, (text, is_chosen) in enumerate(zip(texts, chosen.tolist(), strict=True)):
        own = _spans(text, language, most) if is_chosen and text.strip() else [[0, len(text)]]
        rows += [row] * len(own)
        spans += own
    starts, ends = np.array(spans, np.int64).reshape(-1, 2).T
    return Cut(texts, np.array(rows, np.int64), starts, ends)
