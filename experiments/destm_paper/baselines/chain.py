"""Run a baseline's sweeps, and average its estimates."""

from functools import partial
from types import ModuleType
from typing import Any

import jax
import numpy as np
from jax import Array, lax

from experiments.destm_paper.baselines import dstm, satm, sptm
from experiments.destm_paper.baselines.corpus import Corpus, Estimates
from experiments.gibbs_peers import THINNING

MODELS = {
    "DSTM": (dstm, dstm.Priors),
    "SATM": (satm, satm.Priors),
    "SATM, STTM's rule": (satm, partial(satm.Priors, empty=1e-10)),
    "PTM": (sptm, partial(sptm.Priors, sparse=False)),
    "SPTM": (sptm, sptm.Priors),
}

_init = jax.jit(lambda model, *given: model.init(*given), static_argnums=(0, 3))


@partial(jax.jit, static_argnums=(0, 4))
def advance(
    model: ModuleType, key: Array, state: Any, corpus: Corpus, priors: Any, first: int, end: int
) -> tuple[Any, Estimates]:
    """The state after sweeps `first` to `end`, and its estimates."""

    def sweep(number: Array, state: Any) -> Any:
        return model.sweep(jax.random.fold_in(key, number), state, corpus, priors)

    state = lax.fori_loop(first, end, sweep, state)
    return state, model.estimates(state, corpus, priors)


def averaged(
    name: str, documents: list[list[str]], n_topics: int, seed: int, n_sweeps: int, burn_in: int
) -> tuple[list[list[str]], np.ndarray, np.ndarray]:
    """The top words, the shares and the mix of each text's own tokens, as means after burn-in."""
    model, priors = MODELS[name][0], MODELS[name][1](n_topics)
    ends = [*range(burn_in + THINNING, n_sweeps, THINNING), n_sweeps]
    with jax.enable_x64():
        corpus, vocabulary = Corpus.of(documents)
        start_key, key = jax.random.split(jax.random.key(seed))
        state, sums = _init(model, start_key, corpus, priors), Estimates(0, 0, 0)
        for first, end in zip([0, *ends], ends, strict=False):
            state, found = advance(model, key, state, corpus, priors, first, end)
            sums = Estimates(*map(np.add, sums, found))
    best = np.argsort(-sums.topic_words, kind="stable")[:, :10]
    return vocabulary[best].tolist(), sums.shares / len(ends), sums.own / len(ends)
