"""Topic counts by date and by group."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from topic_core.errors import InputError, check_choice, warn
from topic_core.files import parse_dates

PERIODS = {"hour": "h", "day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}
_NO_GROUP = "(blank)"
_MOST_PERIODS = 40
_TAG_LISTS = (list, set, frozenset, np.ndarray, pd.Series)


def _check_length(name: str, values: pd.Series, labels: np.ndarray) -> None:
    if len(values) != len(labels):
        raise InputError(
            f"There are {len(values):,} {name} for {len(labels):,} fitted rows; each row needs one."
        )


def _suitable_period(dates: pd.Series) -> str:
    """The finest period that the dates resolve and that cuts their span into few enough parts."""
    if (dates == dates.dt.to_period("Y").dt.start_time).all():
        return "year"
    coarse = "month" if (dates == dates.dt.to_period("M").dt.start_time).all() else "day"
    names = list(PERIODS)
    for name in names[names.index(coarse) if (dates == dates.dt.normalize()).all() else 0 :]:
        if (dates.max().to_period(PERIODS[name]) - dates.min().to_period(PERIODS[name])).n < _MOST_PERIODS:
            return name
    return "year"


def _table(title: str, keys: pd.Series, labels: np.ndarray, names: list[str]) -> pd.DataFrame:
    counts = pd.DataFrame({title: keys.array, "Topic": labels})[labels >= 0].value_counts().sort_index()
    table = counts.rename("Count").reset_index()
    table.insert(2, "Name", np.array(names, object)[table["Topic"]])
    table["Share"] = table["Count"] / table.groupby(title)["Count"].transform("sum")
    return table


def over_time(
    labels: np.ndarray, names: list[str], values: Iterable[Any], period: str | None, date_format: str | None
) -> pd.DataFrame:
    dates = parse_dates(values, date_format=date_format)
    _check_length("dates", dates, labels)
    dated = dates.notna().to_numpy()
    if not (dated & (labels >= 0)).any():
        raise InputError("No document with a topic has a date.")
    if not dated.all():
        warn(f"{(~dated).sum():,} rows have no date and are left out of the trends.")
    period = _suitable_period(dates[dated]) if period is None else period
    check_choice("period", period, PERIODS)
    table = _table("Period", dates[dated].dt.to_period(PERIODS[period]).dt.start_time, labels[dated], names)
    every = pd.MultiIndex.from_product(
        [table["Period"].unique(), range(len(names))], names=["Period", "Topic"]
    )
    table = (
        table.drop(columns="Name").set_index(["Period", "Topic"]).reindex(every, fill_value=0).reset_index()
    )
    table.insert(2, "Name", np.array(names, object)[table["Topic"]])
    table.attrs["period"] = period
    return table


def as_groups(values: Iterable[Any], labels: np.ndarray) -> pd.Series:
    """The groups, indexed by row. A row with several tags recurs; all that have none share one name."""
    if isinstance(values, str):
        raise InputError("Pass the groups themselves, one for each row, not the name of their column.")
    if not isinstance(values, Iterable) or getattr(values, "ndim", 1) != 1:
        raise InputError("The groups must be a list or one column, with a value for each row.")
    rows = values.to_pylist() if isinstance(values, pa.Array | pa.ChunkedArray) else list(values)
    groups = pd.Series(rows, dtype=object)
    _check_length("groups", groups, labels)
    # Tuples of one length, as `zip(regions, years)` makes, each name one group.
    are_keys = len({len(row) if isinstance(row, tuple) else None for row in groups.dropna()}) == 1
    kinds = _TAG_LISTS if are_keys else (*_TAG_LISTS, tuple)
    if any(isinstance(row, kinds) for row in rows):
        groups = groups.map(lambda row: _tags(row if isinstance(row, kinds) else [row])).explode()
    if not all(map(pd.api.types.is_hashable, groups)):
        raise InputError("A row's group must be one value or a flat list of tags, not a record or lists.")
    return groups.mask(groups.isna() | (groups.astype(str).str.strip() == ""), _NO_GROUP)


def _tags(row: Iterable[Any]) -> list[Any]:
    """Each tag once, without the blank ones."""
    tags = row.tolist() if isinstance(row, np.ndarray) else row
    return list({str(tag): tag for tag in tags if pd.isna(tag) is not True and str(tag).strip()}.values())


def per_group(labels: np.ndarray, names: list[str], values: Iterable[Any]) -> pd.DataFrame:
    return count_groups(labels, names, as_groups(values, labels))


def count_groups(labels: np.ndarray, names: list[str], groups: pd.Series) -> pd.DataFrame:
    keys = groups if groups.map(type).nunique() == 1 else groups.astype(str)
    table = _table("Group", keys, labels[groups.index], names)
    # Among all documents each counts once, however many tags it has.
    overall = np.bincount(labels[labels >= 0]) / max((labels >= 0).sum(), 1)
    table["Lift"] = table["Share"] / overall[table["Topic"]]
    return table
