"""A made-up corpus with four plain themes, and an encoder that is quick and the same in every process."""

import zlib
from itertools import combinations

import numpy as np
import pandas as pd

THEMES = {
    "delivery": "parcel courier late doorstep tracking van depot crushed",
    "billing": "card refund charged invoice fee overdraft twice statement",
    "food": "café crème soup waiter cold menu salty dessert",
    "app": "login password crash update screen freezes android reset",
}
SIZES = {"delivery": 56, "billing": 48, "food": 40, "app": 32}


def complaints():
    """176 distinct texts in mixed order, with their dates and themes."""
    rng, rows = np.random.default_rng(0), []
    for theme, words in THEMES.items():
        for chosen in list(combinations(words.split(), 5))[-SIZES[theme] :]:
            rows.append(("The {} and {}, {} {} {}".format(*rng.permutation(chosen)), theme))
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
