"""Every benchmark at --quick, with the peers that need torch left out."""

import importlib
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from experiments import benchmarks, corpora
from experiments.benchmarks import blind, recording
from experiments.benchmarks.described import Described
from topic_core import InputError

FOLDER = Path(benchmarks.__file__).parent
SCRIPTS = sorted(file.stem for file in FOLDER.glob("*.py") if "    command(main)" in file.read_text())


@pytest.mark.slow
@pytest.mark.parametrize("name", SCRIPTS)
def test_a_benchmark_makes_the_table_that_is_recorded(name, data_dir, monkeypatch):
    script, tables = importlib.import_module(f"experiments.benchmarks.{name}"), {}
    monkeypatch.setattr(script, "record", lambda name, rows, _: tables.update({name: pd.DataFrame(rows)}))
    for module in (script, importlib.import_module("experiments.benchmarks.contenders")):
        monkeypatch.setattr(module, "find_spec", lambda _: None, raising=False)
        # Here they share compiled code, which a timing must not.
        monkeypatch.setattr(module, "in_fresh_process", lambda work, *given: work(*given), raising=False)
        monkeypatch.setattr(module, "in_release", lambda work, *given: work(*given), raising=False)
        monkeypatch.setattr(module, "watch_compiling", lambda **_: [], raising=False)
    monkeypatch.setattr("os.environ", dict(os.environ))
    script.main(True)
    assert tables
    for title, table in tables.items():
        recorded = pd.read_csv(recording.RESULTS / f"{title}.csv")
        assert len(table) and set(table.columns) - {"note"} <= set(recorded.columns)


def test_a_missing_corpus_ends_a_benchmark_with_one_line(monkeypatch, tmp_path):
    monkeypatch.setenv("TOPIC_DATA_DIR", str(tmp_path))
    monkeypatch.setattr("sys.argv", ["scale"])
    with pytest.raises(SystemExit, match="Put reddit_titles"):
        recording.command(lambda _: corpora.load("Reddit"))


def test_a_blind_comparison_hides_the_sides_and_counts_the_wins():
    labels, texts = np.arange(200) % 20, [f"text {row % 20} {row}" for row in range(200)]
    old, new = (Described(labels, [[name]] * 20, [name] * 20) for name in ("old", "new"))
    questions, key = blind.questions_of("Some", texts, old, new, np.random.default_rng(0))
    assert set(key.values()) == {"A", "B"}
    for question in questions:
        assert {f"Some-{text.split()[1]}" for text in question["texts"]} == {question["id"]}
    answers = {question["id"]: "A" if question["A"]["name"] == "new" else "B" for question in questions}
    answers |= {"Some-0": "tie", "Some-1": "A" if key["Some-1"] == "B" else "B"}
    assert blind.tally(answers, key)[-1] == {"corpus": "all", "topics": 20, "preferred": 0.9, "tied": 0.05}
    with pytest.raises(InputError, match="Some-3"):
        blind.tally(answers | {"Some-3": "both"}, key)
