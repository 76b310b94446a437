"""Table 3: ten topics of News, with the class that each mostly holds."""

import pandas as pd

from destm_jax import DESTM
from experiments.destm_paper.data import prepare
from experiments.destm_paper.options import command, schedule
from experiments.runs import Run


def main(run: Run) -> None:
    data = prepare(run, "News")
    model = DESTM(10, "paper", min_count=1, **schedule(run)).fit(data.documents, embeddings=data.vectors)
    classes = pd.crosstab(model.labels_, data.labels)
    table = pd.DataFrame(
        {
            "topic": range(model.n_topics_),
            "words": [" ".join(words) for words in model.top_words()],
            "texts": classes.sum(axis=1),
            "commonest_class": classes.idxmax(axis=1),
            "its_share": classes.max(axis=1) / classes.sum(axis=1),
        }
    )
    run.table("table3", table, show=True)


if __name__ == "__main__":
    command(main)
