"""A model's edges listed node by node, in flat arrays that compiled loops can read."""

from typing import NamedTuple

import numpy as np

from ..models import PairwiseMRF


class Neighbours(NamedTuple):
    """Node i has the entries n in ``range(start[i], start[i + 1])``, one for each of its edges.

    If ``node[n]`` has label l, label k at i costs ``weight[n] * tables[table[n], l, k]``.
    """

    start: np.ndarray
    node: np.ndarray
    weight: np.ndarray
    table: np.ndarray
    tables: np.ndarray


def neighbours(model: PairwiseMRF) -> Neighbours:
    """List each edge at both its ends, leaving out those of weight 0."""
    N, K = model.unary.shape
    kept = np.flatnonzero(model.weights)
    a, b = model.edges[kept].T
    tables = model.pairwise.reshape(-1, K, K)
    table = kept if model.pairwise.ndim == 3 else np.zeros_like(kept)
    owner = np.concatenate([b, a])
    order = np.argsort(owner, kind="stable")
    # Unsigned indices spare compiled code the test for counting from the end.
    return Neighbours(
        start=np.cumsum(np.bincount(owner + 1, minlength=N + 1)).astype(np.uint32),
        node=np.concatenate([a, b]).astype(np.uint32)[order],
        weight=np.tile(model.weights[kept], 2)[order],
        table=np.concatenate([table, table + len(tables)]).astype(np.uint32)[order],
        tables=np.ascontiguousarray(np.concatenate([tables, tables.transpose(0, 2, 1)])),
    )
