"""Vectors that the user computed elsewhere."""

from pathlib import Path
from tokenize import TokenError

import numpy as np

from topic_core.errors import InputError
from topic_core.files.content import check_shape, reading


def read_vectors(path: str | Path) -> np.ndarray:
    """Map a .npy file of shape (texts, dimensions) into memory, read-only. Nothing is ever unpickled.

    Args:
        path: What `numpy.save`, or `embed` with `out=`, wrote.

    Returns:
        A row for each text.

    Example:
        >>> np.save("vectors.npy", vectors)
        >>> files.read_vectors("vectors.npy").shape
        (40, 8)
    """
    with reading(path, ValueError, OverflowError, TokenError), Path(path).expanduser().open("rb") as stream:
        if not (header := stream.readline(200)).startswith(np.lib.format.MAGIC_PREFIX):
            raise InputError(f"{path} is not a .npy file. Save the vectors with numpy.save, not as .npz.")
        if b"'|O'" in header:
            raise InputError(f"{path} holds pickled objects, which are not loaded. Save an array of floats.")
        vectors = np.load(stream.name, mmap_mode="r", allow_pickle=False)
    if vectors.dtype.kind not in "fiub":
        raise InputError(f"{path} holds values of type {vectors.dtype}, not real numbers.")
    if vectors.ndim != 2 or not vectors.size:
        raise InputError(f"{path} has shape {vectors.shape}, not one row of numbers for each text.")
    check_shape(len(vectors))
    return vectors
