"""Time a DESTM sweep beside tomotopy's, with the better of one and two workers.

Ours is a whole run of twenty sweeps, with its start and the running means. tomotopy is timed over ten
sweeps, since its PTM draws long documents on every tenth sweep only.
"""

import warnings
from functools import partial

import jax
import numpy as np

from destm_jax import Design, Priors, guided, prepare, sample
from experiments import corpora, gibbs_peers
from experiments.benchmarks.recording import command, record
from experiments.timing import in_fresh_process, peak_megabytes, seconds, watch_compiling
from prosit_jax import ProSiT
from topic_core import embed, find_neighbours

SWEEPS = 20


def ours(method: str, documents: list[list[str]], vectors: np.ndarray, n_topics: int) -> dict:
    words, priors, start = corpora.word_ids(documents), Priors(), {}
    if method == "paper":
        data = prepare(words, vectors)
    else:
        found, links = ProSiT(n_topics).fit(documents, embeddings=vectors), find_neighbours(vectors, 13)
        data, priors = prepare(words, neighbours=(links.ids, links.cosines)), guided.PRIORS
        start = {"labels": found.labels_, "guide": found.doc_topic_ + 1e-12}
    design, compiling = Design(n_topics, restaurants=191), watch_compiling()

    def run() -> None:
        chain, _ = sample(jax.random.key(0), data, priors, design, SWEEPS, 0, **start)
        assert np.isfinite(chain.estimates.table_mix).all() and not chain.state.overflow

    run()
    sweep = seconds(run, 2) / SWEEPS
    return {"ms": 1000 * sweep, "compile_seconds": sum(compiling), "peak_mb": peak_megabytes()}


def theirs(name: str, documents: list[list[str]], n_topics: int) -> float:
    model = gibbs_peers.start(name, documents, n_topics, 0)
    with warnings.catch_warnings(action="ignore"):  # that two workers are not repeatable
        model.train(10, workers=2)
        return 100 * min(seconds(partial(model.train, 10, workers=workers)) for workers in (1, 2))


def main(quick: bool) -> None:
    snippets, tweets, news = (
        corpora.load(name).sample(200 if quick else None)
        for name in ("SearchSnippets", "Tweet", "GoogleNews")
    )
    rng = np.random.default_rng(0)
    long_text = rng.choice([word for words in tweets.documents for word in words], 5000).tolist()
    pv_dm = {data.name: embed(data.documents, "doc2vec") for data in (snippets, tweets, news)}
    tenfold = np.tile(pv_dm["SearchSnippets"], (10, 1))
    tenfold += rng.normal(0, tenfold.std() / 10, tenfold.shape).astype(np.float32)
    with_long = np.vstack([pv_dm["Tweet"], pv_dm["Tweet"].mean(0)])
    cases = [
        ("SearchSnippets", "paper", snippets.documents, pv_dm["SearchSnippets"], 10, ["PTM", "LDA"]),
        ("SearchSnippets", "guided", snippets.documents, snippets.vectors(), 10, ["PTM"]),
        ("SearchSnippets ten times", "paper", snippets.documents * 10, tenfold, 10, []),
        ("Tweet", "paper", tweets.documents, pv_dm["Tweet"], 10, []),
        ("Tweet and a long text", "paper", [*tweets.documents, long_text], with_long, 10, []),
        ("GoogleNews", "paper", news.documents, pv_dm["GoogleNews"], 150, ["PTM", "LDA"]),
    ]
    rows = []
    for corpus, method, documents, vectors, n_topics, peers in cases[: 1 if quick else None]:
        row = {"corpus": corpus, "method": method, "texts": len(documents), "n_topics": n_topics}
        row |= in_fresh_process(ours, method, documents, vectors, n_topics)
        rows.append(row | {f"{peer}_ms": theirs(peer, documents, n_topics) for peer in peers})
    record("sweeps", rows, quick)


if __name__ == "__main__":
    command(main)
