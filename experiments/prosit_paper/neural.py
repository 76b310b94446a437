"""CTM, ZeroShotTM and ProdLDA, from the package contextualized-topic-models."""

from functools import partial
from typing import Any

from experiments.prosit_paper.data import Data
from experiments.runs import Run

MODELS = {"sentence": ["CTM", "ZeroShotTM"], "bow": ["ProdLDA"]}


def fit(name: str, data: Data, n_topics: int, epochs: int) -> list[list[str]]:
    import torch
    from contextualized_topic_models.datasets.dataset import CTMDataset
    from contextualized_topic_models.models.ctm import CombinedTM, ZeroShotTM

    counts, words = data.bag[0].toarray(), data.bag[1].tolist()
    # ZeroShotTM is ProdLDA with other input to its encoder, so on the word counts it is ProdLDA.
    inputs = counts if name == "ProdLDA" else data.vectors.astype("float32")
    torch.manual_seed(0)
    model = (CombinedTM if name == "CTM" else ZeroShotTM)(
        bow_size=len(words),
        contextual_size=inputs.shape[1],
        n_components=n_topics,
        num_epochs=epochs,
        num_data_loader_workers=0,
    )
    # Adam's moments for rare words decay into denormal numbers, which a CPU handles very slowly.
    torch.set_flush_denormal(True)
    model.fit(CTMDataset(inputs, counts, dict(enumerate(words))), do_train_predictions=False)
    torch.set_flush_denormal(False)
    return model.get_topic_lists(10)


def neural_baselines(run: Run, data: Data, kind: str, found: set[int]) -> list[dict[str, Any]]:
    """Each costs minutes, so they run at the few of ProSiT's topic counts that are nearest to 10."""
    count = run.options.neural_sizes if data.name in run.options.neural_corpora else 0
    sizes = sorted(found, key=lambda size: (abs(size - 10), size))[:count]
    epochs = 1 if run.quick else run.options.epochs
    rows = []
    for name in MODELS[kind]:
        named = {"model": name, "encoder": data.encoder if kind == "sentence" else "bow", "epochs": epochs}
        if left := sorted(found.difference(sizes)):
            run.skip(f"{name} on {data.name}", f"the --neural options leave out {left} topics, for time")
        with run.optional(f"{name} on {data.name}"):
            for size in sizes:
                topics = run.cells.get(
                    partial(fit, name, data, size, epochs), **data.key, **named, n_topics=size
                )
                rows.append(named | {"topics": topics})
    return rows
