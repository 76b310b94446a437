"""What can be checked of a folder in format 1, whose manifest has no checksums of the arrays."""

from typing import Any

import numpy as np

_LEARNT = {"tfidf": {"idf"}, "lsa": {"idf", "axes"}, "doc2vec": {"counts", "words", "outputs"}}


def agrees(content: dict[str, Any], arrays: dict[str, np.ndarray]) -> bool:
    """Whether the arrays have the names and shapes that the content implies."""
    if "steps" not in content:
        return "chain.key" in arrays  # a checkpoint
    facts, n_topics_at_fit = content["facts"], len(content["steps"][0])
    lengths = {"words.components": len(content["names"])}
    if "n_sweeps" in facts:
        lengths |= {"method.trace.gamma": sum(facts["n_sweeps"]), "method.topic_tokens": n_topics_at_fit}
    elif facts["method"] == "paper":
        lengths |= {"method.centroids": n_topics_at_fit}
    elif "method.level_labels" not in arrays or "method.centroids" in arrays:
        return False
    learnt = {name.removeprefix("encoder.") for name in arrays if name.startswith("encoder.")}
    lengths_agree = all(name in arrays and len(arrays[name]) == length for name, length in lengths.items())
    return lengths_agree and learnt == _LEARNT.get(content["encoder"], set())
