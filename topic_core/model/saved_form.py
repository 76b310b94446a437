"""A fitted model as JSON and arrays, and back. docs/saved-format.md lists them."""

from dataclasses import Field, fields
from typing import Any

import numpy as np
import pyarrow as pa
from jax.sharding import Mesh

from topic_core.encoders.encoder import restored_encoder, saved_encoder
from topic_core.model.audit import Audit
from topic_core.model.documents import Documents, Reader
from topic_core.model.fitted import Fitted, Provenance
from topic_core.model.method import Method
from topic_core.model.passages import over_documents
from topic_core.model.steering import Steering
from topic_core.model.subtopics import Subtopics
from topic_core.model.topics import Marks, Topics, Words
from topic_core.ops.inverted_lists import InvertedLists
from topic_core.ops.neighbours import Tile
from topic_core.search import Index
from topic_core.storage import Arrays, prefixed, section
from topic_core.text.cleaning import Cleaner
from topic_core.text.corpus import Corpus
from topic_core.text.passages import Cut, Cutter
from topic_core.text.texts import Texts
from topic_core.text.vocabulary import Vocabulary

_TOPIC_ARRAYS = {"shares": "shares", "labels": "labels", "centroid_distance": "remoteness", "sums": "sums"}


def _stored_name(of: Field) -> str:
    return of.metadata.get("saved_as", of.name)


def _pack_state(state: Any) -> tuple[dict[str, Any], Arrays]:
    """A method's state, as its values for JSON and its arrays."""
    values, arrays = {}, {}
    for each in fields(state):
        name, value = _stored_name(each), getattr(state, each.name)
        if isinstance(value, np.ndarray):
            arrays[name] = value
        elif isinstance(value, dict):
            arrays |= prefixed(name, value)
        else:
            values[name] = value
    return values, arrays


def _unpack_state(kind: type, values: dict[str, Any], arrays: Arrays) -> Any:
    """Undo `_pack_state`."""
    stored = values | arrays
    for name in {name.partition(".")[0] for name in arrays if "." in name}:
        stored[name] = section(name, arrays)
    return kind(
        **{each.name: stored[_stored_name(each)] for each in fields(kind) if _stored_name(each) in stored}
    )


def _ragged(corpus: Corpus) -> Arrays:
    return {"tokens": corpus.tokens, "offsets": corpus.offsets}


def _pack_strings(column: pa.LargeStringArray) -> Arrays:
    _, offsets, content = pa.concat_arrays([column]).buffers()
    bounds = np.frombuffer(offsets, np.int64)[: len(column) + 1]
    return {"offsets": bounds, "utf8": np.frombuffer(content or b"", np.uint8)[: bounds[-1]]}


def _unpack_strings(offsets: np.ndarray, utf8: np.ndarray) -> pa.LargeStringArray:
    column = pa.LargeStringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(utf8))
    column.validate(full=True)
    return column


def pack(whole: Fitted) -> tuple[dict[str, Any], Arrays]:
    """If texts were cut, the model of the passages is saved. That of the documents follows from it."""
    fitted = whole.units
    reader, documents, topics = fitted.reader, fitted.documents, fitted.topics
    lists, (state_values, state_arrays) = documents.index.lists, _pack_state(fitted.state)
    content = {
        "options": fitted.options,
        "facts": state_values | fitted.provenance._asdict(),
        **saved_encoder(reader.encoder),
        "own_tokenizer": reader.tokenizer is not None or reader.lacks_tokenizer,
        "language": reader.vocabulary.language,
        "rules": reader.vocabulary.rules,
        "phrases": sorted(reader.vocabulary.phrases),
        "names": [topics.names.get(topic) for topic in range(len(topics))],
        "found_names": fitted.words.names and list(fitted.words.names),
        "loose": fitted.words.loose,
        "steps": topics.steps,
        "boilerplate": reader.cleaner and sorted(reader.cleaner.boilerplate),
        "cutter": reader.cutter,
        "ignored_words": sorted(documents.ignored_words),
        "history": fitted.history,
        "by_top_share": fitted.by_top_share,
    }
    parts: dict[str, Any] = {
        "texts": _pack_strings(documents.texts.column),
        "vocabulary": _pack_strings(pa.array(reader.vocabulary.words, pa.large_string())),
        "corpus": _ragged(documents.corpus),
        "documents": {"places": documents.point_of_row, "points": documents.index.points},
        "cells": {} if lists is None else {"centres": lists.centres, "homes": lists.list_of_key},
        "topics": {stored: getattr(topics, name) for name, stored in _TOPIC_ARRAYS.items()},
        "marks": fitted.marks._asdict(),
        "audit": fitted.audit._asdict() if fitted.audit else {},
        "words": {"components": fitted.words.components},
        "ranking": _ragged(fitted.words.ranking),
        "encoder": reader.encoder.arrays if reader.encoder else {},
        "method": state_arrays,
    }
    if reader.ignored_directions is not None:
        parts["ignored"] = {"directions": reader.ignored_directions}
    if fitted.steering is not None:
        content["steering"] = fitted.steering.names
        parts["steering"] = {"seeds": fitted.steering.seeds, "known": fitted.steering.known}
    if (cut := whole.cut) is not None:
        parts["passages"] = {"rows": cut.rows, "starts": cut.starts, "ends": cut.ends}
        parts["whole_texts"] = _pack_strings(cut.whole.column)
    if fitted.clusters is not None:
        labels, parents, words = whole.subtopics
        content["subtopic_names"] = list(words.names or ())
        parts["subtopics"] = {"clusters": fitted.clusters, "labels": labels, "topics": parents}
        parts["subtopics"] |= _ragged(words.ranking)
    return content, {name: array for item in parts.items() for name, array in prefixed(*item).items()}


def unpack(
    model_name: str,
    method: Method,
    content: dict[str, Any],
    arrays: Arrays,
    encoder: Any,
    tokenizer: Any,
    mesh: Mesh | None,
    tile: Tile,
) -> Fitted:
    words = tuple(_unpack_strings(**section("vocabulary", arrays)).to_pylist())
    phrases = frozenset(map(tuple, content["phrases"]))
    vocabulary = Vocabulary(words, phrases, content["language"], content["rules"])
    reader = Reader(
        vocabulary,
        restored_encoder(content, section("encoder", arrays), encoder, arrays["documents.points"].shape[1]),
        tokenizer,
        content["own_tokenizer"] and tokenizer is None,
        None if content["boilerplate"] is None else Cleaner(frozenset(content["boilerplate"])),
        content["cutter"] and Cutter(*content["cutter"]),
        arrays.get("ignored.directions"),
    )
    lists = InvertedLists(arrays["cells.centres"], arrays["cells.homes"]) if "cells.homes" in arrays else None
    documents = Documents(
        Texts(_unpack_strings(**section("texts", arrays))),
        Corpus(words, **section("corpus", arrays)),
        arrays["documents.places"],
        Index(arrays["documents.points"], mesh, tile, lists is not None, lists),
        frozenset(content["ignored_words"]),
    )
    topics = Topics(
        **{name: arrays[f"topics.{stored}"] for name, stored in _TOPIC_ARRAYS.items()},
        steps=tuple(map(np.array, content["steps"])),
        names={topic: name for topic, name in enumerate(content["names"]) if name is not None},
    )
    ranking = Corpus(words, **section("ranking", arrays))
    ranked = Words(arrays["words.components"], ranking, content["found_names"], content["loose"])
    facts = content["facts"]
    state = _unpack_state(method.state_type, facts, section("method", arrays))
    provenance = Provenance(facts["versions"], facts["devices"])
    fitted = Fitted(
        model_name,
        content["options"],
        method,
        state,
        reader,
        documents,
        topics,
        ranked,
        provenance,
        Marks(**section("marks", arrays)),
        Steering(tuple(content["steering"]), **section("steering", arrays))
        if "steering" in content
        else None,
        arrays.get("subtopics.clusters"),
        tuple(content["history"]),
        audit=Audit(**section("audit", arrays)) if "audit.rows" in arrays else None,
        by_top_share=content["by_top_share"],
    )
    if finer := section("subtopics", arrays):
        ranking, no_scores = (
            Corpus(words, finer["tokens"], finer["offsets"]),
            np.zeros((len(finer["topics"]), 0)),
        )
        described = Words(no_scores, ranking, content["subtopic_names"])
        vars(fitted)["subtopics"] = Subtopics(finer["labels"], finer["topics"], described)  # fills its cache
    if spans := section("passages", arrays):
        fitted = over_documents(
            fitted, Cut(Texts(_unpack_strings(**section("whole_texts", arrays))), **spans)
        )
    return fitted
