"""ProSiT: deterministic topics from document vectors, as an estimator and as pure JAX functions."""

from topic_core.lazy import exports

__getattr__, __all__ = exports(
    __name__,
    {
        "estimator": ["ProSiT"],
        "levels": ["Level"],
        "ladder": ["Capacity", "Info", "Ladder", "State", "climb", "init", "step"],
        "descriptors": ["Presence", "Sample", "assign", "information_gain", "sample_words", "topic_shares"],
        "refined": [
            "Graph",
            "Neighbours",
            "Refinement",
            "cut",
            "link",
            "merge_tree",
            "nearest",
            "project",
            "settle",
            "smooth",
        ],
    },
)
