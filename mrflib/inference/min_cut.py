"""The exact best labelling of an attractive binary model, as a minimum cut.

Add a source and a sink to the model's nodes. A labelling cuts the graph in two, with label 0 on the
source's side. Arcs can be given capacities so that those which cross from that side to the other
add up to the energy, less a constant. The cheapest cut is where a maximum flow gets stuck.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, connected_components, maximum_flow

from .. import validate
from ..models import NoLabellingError, PairwiseMRF
from .elimination import MapResult

# scipy adds a flow to a capacity in int32, and overflows silently. This leaves room for both.
_BITS = 29
_LARGEST_COST = 1e290


def min_cut(model: PairwiseMRF) -> MapResult:
    """Return a labelling of lowest energy: one of them, if several tie.

    The model may have any graph and any size, but only two labels, and each table V must be
    attractive (submodular): V[0, 0] + V[1, 1] <= V[0, 1] + V[1, 0]. Costs may be ``+inf``, and may
    differ in size by any factor: the only rounding is that of adding floats.

    Parameters
    ----------
    model : PairwiseMRF

    Returns
    -------
    MapResult
        With `labels` and `energy`.

    Raises
    ------
    ValueError
        If the model is not binary, or an edge is not attractive.
    NoLabellingError
        If every labelling is forbidden.
    """
    if validate.instance("model", model, PairwiseMRF).n_labels != 2:
        raise ValueError(
            f"model: min_cut needs 2 labels, got {model.n_labels}. "
            "Try exact_map, max_product or, on a grid, trws"
        )
    N = len(model.unary)
    labels = np.where(_source_side(_network(model), N, N + 1)[:N], 0, 1).reshape(model.shape)
    return MapResult(labels, model.energy(labels))


def _network(model: PairwiseMRF) -> sparse.csr_array:
    """Return the capacities between the nodes, the source N and the sink N + 1."""
    tables = model.edge_tables()
    for costs in (model.unary, tables):
        moderate = np.isinf(costs) | (abs(costs) <= _LARGEST_COST)
        validate.every("model", costs, moderate, f"costs up to {_LARGEST_COST:g} in size, or +inf")

    # Move the least cost of each row, and then of each column, onto the node that chooses it.
    # An attractive table is left with zeros on its diagonal.
    N, (a, b) = len(model.unary), model.edges.T
    unary, rest = _lowered(model.unary), tables
    for nodes in (a, b):
        least = np.minimum(rest[..., 0], rest[..., 1])
        np.add.at(unary, nodes, _lowered(least))
        dead = np.isinf(least)[..., None]  # a forbidden row may be anything: copy the other
        rest = _lowered(np.where(dead, rest[:, ::-1], rest)).swapaxes(1, 2)
    _require_attractive(model, tables, rest[:, 0, 0] + rest[:, 1, 1])

    unary, node = _lowered(unary), np.arange(N)
    tails = np.concatenate([a, b, np.full(N, N), node])
    heads = np.concatenate([b, a, node, np.full(N, N + 1)])
    capacities = np.concatenate([rest[:, 0, 1], rest[:, 1, 0], unary[:, 1], unary[:, 0]])
    return sparse.csr_array((capacities, (tails, heads)), (N + 2, N + 2))


def _lowered(costs: np.ndarray) -> np.ndarray:
    """Subtract from each pair of costs the smaller one."""
    least = np.minimum(costs[..., :1], costs[..., 1:])
    if np.isinf(least).any():
        raise NoLabellingError
    return costs - least


def _require_attractive(model: PairwiseMRF, tables: np.ndarray, excess: np.ndarray) -> None:
    """Refuse tables that favour disagreement by more than the rounding of their entries."""
    edges = np.flatnonzero(excess)
    size = np.sort(abs(tables[edges]).reshape(-1, 4))[:, 1]  # a huge entry is no excuse
    edges = edges[excess[edges] > 1e-12 * size]
    if len(edges):
        raise ValueError(
            "model: min_cut needs attractive (submodular) tables, with V[0, 0] + V[1, 1] <= "
            f"V[0, 1] + V[1, 0], but edge {edges[0]}, between nodes "
            f"{model.edges[edges[0]].tolist()}, has V = {tables[edges[0]].tolist()} ({len(edges)} "
            f"of {len(tables)} edges fail). Try exact_map, max_product or, on a grid, trws"
        )


def _source_side(spare: sparse.csr_array, source: int, sink: int) -> np.ndarray:
    """Return which nodes are on the source's side of a minimum cut.

    scipy takes whole numbers, so round the capacities down, push the flow that they allow, and
    repeat on a finer scale with what is spare, until the cut has nothing to spare at all.
    """
    if _reached(spare == np.inf, source)[sink]:
        raise NoLabellingError
    group = np.arange(spare.shape[0])
    gap = spare.data[spare.data < np.inf].sum()  # no more flow than this is still to be found
    while True:
        spare.data = np.minimum(spare.data, 2 * gap or 1.0)  # as good as infinite
        shift = _BITS - np.frexp(spare.data.max(initial=0))[1]
        whole = spare.copy()
        whole.data = np.ldexp(spare.data, shift).astype(np.int32)
        whole.eliminate_zeros()
        flow = maximum_flow(whole, source, sink).flow
        side = _reached(whole > flow, source)
        flow.data = np.ldexp(flow.data.astype(float), -shift)
        spare = spare - flow
        gap = side @ (spare @ ~side)
        if gap == 0:
            return side[group]
        spare, merged = _merge(spare, gap, source, sink)
        group, source, sink = merged[group], merged[source], merged[sink]


def _merge(
    spare: sparse.csr_array, gap: float, source: int, sink: int
) -> tuple[sparse.csr_array, np.ndarray]:
    """Join the nodes that no cut as cheap as `gap` can part. Return the arcs, and the new names."""
    strong = spare > gap
    _, name = connected_components(strong, connection="strong")
    name[_reached(strong, source)] = name[source]
    name[_reached(strong.T, sink)] = name[sink]
    kept, name = np.unique(name, return_inverse=True)
    arcs = spare.tocoo()
    tails, heads = name[arcs.row], name[arcs.col]
    apart = tails != heads
    return sparse.csr_array((arcs.data[apart], (tails[apart], heads[apart])), kept.shape * 2), name


def _reached(arcs: sparse.csr_array, start: int) -> np.ndarray:
    """Return which nodes can be reached from `start`."""
    reached = np.zeros(arcs.shape[0], bool)
    reached[breadth_first_order(arcs, start, return_predecessors=False)] = True
    return reached
