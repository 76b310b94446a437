import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import clone

from tests.devices.four_devices import MODELS, SEARCHES, TEXTS, large_fit

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def folder(tmp_path_factory, pytestconfig):
    folder, env = (
        tmp_path_factory.mktemp("models"),
        os.environ | {"JAX_NUM_CPU_DEVICES": "4", "JAX_PLATFORMS": "cpu"},
    )
    command = [sys.executable, "-m", "tests.devices.four_devices", folder]
    subprocess.run(command, env=env, cwd=pytestconfig.rootpath, check=True, timeout=600)
    return folder


@pytest.mark.parametrize("name", MODELS)
def test_four_devices_give_what_one_gives(folder, name):
    """A text's random numbers do not depend on its device, so even DESTM's draws are the same."""
    one = clone(MODELS[name]).fit(TEXTS)
    four = type(one).load(folder / name)
    np.testing.assert_array_equal(four.labels_, one.labels_)
    assert four.top_words() == one.top_words()
    np.testing.assert_allclose(four.doc_topic_, one.doc_topic_, atol=1e-5)
    np.testing.assert_allclose(four.components_, one.components_, atol=1e-6)
    if "DESTM" in name:
        assert four.get_long_documents().equals(one.get_long_documents())


@pytest.mark.parametrize("search", SEARCHES)
def test_so_do_points_that_are_split_over_them(folder, search):
    one = large_fit(search)
    four = type(one).load(folder / search)
    np.testing.assert_array_equal(four.labels_, one.labels_)
    np.testing.assert_allclose(four.doc_topic_, one.doc_topic_, atol=1e-4)


@pytest.mark.parametrize("name", MODELS)
def test_a_model_pickled_on_four_devices_predicts_on_one(folder, name):
    model = pickle.loads((folder / f"{name}.pickle").read_bytes())
    assert model.devices is None
    np.testing.assert_array_equal(model.predict(TEXTS), model.labels_)
