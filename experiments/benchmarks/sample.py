"""How the memory of `fit --sample` grows with the file, and whether all rows get the sample's shares."""

import contextlib
import io
import tempfile
import time
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet
from scipy import stats

from experiments.benchmarks.recording import command, record
from experiments.timing import in_fresh_process, peak_megabytes
from topic_core import datasets

FLAGS = "--topics 50 --date-column date --group-column forum --value-column score --no-cache"


def write_file(path: Path, n_rows: int) -> None:
    """The Reddit titles with their forums, as often as it takes, with ten years of dates and a score."""
    titles, rng = datasets.load("Reddit").sample(n_rows), np.random.default_rng(0)
    rows = pd.DataFrame({"text": titles.texts, "forum": titles.labels, "date": pd.Timestamp(0), "score": 0})
    with parquet.ParquetWriter(path, pa.Table.from_pandas(rows).schema) as writer:
        for start in range(0, n_rows, len(rows)):
            rows["date"] = pd.to_datetime(rng.integers(13 * 10**8, 16 * 10**8, len(rows)), unit="s")
            rows["score"] = rng.integers(1, 6, len(rows))
            writer.write_table(pa.Table.from_pandas(rows[: n_rows - start], writer.schema))


def measure(folder: Path, n_rows: int, size: int) -> dict[str, Any]:
    from prosit_jax import ProSiT

    prosit = entry_points(group="console_scripts")["prosit"].load()
    started, out, vectors = time.perf_counter(), folder / "out", folder / "vectors.npy"
    line = ["fit", folder / "rows.parquet", "--sample", size, "--out", out, *FLAGS.split()]
    line += ["--embeddings", vectors] if vectors.exists() else ["--encoder", "lsa"]
    with contextlib.redirect_stdout(io.StringIO()):
        if prosit(list(map(str, line))):
            raise SystemExit("The fit failed.")
    row = {"rows": n_rows, "sample": size, "vectors": "MiniLM" if vectors.exists() else "lsa"}
    row |= {"seconds": time.perf_counter() - started, "peak_mb": peak_megabytes()}
    own = ProSiT.load(out / "model").get_topic_info()["Count"].to_numpy()
    others = pd.read_csv(out / "topics.csv")["count"].to_numpy() - own
    row["without_topic"] = 1 - others.sum() / (n_rows - size)
    row["total_variation"] = np.abs(own / own.sum() - others / others.sum()).sum() / 2
    return row | {"p_value": stats.chi2_contingency([own, others]).pvalue}


def run(n_rows: int, size: int, with_vectors: bool = False) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        write_file(Path(folder, "rows.parquet"), n_rows)
        if with_vectors:
            np.save(Path(folder, "vectors.npy"), datasets.load("Reddit").sample(n_rows).vectors())
        return in_fresh_process(measure, Path(folder), n_rows, size)


def main(quick: bool) -> None:
    if quick:
        rows = [run(900, 300)]
    else:
        rows = [run(n_rows, 5000) for n_rows in (10**5, 10**6, 10**7)]
        rows.append(run(200_000, 20_000, with_vectors=True))
    record("sample", rows, quick)


if __name__ == "__main__":
    command(main)
