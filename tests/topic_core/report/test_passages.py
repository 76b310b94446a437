"""Documents of several topics, in the means and in the report."""

import numpy as np
import pandas as pd
import pytest

from tests.complaints import hashed
from tests.topic_core.report.planted import Given, Planted
from tests.topic_core.report.test_file import unpacked
from topic_core.report import page as writer

DOCUMENTS = [
    "The van 😀 was late. A van again!\n\nThe <b>fee</b> is wrong. The van left.",
    "No fee at all.",
    "One fee too many. That van was quick.",
    "The fee is fair. Another fee is not. " + "A van came by. " * 400 + "The last fee.",
]
RATINGS = pd.Series([1, 5, 2, 4], name="rating")


@pytest.fixture(scope="module")
def model():
    """Sentences with "van" are topic 0, and the others topic 1."""

    def fit(self, source, fit=Given.fit):
        labels = np.array([0 if "van" in text else 1 for text in source.documents.texts])
        return fit(Given((labels, np.full(len(labels), 0.9), 2, None)), source)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Given, "fit", fit)
        return Planted(encoder=hashed, passages="sentences", language="en").fit(DOCUMENTS)


def test_a_document_counts_for_its_passages_topics_by_length(model):
    passages = model.get_passage_info().eval("length = end - start")
    weights = passages.pivot_table("length", "row", "topic", "sum", fill_value=0)
    weights = weights.div(weights.sum(axis=1), axis=0)
    table = model.topic_means(RATINGS)
    np.testing.assert_allclose(table["Mean"], RATINGS @ weights / weights.sum(), rtol=1e-6)
    assert table["Count"].tolist() == [3, 4]


def test_a_topics_low_passages_lead_to_their_document_marked_by_topic(model, visit, tmp_path):
    model.save_report(tmp_path / "report.html", values=RATINGS)
    page = visit(tmp_path / "report.html")
    assert all(
        "van" in text and "fee" not in text for text in page.locator(".examples li").all_text_contents()
    )
    page.click("#means a[href='#in=1&order=low']")
    page.wait_for_selector("#found:text('Passages from 4 of 4')")
    assert page.locator("#results li > p").all_text_contents() == [
        "The <b>fee</b> is wrong.",
        "One fee too many.",
        "The fee is fair. Another fee is not. […] The last fee.",
        "No fee at all.",
    ]
    page.click("#results li:first-child a")
    page.wait_for_selector("#document[open]")
    assert page.text_content("#document-text") == DOCUMENTS[0]
    marked = page.eval_on_selector_all(
        ".passage", "all => all.map(run => [+run.dataset.number, run.textContent])"
    )
    assert marked == [
        [0, "The van 😀 was late. A van again!"],
        [1, "The <b>fee</b> is wrong."],
        [0, "The van left."],
    ]
    page.goto(f"{page.home}#row=3")
    page.wait_for_selector("#document-title:text('Row 3')")
    assert page.text_content("#document-text") == DOCUMENTS[3]
    page.goto(f"{page.home}#q=quick&in=1")
    page.wait_for_selector("#found:text('0 of 4')")
    page.goto(f"{page.home}#q=last")
    page.wait_for_selector("#found:text('1 of 4')")
    excerpt = page.text_content("#results li > p")
    assert excerpt.startswith("…") and excerpt.endswith("The last fee.") and len(excerpt) < 800
    assert page.faults == []


def test_the_passages_of_a_shortened_text_stay_within_it(model, tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "MOST_BYTES", 0)
    monkeypatch.setattr("topic_core.report.texts._LENGTHS", (300,))
    model.save_report(tmp_path / "report.html")
    texts = unpacked(tmp_path / "report.html", "texts")
    spans = np.array(texts["passages"][texts["row"].index(3)])
    assert spans[:, 1].max() == 300 and spans[-1].tolist() == [300, 300, 1]
