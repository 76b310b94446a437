"""First and warm fits beside EVoC, the commands with full caches, and a first prediction."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pandas as pd

from experiments.benchmarks import waits
from experiments.benchmarks.recording import command, record
from experiments.timing import in_fresh_process, seconds

ROUNDS = 3  # each figure is their median
COMMANDS = "fit ../texts.csv --out results --overwrite", "rename results 0=Alarms --overwrite"


def commands(folder: Path) -> Iterator[dict[str, Any]]:
    """Whole processes. Each version has a folder for its results and its caches."""
    for version, path in waits.versions():
        (home := folder / version).mkdir(exist_ok=True)
        env = os.environ | {"TOPIC_CACHE_DIR": str(home / "cache"), "PYTHONPATH": os.pathsep.join(path)}
        for words in map(str.split, COMMANDS):
            line = [sys.executable, "-m", "prosit_jax.cli", *words]
            run = partial(subprocess.run, line, cwd=home, env=env, check=True, capture_output=True)
            yield {"task": f"prosit {words[0]}", "version": version, "warm": seconds(run)}


def one_round(corpora: list[Any], folder: Path) -> Iterator[dict[str, Any]]:
    """Each task's contenders, one straight after another."""
    for data in corpora:
        vectors, size = data.vectors(), {"texts": len(data.texts)}
        if find_spec("evoc"):
            yield {"task": "EVoC", "version": "this"} | size | in_fresh_process(waits.evoc, vectors)
        for figures in waits.of_each_version(waits.fits, "ProSiT", data.documents, vectors):
            yield {"task": "ProSiT"} | size | figures
    yield from (row | size for row in commands(folder))
    figures = in_fresh_process(waits.first_prediction, str(folder / "this/results/model"))
    yield {"task": "one new text", "version": "this"} | size | figures


def main(quick: bool) -> None:
    from experiments.corpora import load  # not at the top, where each timed process would import it

    corpora = [load("HWU64").sample(200)] if quick else [load("SearchSnippets"), load("HWU64").sample(3000)]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        pd.DataFrame({"text": corpora[-1].texts}).to_csv(folder / "texts.csv", index=False)
        if not quick:
            list(commands(folder))  # which fills the caches
        runs = pd.DataFrame(
            [row for _ in range(1 if quick else ROUNDS) for row in one_round(corpora, folder)]
        )
    record("speed", runs.groupby(["texts", "task", "version"], sort=False).median().reset_index(), quick)


if __name__ == "__main__":
    command(main)
