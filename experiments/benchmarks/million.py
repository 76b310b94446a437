"""Time refined ProSiT on three million synthetic vectors."""

from experiments.benchmarks.contenders import time_fit
from experiments.benchmarks.recording import command, record
from experiments.benchmarks.synthetic import clustered


def main(quick: bool) -> None:
    texts, vectors = clustered(300 if quick else 3 * 10**6, 128)
    record("million", [time_fit("refined ProSiT", None, texts, vectors, 0)], quick)


if __name__ == "__main__":
    command(main)
