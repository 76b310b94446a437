"""A list of tags for each text, as its groups."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from tests.topic_core.report.planted import plant
from topic_core import InputError

TAGS = [["post", "urgent"], ["post", "post"], ["urgent", " "], []]


@pytest.fixture(scope="module")
def model():
    return plant(["late parcel", "lost parcel", "slow parcel", "wrong bill"], [0, 0, 0, 1])


@pytest.mark.parametrize(
    "given_as",
    [
        list,
        iter,
        pa.array,
        lambda tags: pd.Series(tags, [7, 3, 9, 1]),
        lambda tags: pa.array(tags).to_pandas(),
        lambda tags: pd.Series(tags, dtype=pd.ArrowDtype(pa.list_(pa.string()))),
        lambda tags: [*map(set, tags)],
        lambda tags: [*map(tuple, tags)],
        lambda tags: [tags[0], "post", ["urgent", None], None],
    ],
)
def test_a_text_counts_once_under_each_tag(model, given_as):
    table = model.topics_per_group(given_as(TAGS))
    assert table[["Group", "Topic", "Count"]].to_numpy().tolist() == [
        ["(blank)", 1, 1],
        ["post", 0, 2],
        ["urgent", 0, 2],
    ]
    assert table["Lift"].tolist() == pytest.approx([4, 4 / 3, 4 / 3])


def test_the_plot_has_a_column_a_tag(model):
    figure = model.plot_per_group(iter(TAGS), topics=[0, 1])
    assert list(figure.layout.xaxis.ticktext) == ["post", "urgent", "(blank)"]
    assert np.array(figure.data[0].z).tolist() == [[1, 1, 0], [0, 0, 1]]


def test_tuples_of_one_length_each_name_one_group(model):
    table = model.topics_per_group(zip("nnss", [2023, 2023, 2024, 2024], strict=True))
    assert table["Group"].tolist() == [("n", 2023), ("s", 2024), ("s", 2024)]


@pytest.mark.parametrize("row", [{"tag": "post"}, [["post"]]])
def test_records_are_refused(model, row):
    with pytest.raises(InputError, match="flat list of tags"):
        model.topics_per_group([row] * 4)
