"""The `prosit` command."""

from collections.abc import Sequence

import prosit_jax
from topic_core.commands.app import run
from topic_core.commands.flags import Program, Setting

_PROGRAM = Program(
    "prosit",
    "Find the topics of a collection of texts with ProSiT, which gives the same result on every run.",
    lambda: prosit_jax.ProSiT,
    (
        Setting("n_topics", int, "The number of topics. By default the method chooses.", True, "--topics"),
        Setting("method", str, "refined (the default), or paper for the published algorithm."),
        Setting("alpha", float, "Iteration t groups points with a cosine above 1 - alpha/t; 1e-4.", True),
        Setting("beta", float, "The share of a topic's texts that give its words; 0.5, paper 0.1.", True),
        Setting("min_topics", int, "The fewest topics to choose; 4."),
        Setting("max_topics", int, "The most topics to choose; 200, paper 50."),
        Setting("temperature", float, "Divides the cosines in the paper method's shares; 1."),
    ),
)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command line, by default the process's own, and return its exit status."""
    return run(_PROGRAM, arguments)


if __name__ == "__main__":
    raise SystemExit(main())
