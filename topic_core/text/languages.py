"""The language of a corpus, and the other languages in it."""

from collections import Counter

import numpy as np
import regex
import stopwordsiso
from scipy import sparse

from topic_core.errors import InputError
from topic_core.text.corpus import Corpus
from topic_core.text.stop_words import stop_words_of

_NAMES = (
    "arabic:ar bengali:bn bulgarian:bg catalan:ca chinese:zh czech:cs danish:da dutch:nl english:en "
    "finnish:fi french:fr german:de greek:el hebrew:he hindi:hi hungarian:hu indonesian:id italian:it "
    "japanese:ja korean:ko norwegian:no persian:fa polish:pl portuguese:pt romanian:ro russian:ru "
    "spanish:es swedish:sv thai:th turkish:tr ukrainian:uk urdu:ur vietnamese:vi"
)
_CODES = dict(pair.split(":") for pair in _NAMES.split())
_SCRIPTS = {"ja": r"[\p{Hiragana}\p{Katakana}]", "zh": r"\p{Han}", "ko": r"\p{Hangul}", "th": r"\p{Thai}"}
_PLAIN_SHARE = 0.15  # of the tokens: running text has 30 to 50% stop words
_LEAST_SHARE = 0.01  # of the texts, for a further language to count
_LEAST_WORDS = 4  # different stop words, for any language to count
UNKNOWN = "und"


def language_code(language: str) -> str:
    code = _CODES.get(str(language).lower(), str(language).lower())
    if not stopwordsiso.has_lang(code):
        raise InputError(
            f"language must be 'auto' or one of {', '.join(sorted(stopwordsiso.langs()))}, not {language!r}. "
            "For another language, keep 'auto' and pass your own stop words."
        )
    return code


def detect_language(corpus: Corpus) -> str:
    """The ISO 639-1 code, by script and stop words. It is "en" unless the texts are plainly not English."""
    counts = np.bincount(corpus.tokens, minlength=len(corpus.words))
    common = {corpus.words[word]: int(counts[word]) for word in np.argsort(-counts, kind="stable")[:5000]}
    total = sum(common.values())

    def written_in(script: str) -> int:
        pattern = regex.compile(script)
        return sum(count for word, count in common.items() if pattern.search(word))

    foreign_script = written_in(r"\p{Latin}") < total / 2
    if foreign_script:
        for code, script in _SCRIPTS.items():
            if written_in(script) > total * (0.05 if code == "ja" else 0.3):
                return code
    # The unabridged lists tell more about a language than its function words alone.
    found = {code: stop_words_of(code, rules=1) & common.keys() for code in sorted(stopwordsiso.langs())}
    hits = Counter({code: sum(map(common.__getitem__, words)) for code, words in found.items()})
    best, count = hits.most_common(1)[0]
    if count > _PLAIN_SHARE * total and count > 1.5 * hits["en"] and len(found[best]) >= _LEAST_WORDS:
        return best
    return UNKNOWN if foreign_script else "en"


def minority_stop_words(corpus: Corpus, main: str) -> frozenset[str]:
    """The function words of languages that only some of the texts are in.

    One language's function word can be another's noun, as "car" and "war" are. Such a word is stopped only if
    more texts of the minority language hold it than texts of the main one.
    """
    codes, ids = sorted(stopwordsiso.langs()), {word: index for index, word in enumerate(corpus.words)}
    if not regex.search(_SCRIPTS["zh"], "".join(corpus.words)):
        codes.remove("zh")  # its list is slow to make
    listed = {code: sorted(ids[word] for word in stop_words_of(code) & ids.keys()) for code in {*codes, main}}
    held = sparse.csc_array(corpus.presence())
    hits = {code: held[:, words].sum(1) for code, words in listed.items()}
    unexplained, stopped = np.ones(len(corpus), bool), set()
    for code in sorted(codes, key=lambda code: -np.maximum(hits[code] - hits[main], 0).sum()):
        theirs = hits[code] > np.maximum(hits[main], 1)
        if (theirs & unexplained).sum() < max(2, _LEAST_SHARE * len(corpus)):
            continue
        votes = np.where(theirs, 1, -np.sign(hits[main])) @ held[:, listed[code]]
        words = {corpus.words[word] for word in np.array(listed[code])[votes > 0]} - stop_words_of(main)
        if len(words) >= _LEAST_WORDS:
            stopped |= words
            unexplained &= ~theirs
    return frozenset(stopped)
