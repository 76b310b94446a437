"""From what `fit` is given to what a method is fitted on. All that can be checked is, before any encoding."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow.compute as pc
from jax.sharding import Mesh

from topic_core import progress
from topic_core.encoders.encoder import DEFAULT_ENCODER, MULTILINGUAL_ENCODER, Encoder
from topic_core.errors import InputError, warn
from topic_core.forking import check_not_forked
from topic_core.messages import listed, shown
from topic_core.model import adaptation
from topic_core.model.confounds import find_confounds, language_groups, read_groups
from topic_core.model.documents import (
    Documents,
    Preprocessing,
    Reader,
    Source,
    filled_rows,
    index_points,
    worded,
)
from topic_core.model.steering import GivenNames
from topic_core.ops.mesh import describe
from topic_core.text.cleaning import Cleaner
from topic_core.text.copies import near_copies
from topic_core.text.corpus import Corpus
from topic_core.text.languages import Languages
from topic_core.text.passages import SENTENCES, Cutter
from topic_core.text.texts import Texts, as_texts
from topic_core.text.vocabulary import WordOptions
from topic_core.vectors import as_vectors

if TYPE_CHECKING:
    from topic_core.estimator.options import Options


def _suit_languages(encoder: Encoder, languages: Languages, may_switch: bool) -> None:
    """The default encoder reads only English."""
    if encoder.source != DEFAULT_ENCODER or (languages.main == "en" and not languages.is_mixed):
        return
    found = listed([languages.main, *languages.others])
    problem = f"The texts are not English (language {languages.main!r})"
    if languages.is_mixed:
        problem = f"The texts are in several languages ({found}{'' if languages.others else ' and others'})"
    if not may_switch:
        warn(
            f"{problem}, but the encoder is English. "
            f"For better topics pass encoder={MULTILINGUAL_ENCODER!r} (--encoder)."
        )
        return
    warn(
        f"{problem}, so the encoder is {MULTILINGUAL_ENCODER!r}, a download of 480 MB the first time. "
        "Pass encoder=... (--encoder) to choose one yourself."
    )
    encoder.source = MULTILINGUAL_ENCODER


def _beside_vectors(encoder: Encoder, is_named: bool, has_seeds: bool) -> Encoder | None:
    """The encoder that made the supplied vectors, if the user has named one that can have."""
    if is_named and not encoder.counts_words:
        encoder.pin_if_on_disk()
        return encoder
    if has_seeds:
        raise InputError(
            "Seeds must be encoded like the texts, whose vectors you supplied. Name the pretrained model "
            "or function that made those, as encoder=... (--encoder), or pass known=... instead of seeds."
        )
    if is_named:
        warn(
            f"Vectors are supplied, so encoder={encoder.source!r} is not used. "
            "New texts will need vectors too."
        )
    return None


def _steered(source: Source, named: GivenNames) -> Source:
    documents, cut = source.documents, source.cut

    def encode(phrases: list[str]) -> np.ndarray:
        return source.reader.vectors(as_texts(phrases), documents.index.mesh, None)

    if cut is not None:
        named = named._replace(known=named.known[cut.rows])
    steering = named.encoded(encode, source.vectors.shape[1], documents.point_of_row >= 0)
    return replace(source, steering=steering)


def _cleaner(texts: Texts) -> Cleaner:
    cleaner = Cleaner.learn(texts)
    if cleaner.clean(texts).blank.all():
        raise InputError(
            "There is nothing to fit: the texts hold only links, addresses or markup. "
            "To encode them as they are, pass clean=False (--no-clean)."
        )
    if cleaner.boilerplate:
        progress.note(
            f"Left out as boilerplate: {cleaner.describe()}. Pass clean=False (--no-clean) to keep it.",
            always=True,
        )
    return cleaner


def _languages(words: WordOptions, texts: Texts, has_vectors: bool) -> Languages:
    """With token lists and their vectors, the language chooses only a stemmer."""
    if has_vectors and words.language == "auto" and texts.given is not None:
        is_ascii = np.array([word.isascii() for word in texts.given.words], bool)[texts.given.tokens]
        if is_ascii.sum() >= 0.99 * len(is_ascii):
            return Languages()
    return words.languages_of(texts)


def _warn_of_equal_vectors(texts: Texts, point_of_row: np.ndarray) -> None:
    """An encoder that we cannot look into may give one vector to all texts in a script that it lacks."""
    rows = np.flatnonzero((point_of_row >= 0) & (np.bincount(point_of_row + 1)[point_of_row + 1] > 1))
    has_letters = pc.match_substring_regex(texts.column.take(rows), "[a-zA-Z0-9]")
    rows = rows[~has_letters.to_numpy(zero_copy_only=False)]
    points = np.unique([point_of_row[rows], near_copies(texts.take(rows))], axis=1)[0]
    if len(rows := rows[np.isin(point_of_row[rows], points[1:][np.diff(points) == 0])]):
        warn(
            f"{len(rows):,} texts, such as {shown(texts[rows[0]])}, have the very vector of another text. "
            f"Their encoder may lack their script, which {MULTILINGUAL_ENCODER!r} has."
        )


def _learn_reader(
    options: "Options",
    wishes: Preprocessing,
    texts: Texts,
    encoder: Encoder | None,
    has_vectors: bool,
    mesh: Mesh | None,
) -> tuple[Reader, Corpus, Languages]:
    """Settle how these texts and all later ones are cleaned, tokenised, encoded and cut."""
    cleaner = _cleaner(texts) if options.clean and wishes.follows(3) else None
    words, for_words = options._word_options(wishes), worded(texts, cleaner, options.tokenizer)
    languages = _languages(words, for_words, has_vectors)
    vocabulary, corpus = words.learn(for_words, languages)
    reader = Reader(vocabulary, encoder, options.tokenizer, cleaner=cleaner, cache=options.cache)
    running = None if has_vectors else encoder
    if running is not None:
        may_switch = options.encoder is None and wishes.follows(3 if languages.main == "en" else 2)
        _suit_languages(running, languages, may_switch)
    if options.passages is None or not wishes.follows(2):
        return reader, corpus, languages
    cutter = SENTENCES if options.passages == "sentences" else Cutter()
    if options.passages == "auto" and wishes.follows(3):
        cleaned = reader.cleaned(texts)
        overflows = np.zeros(len(texts), bool) if running is None else running.overflows(cleaned, mesh)
        cutter = Cutter.suiting(cleaned, overflows)
    return replace(reader, cutter=cutter), corpus, languages


def read(options: "Options", given: Any, embeddings: Any, known: Any = None, ignore: Any = None) -> Source:
    check_not_forked()
    texts, method, (mesh, tile) = as_texts(given), options._method(), options._hardware()
    wishes = method.preprocessing(texts)
    named = GivenNames.read(options.seeds, known, len(texts))
    has_seeds, is_named = any(named.phrases.values()), options.encoder is not None
    options._check_names("seeds and known names" if has_seeds else "known names", len(named.phrases))
    if ignore is not None:
        method.check_steerable("Ignoring a column")
    columns = [] if ignore is None else [read_groups(ignore, len(texts))]
    progress.note(f"Running on {describe(mesh)}.")
    encoder = Encoder(
        options.encoder if is_named else wishes.encoder, precision=options.precision, prompt=options.prompt
    )
    vectors = None if embeddings is None else as_vectors(embeddings, len(texts))
    has_vectors = vectors is not None
    if texts.blank.all():
        raise InputError(
            f"There is nothing to fit: at least one text is needed, and {len(texts)} are all empty."
        )
    kept = _beside_vectors(encoder, is_named, has_seeds) if has_vectors else encoder

    reader, corpus, languages = _learn_reader(options, wishes, texts, kept, has_vectors, mesh)
    adapt = options.get_params()["adapt"]
    must_adapt = adapt not in ("auto", False)
    if must_adapt:  # not sooner: this pins the encoder, which the languages may have changed
        adaptation.transformer_of(None if has_vectors else encoder, mesh)
    if (cut := reader.cut(texts, has_vectors, mesh)) is not None:
        texts, corpus = cut.passages, reader.tokens(cut.passages)
        columns = [groups[cut.rows] for groups in columns]
        progress.note(f"The texts are cut into {len(texts):,} passages.")
    if vectors is None:
        encoder.learn(corpus)
        vectors = reader.vectors(texts, mesh, options.cache)

    if languages.is_mixed and wishes.follows(3):
        columns.insert(0, language_groups(reader.cleaned(texts)))
    confounds = find_confounds(vectors, corpus, columns)
    if len(confounds.directions):
        reader = replace(reader, ignored_directions=confounds.directions)
    vectors = reader.projected(vectors)
    points = index_points(vectors, filled_rows(texts, vectors, cut), options.neighbours, wishes, mesh, tile)
    if has_vectors or not isinstance(encoder.source, str):
        _warn_of_equal_vectors(texts, points[0])
    source = Source(reader, Documents(texts, corpus, *points, confounds.words), vectors, cut=cut)
    if named.phrases:
        source = _steered(source, named)
    may_adapt = adapt == "auto" and wishes.follows(3) and not has_vectors
    if must_adapt or (may_adapt and adaptation.is_worth_training(source)):
        return adaptation.adapted(source, method, named.phrases)
    return source
