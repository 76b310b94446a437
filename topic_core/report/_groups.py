"""Topics by group, with the largest groups first."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from topic_core.errors import InputError
from topic_core.model.breakdown import NO_GROUP
from topic_core.report._overview import Overview

_MOST_GROUPS = 1000  # a column of ids would otherwise make a group of every row


class Groups:
    """`counts`, `shares` and `lifts` are (groups, topics), for the largest of `n_found` groups."""

    def __init__(self, overview: Overview, groups: Iterable[Any]) -> None:
        if not isinstance(groups, Iterable) or getattr(groups, "ndim", 1) != 1:
            raise InputError("The groups must be a list or one column, with a value for each row.")
        values = groups if isinstance(groups, str) else list(groups)
        table = overview.model.topics_per_group(values)
        if table.empty:
            raise InputError("No document has a topic, so there is nothing to show by group.")
        keys = table["Group"].map(str)
        sizes = table["Count"].groupby(keys, sort=False).sum().sort_values(ascending=False, kind="stable")
        kept = sizes.index[:_MOST_GROUPS]
        self.n_found, self.names, self.sizes = len(sizes), kept.tolist(), sizes.to_numpy()[:_MOST_GROUPS]
        codes = kept.get_indexer(keys)
        self.counts = np.zeros((len(kept), overview.n_topics), np.int64)
        self.counts[codes[codes >= 0], table["Topic"][codes >= 0]] = table["Count"][codes >= 0]
        self.shares = self.counts / self.sizes[:, None]
        self.lifts = self.shares * overview.counts.sum() / overview.counts.clip(1)
        given = pd.Series(values, dtype=object)
        written = given.map(str)
        self.of_rows = kept.get_indexer(written.mask(given.isna() | (written.str.strip() == ""), NO_GROUP))
