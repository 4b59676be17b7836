"""The compiled sweeps of the Gibbs sampler: the algorithm as it is taught, for any model."""

import numpy as np

from .arithmetic import boltzmann
from .compiler import compiled, least
from .neighbours import Neighbours

Record = tuple[int, np.ndarray, np.ndarray, np.ndarray]
"""How often to keep a sample, then the label counts, energies and samples to fill in."""


@compiled
def redraw(
    graph: Neighbours,
    unary: np.ndarray,
    cost: np.ndarray,
    x: np.ndarray,
    temperatures: np.ndarray,
    uniforms: np.ndarray,
    first: int,
    record: Record,
) -> None:
    """Draw each node from its conditional distribution, changing `x` in place.

    It makes one sweep for each temperature and row of uniforms. `first` is the number of the
    first of them, and is negative during burn-in.

    `cost` is (2, K) working space. Row 0 has the node's own costs and those of its edges to
    earlier nodes, which are its share of the energy. Row 1 has those of its later edges.
    """
    start, node, weight, table, tables = graph
    N, K = unary.shape
    for s in range(len(temperatures)):
        T, energy = temperatures[s], 0.0
        for i in range(N):
            for k in range(K):
                cost[0, k], cost[1, k] = unary[i, k], 0.0
            for n in range(start[i], start[i + 1]):
                row, w, t, l = np.uint32(node[n] > i), weight[n], table[n], x[node[n]]
                for k in range(K):
                    cost[row, k] += w * tables[t, l, k]
            lowest = np.inf
            for k in range(K):
                cost[1, k] += cost[0, k]
                lowest = least(lowest, cost[1, k])
            for k in range(K):
                cost[1, k] = boltzmann((cost[1, k] - lowest) / T)
            total = 0.0
            for k in range(K):
                total += cost[1, k]
                cost[1, k] = total
            label = 0
            for k in range(K - 1):
                label += cost[1, k] <= uniforms[s, i] * total
            x[i] = label
            energy += cost[0, label]
        keep(x, energy, first + s, record)


@compiled
def keep(x: np.ndarray, energy: float, sweep: int, record: Record) -> None:
    """Record a sweep, unless it is burn-in. The count of label 0 is left to be worked out."""
    every, counts, energies, samples = record
    if sweep >= 0:
        energies[sweep] = energy
        if len(counts) == 2:
            for i in range(len(x)):
                counts[1, i] += x[i]
        else:
            for i in range(len(x)):
                counts[int(x[i]), i] += 1
        if (sweep + 1) % every == 0:
            for i in range(len(x)):
                samples[sweep // every, i] = x[i]
