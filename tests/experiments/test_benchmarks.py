"""The scripts that make the manual's figures run at their quick size, without the peers that need PyTorch."""

import importlib
import sys

import pytest

SCRIPTS = {
    "ablation": "the neighbours' tables",
    "benchmark_coherence": "speedup",
    "benchmark_fits": "paper ProSiT",
    "destm_accuracy": "n_tables",
    "generalisation": "nmi_outside",
    "quality": "DESTM, no number",
}


@pytest.mark.slow
@pytest.mark.usefixtures("data_dir")
@pytest.mark.parametrize("name", SCRIPTS)
def test_a_script_prints_its_table(name, monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(sys, "argv", [name, "--quick"])
    monkeypatch.setenv("TOPIC_CACHE_DIR", str(tmp_path))
    importlib.import_module(f"experiments.{name}").main()
    assert SCRIPTS[name] in capsys.readouterr().out
