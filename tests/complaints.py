"""A made-up corpus with four plain themes, and an encoder that is quick and the same in every process.

Each new shape costs seconds of compiling. Tests that change the corpus keep its 176 rows, 16 words, 16
dimensions and at most 8 words to a text wherever they can.
"""

import zlib
from itertools import product

import numpy as np
import pandas as pd

THEMES = {
    "delivery": "parcel courier late van",
    "billing": "card refund invoice fee",
    "food": "café soup cold salty",
    "app": "login password crash screen",
}
SIZES = {"delivery": 56, "billing": 48, "food": 40, "app": 32}


def complaints():
    """176 distinct texts in mixed order, with their dates and themes."""
    rng, rows = np.random.default_rng(0), []
    mixes = sorted((mix for mix in product(range(4), repeat=4) if 5 <= sum(mix) <= 8), key=np.var)
    for theme, words in THEMES.items():
        for mix in mixes[: SIZES[theme]]:
            first, second, *rest = rng.permutation(np.repeat(words.split(), mix))
            rows.append((f"The {first} and {second}, {' '.join(rest)}", theme))
    frame = pd.DataFrame(rows, columns=["text", "theme"]).iloc[rng.permutation(len(rows))]
    frame.insert(0, "date", pd.date_range("2024-01-01", periods=len(rows)).strftime("%Y-%m-%d"))
    return frame.reset_index(drop=True)


def hashed(texts):
    """The sum of a random 16-dimensional vector for each word. "The" and "and" count for little."""
    vectors = np.zeros((len(texts), 16), np.float32)
    for vector, text in zip(vectors, texts, strict=True):
        for word in text.lower().replace(",", " ").split():
            weight = 0.1 if word in ("the", "and") else 1
            vector += weight * np.random.default_rng(zlib.crc32(word.encode())).normal(size=16)
    return vectors


def signs(texts):
    """Vectors of ±1, whose cosines are exact on every machine."""
    return np.sign(hashed(texts))
