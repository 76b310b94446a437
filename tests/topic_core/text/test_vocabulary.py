import numpy as np
import pytest

from topic_core import InputError
from topic_core.text.corpus import Corpus
from topic_core.text.texts import as_texts
from topic_core.text.vocabulary import WordOptions

TEXTS = ["The parcel is late", "the late, late van", "My card and the parcel", "late fee"]
LANGUAGES = {
    "en": ("The bill was not what they said it would be, and the war is over", "bill war"),
    "de": ("Das Paket ist nicht bei mir, und die Rechnung war auch noch falsch", "falsch paket rechnung"),
    "es": ("El paquete no está en la tienda y por eso quiero un reembolso", "paquete reembolso tienda"),
    "fr": ("Le colis est dans la rue et je ne suis pas avec le livreur", "colis livreur rue"),
    "ru": ("Посылка не пришла, и я уже не знаю, что это за магазин", "знаю магазин посылка пришла"),
    "zh": ("我们的包裹已经丢失", "丢失 包裹"),
    "ja": ("荷物とチケットがありません", "チケット 荷物"),
}


def learn(texts, **options):
    return WordOptions(**options).learn(as_texts(texts))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "card fee late parcel van"),
        ({"min_count": 2}, "late parcel"),
        ({"max_share": 0.5}, "card fee parcel van"),
        ({"max_words": 3}, "card late parcel"),
        ({"stop_words": ["Parcel", "van"]}, "card fee late"),
        ({"language": "German"}, "and card fee is late my parcel the van"),
    ],
)
def test_which_words_count(options, expected):
    assert learn(TEXTS, **options)[0].words == tuple(expected.split())


def test_stop_words_match_in_any_form_that_the_texts_do():
    vocabulary, _ = learn(["café o’clock İzmir soup"], stop_words=["Cafe\u0301", "o’clock", "İzmir"])
    assert vocabulary.words == ("soup",)


@pytest.mark.parametrize("code", LANGUAGES)
def test_the_language_is_detected_and_its_stop_words_go(code):
    text, content = LANGUAGES[code]
    vocabulary, _ = learn([text])
    assert vocabulary.language == code
    assert set(content.split()) <= set(vocabulary.words)
    assert len(vocabulary.words) <= len(content.split()) + 1


def test_english_without_stop_words_stays_english():
    assert (
        learn(["los angeles lakers", "die hard movie", "van morrison tour", "la times"])[0].language == "en"
    )


def test_own_tokens_are_used_as_given():
    expected = [["The", "猫", "a b"], [], ["x"]]
    assert list(learn([expected[0], None, ("x",)])[1]) == expected
    assert list(learn(["The|猫|a b", " ", "x"], tokenizer=lambda text: text.split("|"))[1]) == expected
    assert list(learn([["the", "The", "van"]], language="en", stop_words=["van"])[1]) == [["The"]]


def test_phrases_are_learnt_and_found_in_new_texts():
    texts = [f"credit card {word}" for word in ["fee", "lost", "limit", "debt", "scam", "bill"]]
    vocabulary, corpus = learn([*texts, "gift card", "credit", "card of the year"], phrases=True)
    assert vocabulary.phrases == {("credit", "card")}
    assert next(iter(corpus)) == ["credit_card", "fee"]
    new = vocabulary.read(as_texts(["Credit card unseen card", "credit on a card"]), None)
    assert list(new) == [["credit_card", "card"], ["credit", "card"]]


def test_row_order_changes_no_id():
    (first, forward), (second, backward) = learn(TEXTS, max_words=3), learn(TEXTS[::-1], max_words=3)
    assert first == second
    assert list(forward) == list(backward)[::-1]


def test_a_corpus_counts_takes_and_finds_repeats():
    corpus = Corpus.from_tokens([["b", "a", "b"], [], ["c"], ["b", "a", "b"]])
    assert corpus.counts().toarray().tolist() == [[1, 2, 0], [0, 0, 0], [0, 0, 1], [1, 2, 0]]
    assert corpus.presence().toarray()[0].tolist() == [1, 1, 0]
    assert list(corpus.take(np.array([2, 1, 0])).restrict(["c", "b"])) == [["c"], [], ["b", "b"]]
    first, places = corpus.distinct()
    assert first[places].tolist() == [0, 1, 2, 0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"language": "klingon"}, "language must be 'auto' or one of"),
        ({"stop_words": "english"}, "list of words"),
        ({"stop_words": [3]}, "list of words"),
        ({"stop_words": iter(["van"])}, "list of words"),
        ({"tokenizer": "jieba"}, "a function"),
        ({"tokenizer": str.lower}, "list of strings"),
        ({"tokenizer": lambda text: [1, 2]}, "list of strings"),
        ({"min_count": 0}, "min_count must be a whole number of at least 1"),
        ({"max_share": 0}, r"max_share must be a number in \(0, 1\]"),
        ({"max_words": 2.5}, "max_words must be a whole number"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        learn(TEXTS, **options)
