import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from topic_core import InputError
from topic_core.text import texts
from topic_core.text.texts import as_texts

ROWS = ["late van", None, "card"]


@pytest.mark.parametrize(
    "given",
    [
        ["late van", np.nan, "card"],
        ["late van", pd.NA, "card"],
        np.array(ROWS, object),
        np.array(["late van", "", "card"]),
        pd.Series(ROWS, index=[9, 2, 2]),
        pd.Series(ROWS, dtype="category"),
        pd.Series(ROWS, dtype=pd.ArrowDtype(pa.string())),
        pd.DataFrame({"only": ROWS}),
        np.array([["late van"], [""], ["card"]]),
        pa.chunked_array([ROWS[:1], ROWS[1:]]),
        pa.array(["x", *ROWS]).slice(1),
    ],
    ids=lambda given: type(given).__name__,
)
def test_any_column_is_read_by_position(given):
    read = as_texts(given)
    assert list(read) == ["late van", "", "card"]
    assert read.blank.tolist() == [False, True, False]
    assert read.given is None


def test_numbers_among_texts_become_texts():
    assert list(as_texts(["van", 42])) == ["van", "42"]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (b"late van", "one string"),
        (None, "a NoneType"),
        (pd.DataFrame({"a": ROWS, "b": ROWS}), "one column of texts, but got a DataFrame"),
        (["van", {"text": "card"}], "Row 1 is a dict"),
        (["van", b"card"], "Row 1 is a bytes"),
        ([["van"], "card"], "Row 1 is a str, while other rows are token lists"),
        (np.ones((3, 4)), "Pass vectors as embeddings"),
        (["van", "half \ud83d"], "Row 1 holds half"),
    ],
)
def test_refusals(given, message):
    with pytest.raises(InputError, match=message):
        as_texts(given)


def test_limits(monkeypatch):
    monkeypatch.setattr(texts, "MAX_TEXTS", 2)
    monkeypatch.setattr(texts, "MAX_TEXT_CHARS", 4)
    assert len(as_texts(["café", "card"])) == 2
    with pytest.raises(InputError, match="3 texts, and the limit is 2"):
        as_texts(["a", "b", "c"])
    with pytest.raises(InputError, match="Row 1 has 5 characters, and the limit is 4"):
        as_texts(["van", "cards"])
