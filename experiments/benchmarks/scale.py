"""Time and memory of first fits on 50,000 and 200,000 Reddit titles."""

import tempfile

import numpy as np

from experiments.benchmarks import waits
from experiments.benchmarks.contenders import time_fit
from experiments.benchmarks.recording import command, record
from experiments.timing import in_fresh_process


def main(quick: bool) -> None:
    from experiments import corpora  # not at the top, where each timed process would import it

    data, rows = corpora.load("Reddit").sample(400 if quick else None), []
    texts, vectors = data.texts, data.vectors()
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/vectors.npy"
        for size in len(texts) // 4, len(texts):
            np.save(path, vectors[:size])
            found = waits.of_each_version(waits.large_fit, "ProSiT", texts[:size], path)
            rows += [{"model": "ProSiT", "texts": size} | figures for figures in found]
        rows.append(
            {"model": "DESTM", "texts": size} | in_fresh_process(waits.large_fit, "DESTM", texts, path)
        )
    peer = time_fit("BERTopic", None, texts, vectors, 0)
    rows.append(
        {
            "model": "BERTopic",
            "texts": size,
            "first": peer.get("first_seconds"),
            "peak_mb": peer.get("peak_mb"),
        }
    )
    record("scale", rows, quick)


if __name__ == "__main__":
    command(main)
