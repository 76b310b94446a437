"""First and warm fits, and the first prediction, beside the first release and EVoC, with no cache."""

import tempfile
from importlib.util import find_spec

import numpy as np

from experiments import corpora
from experiments.benchmarks import waits
from experiments.benchmarks.recording import command, record
from experiments.released import in_release
from experiments.timing import in_fresh_process, peak_megabytes, seconds


def evoc(vectors: np.ndarray) -> dict[str, float]:
    from evoc import EVoC

    EVoC().fit(vectors)  # numba compiles
    return {"warm": seconds(lambda: EVoC().fit(vectors), 3), "peak_mb": peak_megabytes()}


def main(quick: bool) -> None:
    large, small = (
        corpora.load("SearchSnippets").sample(200 if quick else None),
        corpora.load("HWU64").sample(200 if quick else 3000),
    )
    versions = {"present": in_fresh_process} | ({} if quick else {"released": in_release})
    vectors, rows = large.vectors(), []
    for kind in ["refined"] if quick else ["refined", "paper", "guided"]:
        for version, run in versions.items():
            rows.append(
                {"task": f"{kind} fit", "version": version} | run(waits.large, kind, large.documents, vectors)
            )
    if find_spec("evoc"):
        rows.append({"task": "refined fit", "version": "EVoC"} | in_fresh_process(evoc, vectors))
    for version, run in versions.items():
        with tempfile.TemporaryDirectory() as folder:
            rows.append(
                {"task": "small fit", "version": version}
                | run(waits.small, small.texts, small.vectors(), folder)
            )
            rows.append({"task": "one text", "version": version} | run(waits.one_text, folder))
    record("speed", rows, quick)


if __name__ == "__main__":
    command(main)
