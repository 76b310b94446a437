"""The paper's four corpora, or their stand-ins, cleaned as in its section 5.1.1."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from experiments import corpora
from experiments.cells import fingerprint
from experiments.runs import Run
from topic_core import embed

# The paper's name: the corpus here, and the size of the sample.
SOURCES = {
    "News": ("TagMyNews", 3000),
    "Tweets": ("Tweet", None),
    "Snippets": ("SearchSnippets", 3000),
    "Captions": ("Pascal_Flickr", None),
}


@dataclass(eq=False)
class Data:
    name: str
    documents: list[list[str]]
    labels: np.ndarray

    @cached_property
    def key(self) -> dict[str, str]:
        """What a cell on this corpus depends on."""
        return {"corpus": self.name, "tokens": fingerprint(self.documents)}

    @cached_property
    def vectors(self) -> np.ndarray:
        return embed(self.documents, "doc2vec")

    def statistics(self) -> dict[str, str | float]:
        return {
            "corpus": self.name,
            "texts": len(self.documents),
            "words": len({word for words in self.documents for word in words}),
            "mean_length": np.mean([len(words) for words in self.documents]),
            "classes": len(set(self.labels)),
        }


def prepare(run: Run, name: str) -> Data:
    """A quick run always gets the same few headlines, so that the sampler compiles for one size."""
    source, size = ("TagMyNews", 200) if run.quick else SOURCES[name]
    dataset = corpora.load(source).sample(size)
    tokens = corpora.clean_tokens(dataset, min_count=2)
    rows = np.flatnonzero([len(words) for words in tokens])
    return Data("News" if run.quick else name, [tokens[row] for row in rows], dataset.labels[rows])
