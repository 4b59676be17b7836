"""Gibbs sweeps for two labels: the draws of `sweeps.redraw`, several times faster.

With labels 0 and 1, any energy is a constant + sum_i own_i x_i + sum_edges coupling_ij x_i x_j.
At node i, label 1 therefore costs more than label 0 by

    gap = own_i + sum_j coupling_ij x_j.

Given a uniform random number u, the node takes label 1 if gap / T <= log(u / (1 - u)).
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..models import PairwiseMRF
from .compiler import compiled
from .sweeps import Record, keep

_MODERATE = 1e6  # the largest cost / T at which sums of costs keep about ten decimal places
_BINS = 2048
with np.errstate(divide="ignore"):
    _LOG_ODDS = -np.log(_BINS / np.arange(_BINS + 1) - 1)  # at u = bin / _BINS


class Quadratic(NamedTuple):
    """A binary energy. Node i is coupled to ``node[start[i] : start[i + 1]]`` by `coupling`.

    Its coupling to node i - 1 is kept apart in `link`, as that label has only just been drawn.
    """

    own: np.ndarray
    link: np.ndarray
    start: np.ndarray
    node: np.ndarray
    coupling: np.ndarray


def suits(model: PairwiseMRF, coldest: float) -> bool:
    """Say whether the model is binary, with costs small enough to add and subtract freely."""
    if model.n_labels != 2:
        return False
    unary = abs(model.unary).max(where=model.unary < np.inf, initial=0)  # +inf is never taken
    table, weight = (float(abs(a).max(initial=0)) for a in (model.pairwise, model.weights))
    return bool(unary + table * weight < _MODERATE * float(coldest))


def quadratic(model: PairwiseMRF) -> Quadratic:
    """Return the coefficients of a binary model's energy."""
    N, (a, b), w = len(model.unary), model.edges.T.astype(np.int32), model.weights
    t00, t01, t10, t11 = model.pairwise.reshape(-1, 4).T
    own = np.nan_to_num(model.unary[:, 1] - model.unary[:, 0])  # huge for inf: 0 * inf is NaN
    own += np.bincount(a, w * (t10 - t00), N) + np.bincount(b, w * (t01 - t00), N)
    coupling = np.tile(w * (t11 - t10 - t01 + t00), 2)
    i, j = np.concatenate([a, b]), np.concatenate([b, a])
    far = j != i - 1
    link = np.bincount(i[~far], coupling[~far], N).astype(float)
    rest = sparse.csr_array((coupling[far], (i[far], j[far])), (N, N))
    # Unsigned indices spare compiled code the test for counting from the end.
    start, node = rest.indptr.astype(np.uint32), rest.indices.astype(np.uint32)
    return Quadratic(own, link, start, node, rest.data)


@compiled
def flip(
    model: Quadratic,
    energy: np.ndarray,
    x: np.ndarray,
    temperatures: np.ndarray,
    uniforms: np.ndarray,
    first: int,
    record: Record,
) -> None:
    """Sweep as `sweeps.redraw` does, and keep the (1,) `energy` up to date.

    A processor stalls at each `if` that it guesses wrongly, and it cannot guess a draw. With the
    labels `x` as floats, none is needed.
    """
    own, link, start, node, coupling = model
    for s in range(len(temperatures)):
        T, change, label, n = temperatures[s], 0.0, 0.0, np.uint64(0)
        for i in range(len(x)):
            gap = own[i]
            while n < start[i + 1]:
                gap += coupling[n] * x[node[n]]
                n += np.uint64(1)
            gap += link[i] * label
            u = uniforms[s, i]
            b = np.uint32(np.int32(u * _BINS))
            bar = T * _LOG_ODDS[b]  # nearly always close enough, and saves a logarithm
            if abs(gap - bar) <= T * (_LOG_ODDS[b + 1] - _LOG_ODDS[b]):
                bar = T * math.log(max(u, 1e-300) / (1 - u))
            label = 1.0 * (gap <= bar)
            change += (label - x[i]) * gap
            x[i] = label
        energy[0] += change
        keep(x, energy[0], first + s, record)
