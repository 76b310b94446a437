import importlib
import sys
from functools import partial

import pandas as pd
import pytest

from experiments import runs
from experiments.cells import Cells


@pytest.fixture
def invoke(monkeypatch, tmp_path):
    """Run a script as one of a paper whose folder is tmp_path."""
    monkeypatch.setenv("TOPIC_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))

    def invoke(script, *arguments):
        monkeypatch.setattr(sys, "argv", ["script", *map(str, arguments)])
        runs.command(tmp_path, lambda parser: None, script)

    return invoke


def test_an_interrupted_run_computes_only_the_cells_that_it_lacks(invoke, tmp_path):
    computed = []

    def square(number):
        computed.append(number)
        if computed == [0, 1, 2]:
            raise KeyboardInterrupt
        return number**2

    def script(run):
        squares = [run.cells.get(partial(square, number), number=number) for number in range(4)]
        run.table("squares", pd.DataFrame({"square": squares}))

    with pytest.raises(KeyboardInterrupt):
        invoke(script)
    invoke(script)
    assert computed == [0, 1, 2, 2, 3]
    assert pd.read_csv(tmp_path / "results/squares.csv").square.tolist() == [0, 1, 4, 9]
    invoke(script, "--fresh")
    assert computed[5:] == [0, 1, 2, 3]


def test_a_cell_is_known_by_its_settings_in_any_order(tmp_path):
    cells = Cells(tmp_path)
    assert cells.get(lambda: (1, 2), seed=0, sweeps=10) == [1, 2]
    assert cells.get(lambda: "again", sweeps=10, seed=0) == [1, 2]
    assert cells.get(lambda: "longer", sweeps=11, seed=0) == "longer"


def test_a_damaged_cell_is_computed_again(tmp_path):
    Cells(tmp_path).get(lambda: 1, seed=0)
    (file,) = tmp_path.iterdir()
    file.write_bytes(file.read_bytes()[:10])
    assert Cells(tmp_path).get(lambda: 2, seed=0) == 2


def test_a_quick_run_touches_neither_the_recorded_results_nor_their_cells(invoke, tmp_path):
    def script(run):
        run.table("size", pd.DataFrame({"quick": [run.cells.get(lambda: run.quick, same="settings")]}))

    invoke(script, "--quick")
    invoke(script)
    invoke(script, "--quick", "--fresh")
    with pytest.raises(SystemExit, match="recorded"):
        invoke(script, "--quick", "--out", tmp_path / "results")
    assert pd.read_csv(tmp_path / "results/size.csv").quick.tolist() == [False]
    assert len(list(tmp_path.glob("cache/cells/*/*.json"))) == 1


def test_an_absent_peer_is_listed_until_it_runs_and_a_broken_one_stops_the_run(invoke, tmp_path):
    def script_with(peer):
        def script(run):
            with run.optional("Peer"):
                peer()

        return script

    invoke(script_with(lambda: importlib.import_module("absent_peer.models")))
    listed = tmp_path / "results/test_runs_not_run.csv"
    assert pd.read_csv(listed).to_numpy().tolist() == [["Peer", "absent_peer is not installed"]]
    invoke(script_with(lambda: None))
    assert not listed.exists()
    with pytest.raises(ZeroDivisionError):
        invoke(script_with(lambda: 1 / 0))
