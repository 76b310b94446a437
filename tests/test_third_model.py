import numpy as np
import pytest

from tests.complaints import complaints, hashed
from tests.spherical_k_means import SphericalKMeans
from topic_core import metrics

FRAME = complaints()
TEXTS = FRAME.text.tolist()


@pytest.fixture
def model():
    return SphericalKMeans(5, encoder=hashed).fit(TEXTS)


def test_it_gets_the_tables_and_predictions(model):
    topics = model.get_topic_info()
    assert topics.Count.sum() == len(TEXTS) and topics.Count.is_monotonic_decreasing
    assert metrics.nmi(FRAME.theme, model.labels_) > 0.4 and all(topics.Representation)
    np.testing.assert_array_equal(model.predict(TEXTS), model.get_document_info().Topic)
    assert model.grid(TEXTS, measures=["c_v"], n_topics=[2, 3]).scores.n_topics.tolist() == [2, 3]


def test_its_edits_and_its_own_state_are_saved(model, tmp_path):
    model.merge_topics([3, 4]).set_topic_names({0: "Largest"}).save(tmp_path)
    opened = SphericalKMeans.load(tmp_path, encoder=hashed)
    assert opened.n_topics_ == 4 and opened.get_topic_info().equals(model.get_topic_info())
    assert opened.topic_names_[0] == "Largest"
    assert "Mean cosine" in opened.summary() and opened.summary() == model.summary()


def test_it_gets_the_report_with_its_own_diagnostics(model, tmp_path):
    model.save_report(tmp_path / "report.html", dates=FRAME.date, groups=FRAME.theme)
    page = (tmp_path / "report.html").read_text()
    assert "k-means" in page and "Mean cosine" in page
    assert len(model.plot_diagnostics().data[0].y) == 10
