"""Merging and naming topics. Each edit returns a new fitted model, so one that is refused changes nothing."""

from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import replace
from typing import Any

import numpy as np

from topic_core.errors import InputError, check_number
from topic_core.forking import check_not_forked
from topic_core.model.fitted import Fitted
from topic_core.model.passages import numbered_over_documents, over_documents
from topic_core.model.topics import Tree


def _regroup(fitted: Fitted, groups: np.ndarray) -> Fitted:
    check_not_forked()
    units = fitted.units
    topics = units.topics.merged(np.unique(groups, return_inverse=True)[1], fitted.min_confidence)
    words = units.method.describe(units.documents, units.reader, topics, units.state)
    return numbered_over_documents(replace(units, topics=topics, words=words), fitted.cut)


def merge(fitted: Fitted, topics: Sequence[Any]) -> Fitted:
    nested = isinstance(topics, Iterable) and all(np.ndim(chosen) == 1 for chosen in topics)
    groups = np.arange(fitted.n_topics)
    for chosen in topics if nested and len(topics) else [topics]:
        if np.ndim(chosen) != 1 or len(set(chosen)) < 2:
            raise InputError(f"Name at least two topics to merge, such as [1, 4], not {chosen!r}.")
        for topic in chosen:
            fitted.check_topic(topic)
        joined = groups[list(chosen)]
        groups[np.isin(groups, joined)] = joined.min()
    return _regroup(fitted, groups)


def reduce(fitted: Fitted, n_topics: int) -> Fitted:
    check_number("n_topics", n_topics, 1, fitted.n_topics, whole=True)
    return _regroup(fitted, Tree.of(fitted.topics.sums).groups(n_topics))


def rename(fitted: Fitted, names: Mapping[int, str | None] | Sequence[str | None]) -> Fitted:
    if not isinstance(names, Mapping):
        if isinstance(names, str) or not isinstance(names, Sized) or len(names) != fitted.n_topics:
            raise InputError(f"Pass a dict from topic to name, or a list of all {fitted.n_topics} names.")
        names = dict(enumerate(names))
    for topic, name in names.items():
        fitted.check_topic(topic)
        if name is not None and not (isinstance(name, str) and name.strip()):
            raise InputError(f"The name of topic {topic} must be a string that is not blank, not {name!r}.")
    every = {**fitted.topics.names, **names}
    kept = {int(topic): name for topic, name in every.items() if name is not None}
    units = fitted.units
    return over_documents(replace(units, topics=replace(units.topics, names=kept)), fitted.cut)
