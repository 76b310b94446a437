"""Table 6: ten topics of Tweet at α = 1e-4 and β = 0.2, each beside the most similar printed topic."""

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from experiments.prosit_paper.data import prepare
from experiments.prosit_paper.options import HERE, command
from experiments.prosit_paper.scoring import score
from experiments.runs import Run
from prosit_jax import ProSiT


def fit(documents: list[list[str]], vectors: np.ndarray) -> ProSiT:
    return ProSiT(10, "paper", alpha=1e-4, beta=0.2).fit(documents, embeddings=vectors)


def main(run: Run) -> None:
    data = prepare(run, "Tweet")
    model = fit(data.documents, data.vectors)
    ours = model.top_words()
    printed = pd.read_csv(HERE / "printed" / "table6.csv").words.str.split().tolist()
    shared = np.array([[len(set(theirs) & set(words)) for words in ours] for theirs in printed])
    rows = [
        (row + 1, " ".join(printed[row]), " ".join(ours[topic]), shared[row, topic])
        for row, topic in zip(*linear_sum_assignment(shared, maximize=True), strict=True)
    ]
    run.table("table6", pd.DataFrame(rows, columns=["topic", "printed", "measured", "shared"]), show=True)

    # The paper's first claim is that the result is deterministic.
    order = np.random.default_rng(0).permutation(len(data.documents))
    shuffled = fit([data.documents[row] for row in order], data.vectors[order])
    same = shuffled.top_words() == ours and np.array_equal(shuffled.labels_, model.labels_[order])
    ladder = " ".join(map(str, model.ladder_.n_points))
    models = [
        {
            "words": "measured",
            "encoder": data.encoder,
            "topics": ours,
            "ladder": ladder,
            "same_shuffled": same,
        },
        {"words": "printed", "topics": printed},
    ]
    run.table("table6_scores", score(run, data, models), show=True)


if __name__ == "__main__":
    command(main)
