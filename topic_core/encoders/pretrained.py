"""A sentence-transformers model, run in JAX."""

import hashlib
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.compute as pc
from jax.experimental import multihost_utils
from jax.sharding import Mesh

from topic_core.cache import recall, remember
from topic_core.encoders.checkpoint import open_checkpoint, read_weights
from topic_core.encoders.packing import SEGMENTS, pack
from topic_core.encoders.pinning import Files
from topic_core.errors import InputError, warn
from topic_core.kernels.blocks import power_of_two
from topic_core.kernels.mesh import SPLIT, device_count, device_memory, fetch, on_cpu, place
from topic_core.kernels.transformer import Packed, forward
from topic_core.progress import bar, note
from topic_core.text.texts import Texts

_CHUNK = 4096  # distinct texts per cache file, and so the most that an interruption costs


class Transformer:
    def __init__(self, files: Files, mesh: Mesh | None) -> None:
        from tokenizers import Tokenizer

        try:
            self.checkpoint = open_checkpoint(files.name, files.folder)
            weights = read_weights(self.checkpoint)
            tokenizer: Any = Tokenizer.from_file(str(self.checkpoint.folder / "tokenizer.json"))
        except (InputError, MemoryError):
            raise
        except Exception as error:  # safetensors and tokenizers raise nothing narrower
            raise InputError(
                f"The files of the encoder {files.name!r} are damaged or incomplete: {error}"
            ) from None
        self.weights, self.mesh = place(weights, mesh), mesh
        self.width = weights.words.shape[1] * len(self.checkpoint.architecture.pooling)
        if hasattr(tokenizer, "compile"):  # tokenizers 1.0 and later
            tokenizer.padding = tokenizer.truncation = None
            tokenizer = tokenizer.compile()
        else:
            tokenizer.no_padding()
            tokenizer.no_truncation()
        self.tokenizer = tokenizer
        self.identity = files.pin.sha256.encode()

    def encode(self, texts: Texts, cache: Path | None, out: np.ndarray | None = None) -> np.ndarray:
        """Encode each distinct text once, in sorted order, so that row order changes no bit."""
        distinct, places = texts.distinct()
        vectors = np.zeros((len(texts), self.width), np.float32) if out is None else out
        rows = np.argsort(places, kind="stable")
        bounds = np.searchsorted(places[rows], np.arange(0, len(distinct) + _CHUNK, _CHUNK))
        limit, n_cut, n_cached = self.checkpoint.max_length, 0, 0
        with bar("Encoding", len(distinct)) as advance:
            for chunk, start in enumerate(range(0, len(distinct), _CHUNK)):
                whole = self._token_ids(Texts(distinct.column.slice(start, _CHUNK)))
                n_cut += sum(len(ids) > limit for ids in whole)
                sequences = [ids if len(ids) <= limit else [*ids[: limit - 1], ids[-1]] for ids in whole]
                encoded, was_cached = self._recall(sequences, cache, advance)
                n_cached += len(sequences) * was_cached
                copies = rows[bounds[chunk] : bounds[chunk + 1]]
                vectors[copies] = encoded[places[copies] - start]
        if n_cached:
            note(f"Took the vectors of {n_cached:,} distinct texts from the cache in {cache}.")
        if n_cut:
            warn(
                f"The encoder reads the first {limit} tokens of a text, and {n_cut:,} of the texts had more. "
                "Their words are all counted; split long texts to have them encoded whole."
            )
        return vectors

    def overflows(self, texts: Texts) -> np.ndarray:
        """Whether each text has more tokens than the model reads."""
        limit = self.checkpoint.max_length
        # An ASCII character is at most one token and a word marker. Others can unfold into many.
        short = (limit - len(self._token_ids([""])[0])) // 2
        fits = pc.and_(pc.string_is_ascii(texts.column), pc.less(pc.binary_length(texts.column), short))
        rows = np.flatnonzero(~fits.to_numpy(zero_copy_only=False))
        too_long = np.zeros(len(texts), bool)
        for start in range(0, len(rows), _CHUNK):
            chunk = rows[start : start + _CHUNK]
            too_long[chunk] = [
                len(ids) > limit for ids in self._token_ids(texts.column.take(chunk).to_pylist())
            ]
        return too_long

    def _token_ids(self, texts: Iterable[str]) -> list[list[int]]:
        cleaned = [unicodedata.normalize("NFC", text.strip()) for text in texts]
        if self.checkpoint.lower_case:
            cleaned = [text.lower() for text in cleaned]
        return [encoding.ids for encoding in self.tokenizer.encode_batch(cleaned)]

    def _recall(
        self, sequences: list[list[int]], cache: Path | None, advance: Callable[[int], None]
    ) -> tuple[np.ndarray, bool]:
        path = kept = None
        if cache is not None:
            name = hashlib.sha256(self.identity + repr(sequences).encode()).hexdigest()[:32]
            kept = recall(path := cache / f"{name}.npy")
        if self._on_every_host(kept is not None and kept.shape == (len(sequences), self.width)):
            assert kept is not None
            advance(len(sequences))
            return kept, True
        vectors = self._run(sequences, advance)
        if path is not None:
            remember(path, vectors)
        return vectors, False

    def _on_every_host(self, holds: bool) -> bool:
        """Hosts encode together, so one that skipped a chunk alone would leave the others waiting."""
        if self.mesh is None or not self.mesh.is_multi_process:
            return holds
        return bool(multihost_utils.process_allgather(np.bool_(holds)).all())

    def _run(self, sequences: Sequence[Sequence[int]], advance: Callable[[int], None]) -> np.ndarray:
        vectors = np.zeros((len(sequences), self.width), np.float32)
        tokens = 1024 if on_cpu(self.mesh) else min(32_768, power_of_two(device_memory(self.mesh) >> 19))
        for batch in pack(sequences, tokens, device_count(self.mesh)):
            packed = place(Packed(*batch.cells), self.mesh, SPLIT)
            pooled = fetch(forward(self.weights, packed, self.checkpoint.architecture, SEGMENTS, self.mesh))
            used = batch.texts >= 0
            vectors[batch.texts[used]] = pooled[used]
            advance(int(used.sum()))
        return vectors


load_transformer = lru_cache(maxsize=2)(Transformer)
