"""Score the words and names of refined ProSiT on raw text, beside those of the first release.

Each version describes its own topics. The time is that of describing a loaded model again, and its share is
of a whole warm fit that encodes the texts.
"""

import re
import tempfile
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
import Stemmer
from gensim.models import KeyedVectors

from experiments import corpora
from experiments.benchmarks.described import Described, fit_and_describe
from experiments.benchmarks.recording import command, record
from experiments.released import in_release
from experiments.timing import seconds
from prosit_jax import ProSiT
from topic_core import embed, metrics, tokenize

N_TOPICS = {"Clothing": 25, "Reddit": 60, "HWU64": 64, "TagMyNews": 25, "StackOverflowRaw": 20}


def load(name: str) -> corpora.Dataset:
    dataset = corpora.load(name)
    if name == "Reddit":  # the file is shuffled
        return dataset.take(np.arange(3000))
    return dataset.sample({"TagMyNews": 6000, "StackOverflowRaw": 3000}.get(name))


def single_text_share(found: Described, texts: list[str], tokens: list[list[str]]) -> float:
    """Of the words shown, those that only one distinct text of their topic holds."""
    bare = (re.sub(r"[\W_]", "", text.lower()) for text in texts)
    distinct = dict(zip(zip(found.labels.tolist(), bare, strict=True), tokens, strict=True))
    holders = Counter((topic, word) for (topic, _), words in distinct.items() for word in set(words))
    return float(
        np.mean([holders[topic, word] == 1 for topic, top in enumerate(found.words) for word in top])
    )


def glove_cosine(found: Described, glove: KeyedVectors) -> float:
    """The mean over topics of the mean cosine among the words that GloVe has, with one form of each."""
    stem, means = Stemmer.Stemmer("en").stemWord, []
    for top in found.words:
        words = {stem(word): word for word in reversed(top) if word in glove}.values()
        if len(words) > 1:
            vectors = np.array([glove.get_vector(word, norm=True) for word in words])
            means.append((vectors @ vectors.T)[np.triu_indices(len(words), 1)].mean())
    return float(np.mean(means))


def name_cosine(found: Described, classes: np.ndarray) -> float:
    """The mean cosine of a topic's name with the name of its commonest class."""
    commonest = [pd.Series(classes[found.labels == topic]).mode()[0] for topic in range(len(found.names))]
    return float((embed(found.names) * embed([name.replace("_", " ") for name in commonest])).sum(1).mean())


def times(texts: list[str], n_topics: int, folder: str) -> dict[str, float]:
    loaded = [ProSiT.load(folder) for _ in range(3)]
    describing = seconds(lambda: loaded.pop().reduce_topics(n_topics).topic_names_, len(loaded))
    embed(texts[:1000])
    whole = seconds(lambda: ProSiT(n_topics).fit(texts).topic_names_)
    return {"seconds": describing, "share_of_run": describing / whole}


def main(quick: bool) -> None:
    glove = KeyedVectors.load_word2vec_format(corpora.path("glove_50d_25k.bin"), binary=True)
    rows: list[dict[str, Any]] = []
    for name, n_topics in ({"HWU64": 4} if quick else N_TOPICS).items():
        dataset = load(name).sample(100 if quick else None)
        texts, tokens = dataset.texts, tokenize(dataset.texts)
        with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as folder:
            released = in_release(fit_and_describe, texts, dataset.vectors(), n_topics, first)
            present = fit_and_describe(texts, dataset.vectors(), n_topics, folder)
            timed = times(texts, n_topics, folder)
        for version, found, extra in [("released", released, {}), ("present", present, timed)]:
            scores = {
                "words_shown": np.mean(list(map(len, found.words))),
                "one_text_topics": (np.bincount(found.labels[found.labels >= 0]) == 1).sum(),
                "single_text_share": single_text_share(found, texts, tokens),
                "glove_cosine": glove_cosine(found, glove),
                "c_v": metrics.coherence(found.words, tokens, "c_v"),
                "name_cosine": name_cosine(found, dataset.labels),
            }
            rows.append({"corpus": name, "texts": len(texts), "topics": n_topics, "version": version})
            rows[-1] |= scores | extra
    record("words", rows, quick)


if __name__ == "__main__":
    command(main)
