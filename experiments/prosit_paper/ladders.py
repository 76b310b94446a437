"""ProSiT's topics over the grid of α and β (section 3.4), and at its defaults."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from experiments.prosit_paper.data import Data
from experiments.runs import Run
from prosit_jax import ProSiT

ALPHAS = [1e-6, 1e-4, 1e-2, 2e-2]  # the paper gives only the ends of both ranges
FEW_ALPHAS = [1e-4, 2e-2]  # a ladder on word counts costs several times as much
BETAS = [0.03, 0.05, 0.1, 0.2]
DEFAULTS = "alpha == 1e-4 and beta == 0.1"
FEWEST, MOST = 5, 25


def _topics(model: ProSiT, data: Data, vectors: np.ndarray, **axes: Any) -> list[dict[str, Any]]:
    grid = model.grid(data.documents, embeddings=vectors, measures=[], **axes)
    cells = grid.scores.dropna(subset="n_topics").query(f"{FEWEST} <= n_topics <= {MOST}")
    return [
        {"alpha": cell.alpha, "beta": cell.beta, "topics": grid.top_words(cell.Index)}
        for cell in cells.itertuples()
    ]


def paper_grid(run: Run, data: Data, encoder: str, vectors: Callable[[], np.ndarray]) -> list[dict[str, Any]]:
    """Every rung in range, for every α and β. `vectors` is called only if the cell is not finished."""
    axes = {"alpha": FEW_ALPHAS if run.quick or encoder == "bow" else ALPHAS, "beta": BETAS}
    model = ProSiT(method="paper", max_topics=MOST)
    settings = data.key | axes | {"model": "ProSiT", "encoder": encoder}
    found = run.cells.get(lambda: _topics(model, data, vectors(), **axes), **settings)
    return [{"model": "ProSiT", "encoder": encoder, **cell} for cell in found]


def select(scores: pd.DataFrame) -> pd.DataFrame:
    """In place of the whole grid, its best C_V at each number of topics, as in the paper, and its default."""
    in_grid = scores.model == "ProSiT"
    grid = scores[in_grid]
    best = grid.loc[grid.groupby(["corpus", "input", "n_topics"]).c_v.idxmax()]
    chosen = pd.concat([best, grid.query(DEFAULTS).assign(model="ProSiT, default"), scores[~in_grid]])
    return chosen.sort_values(["corpus", "input", "model", "n_topics"], ignore_index=True)
