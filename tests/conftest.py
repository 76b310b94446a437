import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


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
