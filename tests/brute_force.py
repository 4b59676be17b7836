"""The truth by enumeration, and random models to hold the solvers against it."""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

import mrflib as mrf


class Truth(NamedTuple):
    marginals: np.ndarray
    edge_marginals: np.ndarray
    log_z: float
    energy: float  # the lowest


def all_energies(model):
    """Return every labelling (K^N, N) and its energy, from the model's raw arrays alone."""
    N, K = model.unary.shape
    states = np.indices((K,) * N).reshape(N, -1).T
    energies = model.unary[np.arange(N), states].sum(axis=1)
    tables = np.broadcast_to(model.pairwise, (len(model.edges), K, K))
    for (a, b), table, weight in zip(model.edges, tables, model.weights):
        if weight:
            energies = energies + weight * table[states[:, a], states[:, b]]
    return states, energies


def brute_force(model, temperature=1):
    """Return the `Truth` about a small model that has at least one possible labelling."""
    states, energies = all_energies(model)
    assert energies.min() < np.inf, "no labelling is possible"
    K = model.n_labels
    p = softmax(-energies / temperature)
    nodes = [np.bincount(x, p, K) for x in states.T]
    pairs = [np.bincount(states[:, a] * K + states[:, b], p, K * K) for a, b in model.edges]
    return Truth(
        np.reshape(nodes, (*model.shape, K)),
        np.reshape(pairs, (-1, K, K)),
        logsumexp(-energies / temperature),
        energies.min(),
    )


def random_costs(rng, edges, n_nodes, n_labels, scale=1.0, forbid=0.0, ties=False, shared=False):
    """Return a model on `edges`, with asymmetric tables and at least one possible labelling.

    About a share `forbid` of the costs are +inf. `ties` rounds them; `shared` uses one table.
    """
    edges = np.array(edges, dtype=int).reshape(-1, 2)
    shapes = (n_nodes, n_labels), (1 if shared else len(edges), n_labels, n_labels)
    unary, tables = (rng.normal(size=shape) for shape in shapes)
    if ties:
        unary, tables = unary.round(), tables.round()
    no_label, no_pair = (rng.random(shape) < forbid for shape in shapes)
    spared = rng.integers(n_labels, size=n_nodes)
    no_label[np.arange(n_nodes), spared] = False
    no_pair[0 if shared else np.arange(len(edges)), *spared[edges.T]] = False
    unary = np.where(no_label, np.inf, scale * unary)
    tables = np.where(no_pair, np.inf, scale * tables)
    return mrf.PairwiseMRF(unary, edges, tables[0] if shared else tables)


def random_forest(rng, n_nodes=6, n_labels=3, connect=0.85, **costs):
    """Return a forest (a tree if `connect` is 1) with shuffled nodes, edges and directions."""
    rng = np.random.default_rng(rng)
    name = rng.permutation(n_nodes)
    edges = [
        rng.permutation(name[[node, rng.integers(node)]])
        for node in rng.permutation(np.arange(1, n_nodes))
        if rng.random() < connect
    ]
    return random_costs(rng, edges, n_nodes, n_labels, **costs)


def random_graph(rng, n_nodes=6, n_labels=3, n_edges=9, **costs):
    """Return a model with edges drawn at random: loops and repeated pairs are likely."""
    rng = np.random.default_rng(rng)
    first = rng.integers(n_nodes, size=n_edges)
    second = (first + rng.integers(1, n_nodes, size=n_edges)) % n_nodes
    return random_costs(rng, np.column_stack([first, second]), n_nodes, n_labels, **costs)


def random_grid(rng, height=2, width=3, n_labels=3, **costs):
    """Return a grid with random weights."""
    rng = np.random.default_rng(rng)
    edges = mrf.grid(np.zeros((height, width, 1)), [[0]]).edges
    flat = random_costs(rng, edges, height * width, n_labels, **costs)
    weights = rng.integers(3, size=(height, width - 1)), rng.integers(3, size=(height - 1, width))
    return mrf.grid(flat.unary.reshape(height, width, n_labels), flat.pairwise, weights)
