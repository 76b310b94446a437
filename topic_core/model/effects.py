"""Each topic's mean of a number, and the effects of covariates on its share. statsmodels does the fits."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, stats

from topic_core.errors import InputError, warn
from topic_core.messages import counted
from topic_core.model.covariates import Design, as_values, design
from topic_core.model.fitted import Fitted
from topic_core.text.passages import Cut

FALSE_DISCOVERY_RATE = 0.05
_UPPER = 0.975  # of a 95% interval
_FEW = 30  # degrees of freedom, under which a robust error is itself too uncertain to stand alone


def memberships(labels: np.ndarray, n_topics: int, cut: Cut | None = None) -> sparse.csc_array:
    """(rows, topics): 1 for a document's topic. With a `cut`, its passages' labels count by length."""
    rows = np.flatnonzero(labels >= 0)
    members = sparse.csc_array((np.ones(len(rows)), (rows, labels[rows])), (len(labels), n_topics))
    return members if cut is None else sparse.csc_array(cut.weights(rows) @ members)


def _mean(values: np.ndarray, weights: np.ndarray) -> tuple[float, float, float]:
    """The weighted mean and its interval. With equal weights, HC2 gives Student's."""
    from statsmodels.regression.linear_model import WLS

    if len(values) < 2:
        return values[0] if len(values) else np.nan, np.nan, np.nan
    fit = WLS(values, np.ones(len(values)), weights).fit(cov_type="HC2")
    effective_count = weights.sum() ** 2 / (weights**2).sum()
    margin = stats.t.ppf(_UPPER, max(effective_count - 1, 1)) * fit.bse[0]
    return fit.params[0], fit.params[0] - margin, fit.params[0] + margin


def means(weights: sparse.csc_array, names: list[str], given: Any) -> pd.DataFrame:
    """`weights` is (rows, topics): how much each row counts for each topic."""
    column = as_values(given, weights.shape[0])
    values, has_topic = column.to_numpy(), weights.sum(1) > 0
    is_known = ~np.isnan(values)
    if not (has_topic & is_known).any():
        raise InputError("No document with a topic has a value.")
    if n_missing := int((has_topic & ~is_known).sum()):
        warn(f"Left out of the means for want of a value: {counted(n_missing, 'document')}.")
    rows = []
    for topic, name in enumerate(names):
        span = slice(*weights.indptr[topic : topic + 2])
        members, known = weights.indices[span], is_known[weights.indices[span]]
        estimate = _mean(values[members[known]], weights.data[span][known])
        rows.append((topic, name, known.sum(), (~known).sum(), *estimate))
    table = pd.DataFrame(rows, columns=["Topic", "Name", "Count", "Missing", "Mean", "Lower", "Upper"])
    overall = float(values[has_topic & is_known].mean())
    table.attrs |= {"value": column.name, "overall": overall, "missing": n_missing}
    return table


def _regress(share: np.ndarray, regressors: np.ndarray, effective_rows: np.ndarray) -> np.ndarray:
    """(4, regressors): the effects, their intervals' ends and their p-values.

    Most shares are near 0. A small category may hold none of a topic by chance, and its robust error is then
    near 0 too. So the classical error is a floor: always for the test, and for the interval where the robust
    one rests on few documents.
    """
    from statsmodels.regression.linear_model import OLS

    if np.ptp(share) < 1e-6:  # as with a single topic; only rounding is left to explain
        return np.repeat([[0.0], [0.0], [0.0], [1.0]], regressors.shape[1], axis=1)
    fit = OLS(share, regressors, hasconst=True).fit()
    larger = np.maximum(fit.HC3_se, fit.bse).clip(1e-12)
    freedom = 2 * effective_rows / (stats.kurtosis(fit.resid, fisher=False) - 1).clip(1e-6)  # Satterthwaite
    margin = stats.t.ppf(_UPPER, fit.df_resid) * np.where(freedom < _FEW, larger, fit.HC3_se)
    p_values = 2 * stats.t.sf(np.abs(fit.params) / larger, fit.df_resid)
    return np.array([fit.params, fit.params - margin, fit.params + margin, p_values])


def effects(shares: np.ndarray, names: list[str], laid_out: Design) -> pd.DataFrame:
    from statsmodels.stats.multitest import multipletests

    for note in laid_out.notes:
        warn(note)
    regressors = np.column_stack([np.ones(len(laid_out.rows)), laid_out.matrix])
    influence = np.linalg.pinv(regressors) ** 2
    effective_rows = influence.sum(1) ** 2 / (influence**2).sum(1)
    fits = np.array(
        [_regress(share[laid_out.rows].astype(float), regressors, effective_rows) for share in shares.T]
    )
    table = pd.DataFrame(
        [(topic, name, *term) for topic, name in enumerate(names) for term in laid_out.terms],
        columns=["Topic", "Name", "Covariate", "Level", "Reference"],
    )
    for place, column in enumerate(["Effect", "Lower", "Upper"]):
        table[column] = (fits[:, place, 1:] / laid_out.scales).ravel()
    table["P"] = fits[:, 3, 1:].ravel()
    significant, table["Q"], *_ = multipletests(table["P"], FALSE_DISCOVERY_RATE, "fdr_bh")
    table["Significant"] = significant
    table.attrs |= {"count": len(laid_out.rows), "missing": laid_out.missing, "notes": laid_out.notes}
    return table


def topic_means(fitted: Fitted, values: Any) -> pd.DataFrame:
    return means(memberships(fitted.units.labels, fitted.n_topics, fitted.cut), fitted.names, values)


def topic_effects(fitted: Fitted, covariates: Any) -> pd.DataFrame:
    return effects(fitted.topics.shares, fitted.names, design(covariates, fitted.topics.labels >= 0))
