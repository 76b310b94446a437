"""Time fits on up to 200,000 Reddit titles, beside BERTopic, and on up to a million synthetic vectors."""

import numpy as np

from experiments.contenders import time_fit
from experiments.timing import is_quick, record


def clustered(n: int) -> tuple[list[str], np.ndarray]:
    """100 topics of 20 subtopics in 128 dimensions. Each text names its own two."""
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(100, 1, 128)) + 0.6 * rng.normal(size=(100, 20, 128))
    labels, vectors = rng.integers(2000, size=n), rng.standard_normal((n, 128), np.float32)
    vectors += np.float32(centres).reshape(2000, 128)[labels]
    return [f"topic{label // 20} subtopic{label}" for label in labels], vectors


def main() -> None:
    from experiments import corpora  # not at the top, where each timed process would import it

    quick = is_quick()
    sizes = [300] if quick else [100_000, 1_000_000]
    record("benchmark_synthetic", [time_fit("refined ProSiT", None, *clustered(n), 0) for n in sizes], quick)
    if not quick:
        texts, vectors = (data := corpora.load("Reddit")).texts, data.vectors()
        rows = [time_fit("refined ProSiT", None, texts[:n], vectors[:n], 1) for n in (20_000, len(texts))]
        rows += [time_fit(name, None, texts, vectors, 0) for name in ("guided DESTM", "BERTopic")]
        record("benchmark_reddit", rows, quick)


if __name__ == "__main__":
    main()
