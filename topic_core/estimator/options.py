"""The options that both estimators take."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from jax.sharding import Mesh
from sklearn.base import BaseEstimator

from topic_core.errors import InputError, check_choice, check_number
from topic_core.kernels.mesh import device_mesh
from topic_core.kernels.neighbours import Tile, tile_for
from topic_core.text.vocabulary import Tokenizer, WordOptions

OWN = "<your own>"  # stands for a function or an object, which is never saved
_OF_THE_MACHINE = ("devices", "cache", "verbose", "tile_size", "checkpoint", "checkpoint_every")


@dataclass(eq=False, repr=False, kw_only=True)
class Options(BaseEstimator):
    """Options of both estimators, all by keyword.

    Args:
        encoder: As in `topic_core.embed`. With `embeddings=` it names the encoder that made them.
        language: "auto", or a name or ISO code, for the stop words.
        stop_words: More words to leave out.
        tokenizer: A function from a text to its tokens, which are then used as given.
        phrases: Join frequent two-word phrases into one word.
        min_count: Leave out rarer words. By default none, except where a paper says so.
        max_share: Leave out words that more than this share of the texts hold.
        max_words: Keep only this many of the most frequent words.
        min_confidence: Give topic −1 to documents whose top share is lower. By default there are no outliers.
        neighbours: "exact", "approximate", or "auto", which is approximate only for the default methods on
            a large corpus.
        devices: JAX devices; all by default.
        tile_size: Keys in a tile of the neighbour search. It changes speed and memory, never a result.
        cache: A folder in which a pretrained encoder's vectors are kept.
        verbose: Show progress on standard error.
    """

    encoder: Any = None
    language: str = "auto"
    stop_words: Collection[str] | None = None
    tokenizer: Tokenizer | None = None
    phrases: bool = False
    min_count: int | None = None
    max_share: float = 1.0
    max_words: int | None = None
    min_confidence: float | None = None
    neighbours: str = "auto"
    devices: Sequence[Any] | None = None
    tile_size: int | None = None
    cache: str | os.PathLike[str] | None = None
    verbose: bool = False

    def __sklearn_clone__(self) -> Self:
        return replace(self)  # a deep copy would duplicate an encoder's weights, and fails on devices

    def _check(self) -> None:
        """Refuse an option that is out of range."""
        self._word_options(1)
        check_choice("neighbours", self.neighbours, ("auto", "exact", "approximate"))
        if self.min_confidence is not None:
            check_number("min_confidence", self.min_confidence, 0, 1)
        if self.tile_size is not None:
            check_number("tile_size", self.tile_size, 1, whole=True)
        if self.devices is not None and not (isinstance(self.devices, Collection) and len(self.devices)):
            raise InputError(
                f"devices must be a list of JAX devices, such as jax.devices(), not {self.devices!r}."
            )

    def _word_options(self, default_count: int) -> WordOptions:
        names = (option.name for option in fields(WordOptions) if option.name != "rules")
        chosen: dict[str, Any] = {name: getattr(self, name) for name in names}
        chosen["min_count"] = default_count if self.min_count is None else self.min_count
        return WordOptions(**chosen)

    def _hardware(self) -> tuple[Mesh | None, Tile]:
        mesh = device_mesh(self.devices)
        size = self.tile_size
        return mesh, tile_for(mesh) if size is None else Tile(min(int(size), Tile().queries), int(size))

    def _plain_options(self) -> dict[str, Any]:
        """The options that shape a result, in JSON's types."""

        def plain(value: Any) -> Any:
            if isinstance(value, np.generic):
                return value.item()
            if value is None or isinstance(value, str | int | float):
                return value
            if isinstance(value, os.PathLike):
                return os.fspath(value)
            return OWN if callable(value) or hasattr(value, "encode") else sorted(map(str, value))

        names = (option.name for option in fields(self) if option.name not in _OF_THE_MACHINE)
        return {name: plain(getattr(self, name)) for name in names}
