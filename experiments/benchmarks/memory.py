"""How the default methods' memory grows with the corpus, and how it splits over simulated devices."""

import hashlib
from typing import Any

import jax
import jax.extend

from experiments.benchmarks.recording import command, record
from experiments.benchmarks.synthetic import clustered
from experiments.timing import in_fresh_process, peak_megabytes, watch_compiling

WIDTH = 384


def largest_program() -> float:
    """The megabytes that one device needs for the arguments, results and scratch of any compiled program."""
    programs = jax.extend.backend.get_backend().live_executables()
    sizes = [
        each.argument_size_in_bytes
        + each.output_size_in_bytes
        + each.temp_size_in_bytes
        - each.alias_size_in_bytes
        for each in (program.get_compiled_memory_stats() for program in programs)
    ]
    return max(sizes) / 2**20


def measure(name: str, n_texts: int, n_devices: int) -> dict[str, Any]:
    if n_devices > 1:
        jax.config.update("jax_num_cpu_devices", n_devices)
    watch_compiling()
    from destm_jax import DESTM
    from prosit_jax import ProSiT

    texts, vectors = clustered(n_texts, WIDTH)
    model = {"refined ProSiT": ProSiT, "guided DESTM": DESTM}[name]().fit(texts, embeddings=vectors)
    row = {"model": name, "texts": n_texts, "devices": n_devices, "n_topics": len(model.topic_names_)}
    row |= {"program_mb": largest_program(), "peak_mb": peak_megabytes()}
    return row | {"labels": hashlib.sha256(model.labels_.tobytes()).hexdigest()[:12]}


def main(quick: bool) -> None:
    runs = [(300, 1)] if quick else [(60_000, 1), (240_000, 1), (240_000, 4)]
    names = ["refined ProSiT"] if quick else ["refined ProSiT", "guided DESTM"]
    record("memory", [in_fresh_process(measure, name, *run) for name in names for run in runs], quick)


if __name__ == "__main__":
    command(main)
