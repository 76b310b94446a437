"""Words and names for any grouping of the fitted texts. docs/words.md gives the method."""

import numpy as np

from topic_core.model.describing.evidence import members_of
from topic_core.model.describing.names import Names
from topic_core.model.describing.words import rank
from topic_core.model.documents import Documents
from topic_core.model.topics import Words


def words_and_names(
    documents: Documents, language: str, labels: np.ndarray, n_topics: int, beta: float
) -> Words:
    """Describe the topics of `labels`, in which −1 is in none. The names are chosen when first read."""
    members = members_of(documents, labels, n_topics, language)
    descriptors = rank(members, beta)
    return Words(descriptors.scores.toarray(), descriptors.ranking, Names(members, descriptors, language))
