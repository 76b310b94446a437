"""Stop words by language, and the language of a corpus."""

from collections import Counter
from functools import cache

import numpy as np
import regex
import stopwordsiso
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from topic_core.errors import InputError
from topic_core.text.corpus import Corpus

_NAMES = (
    "arabic:ar bengali:bn bulgarian:bg catalan:ca chinese:zh czech:cs danish:da dutch:nl english:en "
    "finnish:fi french:fr german:de greek:el hebrew:he hindi:hi hungarian:hu indonesian:id italian:it "
    "japanese:ja korean:ko norwegian:no persian:fa polish:pl portuguese:pt romanian:ro russian:ru "
    "spanish:es swedish:sv thai:th turkish:tr ukrainian:uk urdu:ur vietnamese:vi"
)
_CODES = dict(pair.split(":") for pair in _NAMES.split())
# scikit-learn's list stops some words that complaints and news are about, and lacks everyday verbs.
_CONTENT = "amount bill call cry detail empty fire front interest mill name part side system thick thin top"
_FILLER = (
    "ain't aren't can't couldn't didn't doesn't don't hadn't hasn't haven't isn't shouldn't wasn't weren't "
    "won't wouldn't didnt doesnt dont isnt im ive did does doing got having just let like really shall "
    "said says theirs using vs"
)
_SCRIPTS = {"ja": r"[\p{Hiragana}\p{Katakana}]", "zh": r"\p{Han}", "ko": r"\p{Hangul}", "th": r"\p{Thai}"}
_PLAIN_SHARE = 0.15  # of the tokens: running text has 30 to 50% stop words
UNKNOWN = "und"


def language_code(language: str) -> str:
    code = _CODES.get(str(language).lower(), str(language).lower())
    if not stopwordsiso.has_lang(code):
        raise InputError(
            f"language must be 'auto' or one of {', '.join(sorted(stopwordsiso.langs()))}, not {language!r}. "
            "For another language, keep 'auto' and pass your own stop words."
        )
    return code


@cache
def stop_words_of(code: str) -> frozenset[str]:
    if code == "en":
        return (ENGLISH_STOP_WORDS - set(_CONTENT.split())) | set(_FILLER.split())
    return frozenset(stopwordsiso.stopwords(code))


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
    found = {code: stop_words_of(code) & common.keys() for code in sorted(stopwordsiso.langs())}
    hits = Counter({code: sum(map(common.__getitem__, words)) for code, words in found.items()})
    best, count = hits.most_common(1)[0]
    if count > _PLAIN_SHARE * total and count > 1.5 * hits["en"] and len(found[best]) >= 4:
        return best
    return UNKNOWN if foreign_script else "en"
