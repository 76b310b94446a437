"""Table 4: the time to start, and the time of a sweep, for ten topics on Snippets. Use an idle machine."""

import numpy as np
import pandas as pd

from destm_jax import DESTM
from experiments import gibbs_peers
from experiments.destm_paper.baselines import chain
from experiments.destm_paper.data import Data, prepare
from experiments.destm_paper.options import command, schedule, seeds
from experiments.runs import Run
from experiments.timing import (
    in_fresh_process,
    machine,
    peak_megabytes,
    seconds,
    wall_and_cpu,
    watch_compiling,
)

# The start and a sweep, in Java on an i5-8400.
PRINTED_MS = {
    "LDA": (15, 15),
    "DSTM": (71, 2631),
    "SATM": (16, 815),
    "PTM": (15, 193),
    "SPTM": (16, 237),
    "DESTM": (310, 442),
}


def fit(name: str, data: Data, seed: int, n_sweeps: int) -> None:
    if name == "DESTM":
        model = DESTM(10, "paper", min_count=1, n_sweeps=n_sweeps, burn_in=n_sweeps // 3, random_state=seed)
        model.fit(data.documents, embeddings=data.vectors)
    elif name == "LDA":
        gibbs_peers.start(name, data.documents, 10, seed).train(n_sweeps, workers=1)
    else:
        chain.averaged(name, data.documents, 10, seed, n_sweeps, n_sweeps // 3)


def timings(
    name: str, data: Data, chains: list[int], n_sweeps: int, keep_cache: bool
) -> dict[str, str | float]:
    """The start is a fit of one sweep, and a sweep is what each further one adds. Compiling is left out."""
    compiling = watch_compiling(keep_cache)

    def milliseconds(seed: int, n_sweeps: int) -> np.ndarray:
        before = sum(compiling)
        return 1000 * (wall_and_cpu(lambda: fit(name, data, seed, n_sweeps)) - (sum(compiling) - before))

    fit(name, data, 0, 1)
    starts = np.array([milliseconds(seed, 1) for seed in chains])
    sweeps = (np.array([milliseconds(seed, n_sweeps) for seed in chains]) - starts) / (n_sweeps - 1)
    return {
        "model": name,
        "start_ms": np.median(starts[:, 0]),
        "sweep_ms": sweeps[:, 0].mean(),
        "sweep_ms_sd": pd.Series(sweeps[:, 0]).std(),
        "sweep_cpu_ms": sweeps[:, 1].mean(),
        "compile_s": sum(compiling),
        "peak_mb": peak_megabytes(),
        "printed_start_ms": PRINTED_MS[name][0],
        "printed_sweep_ms": PRINTED_MS[name][1],
    }


def main(run: Run) -> None:
    data, rows, n_sweeps = prepare(run, "Snippets"), [], schedule(run)["n_sweeps"]
    doc2vec = seconds(lambda: data.vectors)
    for name in PRINTED_MS:
        with run.optional(name):
            given = name, data, seeds(run), n_sweeps, run.quick
            rows.append(timings(*given) if run.quick else in_fresh_process(timings, *given))
    rows[-1]["doc2vec_s"] = doc2vec
    table = pd.DataFrame(rows).assign(texts=len(data.documents), sweeps=n_sweeps, machine=machine())
    run.table("table4", table, show=True)


if __name__ == "__main__":
    command(main)
