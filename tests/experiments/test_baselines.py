"""The DESTM paper's baselines against exact enumerations, and against tomotopy in their limiting cases."""

from collections import Counter
from itertools import product

import jax
import numpy as np
import pytest
from scipy.special import betaln, gammaln

from experiments import gibbs_peers
from experiments.destm_paper.baselines import chain, dstm, satm, sptm
from experiments.destm_paper.baselines.corpus import Corpus
from experiments.destm_paper.baselines.draws import SpikeAndSlab

pytestmark = pytest.mark.slow
ALL_ON = {"on": 1e30, "weak": 1e-30}


@pytest.fixture(autouse=True)
def double_precision():
    with jax.enable_x64():
        yield


def visits(model, documents, priors, n_sweeps=60_000, restart_from=None):
    """The share of sweeps that end in each state."""
    corpus, _ = Corpus.of(documents)

    def sweep(state, key):
        state = model.sweep(key, restart_from or state, corpus, priors)
        return state, jax.numpy.concatenate([part.ravel() for part in state])

    start, keys = model.init(jax.random.key(0), corpus, priors), jax.random.split(jax.random.key(1), n_sweeps)
    states = Counter(map(tuple, np.asarray(jax.lax.scan(sweep, start, keys)[1]).tolist()))
    return {state: times / n_sweeps for state, times in states.items()}


def assert_same(found, exact, n_sweeps=60_000):
    """No further apart than twice what independent draws would be."""
    chances = np.array(list(exact.values())) / sum(exact.values())
    shares = np.array([found.get(state, 0) for state in exact])
    assert shares.sum() == pytest.approx(1)
    assert abs(shares - chances).sum() < 2 * np.sqrt(2 / np.pi * chances / n_sweeps).sum()


def table(rows, columns, shape):
    counts = np.zeros(shape)
    np.add.at(counts, (list(rows), list(columns)), 1)
    return counts


def dirichlet_multinomial(counts, prior):
    prior = np.broadcast_to(prior, counts.shape)
    own = (gammaln(counts + prior) - gammaln(prior)).sum()
    return np.exp(own - (gammaln((counts + prior).sum(1)) - gammaln(prior.sum(1))).sum())


def spike_and_slab(counts, selectors, prior):
    selectors = np.reshape(selectors, counts.shape)
    rates = betaln(prior.on + selectors.sum(1), prior.off + (1 - selectors).sum(1))
    return np.exp(rates.sum()) * dirichlet_multinomial(counts, prior.strong * selectors + prior.weak)


def bits(*sizes):
    return product(*(product([0, 1], repeat=size) for size in sizes))


@pytest.mark.parametrize("weak", [0.1, 1e-12])
def test_dstm_samples_its_joint_distribution(weak):
    priors = dstm.Priors(2, SpikeAndSlab(0.7, weak, 0.8, 1.5), SpikeAndSlab(0.4, weak, 2.0, 0.9))
    texts, words = [0, 0, 1], [0, 1, 0]
    exact = {
        topics + of_texts + of_topics: spike_and_slab(table(texts, topics, (2, 2)), of_texts, priors.topics)
        * spike_and_slab(table(topics, words, (2, 2)), of_topics, priors.words)
        for topics, of_texts, of_topics in bits(3, 4, 4)
    }
    assert_same(visits(dstm, [["a", "b"], ["a"]], priors), exact)


@pytest.mark.parametrize(("sparse", "weak"), [(True, 0.1), (True, 1e-12), (False, 1e-12)])
def test_sptm_and_ptm_sample_their_joint_distributions(sparse, weak):
    """The first text takes two passes over the long documents."""
    priors = sptm.Priors(2, sparse, 2, SpikeAndSlab(0.7, weak, 0.6), beta=0.5, smoothing=0.8)
    texts, words = [0, 0, 0, 0, 0, 1], [0, 0, 0, 1, 1, 0]
    exact = {
        topics + long + selectors: dirichlet_multinomial(table([0, 0], long, (1, 2)), priors.smoothing)
        * spike_and_slab(table(np.take(long, texts), topics, (2, 2)), selectors, priors.topics)
        * dirichlet_multinomial(table(topics, words, (2, 2)), priors.beta)
        for topics, long, selectors in bits(6, 2, 4)
        if sparse or all(selectors)
    }
    assert_same(visits(sptm, [list("aaabb"), ["a"]], priors), exact)


def test_a_text_can_reach_every_long_document_by_its_weight():
    """There are more of them than one group holds. So large a β leaves only the sizes to matter."""
    priors = sptm.Priors(2, False, n_long=sptm.GROUP + 3, beta=1e9, smoothing=0.1)
    found = Counter()
    for state, share in visits(sptm, [["a"], ["b"]], priors).items():
        found[state[3], state[2] == state[3]] += share
    weights = {True: 1.1, False: 0.1 * (priors.n_long - 1)}
    assert_same(found, {(long, met): weights[met] for long in range(priors.n_long) for met in weights})


@pytest.mark.parametrize(("threshold", "empty"), [(0.001, 0.0), (0.2, 0.1)])
def test_a_satm_sweep_has_the_exact_chances_of_its_two_steps(threshold, empty):
    """The last long document has no tokens."""
    priors = satm.Priors(2, 4, concentration=1.0, beta=0.3, threshold=threshold, floor=0.1, empty=empty)
    texts, words, topics, long = [0, 0, 1, 2], [0, 1, 0, 1], [0, 1, 1, 0], [0, 1, 2, 0]
    long_words = table(long, words, (3, 2))
    sizes = long_words.sum(1)
    factors = np.where(long_words, long_words / sizes[:, None], priors.floor)
    chances = np.array([[*sizes / 4 * factors[:, text].prod(1), empty] for text in [[0, 1], [0], [1]]])
    chances /= chances.sum(1, keepdims=True)
    exact = {(*topics, *long): 1.0}
    for token in range(4):
        others, before, exact = np.arange(4) != token, exact, Counter()
        for state, chance in before.items():
            z, ls = np.array(state[:4]), np.array(state[4:])
            mixes = table(ls[others], z[others], (4, 2)) + 0.5
            emissions = table(z[others], np.array(words)[others], (2, 2)) + priors.beta
            weights = mixes / mixes.sum(1, keepdims=True) * emissions[:, words[token]] / emissions.sum(1)
            weights *= (chances * (chances > threshold))[texts[token]][:, None]
            for (ls[token], z[token]), weight in np.ndenumerate(weights):
                exact[(*z.tolist(), *ls.tolist())] += chance * weight / weights.sum()
    start = satm.State(jax.numpy.array(topics), jax.numpy.array(long))
    assert_same(visits(satm, [["a", "b"], ["a"], ["b"]], priors, restart_from=start), exact)


def together(states):
    """How often each pair of tokens has one topic, which does not depend on the topics' order."""
    states = np.array(states)
    return (states[:, :, None] == states[:, None, :]).mean(0)


@pytest.mark.parametrize("name", ["LDA", "PTM"])
def test_with_every_selector_on_they_are_tomotopys_lda_and_ptm(name):
    import tomotopy

    documents = [list(text) for text in ["aab", "ab", "bcd", "cd", "dd", "e"]]
    settings = {"k": 3, "alpha": 0.3, "eta": 0.2, "seed": 0}
    if name == "LDA":
        peer, model = tomotopy.LDAModel(**settings), dstm
        priors = dstm.Priors(3, SpikeAndSlab(0.3, **ALL_ON), SpikeAndSlab(0.2, **ALL_ON))
    else:
        peer, model = tomotopy.PTModel(p=8, **settings), sptm
        priors = sptm.Priors(3, True, 8, SpikeAndSlab(0.3, **ALL_ON), beta=0.2)
    peer.optim_interval, theirs = 0, []
    for words in documents:
        peer.add_doc(words)
    for _ in range(8000):
        peer.train(gibbs_peers.THINNING, workers=1)
        theirs.append(np.concatenate([text.topics for text in peer.docs]))
    states, shares = zip(*visits(model, documents, priors).items(), strict=True)
    ours = np.repeat(np.array(states)[:, :13], np.round(np.array(shares) * 60_000).astype(int), axis=0)
    assert abs(together(ours) - together(theirs)).max() < 0.03


@pytest.mark.parametrize("name", ["DSTM", "SATM", "PTM", "SPTM"])
def test_a_chain_finds_planted_topics_and_repeats_itself(name):
    rng, labels = np.random.default_rng(0), np.arange(200) % 2
    documents = [[f"{label}{word}" for word in rng.integers(10, size=6)] for label in labels]
    topics, shares, own = chain.averaged(name, documents, 2, 0, n_sweeps=200, burn_in=150)
    assert sorted(map(sorted, topics)) == [[f"{label}{word}" for word in range(10)] for label in range(2)]
    for mixes in shares, own:
        assert abs(np.mean(mixes.argmax(1) == labels) - 0.5) > 0.45
    first, second = (chain.averaged(name, documents, 2, 0, n_sweeps=2, burn_in=1)[1] for _ in range(2))
    assert np.array_equal(first, second)


def test_a_text_too_long_for_the_products_is_refused():
    with pytest.raises(ValueError, match="61 words"):
        Corpus.of([["a"] * 61])
