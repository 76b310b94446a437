"""Every script of both papers at --quick, in one process so that they share compiled programs."""

import runpy
import sys
from pathlib import Path

import pandas as pd
import pytest

import experiments
from experiments.destm_paper.comparison import pairs
from experiments.prosit_paper import comparison, ladders
from experiments.prosit_paper.scoring import MEASURES

ROOT = Path(experiments.__file__).parent


def run_quick(paper, out, monkeypatch):
    """The tables that the paper's one command writes, where the peers that need torch are absent."""
    for package in ["torch", "top2vec"]:
        monkeypatch.setitem(sys.modules, package, None)
    monkeypatch.setattr(sys, "argv", [paper, "--quick", "--out", str(out)])
    runpy.run_module(f"experiments.{paper}", run_name="__main__")
    scripts = [file for file in (ROOT / paper).glob("*.py") if "command(main)" in file.read_text()]
    tables = {file.stem: pd.read_csv(file) for file in out.glob("*.csv")}
    assert scripts and {script.stem for script in scripts} <= set(tables)
    assert {file.name for file in out.glob("*.png")} == {
        file.name for file in ROOT.glob(f"{paper}/results/*.png")
    }
    return tables


@pytest.mark.slow
def test_the_prosit_scripts(data_dir, tmp_path, monkeypatch):
    tables = run_quick("prosit_paper", tmp_path, monkeypatch)
    scores = tables["comparison"]
    assert {"ProSiT", "ProSiT, default", "Agglomerative", "Agglomerative + k-means", "k-means", "LDA"} <= set(
        scores.model
    )
    assert scores[MEASURES].notna().all(axis=None) and scores.c_v.between(0, 1).all()
    absent = tables["comparison_not_run"].query("reason == 'torch is not installed'").not_run
    assert set(absent) == {"CTM on Tweet", "ZeroShotTM on Tweet", "ProdLDA on Tweet"}
    assert ["Top2Vec on Tweet", "top2vec is not installed"] in tables["doc2vec_not_run"].to_numpy().tolist()
    assert {"ProSiT", "k-means", "Spherical k-means", "Gaussian mixture"} <= set(tables["doc2vec"].model)
    assert str(tables["table6_scores"].same_shuffled[0]) == "True"
    assert tables["table6_scores"].irbo[1] == pytest.approx(0.9943, abs=1e-4)
    curves = tables["thresholds"]
    assert curves.threshold.tolist() == pytest.approx(
        (1 - curves.alpha / curves.iteration).tolist(), abs=1e-5
    )


@pytest.mark.slow
def test_the_destm_scripts(data_dir, tmp_path, monkeypatch):
    tables = run_quick("destm_paper", tmp_path, monkeypatch)
    chains = tables["comparison_chains"]
    peers = ["LDA", "DSTM", "SATM", "PTM", "SPTM"]
    assert chains.model.tolist() == ["DESTM", *peers, "DESTM, shuffled vectors"]
    assert chains[["accuracy", "own_accuracy"]].stack().between(1 / 7, 1).all() and chains.pmi.notna().all()
    assert not [name for name in tables if name.endswith("not_run")]
    assert tables["thresholds"].setting.tolist() == ["α = 15, η = -1", "α = 0, η = -1", *peers]
    sizes = tables["table3"].groupby("model").texts.sum().to_dict()
    assert sizes == dict.fromkeys(["DESTM", *peers], tables["corpora"].texts[0])
    assert tables["table4"].model.tolist() == [*peers, "DESTM"]


def test_a_model_is_clearly_ahead_only_where_its_seeds_all_are():
    scores = {("A", 5): [0.5, 0.6], ("B", 5): [0.1, 0.2], ("A", 10): [0.3, 0.8], ("B", 10): [0.4, 0.5]}
    chains = pd.DataFrame(
        {"corpus": "toy", "model": model, "n_topics": size, "pmi": -score, "c_npmi": 0, "accuracy": score}
        for (model, size), seeds in scores.items()
        for score in seeds
    )
    found = pairs(chains).set_index(["measure", "model"])[["settings", "ahead", "clearly_ahead", "mean_gap"]]
    assert found.loc["accuracy", "A"].tolist() == pytest.approx([2, 2, 1, 0.25])
    assert found.loc["pmi", "A"].tolist() == pytest.approx([2, 0, 0, -0.25])


def rows(*cells):
    table = pd.DataFrame(cells, columns=["model", "input", "n_topics", "alpha", "beta", "c_v"])
    return table.assign(corpus="toy", **dict.fromkeys(MEASURES[1:], -table.c_v))


def test_every_metric_comes_from_the_cell_with_the_best_coherence():
    chosen = ladders.select(
        rows(
            ("ProSiT", "bow", 5, 1e-4, 0.1, 0.4),
            ("ProSiT", "bow", 5, 2e-2, 0.2, 0.6),
            ("LDA", "bow", 5, None, None, 0.5),
        )
    )
    assert chosen.set_index("model").irbo.to_dict() == {"LDA": -0.5, "ProSiT": -0.6, "ProSiT, default": -0.4}


def test_wins_are_counted_as_the_paper_marks_them():
    """Table 2 stars ProSiT in 3 of its 7 rows with sentence vectors, and in 5 of its 7 with word counts."""
    printed = pd.read_csv(ROOT / "prosit_paper/printed/comparison.csv")
    wins = comparison.contests(printed, "ProSiT").query("corpus == 'Reuters'")
    assert wins[["input", "c_v", "rows"]].to_numpy().tolist() == [["bow", 5, 7], ["sentence", 3, 7]]
