"""Time a scored ProSiT grid on Wiki20K beside one fit, and a 16-cell DESTM grid beside 16 single runs."""

from functools import partial
from itertools import product

import jax
import numpy as np

from destm_jax import Design, Priors, prepare, sample
from experiments import corpora
from experiments.benchmarks.recording import command, record
from experiments.timing import peak_megabytes, seconds, watch_compiling
from prosit_jax import ProSiT
from topic_core import embed

AXES = {"alpha": [1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 2e-2], "beta": [0.05, 0.1, 0.2, 0.3, 0.5]}
MEASURES = ["c_v", "c_npmi", "irbo", "specificity", "dissimilarity"]


def prosit_work(quick: bool) -> dict:
    data = corpora.load("Wiki20K").sample(200 if quick else None)
    given, vectors = data.documents, data.vectors()
    model = ProSiT(method="paper", min_topics=5, max_topics=25)
    grid = partial(model.grid, given, embeddings=vectors, measures=MEASURES, **AXES)
    return {"ProSiT, one fit": partial(model.fit, given, embeddings=vectors), "ProSiT, 6 α × 5 β": grid}


def destm_work(quick: bool) -> dict:
    given = corpora.load("Tweet").sample(200 if quick else None).documents
    data = prepare(corpora.word_ids(given), embed(given, "doc2vec"))
    cells = np.float32(list(product([1, 5, 10, 15], [-1, 0, 0.5, 1])))

    @jax.jit
    def run(cell: jax.Array) -> jax.Array:
        priors = Priors(alpha=cell[0], eta=cell[1])
        return sample(jax.random.key(0), data, priors, Design(10, restaurants=127), 20)[0].estimates.table_mix

    grid = jax.jit(jax.vmap(run))
    return {
        "DESTM, 16 single runs": lambda: [np.asarray(run(cell)) for cell in cells],
        "DESTM, 16 cells by vmap": lambda: np.asarray(grid(cells)),
    }


def main(quick: bool) -> None:
    rows, compiling = [], watch_compiling()
    for make, repeats in [(prosit_work, 2), (destm_work, 7)]:
        pair = make(quick)
        for name, work in pair.items():
            compiling.clear()
            rows.append({"work": name, "first_seconds": seconds(work), "compile_seconds": sum(compiling)})
        # In turns, so that a slow spell of the machine falls on both.
        times = [[seconds(work) for work in pair.values()] for _ in range(1 if quick else repeats)]
        for row, warm in zip(rows[-2:], np.median(times, axis=0), strict=True):
            row |= {"warm_seconds": warm, "peak_mb_so_far": peak_megabytes()}
    record("grids", rows, quick)


if __name__ == "__main__":
    command(main)
