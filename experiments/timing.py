"""Clocks, peak memory, and the fresh processes that keep them apart."""

import multiprocessing
import os
import platform
import re
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np


def machine() -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"^model name\s*: (.*)", info.read_text(), re.M) if info.exists() else None
    return f"{named[1] if named else platform.machine()}, {os.cpu_count()} cores"


def wall_and_cpu(work: Callable[[], Any], repeats: int = 1) -> np.ndarray:
    """The medians of the wall seconds and the CPU seconds."""
    runs = []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        work()
        runs.append((time.perf_counter() - wall, time.process_time() - cpu))
    return np.median(runs, axis=0)


def seconds(work: Callable[[], Any], repeats: int = 1) -> float:
    return float(wall_and_cpu(work, repeats)[0])


def peak_megabytes() -> float:
    """Of host memory. On Linux `ru_maxrss` starts from the parent's peak, so it is the last resort."""
    status = Path("/proc/self/status")
    if status.exists():
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) / 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2 ** (20 if sys.platform == "darwin" else 10)


def watch_compiling(keep_cache: bool = False) -> list[float]:
    """The list fills with the seconds that JAX spends lowering and compiling."""
    import jax

    spent: list[float] = []

    def count(event: str, duration_secs: float, **_: object) -> None:
        if event.endswith(("to_mlir_module_duration", "backend_compile_duration")):
            spent.append(duration_secs)

    jax.config.update("jax_enable_compilation_cache", keep_cache)
    jax.monitoring.register_event_duration_secs_listener(count)
    return spent


def in_fresh_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()
