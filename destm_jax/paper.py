"""DESTM as published (Niu, Zhang and Li, 2021)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from destm_jax.kernels.draws import PAPER_DRAWS, Draws
from destm_jax.layout import prepare
from destm_jax.running import Plan
from destm_jax.sampled import Sampled
from destm_jax.sampler import Sampler, Setup
from topic_core import progress
from topic_core.model.documents import Documents, Preprocessing, Source
from topic_core.text.texts import Texts

_N_TOPICS = 10  # the middle one of the paper's three


@dataclass(frozen=True)
class Paper(Sampler):
    n_sweeps: int | None = 3000

    draws: ClassVar[Draws] = PAPER_DRAWS

    def preprocessing(self, texts: Texts) -> Preprocessing:
        min_count = 2 if texts.given is None else 1
        rules = super().preprocessing(texts).rules
        return Preprocessing(
            "doc2vec", min_count, approximate=False, join_parallel=False, cuts=False, rules=rules
        )

    @classmethod
    def set_up(cls, source: Source, settings: Sequence[Self]) -> Setup:
        documents = source.documents
        if any(method.n_topics is None for method in settings):
            progress.note(f"The paper's method does not choose a number of topics, so it is {_N_TOPICS}.")
        data = prepare(
            documents.corpus.take(documents.order),
            documents.index.points[documents.point_of_row[documents.order]],
            n_words=max(len(documents.corpus.words), 1),
            block_size=settings[0].texts_at_once,
            mesh=documents.index.mesh,
        )
        plans = [Plan(each.priors, each.n_topics or _N_TOPICS, each.random_state, 0) for each in settings]
        return Setup(data, documents.order, plans)

    def distances(
        self, documents: Documents, labels: np.ndarray, shares: np.ndarray, own: np.ndarray
    ) -> np.ndarray:
        """A text is typical if its table and its own tokens agree on a topic."""
        return -(shares * own).max(1)

    def first_counts(self, neighbours_shares: np.ndarray, state: Sampled) -> np.ndarray:
        return neighbours_shares + np.float32(state.gamma)

    def seating(self, state: Sampled) -> list[str]:
        n_tables, n_restaurants = state.mean_of("n_tables"), state.mean_of("n_restaurants")
        return [
            f"Draws: {state.block_size:,} at a time, among {state.members or 'all'} members of a restaurant",
            f"Long documents: {n_tables:,.0f} tables in {n_restaurants:,.0f} restaurants",
        ]
