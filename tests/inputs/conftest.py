"""Every test here runs for both models. All stay within one padded shape, so each kernel compiles once."""

from functools import partial

import pytest

import destm_jax
import prosit_jax
from tests.complaints import complaints, hashed


@pytest.fixture(scope="package", params=["prosit", "destm"])
def make(request):
    """The estimator's class, with quick settings."""
    if request.param == "prosit":
        return partial(prosit_jax.ProSiT, n_topics=4, encoder=hashed)
    return partial(destm_jax.DESTM, n_topics=4, encoder=hashed, n_sweeps=10, burn_in=5)


@pytest.fixture
def texts():
    return complaints().text.tolist()


@pytest.fixture(scope="package")
def model(make):
    """Fitted on the plain list of texts. Tests must not change it."""
    return make().fit(complaints().text.tolist())
