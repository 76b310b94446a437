"""How well a linear SVM tells the classes from the topic shares."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from topic_core.errors import InputError, check_number, warn
from topic_core.forking import check_not_forked
from topic_core.metrics._agreement import Labels, read_labels


def bootstrap_accuracy(
    shares: ArrayLike, labels: Labels, *, n_resamples: int = 10, random_state: int = 0
) -> float:
    """DESTM's accuracy (its equation 18): the mean of 0.632 · out-of-bag + 0.368 · whole-set accuracy.

    Each resample draws n of the n texts with replacement and trains the model of scikit-learn's default
    `LinearSVC` on them. A resample that leaves no text out is drawn again.

    Args:
        shares: (texts, topics), such as a model's `doc_topic_`.
        labels: The true class of each text.
        n_resamples: How many resamples the mean is over.
        random_state: The seed of the resamples.

    Returns:
        A number from 0 to 1.

    Example:
        >>> metrics.bootstrap_accuracy(np.eye(2)[themes], themes)
        1.0
    """
    check_number("n_resamples", n_resamples, 1, whole=True)
    features, classes = _read(shares, labels)
    rng = _generator(random_state)
    weights = np.ones((n_resamples, len(classes)), np.uint8)
    for row in weights:
        while row.all():
            row[:] = np.bincount(rng.integers(len(row), size=len(row)), minlength=len(row))
    correct = _correct(features, classes, weights)
    return float(np.mean(0.632 * correct.mean(axis=1, where=weights == 0) + 0.368 * correct.mean(axis=1)))


def cross_validated_accuracy(
    shares: ArrayLike, labels: Labels, *, n_folds: int = 3, random_state: int = 0
) -> float:
    """The share of texts classed correctly by the SVM of `bootstrap_accuracy` trained on the other folds.

    Folds are shuffled and stratified. A class may have fewer texts than there are folds.

    Args:
        shares: (texts, topics), such as a model's `doc_topic_`.
        labels: The true class of each text.
        n_folds: From 2 to the number of texts.
        random_state: The seed of the shuffle.

    Returns:
        A number from 0 to 1.

    Example:
        >>> metrics.cross_validated_accuracy(np.eye(2)[themes], themes)
        1.0
    """
    features, classes = _read(shares, labels)
    check_number("n_folds", n_folds, 2, len(classes), whole=True)
    order = np.lexsort((_generator(random_state).permutation(len(classes)), classes))
    folds = np.empty_like(order)
    folds[order] = np.arange(len(order)) % n_folds
    held_out = folds == np.arange(n_folds)[:, None]
    return float(_correct(features, classes, (~held_out).astype(np.uint8))[held_out].mean())


def _generator(random_state: int) -> np.random.Generator:
    check_number("random_state", random_state, 0, whole=True)
    return np.random.default_rng(random_state)


def _read(shares: ArrayLike, labels: Labels) -> tuple[np.ndarray, np.ndarray]:
    if isinstance(shares, sparse.sparray | sparse.spmatrix):
        shares = shares.toarray()
    try:
        features = np.asarray(shares, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"shares must be an array of numbers, (texts, topics): {error}") from error
    if features.ndim != 2 or not features.shape[1]:
        raise InputError(f"shares must have the shape (texts, topics), not {features.shape}.")
    if not (finite := np.isfinite(features).all(axis=1)).all():
        raise InputError(f"shares has a NaN or an infinity in row {finite.argmin()}.")
    classes = read_labels(labels, "labels")
    if len(classes) != len(features):
        raise InputError(f"There are {len(features)} rows of shares but {len(classes)} labels.")
    if not classes.any():
        raise InputError("labels must hold at least two classes.")
    return features, classes


def _correct(features: np.ndarray, classes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Whether each fit classes each text correctly: (fits, texts)."""
    from topic_core.metrics import _svm

    check_not_forked()
    fits = [
        (guess == classes, converged) for guess, converged in _svm.predictions(features, classes, weights)
    ]
    if unfinished := sum(not converged for _, converged in fits):
        warn(
            f"{unfinished} of {len(fits)} SVMs had not converged after {_svm.MAX_STEPS} steps, "
            "so the accuracy is approximate."
        )
    return np.array([correct for correct, _ in fits])
