"""The public corpora: read from `TOPIC_DATA_DIR`, or downloaded from a pinned source and verified."""

import csv
import gzip
import hashlib
import http.client
import os
import urllib.request
import zipfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from experiments.writing import write_whole
from topic_core import InputError, cache_folder, embed, tokenize

_GITHUB = "https://raw.githubusercontent.com"
_STTM = f"{_GITHUB}/qiang2100/STTM/5573ed45095c162591f5d82e58e60bb8fd93ed08/dataset"
_VINID = f"{_GITHUB}/vinid/data/835ce8d8fa42d7b51c963e2430777f6acbe96c00"
_STCKA = f"{_GITHUB}/AIRobotZhang/STCKA/f89df1ef44fe7f808ba077b3e9e90c6bd29d39f8/dataset"
_LABEL_FILES = {
    "Tweet": "Tweet_LABEL.txt",
    "GoogleNews": "GoogleNews_LABEL.txt",
    "SearchSnippets": "SearchSnippets_label.txt",
    "StackOverflow": "StackOverflow_label.txt",
    "Pascal_Flickr": "Pascal_Flickr_LABEL.txt",
}
_TABLES = {
    "StackOverflowRaw": "stackoverflow_raw.tsv.gz",
    "Reddit": "reddit_titles.tsv.gz",
    "HWU64": "hwu64.tsv.gz",
}
LABELLED = tuple(_LABEL_FILES)
# File name: (folder at the source, SHA-256).
SOURCES = {
    "Tweet.txt": (_STTM, "211216e954ed0744a138410e5f1049ed5accd7aac44aa0c8c4a6cd240325d9a6"),
    "Tweet_LABEL.txt": (_STTM, "d36ed0d4e142067c1904455b941cb958b8e439c691972579e7940d0cf8df21ea"),
    "GoogleNews.txt": (_STTM, "01b9c21e65ded2f7cf5b30a5474ef6cc84135cb971497a218fb755a09771a780"),
    "GoogleNews_LABEL.txt": (_STTM, "38e4099ef2787a73b56f6ecf42047d3ae4f7072d0bc933449d4970f7047e50dc"),
    "SearchSnippets.txt": (_STTM, "4cee6f82db04e4dde2c4f26aa845910af9adc7b7022a23fee1cabcab877fdec5"),
    "SearchSnippets_label.txt": (_STTM, "fc68e7645dd28b7d6741dedd5054b46764408aff1834f730d2a222f9c9a1256e"),
    "StackOverflow.txt": (_STTM, "3e9d681e977c0d6d643cc903c121dc83387db3ffb7f2ca5a3e411c610e85e837"),
    "StackOverflow_label.txt": (_STTM, "fb60f6d82563fd153a01159d085863b95b9dc8bc1866a1ef6d9e764f9c758d33"),
    "Pascal_Flickr.txt": (_STTM, "91c97787a70dc4aedb3c9dfdac1c1d5b339fecfd6faa2ab42fda4d042d4c06e8"),
    "Pascal_Flickr_LABEL.txt": (_STTM, "3c6db0fe2c00e5aaf85277f3d1fb36fe36b747ae026d636a9b25fbba6f95974f"),
    "dbpedia_sample_abstract_20k_prep.txt": (
        _VINID,
        "ee2453df9ba27304ee4e8d6dfbcf5866f0cdee76c12f20d64b82a226ec7ddc32",
    ),
    "tagmynews.tsv": (_STCKA, "99e7567fe8e3b27d7295b928b6905a9b572119aff9b9f7e3e7ee0d9d8c9b3a0d"),
}
# Repacked or sampled files, for which no checksum of a public file is known.
_BY_HAND = {
    "reuters.zip": "NLTK's `reuters` package (Reuters-21578, ApteMod)",
    "stackoverflow_raw.tsv.gz": "GitHub jacoxu/StackOverflow, as the columns text and label",
    "reddit_titles.tsv.gz": "GitHub umbrae/reddit-top-2.5-million, as the columns text, label and date",
    "hwu64.tsv.gz": "HWU64 from GitHub jianguoz/Few-Shot-Intent-Detection, shuffled, as text and label",
    "clothing_reviews.csv.gz": "Women's E-Commerce Clothing Reviews, as text, rating, age and department",
    "wikipedia_sample.txt.gz": "any English Wikipedia text, an article a line",
    "glove_50d_25k.bin": "any word vectors in word2vec's binary format",
}


class NotSupplied(InputError):
    """A file that cannot be downloaded is not in `TOPIC_DATA_DIR`."""


def path(name: str) -> Path:
    """The file of that name, downloaded first if need be."""
    given = os.environ.get("TOPIC_DATA_DIR")
    if given and (Path(given) / name).is_file():
        return Path(given) / name
    if name not in SOURCES:
        raise NotSupplied(f"Put {name} in the folder named by TOPIC_DATA_DIR. It is {_BY_HAND[name]}.")
    (source, checksum), target = SOURCES[name], cache_folder() / "corpora" / name
    if not (target.is_file() and hashlib.sha256(target.read_bytes()).hexdigest() == checksum):
        try:
            with urllib.request.urlopen(f"{source}/{name}", timeout=60) as response:
                content = response.read()
        except (OSError, http.client.HTTPException) as error:
            raise InputError(f"Could not download {source}/{name} ({error}). Set TOPIC_DATA_DIR.") from None
        if hashlib.sha256(content).hexdigest() != checksum:
            raise InputError(f"{source}/{name} does not match its SHA-256 checksum.")
        write_whole(target, content)
    return target


def lines(name: str) -> list[str]:
    content = path(name).read_bytes()
    text = (gzip.decompress(content) if name.endswith(".gz") else content).decode()
    return [line.strip(" \r") for line in text.removesuffix("\n").split("\n")]


@dataclass(frozen=True)
class Dataset:
    name: str
    texts: list[str]
    labels: np.ndarray | None = None
    tokenised: bool = True

    @property
    def documents(self) -> list[str] | list[list[str]]:
        """What a model is given: the published tokens where there are some, else the raw texts."""
        return [text.split() for text in self.texts] if self.tokenised else self.texts

    @property
    def n_classes(self) -> int:
        return len(np.unique(self.labels))

    def vectors(self) -> np.ndarray:
        """all-MiniLM-L6-v2 vectors, cached on disk."""
        return embed(self.texts, cache=cache_folder() / "vectors")

    def take(self, rows: np.ndarray) -> "Dataset":
        labels = None if self.labels is None else self.labels[rows]
        return replace(self, texts=[self.texts[row] for row in rows], labels=labels)

    def sample(self, size: int | None, seed: int = 0) -> "Dataset":
        if size is None or size >= len(self.texts):
            return self
        return self.take(np.sort(np.random.default_rng(seed).permutation(len(self.texts))[:size]))


def word_ids(documents: list[list[str]]) -> list[list[int]]:
    """Each word's place in the sorted vocabulary."""
    ids = {word: at for at, word in enumerate(sorted({word for words in documents for word in words}))}
    return [[ids[word] for word in words] for words in documents]


def clean_tokens(dataset: Dataset, min_count: int = 1, max_words: int | None = None) -> list[list[str]]:
    """Each text's words, less rare ones and, in raw text, English stop words. Some lists may be empty."""
    return tokenize(dataset.documents, min_count=min_count, max_words=max_words)


def load(name: str) -> Dataset:
    """One of `LABELLED`, or Wiki20K, Reuters, TagMyNews, StackOverflowRaw, Reddit, HWU64 or Clothing."""
    if name in LABELLED:
        return Dataset(name, lines(f"{name}.txt"), np.array(lines(_LABEL_FILES[name])))
    if name == "Wiki20K":
        return Dataset(name, lines("dbpedia_sample_abstract_20k_prep.txt"))
    if name == "Reuters":
        with zipfile.ZipFile(path("reuters.zip")) as archive:
            files = sorted(file for file in archive.namelist() if file.rpartition("/")[2].isdigit())
            texts = [" ".join(archive.read(file).decode("latin-1").split()) for file in files]
        return Dataset(name, texts, tokenised=False)
    if name == "Clothing":
        frame = pd.read_csv(path("clothing_reviews.csv.gz"), keep_default_na=False)
        return Dataset(name, frame.text.tolist(), frame.department.to_numpy(str), tokenised=False)
    if name == "TagMyNews":
        rows = [line.split("\t")[::2] for line in lines("tagmynews.tsv")]
    else:
        rows = list(csv.reader(lines(_TABLES[name]), delimiter="\t"))[1:]
    if name == "HWU64":  # every figure is of its first 5,000 rows
        rows = rows[:5000]
    return Dataset(name, [row[0] for row in rows], np.array([row[1] for row in rows]), tokenised=False)
