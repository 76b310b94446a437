"""What the benchmarks share: fresh processes, clocks, peak memory and the results folder."""

import argparse
import multiprocessing
import os
import platform
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

RESULTS = Path(__file__).parent / "results"


def is_quick() -> bool:
    parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
    parser.add_argument("--quick", action="store_true", help="a tiny size, and no CSV")
    return parser.parse_args().quick


def seconds(work: Callable[[], Any], repeats: int = 1) -> float:
    """The median wall time."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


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


def record(name: str, rows: Any, quick: bool) -> None:
    table = pd.DataFrame(rows)
    print(table.to_string(index=False, float_format="{:.4g}".format, na_rep=""), flush=True)
    if not quick:
        RESULTS.mkdir(exist_ok=True)
        table["machine"] = f"{platform.machine()}, {os.cpu_count()} cores"
        table.to_csv(RESULTS / f"{name}.csv", index=False, float_format="%.7g")
