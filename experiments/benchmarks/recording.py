"""The command line of every benchmark, and its CSV."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from experiments.timing import machine
from topic_core import InputError

RESULTS = Path(__file__).parent / "results"


def command(main: Callable[[bool], None]) -> None:
    parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
    parser.add_argument("--quick", action="store_true", help="a tiny size, and no CSV")
    try:
        main(parser.parse_args().quick)
    except InputError as error:
        raise SystemExit(str(error)) from None


def record(name: str, rows: Any, quick: bool) -> None:
    table = pd.DataFrame(rows)
    print(table.to_string(index=False, float_format="{:.4g}".format, na_rep=""), flush=True)
    if not quick:
        table.assign(machine=machine()).to_csv(RESULTS / f"{name}.csv", index=False, float_format="%.7g")
