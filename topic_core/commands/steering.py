"""What is particular to `move`, `split`, `update` and `stability`."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from topic_core import cache, progress
from topic_core.commands import folder, terminal
from topic_core.commands.flags import Program
from topic_core.commands.inputs import Input, Request, model_folder
from topic_core.errors import InputError
from topic_core.estimator.base import TopicModel
from topic_core.files import write_csv
from topic_core.files.cells import STRING, key
from topic_core.files.table import Table


def row_numbers(written: list[str]) -> list[int]:
    parts = " ".join(written).replace(",", " ").split()
    if wrong := [part for part in parts if not re.fullmatch("[0-9]{1,12}", part)]:
        raise InputError(f"Give rows by their numbers in documents.csv, such as 3,17, not {wrong[0]!r}.")
    return list(map(int, parts))


def number_or_name(topic: str) -> int | str:
    return int(topic) if re.fullmatch(r"\s*[0-9]+\s*", topic) else topic


def _stacked(old: Table, new: Table) -> Table:
    """Columns meet by name, in any case, and the texts meet whatever their columns are called."""
    names = {key(name): name for name in old.frame if name != old.text_column}
    renamed = {name: names.get(key(name), name) for name in new.frame}
    renamed |= {old.text_column: f"input_{old.text_column}", new.text_column: old.text_column}
    first, second = old.frame.copy(), new.frame.rename(columns=renamed)
    first[old.text_column], second[old.text_column] = old.texts, new.texts
    if not second.columns.is_unique:
        raise InputError("The new file has two columns whose names differ only in case. Rename one.")
    for name in first.columns.intersection(second.columns):
        if first[name].dtype != second[name].dtype or first[name].dtype == "category":
            first[name], second[name] = first[name].astype(STRING), second[name].astype(STRING)
    return replace(old, frame=pd.concat([first, second], ignore_index=True))


def update(request: Request, model: TopicModel, kept: Input) -> Input:
    """Add a file's texts to the model, and its rows to the kept input. The columns are checked first."""
    given = request.read()
    joined = Input.of(kept.title, _stacked(kept.table, given.table), kept.breakdown)
    model.update(given.table.texts, given.vectors)
    return joined


def stability(
    program: Program, saved: Path, refits: int, out: Path | None, overwrite: bool, no_cache: bool
) -> None:
    if out is not None:
        folder.check_file(out, overwrite)
    cache.keep_compiled_code(not no_cache)
    with progress.reporting():
        model = program.estimator().load(model_folder(saved))
        scores = model.stability(refits).to_numpy().round(3)
        table = pd.DataFrame(
            {"topic": range(model.n_topics_), "stability": scores, "name": model.topic_names_}
        )
        if out is not None:
            folder.write_file(out, partial(write_csv, table))
    rows = ([str(topic), f"{score:.2f}", name] for topic, score, name in table.itertuples(index=False))
    terminal.show_table(["Topic", "Stability", "Name"], rows, words=["Name"])
