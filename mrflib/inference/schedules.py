"""The order in which a sweep visits the nodes and edges of a graph.

A message is named by the number d = 2 * e + side. It crosses edge e from the node
``edges.flat[d]`` to the node ``edges.flat[d ^ 1]``, and ``d ^ 1`` names the reply.
"""

from typing import NamedTuple

import numba
import numpy as np

from ..models import PairwiseMRF


class Route(NamedTuple):
    """An order of the nodes, and the messages that go from earlier nodes to later ones."""

    nodes: np.ndarray  # (N,)
    forward: np.ndarray  # (E,), in the order of their senders
    is_forest: bool
    max_degree: int

    @property
    def backward(self) -> np.ndarray:
        """The replies, last first."""
        return self.forward[::-1] ^ 1


def plan_route(model: PairwiseMRF) -> Route:
    """Put the leaves first, working inwards, and then the nodes among loops, by number.

    On a forest each node then sends one forward message at most, to its parent, after it has
    heard from all its children. That is why one sweep, there and back, is exact.
    """
    ends = model.edges.ravel()
    degree = np.bincount(ends, minlength=len(model.unary))
    max_degree = int(degree.max())
    nodes, forward, link = (np.zeros_like(degree) for _ in range(3))
    n_nodes, n_edges = _peel(ends, degree, link, nodes, forward)
    if n_nodes == len(nodes):
        return Route(nodes, forward[:n_edges], True, max_degree)

    in_core = degree > 1
    nodes[n_nodes:] = np.flatnonzero(in_core)
    a, b = model.edges.T
    core = (2 * np.arange(len(a)) + (a > b))[in_core[a] & in_core[b]]
    core = core[np.argsort(ends[core], kind="stable")]
    return Route(nodes, np.concatenate([forward[:n_edges], core]), False, max_degree)


@numba.njit(cache=True)
def _peel(
    ends: np.ndarray, degree: np.ndarray, link: np.ndarray, nodes: np.ndarray, forward: np.ndarray
) -> tuple[int, int]:
    """Remove leaves until none is left; list them and their edges, and return both counts."""
    # link[i] is the XOR of the messages that i can still send: for a leaf, the only one.
    for d in range(len(ends)):
        link[ends[d]] ^= d
    n_nodes = n_edges = done = 0
    for i in range(len(degree)):
        if degree[i] <= 1:
            nodes[n_nodes] = i
            n_nodes += 1
    while done < n_nodes:
        leaf = nodes[done]
        done += 1
        if degree[leaf] == 1:  # otherwise it is the last of its tree, the root
            d = link[leaf]
            forward[n_edges] = d
            n_edges += 1
            parent = ends[d ^ 1]
            link[parent] ^= d ^ 1
            degree[parent] -= 1
            if degree[parent] == 1:
                nodes[n_nodes] = parent
                n_nodes += 1
    return n_nodes, n_edges
