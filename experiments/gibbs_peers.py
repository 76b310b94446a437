"""tomotopy's LDA and PTM, with the priors of the DESTM paper's section 5.1.4."""

from typing import Any

N_LONG_DOCUMENTS = 1000


def start(name: str, documents: list[list[str]], n_topics: int, seed: int) -> Any:
    """An initialised "LDA" or "PTM". No document may be empty, since tomotopy would drop it."""
    import tomotopy

    priors = {"k": n_topics, "alpha": 0.1, "eta": 0.01, "seed": seed}
    model = tomotopy.LDAModel(**priors) if name == "LDA" else tomotopy.PTModel(p=N_LONG_DOCUMENTS, **priors)
    model.optim_interval = 0  # by default tomotopy would learn α
    for words in documents:
        model.add_doc(words)
    model.train(0, workers=1)
    return model


def top_words(model: Any) -> list[list[str]]:
    return [[word for word, _ in model.get_topic_words(topic, top_n=10)] for topic in range(model.k)]
