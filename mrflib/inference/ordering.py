"""The order in which to eliminate nodes, which decides what exact inference costs.

Eliminating a node makes a table over it and its remaining neighbours, and joins those
neighbours to each other. A good order keeps the tables small.
"""

import heapq
import math
from collections.abc import Callable

import numpy as np

from ..progress import track

MAX_ENTRIES = 2**28
"""How many entries (2 GB) the tables over three or more nodes may hold in all."""

_CHEAP = 2**20  # with so few entries, the search for a better order would cost more than it saves
_SAMPLE = 1500  # nodes

Plan = dict[int, set[int]]
"""Each node, in order of elimination, with the neighbours that it has at that moment."""


def elimination_plan(sizes: np.ndarray, edges: np.ndarray) -> Plan:
    """Return a cheap order for nodes with `sizes` labels each, or raise if none is found."""
    # A node with one label is a constant. It links nothing, and comes last.
    edges = edges[(sizes[edges] > 1).all(axis=1)]
    _refuse_if_a_part_is_too_wide(sizes, edges)
    plan = _best_plan(sizes.tolist(), edges, np.flatnonzero(sizes > 1).tolist())
    return plan | {node: set() for node in np.flatnonzero(sizes == 1).tolist()}


def _refuse_if_a_part_is_too_wide(sizes: np.ndarray, edges: np.ndarray) -> None:
    """Try growing parts of a large graph, so as to refuse a whole image without ordering it."""
    count = _SAMPLE
    if len(sizes) > 2 * count:
        position = _sweep_positions(len(sizes), edges)
        while len(sizes) > 2 * count:
            inside = position < count
            part = edges[inside[edges].all(axis=1)]
            _best_plan(sizes.tolist(), part, np.unique(part).tolist())
            count *= 4


def _sweep_positions(n_nodes: int, edges: np.ndarray) -> np.ndarray:
    """Number the nodes as a front that crosses the graph would meet them."""
    from scipy.sparse import csgraph, csr_array

    graph = csr_array((np.ones(len(edges)), tuple(edges.T)), shape=(n_nodes, n_nodes))
    return np.argsort(csgraph.reverse_cuthill_mckee(graph)[::-1])


def _best_plan(sizes: list[int], edges: np.ndarray, nodes: list[int]) -> Plan:
    """Try min-fill and, if that is costly, a sweep, which does better on grids."""
    plan, entries = _greedy(sizes, edges, nodes, _fill)
    if entries > _CHEAP:
        position = _sweep_positions(len(sizes), edges).tolist()
        sweep, sweep_entries = _greedy(sizes, edges, nodes, lambda node, _: -position[node])
        if sweep_entries < entries:
            plan, entries = sweep, sweep_entries
    if entries > MAX_ENTRIES:
        raise ValueError(
            "model: too wide for exact inference: its tables would hold more than the limit of "
            f"2^{math.log2(MAX_ENTRIES):.0f} entries. Use sum_product or gibbs for marginals, "
            "and max_product or trws for a labelling."
        )
    return plan


def _fill(node: int, neighbours: dict[int, set[int]]) -> float:
    """Count the edges that eliminating `node` would add."""
    around = neighbours[node]
    if len(around) >= MAX_ENTRIES.bit_length():
        return math.inf
    return sum(len(around) - 1 - len(around & neighbours[other]) for other in around) // 2


def _greedy(
    sizes: list[int],
    edges: np.ndarray,
    nodes: list[int],
    score: Callable[[int, dict[int, set[int]]], float],
) -> tuple[Plan, float]:
    """Keep eliminating the node of lowest score. Stop early once past `MAX_ENTRIES`."""
    neighbours: dict[int, set[int]] = {node: set() for node in nodes}
    for a, b in edges.tolist():
        neighbours[a].add(b)
        neighbours[b].add(a)
    scores = {node: score(node, neighbours) for node in nodes}
    heap = sorted((value, node) for node, value in scores.items())
    plan: Plan = {}
    entries = 0
    for _ in track(nodes, "Exact inference, choosing an order"):
        value, node = heapq.heappop(heap)
        while node in plan or value != scores[node]:  # an entry that is out of date
            value, node = heapq.heappop(heap)
        around = plan[node] = neighbours.pop(node)
        if len(around) > 1:
            entries += sizes[node] * math.prod(sizes[other] for other in around)
            if entries > MAX_ENTRIES:
                return plan, math.inf
        affected = set(around)
        for a in around:
            neighbours[a].remove(node)
            for b in around - neighbours[a] - {a}:
                affected |= neighbours[a] & neighbours[b]
                neighbours[a].add(b)
                neighbours[b].add(a)
        for other in affected - {node}:
            scores[other] = score(other, neighbours)
            heapq.heappush(heap, (scores[other], other))
    return plan, entries
