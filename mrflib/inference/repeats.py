"""A pair of nodes that is listed twice is no loop, so belief propagation joins its edges."""

import numpy as np

from ..models import PairwiseMRF


def merge_repeats(model: PairwiseMRF) -> tuple[PairwiseMRF, tuple[np.ndarray, np.ndarray]] | None:
    """Return the same energy with one edge for each pair, or None if no pair repeats.

    With it comes an index that takes a (2, merged edges, ...) array to the (2, E, ...) one of the
    edges as they were listed.
    """
    if len(model.shape) == 2:
        return None
    a, b = model.edges.T
    low, high = np.minimum(a, b), np.maximum(a, b)
    _, first, edge = np.unique(low * len(model.unary) + high, True, True)
    if len(first) == len(edge):
        return None
    listed, turned = model.edge_tables(), a > b
    tables = np.zeros((len(first), *listed.shape[1:]))
    np.add.at(tables, edge, np.where(turned[:, None, None], listed.mT, listed))
    merged = PairwiseMRF(model.unary, np.column_stack([low, high])[first], tables)
    return merged, (np.array([turned, ~turned], dtype=int), edge)
