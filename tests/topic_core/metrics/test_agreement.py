import math

import numpy as np
import pandas as pd
import pytest

from topic_core import InputError, metrics


def test_by_hand():
    true, predicted = list("aabb"), np.array([-1, -1, 0, 1])
    assert metrics.nmi(true, predicted) == pytest.approx(math.log(2) / (1.25 * math.log(2)))
    assert metrics.ari(true, predicted) == pytest.approx((1 - 2 / 6) / (1.5 - 2 / 6))
    assert metrics.purity(true, predicted) == 1
    assert metrics.purity(predicted, true) == 0.75
    assert metrics.matched_accuracy(true, predicted) == 0.75


def test_matching_is_best_not_greedy():
    assert metrics.matched_accuracy(list("aaaaabb"), [0, 0, 0, 1, 1, 0, 0]) == 4 / 7


@pytest.mark.parametrize("metric", [metrics.nmi, metrics.ari, metrics.purity, metrics.matched_accuracy])
def test_bad_labels_name_their_cause(metric):
    for labels, cause in [
        ([0], "1 true labels but 2"),
        ([], "empty"),
        ([0, None], "missing value in row 1"),
        (np.array([0, np.nan]), "missing value in row 1"),
        (pd.Series([0, None], dtype="Int64"), "missing value in row 1"),
        ([[0], [1]], "flat list"),
        (pd.DataFrame({"a": [0, 1], "b": [0, 1]}), "flat list"),
        ("ab", "flat list"),
    ]:
        with pytest.raises(InputError, match=cause):
            metric(labels, [0, 1])
