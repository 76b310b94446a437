import pandas as pd
import pytest

from topic_core.files import read_table


@pytest.fixture
def clean():
    """A small export of complaints, every cell a string."""
    return pd.DataFrame(
        {
            "id": ["101", "102", "103", "104", "105", "106"],
            "date": ["2024-01-03", "2024-02-15", "2024-03-07", "2024-04-22", "2024-05-09", "2024-06-30"],
            "category": ["delivery", "billing", "support"] * 2,
            "complaint": [
                "The parcel came two weeks late, and the box was crushed",
                "My card was charged twice for the crème brûlée",
                'They said "next week" again; nobody called back',
                "The driver left it out in the rain",
                "A refund of €40 still hasn’t reached my account",
                "Support in Zürich kept me on hold for an hour",
            ],
        }
    )


@pytest.fixture
def read(tmp_path):
    """Save the content under a name, and read it back."""

    def save_and_read(content, name="data.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, **options)

    return save_and_read
