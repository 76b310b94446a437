"""The texts that users bring, through the estimators."""

import tracemalloc
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from destm_jax import DESTM
from prosit_jax import ProSiT
from tests.complaints import THEMES, complaints, hashed
from topic_core import InputError, TopicWarning, metrics
from topic_core.encoders.encoder import DEFAULT_ENCODER, Encoder
from topic_core.estimator.sources import read
from topic_core.files import read_table

EMPTY = ["", " \t\n", None, float("nan")]
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
GERMAN_CLAUSE = "Die {} und das {} ist nicht {}, aber {} {}"
GERMAN = (
    "paket fahrer lager straße rechnung gebühr karte konto suppe kellner käse löffel "
    "passwort absturz handy fehler"
)


def descriptors(model):
    return {word for words in model.top_words() for word in words}


def translated(texts, vocabulary, template):
    """The first five words of each text, with the themes' 16 words replaced by others."""
    foreign = dict(zip(" ".join(THEMES.values()).split(), vocabulary.split(), strict=True))
    every = ([foreign[word] for word in text.replace(",", "").split() if word in foreign] for text in texts)
    return [template.format(*words) for words in every]


def by_theme(vocabulary):
    return [set(vocabulary.split()[start : start + 4]) for start in range(0, 16, 4)]


def test_the_plain_list_gives_the_themes_largest_first(model):
    assert model.labels_.tolist() == [list(THEMES).index(theme) for theme in complaints().theme]
    assert [set(words) for words in model.top_words()] == by_theme(" ".join(THEMES.values()))


def test_empty_rows_keep_their_place_in_a_fit(make, model, texts):
    with pytest.warns(TopicWarning, match="4 of 180 rows are empty") as caught:
        gappy = make().fit([*EMPTY[:2], *texts, *EMPTY[2:]])
    assert len(caught) == 1
    assert gappy.labels_.tolist() == [-1, -1, *model.labels_, -1, -1]
    np.testing.assert_allclose(gappy.doc_topic_[[0, 1, -2, -1]], [np.bincount(model.labels_) / 176] * 4, 1e-5)
    assert gappy.top_words() == model.top_words()
    assert gappy.get_document_info().Topic.tolist() == gappy.labels_.tolist()


@pytest.mark.parametrize("filled", [[], ["card refund fee invoice"]])
def test_empty_rows_keep_their_place_in_a_transform(model, filled):
    with pytest.warns(TopicWarning, match="4 of . rows are empty") as caught:
        shares, labels = model.transform(EMPTY + filled), model.predict(EMPTY + filled)
    assert len(caught) == 2
    assert labels.tolist() == [-1] * 4 + [1] * len(filled)
    np.testing.assert_allclose(shares[:4], [np.bincount(model.labels_) / 176] * 4, 1e-5)


def test_no_new_rows_give_no_shares(model):
    assert model.transform([]).shape == (0, 4)


def test_a_row_without_a_known_word_is_placed_by_its_vector(make, model, texts):
    vectors = hashed([THEMES["food"], THEMES["app"]])
    shares = model.transform(["and then the", "zzyzx qwerty"], embeddings=vectors)
    assert shares.argmax(1).tolist() == [2, 3]
    fitted = make().fit([*texts[2:], "and then the", "!!!"], embeddings=np.r_[hashed(texts[2:]), vectors])
    assert fitted.labels_[-2:].tolist() == [2, 3]
    np.testing.assert_allclose(np.r_[shares, fitted.doc_topic_].sum(1), 1, 1e-5)


def datasets_column(texts):
    import datasets

    return datasets.Dataset.from_dict({"text": texts})["text"]


def gappy_series(texts):
    return pd.Series(texts, index=np.random.default_rng(0).permutation(len(texts)) * 3)


@pytest.mark.parametrize("contain", [gappy_series, tuple, iter, np.array, datasets_column])
def test_any_container_is_as_the_plain_list(make, model, texts, contain):
    assert np.array_equal(make().fit(contain(texts)).doc_topic_, model.doc_topic_)
    assert np.array_equal(model.transform(contain(texts[:9])), model.transform(texts[:9]))


def test_one_string_is_refused(make, model):
    for call in make().fit, model.transform, model.predict:
        with pytest.raises(InputError, match="got one string"):
            call("the parcel is late")


@pytest.mark.parametrize("few", [[], EMPTY])
def test_nothing_to_fit_states_the_minimum(make, few):
    with pytest.raises(InputError, match="at least one text"):
        make().fit(few)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::topic_core.TopicWarning")
@pytest.mark.parametrize(
    ("few", "n_topics"),
    [(["late van", "card fee"], None), (["late van", "card fee"], 4), (["late van"] * 30, None)],
)
def test_a_tiny_corpus_gives_a_valid_model(make, few, n_topics):
    small = make(n_topics=n_topics).fit(few)
    assert 1 <= small.n_topics_ <= len(set(few))
    assert set(small.labels_) == set(range(small.n_topics_))
    assert descriptors(small) == set(" ".join(few).split())
    np.testing.assert_allclose(np.r_[small.doc_topic_, small.transform(["late fee"])].sum(1), 1, 1e-5)


@pytest.mark.slow
def test_copies_of_a_phrase_share_a_topic_and_are_one_example(make, texts):
    fitted = make().fit(["late cold card screen"] * 120 + texts[:56])
    assert set(fitted.labels_[:120]) == {0}
    for examples in fitted.get_representative_docs(n=5).values():
        assert len(examples) == len(set(examples))


def test_row_order_changes_nothing_in_prosit(texts):
    rows = np.random.default_rng(0).permutation(len(texts))
    first, second = (ProSiT(encoder=hashed).fit(each) for each in (texts, [texts[row] for row in rows]))
    assert np.array_equal(first.doc_topic_[rows], second.doc_topic_)
    assert first.get_topic_info().equals(second.get_topic_info())


@pytest.mark.slow
def test_one_long_text_does_not_pad_the_others(make, texts):
    mixed, vectors = [*texts, f"{THEMES['food']} " * 1250], hashed([*texts, THEMES["food"]])
    make().fit(mixed, embeddings=vectors)  # compiling has its own memory
    tracemalloc.start()
    fitted = make().fit(mixed, embeddings=vectors)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 512 * 5000 * 4  # the tokens alone, were every row padded to the longest
    assert fitted.labels_[-1] == 2
    assert np.isfinite(fitted.doc_topic_).all()
    assert np.isfinite(fitted.components_).all()


def test_a_topic_of_three_words_has_three_descriptors(make, texts):
    food = (complaints().theme == "food").tolist()
    plain = ["cold salty soup" if is_food else text for text, is_food in zip(texts, food, strict=True)]
    plain[food.index(False)] = "café"  # a word of the corpus, but not of this topic
    fitted = make().fit(plain, embeddings=hashed(texts))
    assert sorted(fitted.top_words(10)[2]) == ["cold", "salty", "soup"]
    scores = fitted.evaluate()
    assert list(scores) == list(metrics.MEASURES)
    assert np.isfinite(list(scores.values())).all()


def test_both_forms_of_an_accent_are_one_word(make, model, texts):
    mixed = [unicodedata.normalize("NFD" if row % 2 else "NFC", text) for row, text in enumerate(texts)]
    assert make().fit(mixed, embeddings=hashed(texts)).top_words() == model.top_words()


@pytest.mark.parametrize(
    ("vocabulary", "template"),
    [
        (
            "किताबें दुकान पानी कुर्सी भाषा रोटी गाड़ी चिट्ठी பள்ளி புத்தகம் வீடு மொழி கடை பால் மீன் தண்ணீர்",
            "{} {} {} {} {}",
        ),
        (
            "包裹 快递 司机 仓库 银行 退款 发票 利息 咖啡 米饭 菜单 餐厅 密码 屏幕 手机 软件",
            "{}的{}和{}，{}是{}。",
        ),
        (
            "荷物 配達 トラック 倉庫 カード 返金 請求 銀行 料理 スープ 寿司 ラーメン "
            "パスワード 画面 アプリ 更新",
            "{}の{}と{}、{}は{}です。",
        ),
        (GERMAN, "Die {} und das {} ist nicht {}, aber {} {}"),
        (
            "paquete envío camión almacén factura tarjeta banco recibo sopa menú camarero postre "
            "clave pantalla móvil fallo",
            "El {} de la {} que no {}, pero {} {}",
        ),
        (
            "c++ c# f# node.js covid-19 h1n1 flu vaccine wi-fi 5g router cable mp3 vinyl song album",
            "@help {} &amp; {} 😡 {} https://t.co/aB3 {} {}",
        ),
    ],
    ids=["hindi-tamil", "chinese", "japanese", "german", "spanish", "social"],
)
def test_descriptors_are_whole_content_words(make, texts, vocabulary, template):
    fitted = make().fit(translated(texts, vocabulary, template), embeddings=hashed(texts))
    assert [set(words) for words in fitted.top_words()] == by_theme(vocabulary)


def test_one_character_tokens_that_the_user_supplies_are_kept(make, texts):
    characters = "猫狗茶水山火月车书门鱼米aB1?"
    tokens = [text.split() for text in translated(texts, " ".join(characters), "{} {} {} {} {}")]
    assert descriptors(make().fit(tokens, embeddings=hashed(texts))) == set(characters)


@pytest.fixture
def encoders_used(monkeypatch):
    """The names of the pretrained encoders that are asked for vectors. None of them runs."""
    used = []
    monkeypatch.setattr(Encoder, "encode", lambda self, texts, *_: used.append(self.source) or hashed(texts))
    for check in ("overflows", "unreadable"):
        monkeypatch.setattr(Encoder, check, lambda self, texts, *_: np.zeros(len(texts), bool))
    return used


def test_other_languages_get_the_multilingual_encoder(make, texts, encoders_used, tmp_path):
    german = translated(texts, GERMAN, GERMAN_CLAUSE)
    with pytest.warns(TopicWarning, match=f"language 'de'.*the encoder is '{MULTILINGUAL}'"):
        model = make(encoder=None).fit(german)
    model.save(tmp_path)
    assert set(encoders_used) == {MULTILINGUAL}
    encoders_used.clear()
    type(model).load(tmp_path).predict(texts[:2])
    make(encoder=None).fit(texts)
    assert encoders_used == [MULTILINGUAL, DEFAULT_ENCODER]


def test_the_encoder_that_is_opened_for_training_is_the_multilingual_one(texts, monkeypatch):
    def refuse(encoder, mesh):
        raise InputError(f"Opened {encoder.source}")

    monkeypatch.setattr(Encoder, "pretrained", refuse)
    with pytest.warns(TopicWarning), pytest.raises(InputError, match=f"Opened {MULTILINGUAL}"):
        ProSiT(adapt=True, passages=None).fit(translated(texts, GERMAN, GERMAN_CLAUSE))


@pytest.mark.parametrize(("n_german", "expected"), [(2, DEFAULT_ENCODER), (10, MULTILINGUAL)])
def test_so_does_a_real_minority(texts, encoders_used, n_german, expected, recwarn):
    read(ProSiT(), [*translated(texts, GERMAN, GERMAN_CLAUSE)[:n_german], *texts[n_german:]], None)
    assert encoders_used == [expected]
    assert any("several languages" in str(each.message) for each in recwarn) == (expected == MULTILINGUAL)


@pytest.mark.parametrize(
    "model",
    [
        ProSiT(encoder=DEFAULT_ENCODER),
        ProSiT(method="paper"),
        DESTM(checkpoint=Path(__file__).parents[1] / "saved/version-1/checkpoint"),
    ],
    ids=["named", "paper", "format-1 checkpoint"],
)
def test_the_english_encoder_stays_where_it_was_chosen(model, texts, encoders_used):
    with pytest.warns(TopicWarning, match=f"language 'de'.*pass encoder='{MULTILINGUAL}'"):
        read(model, translated(texts, GERMAN, GERMAN_CLAUSE), None)
    assert encoders_used == [DEFAULT_ENCODER]


def test_clone_gives_an_unfitted_twin(model, texts):
    twin = clone(model)
    assert twin.get_params() == model.get_params()
    with pytest.raises(NotFittedError):
        twin.transform(texts)
    assert np.array_equal(twin.fit_transform(texts), model.doc_topic_)
    assert (twin.set_params(n_topics=3).n_topics, model.n_topics) == (3, 4)


def test_a_pipeline_classifies_from_the_shares(make, texts):
    pipeline = clone(make_pipeline(make(), LogisticRegression())).fit(texts, complaints().theme)
    assert pipeline.predict(list(THEMES.values())).tolist() == list(THEMES)


@pytest.mark.slow
def test_chinese_headlines_give_readable_words(data_dir, monkeypatch):
    monkeypatch.setattr("topic_core.encoders.count_encoders._WIDTH", 16)
    headlines = read_table(data_dir / "chinese_headlines.tsv.gz").texts[:500]
    words = descriptors(ProSiT(10, encoder="lsa").fit(headlines))
    assert all(2 <= len(word) <= 6 for word in words if not word.isascii())
    assert len(words & {"考研", "高考", "基金", "游戏", "网游", "别墅", "期货", "市场", "北京", "美国"}) >= 6
