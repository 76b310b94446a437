"""With jax_enable_x64 on, every method runs and gives what it gives with it off."""

import jax
import numpy as np
import pytest
from sklearn.base import clone

from destm_jax import guided
from tests.complaints import hashed
from tests.devices.four_devices import MODELS, TEXTS
from tests.tiny_bert import write_checkpoint
from topic_core import embed, tokenize

pytestmark = pytest.mark.slow


def off_and_on(run):
    """The setting is the process's, as users make it, so that it reaches the search's threads too."""
    off = run()
    jax.config.update("jax_enable_x64", True)
    try:
        return off, run()
    finally:
        jax.config.update("jax_enable_x64", False)


@pytest.mark.parametrize("name", MODELS)
def test_an_estimator(name):
    def run():
        model = clone(MODELS[name]).fit(TEXTS)
        return model.labels_, model.top_words(), model.reduce_topics(2).transform(["late van", "cold fee"])

    (labels, words, shares), wide = off_and_on(run)
    np.testing.assert_array_equal(wide[0], labels)
    np.testing.assert_allclose(wide[2], shares, atol=1e-5)
    assert wide[1] == words and wide[2].dtype == np.float32


def test_the_guided_function_and_so_the_refined_one():
    def run():
        return guided.fit(jax.random.key(0), guided.prepare(hashed(TEXTS), tokenize(TEXTS)), 0, max_topics=8)

    off, on = off_and_on(run)
    np.testing.assert_allclose(on.shares, off.shares, atol=1e-5)


def test_the_encoder(tmp_path):
    folder = write_checkpoint(tmp_path)
    np.testing.assert_allclose(*off_and_on(lambda: embed(TEXTS, folder)), atol=1e-6)
