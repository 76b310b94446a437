"""The default tokeniser: lower-case words in any script, without links, names and markup."""

import html
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain

import regex

_TAG = regex.compile(r"(?i)</?(?:a|b|br|div|em|h\d|i|img|li|ol|p|span|strong|ul)(?:\s[^<>]{0,500})?/?>")
_COLOUR = regex.compile(r"\x1b\[[0-9;]*m")  # in text pasted from a terminal
_ADDRESS = regex.compile(
    r"(?:https?|ftp)://[!-~]*|\bwww\.[!-~]+|(?<![a-z0-9.+-])[a-z0-9_.+-]*@[a-z0-9_.-]+"
    r"|(?<![a-z0-9.-])[a-z0-9.-]+\.(?:(?:com|org)\b|[a-z]{2,3}/(?<!\.net/|\.js/))[!-~]*"
)
_UNSPACED = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[[\p{{L}}\p{{N}}]--[\p{{Han}}\p{{Hiragana}}\p{{Katakana}}ーℹ{_UNSPACED}]]"
# Marks and joiners continue a word, which `\w` would cut at every Indic vowel sign.
_PART = rf"{_LETTER}(?:{_LETTER}|[[\p{{M}}\u200c\u200d]--[\ufe0f\u20e3]])*"
_WORD = regex.compile(
    rf"(?V1)(?P<han>\p{{Han}}+)|(?P<katakana>[\p{{Katakana}}ー]+)|(?P<hiragana>\p{{Hiragana}}+)"
    rf"|(?P<unspaced>[{_UNSPACED}]+)"
    rf"|(?P<spaced>[a-z](?:\.[a-z]\b)+|{_PART}(?:[-'_]{_PART})*(?:\.(?:net|js)\b|\+\+|#(?!\w))?)"
)
_CLITIC = regex.compile(r"^(?:[cdjlmnst]|qu|dell|all|nell|un)'(?=[aeiouyhàâéèêîô])|'(?:s|m|d|ll|re|ve)$")
_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")


def tokenize(texts: Iterable[str]) -> Iterator[list[str]]:
    """The words of each text. Stop words are still among them."""
    # Most stretches between spaces recur, so each is analysed once.
    words_of = lru_cache(maxsize=1 << 20)(_words)
    for text in texts:
        if "&" in text:
            text = html.unescape(html.unescape(text))  # exports often escape twice
        if "<" in text:
            text = _TAG.sub(" ", text)
        yield list(chain.from_iterable(map(words_of, text.split())))


def fold(text: str) -> str:
    """One spelling for what differs only in case, accent form, apostrophe or soft hyphens."""
    return unicodedata.normalize("NFC", text).replace("İ", "i").lower().replace("’", "'").replace("\xad", "")


def _words(stretch: str) -> tuple[str, ...]:
    if stretch.isascii() and stretch.isalpha():
        return (stretch.lower(),) if len(stretch) > 1 else ()
    stretch = fold(_COLOUR.sub("", stretch))
    japanese = _KANA.search(stretch) is not None
    words: list[str] = []
    for match in _WORD.finditer(_ADDRESS.sub(" ", stretch)):
        words += _split_run(unicodedata.normalize("NFKC", match[0]), match.lastgroup, japanese)
    return tuple(words)


def _split_run(run: str, script: str | None, japanese: bool) -> list[str]:
    if script == "han":
        if japanese and len(run) <= 3:  # kana already mark where a short word ends
            return [run]
        import rjieba

        return [word for word in rjieba.cut(run) if len(word) > 1]
    if script == "hiragana":  # short runs are particles and endings; long ones hide words
        return _grams(run) if len(run) > 6 else []
    if script == "unspaced":
        return _grams(run)
    word = _CLITIC.sub("", run)
    return [word] if len(word) > 1 and any(map(str.isalpha, word)) else []


def _grams(run: str) -> list[str]:
    characters = regex.findall(r"\X", run)
    return ["".join(characters[start : start + 3]) for start in range(max(1, len(characters) - 2))]
