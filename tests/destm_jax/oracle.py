"""DESTM's three draws and its joint distribution, written out over Python lists."""

from collections import Counter
from itertools import product
from math import lgamma, log

import numpy as np


def by_text(data, arrays):
    """From the sampler's blocks to a list for each text."""
    found = {}
    for group, values in zip(data.groups, map(np.asarray, arrays), strict=True):
        for (block, lane), text in np.ndenumerate(group.texts):
            found[text] = values[block, : np.asarray(group.lengths)[block, lane], lane].tolist()
    return [found[text] for text in range(data.n_texts)]


def recount(words, topics, tables, n_words, n_topics):
    at_tables, of_words = np.zeros((2 * len(words), n_topics), int), np.zeros((n_words, n_topics), int)
    for text, table in enumerate(tables):
        for word, topic in zip(words[text], topics[text], strict=True):
            at_tables[table, topic] += 1
            of_words[word, topic] += 1
    return at_tables, at_tables.sum(1), of_words, of_words.sum(0)


def normalised(weights):
    return {option: weight / sum(weights.values()) for option, weight in weights.items() if weight > 0}


def restaurant_draw(text, restaurants, similarities, alpha):
    weights = Counter(new=alpha)
    for other, restaurant in enumerate(restaurants):
        if other != text:
            weights[restaurant] += 1 + similarities[text, other]
    return normalised(weights)


def predictive(own, others, gamma, n_topics):
    """Equation 10."""
    above = [others.count(topic) + gamma + j for topic, n in Counter(own).items() for j in range(n)]
    return np.prod(above) / np.prod([len(others) + n_topics * gamma + g for g in range(len(own))])


def table_draw(text, pulls, topics, tables, priors, n_topics):
    """`pulls` holds a weight for each text whose table may be joined."""
    weights = Counter(new=priors.beta * predictive(topics[text], [], priors.gamma, n_topics))
    for other, pull in pulls:
        there = [
            z for j, table in enumerate(tables) if table == tables[other] and j != text for z in topics[j]
        ]
        weights[tables[other]] += pull * predictive(topics[text], there, priors.gamma, n_topics)
    return normalised(weights)


def topic_draw(text, position, words, topics, tables, priors, n_words, guide):
    at_tables, _, of_words, totals = recount(words, topics, tables, n_words, len(guide))
    own = np.arange(len(guide)) == topics[text][position]
    mix = (at_tables[tables[text]] - own + priors.gamma) * guide
    emission = (of_words[words[text][position]] - own + priors.delta) / (
        totals - own + n_words * priors.delta
    )
    return mix * emission / mix.sum()


def log_dirichlet_multinomial(counts, prior):
    total = len(counts) * prior
    return (
        sum(lgamma(n + prior) - lgamma(prior) for n in counts) - lgamma(sum(counts) + total) + lgamma(total)
    )


def log_words_and_topics(words, topics, tables, priors, n_words, n_topics):
    at_tables, _, of_words, _ = recount(words, topics, tables, n_words, n_topics)
    of_topics = sum(log_dirichlet_multinomial(row, priors.gamma) for row in at_tables)
    return of_topics + sum(log_dirichlet_multinomial(column, priors.delta) for column in of_words.T)


def partition(tables):
    return tuple(list(tables).index(table) for table in tables)


def posterior(words, priors, n_words, n_topics):
    """Every (partition, topics) of a tiny corpus in one restaurant with zero similarities."""
    weights = {}
    for tables in {partition(tables) for tables in product(range(len(words)), repeat=len(words))}:
        seating = sum(log(priors.beta) + lgamma(size) for size in Counter(tables).values())
        for topics in product(*(product(range(n_topics), repeat=len(text)) for text in words)):
            rest = log_words_and_topics(words, topics, tables, priors, n_words, n_topics)
            weights[tables, sum(topics, ())] = np.exp(seating + rest)
    return normalised(weights)
