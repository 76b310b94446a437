import os
import tempfile
from importlib.metadata import version
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """Compiling is most of the tests' time, so all workers and subprocesses share what is compiled.

    Where XLA has the flags, it also skips the optimisation of machine code. Set XLA_FLAGS="" to keep that.
    """
    if version("jaxlib").startswith("0.10."):
        os.environ.setdefault(
            "XLA_FLAGS", "--xla_cpu_use_fusion_emitters=false --xla_backend_optimization_level=0"
        )
    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        folder = tempfile.TemporaryDirectory(prefix="compiled-")
        config.add_cleanup(folder.cleanup)
        os.environ |= {
            "JAX_COMPILATION_CACHE_DIR": folder.name,
            "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
        }


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("TOPIC_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"TOPIC_NO_SKIPS is set. {report.longrepr[2]}"
    return report


def outside_folder(variable):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} is not set")
    return Path(os.environ[variable])


@pytest.fixture(scope="session")
def data_dir():
    """The public corpora."""
    return outside_folder("TOPIC_DATA_DIR")


@pytest.fixture(scope="session")
def reference_dir():
    """Vectors of the Tweet corpus, and what the ProSiT authors' package returns on them."""
    return outside_folder("TOPIC_REFERENCE_DIR")
