"""The `destm` command."""

from collections.abc import Sequence
from pathlib import Path

import destm_jax
from topic_core.commands.app import run
from topic_core.commands.flags import Program, Setting

_PROGRAM = Program(
    "destm",
    "Find the topics of short texts with DESTM, a sampler over their words and vectors.",
    lambda: destm_jax.DESTM,
    (
        Setting("n_topics", int, "The number of topics. By default the method chooses.", True, "--topics"),
        Setting("method", str, "guided (the default), or paper for the published algorithm."),
        Setting("alpha", float, "A.", True),
        Setting("beta", float, "B.", True),
        Setting("gamma", float, "G.", True),
        Setting("delta", float, "D.", True),
        Setting("eta", float, "E.", True),
        Setting("random_state", int, "The seed; 0.", True),
        Setting("n_sweeps", int, "Sweeps of the sampler.", spelling="--sweeps"),
        Setting("burn_in", int, "Sweeps to discard before averaging."),
        Setting("n_chains", int, "Chains to run side by side; 1.", spelling="--chains"),
        Setting("learn_priors", bool, "Fit the priors to the texts."),
        Setting("exact", bool, "Sample one text at a time, which is slower."),
        Setting("checkpoint", Path, "A folder from which a killed run resumes."),
    ),
)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command line, by default the process's own, and return its exit status."""
    return run(_PROGRAM, arguments)


if __name__ == "__main__":
    raise SystemExit(main())
