"""How often the intervals of topic_means and topic_effects cover the truth, and their false discoveries.

One model is fitted to a simulated population, in which a text's theme depends on its author. The truth is
what that whole population gives. Each round then keeps the covariates of a random sample alone.
"""

import warnings

import numpy as np
import pandas as pd

from experiments.benchmarks.recording import command, record
from prosit_jax import ProSiT
from topic_core import TopicWarning

N_THEMES = 10
REGIONS = {"east": 0.5, "north": 0.35, "south": 0.13, "west": 0.02}


def population(n: int, rng: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
    """Authors with a skewed income, a rare region and a rating; and their texts' vectors."""
    authors = pd.DataFrame(
        {
            "age": rng.uniform(18, 80, n),
            "income": rng.lognormal(0, 0.6, n),
            "region": rng.choice(list(REGIONS), n, p=list(REGIONS.values())),
        }
    )
    traits = pd.get_dummies(authors, dtype=float).assign(age=(authors["age"] - 49) / 18).to_numpy()
    odds = traits @ rng.normal(0, 0.3, (traits.shape[1], N_THEMES)) - np.log(np.arange(N_THEMES) + 2)
    themes = (odds + rng.gumbel(size=odds.shape)).argmax(1)
    authors["rating"] = 1 + rng.binomial(4, np.linspace(0.9, 0.3, N_THEMES)[themes])
    return authors, np.eye(N_THEMES, 16)[themes] + 0.2 * rng.normal(size=(n, 16))


def covered(table: pd.DataFrame, truth: pd.DataFrame, column: str) -> pd.Series:
    keys = [key for key in ("Topic", "Covariate", "Level") if key in table]
    both = table.merge(truth[[*keys, column]].rename(columns={column: "truth"}), on=keys)
    return both["truth"].between(both["Lower"], both["Upper"])


def main(quick: bool) -> None:
    rng, (n, n_rounds) = np.random.default_rng(0), (2000, 2) if quick else (100_000, 400)
    authors, vectors = population(n, rng)
    model = ProSiT(N_THEMES).fit([["text"]] * n, embeddings=vectors)
    ratings, covariates = authors.pop("rating"), authors.astype({"region": "category"})
    true_means, true_effects = model.topic_means(ratings), model.topic_effects(covariates)
    rows = []
    for size in [300] if quick else [300, 1500, 5000]:
        means, effects, false_alarms = [], [], []
        for _ in range(n_rounds):
            sample, others = (rng.choice(n, size, replace=False) for _ in range(2))
            shuffled = covariates.iloc[others].set_axis(sample).reindex(range(n))
            with warnings.catch_warnings(action="ignore", category=TopicWarning):  # of the blank rows
                means.append(
                    covered(model.topic_means(ratings[sample].reindex(range(n))), true_means, "Mean")
                )
                found = model.topic_effects(covariates.iloc[sample].reindex(range(n)))
                effects.append(covered(found, true_effects, "Effect"))
                false_alarms.append(model.topic_effects(shuffled)["Significant"].any())
        rows.append(
            {
                "documents": size,
                "rounds": n_rounds,
                "means_covered": pd.concat(means).mean(),
                "effects_covered": pd.concat(effects).mean(),
                "false_discovery_rate": np.mean(false_alarms),  # every discovery among shuffled rows is false
            }
        )
    record("intervals", rows, quick)


if __name__ == "__main__":
    command(main)
