"""The phrases that could name each topic: runs of its top words, as its own texts word them."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from scipy import sparse

from topic_core.model.describing.evidence import Members, places_within
from topic_core.model.describing.words import Descriptors
from topic_core.text.quoting import Quoter

_TOP_WORDS = 20  # of a topic, from which phrases are built
_LONGEST = 3  # content words in a phrase
_LONGEST_WORD = 40  # characters; a longer one, such as a key or a hash, names nothing
_PER_LENGTH = 6  # runs of each length that a topic keeps
_EXAMPLES = 12  # texts in which a run is looked up
_SUPPORT = 0.2  # a run's score: its words' squared scores, times its share of the texts to this power
_LEAST_SHARE = 0.04  # of a topic's texts, for a run of several words


class Phrase(NamedTuple):
    score: float
    stems: frozenset[int]
    starts: np.ndarray  # in the members' tokens, one for each text that holds it
    text: str = ""  # once it has been looked up


class Phrases:
    """Finds runs among the tokens, which is quick, and looks up in the texts only those that are wanted."""

    def __init__(self, members: Members, descriptors: Descriptors, language: str) -> None:
        self._members, self._descriptors = members, descriptors
        self._corpus = members.documents.corpus.take(members.rows)
        self._owners, self._quoter = self._corpus.owners, Quoter(members.documents.texts, language)

    def runs(self) -> list[list[Phrase]]:
        """Each topic's best runs of its top words, best first."""
        members, owners = self._members, self._owners
        found: list[list[Phrase]] = [[] for _ in range(members.n_topics)]
        if not len(self._descriptors.ranking.tokens):
            return found
        topics, stems = members.topics[owners], members.evidence.stem_of_word[self._corpus.tokens]
        values, place_of = self._top_words()
        places, sizes = place_of[topics, stems] - 1, members.sizes

        starts = np.flatnonzero(places >= 0)
        if not len(starts):
            return found
        weights, keys = members.evidence.weights[members.rows[owners[starts]], stems[starts]], topics[starts]
        for length in range(1, _LONGEST + 1):
            ends = np.minimum(starts + length - 1, len(owners) - 1)
            fits = (ends - starts == length - 1) & (owners[ends] == owners[starts]) & (places[ends] >= 0)
            for earlier in range(length - 1):
                fits &= stems[ends] != stems[np.minimum(starts + earlier, ends)]
            starts, weights, keys = starts[fits], weights[fits], keys[fits] * _TOP_WORDS + places[ends[fits]]

            once = np.unique(keys * len(members.rows) + owners[starts], return_index=True)[1]
            _, firsts, run_of, holders = np.unique(keys[once], True, True, True)
            tokens = starts[once[firsts], None] + np.arange(length)
            topic = topics[tokens[:, 0]]
            shares = np.bincount(run_of, weights[once]) / sizes[topic]
            scores = values[topic[:, None], places[tokens]].sum(1) * shares**_SUPPORT
            order = np.lexsort((-scores, topic))
            if length > 1:
                order = order[(holders[order] > 1) & (shares[order] >= _LEAST_SHARE)]
            for run in order[places_within(topic[order]) < _PER_LENGTH].tolist():
                held_at = starts[once[firsts[run] : firsts[run] + holders[run]]]
                found[topic[run]].append(Phrase(scores[run], frozenset(stems[tokens[run]].tolist()), held_at))
        return [sorted(runs, key=lambda run: -run.score) for runs in found]

    def _top_words(self) -> tuple[np.ndarray, sparse.csr_array]:
        """The scores of each topic's top words by place, and (topics, stems) places that count from 1."""
        scores, ranking = self._descriptors
        places = places_within(ranking.owners)
        top = np.flatnonzero(places < _TOP_WORDS)
        spellings = (ranking.words[word] for word in ranking.tokens[top].tolist())
        top = top[[0 < len(word.strip()) <= _LONGEST_WORD for word in spellings]]
        topics, words, places = ranking.owners[top], ranking.tokens[top], places[top]
        values = np.zeros((len(ranking), _TOP_WORDS))
        values[topics, places] = scores[topics, words] ** 2 + 1e-3 / (1 + places)  # which orders equal scores
        stems = self._members.evidence.stem_of_word[words]
        return values, sparse.csr_array((places + 1, (topics, stems)), scores.shape)

    def quoted(self, run: Phrase) -> Phrase | None:
        """The run in its commonest wording, or None unless two texts hold it within a clause."""
        length, words = len(run.stems), self._corpus.words
        starts = run.starts[:: -(-len(run.starts) // _EXAMPLES)].tolist()
        quotes = []
        for start in starts:
            tokens = [words[token] for token in self._corpus.tokens[start : start + length].tolist()]
            quote = self._quoter.find(self._members.rows[self._owners[start]], tokens)
            if quote or length == 1:  # a user's own tokeniser may have changed the spelling
                quotes.append(quote or tokens[0])
        if length > 1 and len(quotes) < 2:
            return None
        wordings = Counter(map(str.lower, quotes))
        wording = max(wordings, key=lambda each: (wordings[each], -len(each)))
        text = max(quote for quote in quotes if quote.lower() == wording)  # with the fewest capitals
        return run._replace(score=run.score * (len(quotes) / len(starts)) ** _SUPPORT, text=text)

    def holders(self, run: Phrase) -> list[int]:
        """The members that hold the run."""
        return self._owners[run.starts].tolist()
