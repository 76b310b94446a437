"""The command line of every DESTM script."""

import argparse
from functools import partial
from pathlib import Path

from experiments import runs

HERE = Path(__file__).parent
CORPORA = ["News", "Tweets", "Snippets", "Captions"]


def _add(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--corpora", nargs="+", choices=CORPORA, default=CORPORA, help="which to compare on")
    parser.add_argument("--sweeps", type=int, default=3000, help="a third are burn-in")
    parser.add_argument("--seeds", type=int, default=3, help="chains for each setting")


def schedule(run: runs.Run) -> dict[str, int]:
    n_sweeps = 6 if run.quick else run.options.sweeps
    return {"n_sweeps": n_sweeps, "burn_in": n_sweeps // 3}


def seeds(run: runs.Run) -> list[int]:
    """Every quick fit is one chain, since each size of batch is another program to compile."""
    return list(range(1 if run.quick else run.options.seeds))


command = partial(runs.command, HERE, _add)
