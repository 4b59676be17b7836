"""The order in which a sweep visits the nodes and edges of a graph.

A message is named by the number d = 2 * e + side. It crosses edge e from the node
``edges.flat[d]`` to the node ``edges.flat[d ^ 1]``, and ``d ^ 1`` names the reply.
"""

from typing import NamedTuple

import numba
import numpy as np

from ..models import PairwiseMRF
from .compiler import inlined


class Route(NamedTuple):
    """An order of the nodes, and the messages that go from earlier nodes to later ones."""

    nodes: np.ndarray  # (N,)
    forward: np.ndarray  # (E,), in the order of their senders
    is_forest: bool
    max_degree: int

    @property
    def backward(self) -> np.ndarray:
        """The replies, last first."""
        return self.forward[::-1] ^ np.uint32(1)


@inlined
def crossing(ends: np.ndarray, d: int) -> tuple[np.uintp, np.uintp, np.uintp, np.uintp]:
    """Return message d's edge, side, sender and receiver.

    They are unsigned, which spares compiled code the test for counting from the end.
    """
    sender, receiver = ends[np.uintp(d)], ends[np.uintp(d ^ 1)]
    return np.uintp(d >> 1), np.uintp(d & 1), np.uintp(sender), np.uintp(receiver)


def plan_route(model: PairwiseMRF) -> Route:
    """Put the leaves first, working inwards, and then the nodes among loops, by number.

    On a forest each node then sends one forward message at most, to its parent, after it has
    heard from all its children. That is why one sweep, there and back, is exact.
    """
    N, E = len(model.unary), len(model.edges)
    ends, degree, link = model.edges.ravel(), np.zeros(N, np.int32), np.zeros(N, np.uint32)
    nodes, forward = np.empty(N, np.uint32), np.empty(E, np.uint32)
    max_degree, peeled = _peel(ends, degree, link, nodes, forward)
    nodes[peeled:] = np.flatnonzero(degree >= 0)
    if peeled < E:
        a, b = model.edges.T
        left = (degree >= 0)[a] & (degree >= 0)[b] if peeled else slice(None)
        core = (np.arange(0, 2 * E, 2) + (a > b))[left]
        forward[peeled:] = core[np.argsort(ends[core], kind="stable")]
    return Route(nodes, forward, peeled == E, max_degree)


@numba.njit(cache=True)
def _peel(
    ends: np.ndarray, degree: np.ndarray, link: np.ndarray, nodes: np.ndarray, forward: np.ndarray
) -> tuple[int, int]:
    """Remove leaves until none is left, list them and their edges, and give them degree -1.

    Return the largest degree there was, and the number of leaves.
    """
    most = count = 0
    for d in range(len(ends)):
        i = np.uintp(ends[d])
        link[i] ^= d  # the XOR of the messages that i can still send: for a leaf, the only one
        degree[i] += 1
        most = max(most, degree[i])
    waiting = done = 0  # `nodes` is a queue too, and is overwritten behind its head
    for node in range(len(degree)):
        if degree[node] == 1:
            nodes[waiting] = node
            waiting += 1
    while done < waiting:
        leaf = nodes[np.uintp(done)]
        done += 1
        if degree[leaf] == 1:  # otherwise it is the last of its tree, the root
            d = link[leaf]
            nodes[count], forward[count], degree[leaf] = leaf, d, -1
            count += 1
            parent = np.uintp(ends[d ^ 1])
            link[parent] ^= d ^ 1
            degree[parent] -= 1
            if degree[parent] == 1:
                nodes[np.uintp(waiting)] = parent
                waiting += 1
    return most, count
