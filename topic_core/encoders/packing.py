"""Pack token sequences side by side into rows, so that few shapes compile and little is padding."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

SEGMENTS = 16  # texts in a row, at most
_SHORTEST_ROW = 64


class Batch(NamedTuple):
    cells: np.ndarray  # (3, rows, length): tokens, positions, segments
    texts: np.ndarray  # (rows, SEGMENTS): which sequence each segment is; −1 for none


def pack(sequences: Sequence[Sequence[int]], tokens_per_device: int, n_devices: int) -> Iterator[Batch]:
    """Row lengths are powers of two. A row starts with the longest text left and fills with what fits."""
    rows: defaultdict[int, list[list[int]]] = defaultdict(list)
    waiting: defaultdict[int, list[int]] = defaultdict(list)
    for index, sequence in enumerate(sequences):
        waiting[len(sequence)].append(index)
    sizes = sorted(waiting)
    while sizes:
        room = length = max(_SHORTEST_ROW, 1 << (sizes[-1] - 1).bit_length())
        row: list[int] = []
        while len(row) < SEGMENTS and (fitting := bisect_right(sizes, room)):
            size = sizes[fitting - 1]
            row.append(waiting[size].pop())
            room -= size
            if not waiting[size]:
                sizes.remove(size)
        rows[length].append(row)
    for length, filled in rows.items():
        height = max(1, tokens_per_device // length) * n_devices
        for start in range(0, len(filled), height):
            yield _batch(sequences, filled[start : start + height], height, length)


def _batch(sequences: Sequence[Sequence[int]], rows: list[list[int]], height: int, length: int) -> Batch:
    cells, texts = np.zeros((3, height, length), np.int32), np.full((height, SEGMENTS), -1)
    cells[2] = -1
    for row, members in enumerate(rows):
        start = 0
        for segment, index in enumerate(members):
            size = len(sequences[index])
            tokens, positions, segments = cells[:, row, start : start + size]
            tokens[:], positions[:], segments[:] = sequences[index], np.arange(size), segment
            texts[row, segment] = index
            start += size
    return Batch(cells, texts)
