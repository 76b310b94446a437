"""What a fitted DESTM shows beyond the tables that both models have."""

import numpy as np
import pandas as pd

from destm_jax.diagnostics import rhat
from topic_core.model import views
from topic_core.model.topics import add_rows
from topic_core.storage import section

_WATCHED = ("log_likelihood", "n_tables", "topic_entropy")
_AGREE = 1.1


class Views(views.Views):
    @property
    def own_topic_(self) -> np.ndarray:
        """(rows, topics): the mix of each text's own tokens, where `doc_topic_` has that of its table."""
        topics = self._fit.topics
        shares = add_rows(self._fit.arrays["own_mix"].T, topics.homes).T
        shares[topics.labels < 0] = topics.prior
        return shares

    @property
    def burn_in_(self) -> int:
        """The sweeps that the model's chain left out of its means."""
        return self._fit.facts["burn_in"][self._fit.facts["chain"]]

    @property
    def trace_(self) -> pd.DataFrame:
        """A row for each `chain` and `sweep`, from 1, with the fields of `destm_jax.Info`."""
        lengths = self._fit.facts["n_sweeps"]
        chains, sweeps = (
            np.repeat(range(len(lengths)), lengths),
            np.concatenate([np.arange(n) + 1 for n in lengths]),
        )
        return pd.DataFrame({"chain": chains, "sweep": sweeps} | section("trace", self._fit.arrays))

    @property
    def rhat_(self) -> dict[str, float]:
        """Split R-hat after burn-in, of quantities that ignore topic order. It needs 4 such sweeps."""
        facts = self._fit.facts
        n_kept = facts["n_sweeps"][0] - facts["burn_in"][0]
        kept = self.trace_.groupby("chain").tail(n_kept)
        return {name: rhat(kept[name].to_numpy().reshape(-1, n_kept)) for name in _WATCHED if n_kept >= 4}

    def get_long_documents(self) -> pd.DataFrame:
        """The last sweep's tables, largest first: Table, Restaurant, Count, Topic, Rows, Documents."""
        fit = self._fit
        rows = np.flatnonzero(fit.arrays["tables"] >= 0)
        _, first, tables = np.unique(fit.arrays["tables"][rows], return_index=True, return_inverse=True)
        counts = np.bincount(tables)
        members = [
            part.tolist()
            for part in np.split(rows[np.argsort(tables, kind="stable")], np.cumsum(counts)[:-1])
        ]
        frame = pd.DataFrame(
            {
                "Restaurant": np.unique(fit.arrays["restaurants"][rows[first]], return_inverse=True)[1],
                "Count": counts,
                "Topic": add_rows(self.doc_topic_[rows], tables).argmax(1),
                "Rows": members,
                "Documents": [[fit.documents.texts[row] for row in part] for part in members],
            }
        )
        frame = frame.sort_values("Count", ascending=False, kind="stable", ignore_index=True)
        return frame.reset_index(names="Table")

    def _findings(self) -> list[str]:
        facts, options, trace = self._fit.facts, self._fit.options, self.trace_
        kept = trace[(trace["chain"] == facts["chain"]) & (trace["sweep"] > self.burn_in_)].mean()
        n_chains, is_paper = len(facts["n_sweeps"]), facts["method"] == "paper"
        lines = [
            f"Sweeps: {facts['n_sweeps'][facts['chain']]:,}, of which {self.burn_in_:,} burn-in"
            + f"; chain {facts['chain']} has the best likelihood of {n_chains}" * (n_chains > 1),
            f"Draws: {facts['block_size']:,} at a time"
            + f", among {facts['members'] or 'all'} members of a restaurant" * is_paper,
            f"Long documents: {kept['n_tables']:,.0f} tables"
            + f" in {kept['n_restaurants']:,.0f} restaurants" * is_paper,
            f"Log-likelihood per token: {kept['log_likelihood']:.3f}, at γ = {facts['gamma']:.3g} and "
            f"δ = {facts['delta']:.3g}" + " (learnt)" * bool(options["learn_priors"]),
        ]
        if found := self.rhat_:
            parts = "The chains" if n_chains > 1 else "The chain's two halves"
            verdict = (
                "agree" if max(found.values()) <= _AGREE else "differ: more sweeps may change the mixtures"
            )
            listed = ", ".join(f"{name.replace('_', ' ')} {value:.2f}" for name, value in found.items())
            lines.append(f"R-hat: {listed}. {parts} {verdict}")
        return lines
