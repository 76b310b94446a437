"""Time C_V and NPMI for 25 topics on Reuters, beside gensim with one process. Both count from token lists."""

from collections.abc import Callable
from functools import partial

import gensim
import numpy as np
from gensim.corpora import Dictionary
from gensim.models import CoherenceModel
from sklearn.decomposition import NMF
from sklearn.feature_extraction.text import TfidfVectorizer

from experiments import corpora
from experiments.benchmarks.recording import command, record
from experiments.timing import wall_and_cpu
from topic_core import metrics, tokenize

N_TOPICS = 25


def find_topics(texts: list[list[str]]) -> list[list[str]]:
    """Ten words from each NMF component. Real topics hold common words, which cost the most to count."""
    vectorizer = TfidfVectorizer(analyzer=list, max_features=2000)
    model = NMF(N_TOPICS, tol=1e-2, random_state=0).fit(vectorizer.fit_transform(texts))
    return vectorizer.get_feature_names_out()[np.argsort(-model.components_)[:, :10]].tolist()


def gensim_coherence(
    topics: list[list[str]], texts: list[list[str]], measure: str, dictionary: Dictionary
) -> float:
    model = CoherenceModel(topics=topics, texts=texts, dictionary=dictionary, coherence=measure, processes=1)
    return float(model.get_coherence())


def timed(score: Callable[[], float]) -> tuple[float, float, float]:
    """The score, and the wall and CPU seconds of the one call that gave it."""
    scores = []
    wall, cpu = wall_and_cpu(lambda: scores.append(score()))
    return scores[0], wall, cpu


def main(quick: bool) -> None:
    raw = corpora.load("Reuters").sample(300 if quick else None).texts
    texts = tokenize(raw, language="en")
    topics = find_topics(texts)
    dictionary = Dictionary(texts)  # not timed, which favours gensim

    rows = []
    for measure in ["c_v", "c_npmi"]:
        score, wall, cpu = timed(partial(metrics.coherence, topics, texts, measure))
        peer, peer_wall, peer_cpu = timed(partial(gensim_coherence, topics, texts, measure, dictionary))
        if abs(score - peer) > 1e-5:
            raise SystemExit(f"{measure} is {score}, but gensim gives {peer}.")
        rows.append(
            {
                "measure": measure,
                "texts": len(texts),
                "tokens": sum(map(len, texts)),
                "score": score,
                "gensim_score": peer,
                "seconds": wall,
                "gensim_seconds": peer_wall,
                "speedup": peer_wall / wall,
                "cpu_speedup": peer_cpu / cpu,
                "gensim": gensim.__version__,
            }
        )
    record("coherence", rows, quick)


if __name__ == "__main__":
    command(main)
