"""ProSiT as its authors run it, written out with dense float64 arrays and Python sets."""

import numpy as np

TIE = 1e-6  # chords this close are a tie, which goes to the earlier point


def chords(a, b):
    a, b = (x / np.linalg.norm(x, axis=1, keepdims=True) for x in (a, b))
    return np.linalg.norm(a[:, None] - b, axis=2)


def first_nearest(lengths):
    return np.flatnonzero(lengths <= lengths.min() + TIE)[0]


def iteration(points, alpha, t):
    """The number of groups, and the next points."""
    inside = chords(points, points) < np.sqrt(2 * alpha / t) - TIE
    every = [frozenset([i, *np.flatnonzero(row)]) for i, row in enumerate(inside)]
    groups = [g for i, g in enumerate(every) if g not in every[:i] and not any(g < other for other in every)]
    centroids = np.array([points[sorted(group)].mean(0) for group in groups])
    lengths = chords(centroids, centroids) + np.diag(np.full(len(groups), np.inf))
    grown = [set(group) for group in groups]
    for i, group in enumerate(groups):
        if len(group) == 1 and len(groups) > 1:
            grown[first_nearest(lengths[i])] |= group
    means = dict.fromkeys(tuple(points[sorted(group)].mean(0)) for group in grown if len(group) > 1)
    return len(groups), np.array(list(means)).reshape(-1, points.shape[1])


def ladder(points, alpha, min_topics):
    rungs, points = [], points.astype(np.float64)
    while len(points) > min_topics:
        n_groups, points = iteration(points, alpha, len(rungs) + 1)
        if n_groups <= min_topics:
            break
        rungs.append(points)
    return rungs


def entropy(*counts):
    shares = np.array([count for count in counts if count]) / max(sum(counts), 1)
    return -(shares * np.log2(shares)).sum()


def information_gain(in_topic, holds_word):
    parts = [in_topic[holds_word], in_topic[~holds_word]]
    remaining = sum(len(part) / len(in_topic) * entropy(part.sum(), (~part).sum()) for part in parts)
    return entropy(in_topic.sum(), (~in_topic).sum()) - remaining
