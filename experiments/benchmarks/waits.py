"""The waits that `speed` and `scale` compare. A fresh process imports this, so it imports little."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from experiments.timing import in_fresh_process, peak_megabytes, seconds, watch_compiling

REPEATS = 5


def versions() -> Iterator[tuple[str, list[str]]]:
    """A name, and where Python is to look first. `TOPIC_BASELINE_DIR` may hold another version's packages."""
    yield "this", []
    if folder := os.environ.get("TOPIC_BASELINE_DIR"):
        yield "baseline", [folder]


def of_each_version(function: Callable[..., dict[str, Any]], *arguments: Any) -> Iterator[dict[str, Any]]:
    usual = list(sys.path)
    for version, folders in versions():
        sys.path[:0] = folders  # which a fresh process inherits
        try:
            figures = in_fresh_process(function, *arguments)
        finally:
            sys.path[:] = usual
        yield {"version": version} | figures


def fits(kind: str, texts: Any, vectors: np.ndarray, repeats: int = REPEATS) -> dict[str, Any]:
    """With no number of topics, and with words and names."""
    compiling = watch_compiling()
    from destm_jax import DESTM
    from prosit_jax import ProSiT

    def fit() -> list[str]:
        return {"ProSiT": ProSiT, "DESTM": DESTM}[kind]().fit(texts, embeddings=vectors).topic_names_

    figures = {"first": seconds(fit), "compiling": sum(compiling), "peak_mb": peak_megabytes()}
    return figures | {"warm": seconds(fit, repeats) if repeats else None}


def large_fit(kind: str, texts: Any, path: str) -> dict[str, Any]:
    """The vectors are read in this process, since those that are sent to it arrive as two copies."""
    return fits(kind, texts, np.load(path), 0)


def evoc(vectors: np.ndarray) -> dict[str, float]:
    from evoc import EVoC

    EVoC().fit(vectors)  # numba compiles
    return {"warm": seconds(lambda: EVoC().fit(vectors), REPEATS), "peak_mb": peak_megabytes()}


def first_prediction(folder: str) -> dict[str, float]:
    compiling = watch_compiling()
    from prosit_jax import ProSiT

    model, start = ProSiT.load(folder), time.perf_counter()
    model.transform(["wake me up at seven"])
    figures = {"first": time.perf_counter() - start, "compiling": sum(compiling)}
    return figures | {"warm": seconds(lambda: model.transform(["is it going to rain"]), REPEATS)}
