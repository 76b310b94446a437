"""A blind comparison of the first release's names and words with the present ones, for the same topics.

`write QUESTIONS KEY` makes two JSON files. Show only the first to a judge, who answers with a JSON object
from each id to "A", "B" or "tie". `score ANSWERS KEY` records how often the present description won.
"""

import argparse
import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from experiments.benchmarks.described import Described, fit_and_describe
from experiments.benchmarks.recording import record
from experiments.benchmarks.words import N_TOPICS, load
from experiments.released import in_release
from prosit_jax import ProSiT
from topic_core import InputError

CORPORA = ("Clothing", "Reddit", "HWU64")
N_ASKED, N_TEXTS = 25, 8
TASK = (
    "Each question has a random sample of one topic's texts, and two descriptions: a name and up to ten "
    "words. Which tells a reader better what the topic is about? "
    'Answer with a JSON object from each id to "A", "B" or "tie".'
)


def both_descriptions(name: str) -> tuple[list[str], Described, Described]:
    """The release finds the topics. An edit that merges none of them describes them by the present rule."""
    dataset = load(name)
    with tempfile.TemporaryDirectory() as folder:
        released = in_release(fit_and_describe, dataset.texts, dataset.vectors(), N_TOPICS[name], folder)
        present = Described.of(ProSiT.load(folder).reduce_topics(len(released.names)))
    np.testing.assert_array_equal(present.labels, released.labels)
    return dataset.texts, released, present


def questions_of(
    name: str, texts: list[str], released: Described, present: Described, rng: np.random.Generator
) -> tuple[list[dict[str, Any]], dict[str, str]]:
    """Questions on topics drawn at random, and for each id the side that has the present description."""
    questions, key = [], {}
    for topic in rng.permutation(len(released.names))[:N_ASKED].tolist():
        own = sorted({texts[row] for row in np.flatnonzero(released.labels == topic)})
        question = {"id": f"{name}-{topic}", "texts": [own[at] for at in rng.permutation(len(own))[:N_TEXTS]]}
        key[question["id"]] = side = "AB"[rng.integers(2)]
        for letter in "AB":
            found = present if letter == side else released
            question[letter] = {"name": found.names[topic], "words": found.words[topic]}
        questions.append(question)
    return questions, key


def write(file: Path, key_file: Path) -> None:
    rng = np.random.default_rng(0)
    parts = [questions_of(name, *both_descriptions(name), rng) for name in CORPORA]
    questions = [question for asked, _ in parts for question in asked]
    file.write_text(json.dumps({"task": TASK, "questions": questions}, indent=1))
    key_file.write_text(json.dumps({name: side for _, key in parts for name, side in key.items()}, indent=1))


def tally(answers: dict[str, str], key: dict[str, str]) -> list[dict[str, Any]]:
    """A row for each corpus, and one for all. A tie is no win."""
    if wrong := [name for name in key if answers.get(name) not in ("A", "B", "tie")]:
        raise InputError(f'These questions have no answer "A", "B" or "tie": {", ".join(wrong)}.')
    table = pd.DataFrame(
        (name.rpartition("-")[0], answers[name] == side, answers[name] == "tie") for name, side in key.items()
    ).set_axis(["corpus", "won", "tied"], axis=1)
    return [
        {"corpus": name, "topics": len(part), "preferred": part.won.mean(), "tied": part.tied.mean()}
        for name, part in [*table.groupby("corpus"), ("all", table)]
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["write", "score"])
    parser.add_argument("file", type=Path, help="the questions to write, or the answers to score")
    parser.add_argument("key", type=Path)
    given = parser.parse_args()
    try:
        if given.action == "write":
            write(given.file, given.key)
        else:
            record(
                "blind", tally(json.loads(given.file.read_text()), json.loads(given.key.read_text())), False
            )
    except InputError as error:
        raise SystemExit(str(error)) from None
