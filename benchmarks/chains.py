"""Exact belief propagation on chains and trees, beside hmmlearn."""

from functools import partial

import numpy as np

import mrflib as mrf

from .harness import Case

N = 100_000
SYMBOLS = 20


def hidden_markov_model(K):
    """Return hmmlearn's model, a sequence of observations, and the same problem as a chain."""
    from hmmlearn.hmm import CategoricalHMM

    rng = np.random.default_rng(K)
    hmm = CategoricalHMM(K, implementation="scaling")
    hmm.startprob_ = rng.dirichlet(np.ones(K))
    hmm.transmat_ = rng.dirichlet(np.ones(K), size=K)
    hmm.emissionprob_ = rng.dirichlet(np.ones(SYMBOLS), size=K)
    observed = rng.integers(SYMBOLS, size=(N, 1))
    unary = -np.log(hmm.emissionprob_.T)[observed[:, 0]]
    unary[0] -= np.log(hmm.startprob_)
    return hmm, observed, mrf.chain(unary, -np.log(hmm.transmat_))


def same_marginals(ours, theirs):
    log_z, marginals = theirs
    return np.isclose(ours.log_z, log_z, rtol=1e-10) and np.allclose(ours.marginals, marginals)


def same_optimum(ours, theirs):
    return np.isclose(-ours.energy, theirs[0], rtol=1e-10)


def both(work, model, **fields):
    """Yield the cases that time marginals and the best labelling, with no peer."""
    yield Case(f"Marginals, {work}", partial(mrf.sum_product, model), **fields)
    yield Case(f"Best labelling, {work}", partial(mrf.max_product, model), **fields)


def cases():
    for K, marginal_target, viterbi_target, repeats in ((5, 2, 2, 21), (64, 6, 4, 5)):
        hmm, observed, model = hidden_markov_model(K)
        yield Case(
            f"Chain marginals, N = {N:,}, K = {K}",
            partial(mrf.sum_product, model),
            "hmmlearn",
            partial(hmm.score_samples, observed),
            same_marginals,
            marginal_target,
            repeats=repeats,
            memory=True,
        )
        yield Case(
            f"Viterbi, N = {N:,}, K = {K}",
            partial(mrf.max_product, model),
            "hmmlearn",
            partial(hmm.decode, observed),
            same_optimum,
            viterbi_target,
            repeats=repeats,
            memory=True,
        )

    rng = np.random.default_rng(0)
    unary, table = rng.normal(size=(10 * N, 5)), rng.normal(size=(5, 5))
    yield from both(f"chain, N = {10 * N:,}, K = 5", mrf.chain(unary, table), memory=True)
    unary = unary[:N]
    sparse = np.where(np.tri(5, k=1), table, np.inf)
    yield from both(f"chain, N = {N:,}, K = 5, forbidden pairs", mrf.chain(unary, sparse))
    child = np.arange(1, N)
    edges = np.column_stack([child, rng.integers(child)])
    tree = mrf.PairwiseMRF(unary, edges, rng.normal(size=(N - 1, 5, 5)))
    yield from both(f"random tree, N = {N:,}, K = 5, a table for each edge", tree, memory=True)
    for K in (100, 1000):
        truncated = np.minimum(abs(np.arange(K)[:, None] - np.arange(K)), 20)
        model = mrf.chain(rng.normal(size=(5000, K)), truncated)
        yield from both(f"chain, N = 5,000, K = {K:,}, truncated linear", model)
    yield from both("five nodes", mrf.chain(unary[:5], table), repeats=201)
