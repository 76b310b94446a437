"""Documents of 50 TagMyNews titles from two classes: the share that is misplaced, and the cost."""

import time
from collections.abc import Iterator

import jax
import numpy as np
from scipy.optimize import linear_sum_assignment

import destm_jax
from destm_jax import DESTM, guided
from experiments import corpora, gibbs_peers
from experiments.benchmarks.recording import command, record
from experiments.timing import in_fresh_process, peak_megabytes
from prosit_jax import ProSiT, refined
from topic_core import cache_folder, embed, find_neighbours, tokenize

N_CLASSES = 7
CACHE = cache_folder() / "vectors"


def documents(n: int, n_titles: int, recurring: bool) -> tuple[list[str], np.ndarray]:
    """The texts, and each one's share of each class by length. One class follows the other."""
    data, rng = corpora.load("TagMyNews"), np.random.default_rng(0)
    pools = []
    for label in np.unique(data.labels):
        titles = sorted(
            {title for title, own in zip(data.texts, data.labels, strict=True) if own == label and title}
        )
        pools.append(list(rng.permutation(titles)[: 300 if recurring else None]))
    texts, mixes = [], np.zeros((n, N_CLASSES))
    for row in range(n):
        first, parts = rng.integers(n_titles // 5, 4 * n_titles // 5 + 1), []
        able = [label for label, pool in enumerate(pools) if recurring or len(pool) >= n_titles]
        for label, count in zip(rng.choice(able, 2, replace=False), (first, n_titles - first), strict=True):
            titles = (
                rng.choice(pools[label], count) if recurring else [pools[label].pop() for _ in range(count)]
            )
            parts.append(" ".join(f"{title}." for title in titles))
            mixes[row, label] = len(parts[-1])
        texts.append(" ".join(parts))
    return texts, mixes / mixes.sum(1, keepdims=True)


def misplaced(shares: np.ndarray, mixes: np.ndarray) -> float:
    """Half the mean L1 distance, under the best matching of topics to classes."""
    costs = np.abs(shares[:, :, None] - mixes[:, None]).mean(0) / 2
    return float(costs[linear_sum_assignment(costs)].sum())


def sharing(texts: list[str], model: ProSiT) -> Iterator[tuple[str, np.ndarray]]:
    """Guided DESTM on the same passages, with those of one document sharing a prior, or tables."""
    spans, key = model.get_passage_info(), jax.random.key(0)
    passages, rows = (
        [texts[row][start:end] for row, start, end in spans.to_numpy(int)[:, :3]],
        spans.row.to_numpy(),
    )
    weights = (rows == np.arange(len(texts))[:, None]) * (spans.end - spans.start).to_numpy()
    weights, vectors, tokens = (
        weights / weights.sum(1, keepdims=True),
        embed(passages, cache=CACHE),
        tokenize(passages),
    )
    start = refined.fit(refined.prepare(vectors, tokens), N_CLASSES, max_topics=N_CLASSES)
    guide, found = np.maximum(start.shares, 1e-12), find_neighbours(vectors, 13)
    beside = np.clip(np.arange(len(rows))[:, None] + [-2, -1, 1, 2], 0, len(rows) - 1)
    ids, is_sibling = np.hstack([found.ids, beside]), rows[beside] == rows[:, None]
    variants = {"nothing": (guide, 0), "a prior": (guide * (weights @ guide)[rows], 0), "tables": (guide, 1)}
    for name, (factors, pull) in variants.items():
        links = ids, np.hstack([found.cosines.clip(0), pull * is_sibling])
        data, design = (
            destm_jax.prepare(corpora.word_ids(tokens), neighbours=links),
            destm_jax.Design(N_CLASSES),
        )
        chain, _ = destm_jax.sample(key, data, guided.PRIORS, design, 60, labels=start.labels, guide=factors)
        yield f"DESTM's tables, sharing {name}", weights @ np.asarray(chain.estimates.table_mix)


def models(texts: list[str]) -> Iterator[tuple[str, np.ndarray]]:
    prosit = ProSiT(N_CLASSES, cache=CACHE).fit(texts)
    yield "ProSiT", prosit.doc_topic_
    yield "DESTM", DESTM(N_CLASSES, cache=CACHE).fit(texts).doc_topic_
    yield "LDA", gibbs_peers.averaged("LDA", tokenize(texts), N_CLASSES, 0, 1000, 500)[1]
    yield from sharing(texts, prosit)


def cost(n: int, n_titles: int) -> dict[str, float]:
    """Of a first fit from raw text, with no vectors cached."""
    texts, start = documents(n, n_titles, True)[0], time.perf_counter()
    ProSiT(N_CLASSES).fit(texts)
    figures = {"seconds": time.perf_counter() - start, "peak_mb": peak_megabytes()}
    return {"words": sum(len(text.split()) for text in texts)} | figures


def main(quick: bool) -> None:
    rows = []
    for recurring in [False] if quick else [True, False]:
        texts, mixes = documents(12 if quick else 200, 50, recurring)
        rows += [
            {"titles_recur": recurring, "model": name, "misplaced": misplaced(shares, mixes)}
            for name, shares in models(texts)
        ]
    record("passages", rows, quick)
    sizes = [(4, 50)] if quick else [(40, 50), (40, 500)]
    record("passage_costs", [in_fresh_process(cost, *size) for size in sizes], quick)


if __name__ == "__main__":
    command(main)
