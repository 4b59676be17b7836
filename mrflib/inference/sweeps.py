"""The compiled sweeps of the Gibbs sampler.

`_redraw` is the algorithm as it is taught, for any model. `_flip` makes the same draws from the
same random numbers for a binary model, several times faster.
"""

import math
from collections.abc import Callable
from functools import partial

import numba
import numpy as np

from ..models import PairwiseMRF
from .neighbours import Neighbours

Record = tuple[int, np.ndarray, np.ndarray, np.ndarray]
"""How often to keep a sample, then the label counts, energies and samples to fill in."""

_MODERATE = 1e6  # the largest cost / T at which a running total keeps about ten decimal places
_BINS = 512
with np.errstate(divide="ignore"):
    _LOG_ODDS = np.log(_BINS / np.arange(_BINS + 1) - 1)  # log((1 - u) / u) at u = bin / _BINS

_compiled = numba.njit(cache=True, error_model="numpy")


def sweeper(
    model: PairwiseMRF, graph: Neighbours, x: np.ndarray, coldest: float
) -> Callable[[np.ndarray, np.ndarray, int, Record], None]:
    """Return ``run(temperatures, uniforms, first, record)``, which sweeps `x` in place.

    It makes one sweep for each temperature and row of uniforms. `first` is the number of the
    first of them, and is negative during burn-in. No temperature may be below `coldest`.
    """
    if model.n_labels != 2 or not _largest_cost(model) < _MODERATE * float(coldest):
        return partial(_redraw, graph, model.unary, np.empty((2, model.n_labels)), x)
    gaps = graph.tables[:, :, 1] - graph.tables[:, :, 0]
    shares = graph.weight * gaps.take(2 * graph.table + x.take(graph.node))
    owner = np.arange(len(x)).repeat(np.diff(graph.start))
    gap = model.unary[:, 1] - model.unary[:, 0] + np.bincount(owner, shares, len(x))
    coupling = graph.weight * (gaps[:, 1] - gaps[:, 0]).take(graph.table)
    energy = np.array([model.energy(x.reshape(model.shape))])
    return partial(_flip, graph.start, graph.node, coupling, gap, energy, x)


def _largest_cost(model: PairwiseMRF) -> float:
    """Bound the size of the costs. A forbidden label is never taken, so it does not count."""
    unary = abs(model.unary).max(where=model.unary < np.inf, initial=0)
    table, weight = (float(abs(a).max(initial=0)) for a in (model.pairwise, model.weights))
    return unary + table * weight


@_compiled
def _redraw(
    graph: Neighbours,
    unary: np.ndarray,
    cost: np.ndarray,
    x: np.ndarray,
    temperatures: np.ndarray,
    uniforms: np.ndarray,
    first: int,
    record: Record,
) -> None:
    """Draw each node from its conditional distribution.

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
                lowest = cost[1, k] if cost[1, k] < lowest else lowest
            total = 0.0
            for k in range(K):
                total += math.exp((lowest - cost[1, k]) / T)
                cost[1, k] = total
            label = 0
            for k in range(K - 1):
                label += cost[1, k] <= uniforms[s, i] * total
            x[i] = label
            energy += cost[0, label]
        _record(x, energy, first + s, record)


@_compiled
def _flip(
    start: np.ndarray,
    node: np.ndarray,
    coupling: np.ndarray,
    gap: np.ndarray,
    energy: np.ndarray,
    x: np.ndarray,
    temperatures: np.ndarray,
    uniforms: np.ndarray,
    first: int,
    record: Record,
) -> None:
    """Flip each node with probability 1 / (1 + exp(rise / T)), where E would go up by `rise`.

    ``gap[i]`` is the cost of label 1 at node i less that of label 0, given its neighbours. It
    moves by `coupling` when one of them turns to 1, so a node that stays put costs little.
    """
    for s in range(len(temperatures)):
        T, change = temperatures[s], 0.0
        for i in range(len(x)):
            sign = 1.0 - 2.0 * x[i]
            rise = sign * gap[i]
            # Flip if rise / T < log((1 - u) / u). Nearly always the ends of u's bin settle it.
            u = 0.5 - sign * (uniforms[s, i] - 0.5)
            b = np.uint32(u * _BINS)
            if rise < T * _LOG_ODDS[b] and (
                rise < T * _LOG_ODDS[b + 1] or u * (1 + math.exp(rise / T)) < 1
            ):
                x[i] ^= 1
                change += rise
                for n in range(start[i], start[i + 1]):
                    gap[node[n]] += sign * coupling[n]
        energy[0] += change
        _record(x, energy[0], first + s, record)


@_compiled
def _record(x: np.ndarray, energy: float, sweep: int, record: Record) -> None:
    every, counts, energies, samples = record
    if sweep >= 0:
        energies[sweep] = energy
        for i in range(len(x)):
            counts[i, x[i]] += 1
        if (sweep + 1) % every == 0:
            for i in range(len(x)):
                samples[sweep // every, i] = x[i]
