"""DESTM: a nested Chinese restaurant topic model for short texts, as an estimator and as pure functions."""

from topic_core.lazy import exports

__getattr__, __all__ = exports(
    __name__,
    {
        "estimator": ["DESTM"],
        "data": ["Data", "prepare"],
        "state": ["Design", "Priors", "State", "init"],
        "sweep": ["Info", "step"],
        "chain": ["Chain", "Estimates", "sample"],
        "unseen": ["fold_in"],
        "diagnostics": ["rhat"],
    },
)
