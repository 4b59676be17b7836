"""One message along one edge: the inner loops of belief propagation.

In every kernel, edge `e` is crossed from its node ``edges[e, side]``, the sender, to the other.
`h` (K,) is what the sender believes without the receiver's help, and the message is written to
`out` (K,), a different array. The kernels are inlined into their callers, so a caller that
knows K at compile time gets unrolled loops.
"""

from typing import Any

import numba
import numpy as np

from .tables import FEWEST_LINEAR_LABELS, Potentials, Tables

# These flags let sums and minima be reordered, and so vectorised, but keep the meaning of inf.
OPTIONS: dict[str, Any] = {
    "cache": True,
    "error_model": "numpy",
    "fastmath": {"contract", "nsz", "nnan", "reassoc"},
    "no_cfunc_wrapper": True,
}
compiled = numba.njit(**OPTIONS)
# Kernels allocate nothing, so they can do without reference counts, which would double their time.
_INLINED: dict[str, Any] = OPTIONS | {"forceinline": True, "_nrt": False}
inlined: Any = numba.njit(**_INLINED)

# A sum of probabilities below this may have lost terms that matter to underflow.
TINY = 1e-280


@inlined
def own(values: np.ndarray, e: int) -> np.uintp:
    """Return the index of edge e in `values`, which has one entry per edge or one for all."""
    return np.uintp(e) if len(values) > 1 else np.uintp(0)


@inlined
def pair_cost(tables: Tables, e: int, side: int, j: int, k: int) -> float:
    """Return the cost on edge e of the sender's label j beside the receiver's label k."""
    if tables.linear:
        t = own(tables.lines, e)
        same, slope, far = tables.lines[t, 0], tables.lines[t, 1], tables.lines[t, 2]
        return same if j == k else min(same + slope * abs(j - k), far)
    t = own(tables.dense[side], e)
    return tables.weights[own(tables.weights, e)] * tables.dense[side, t, j, k]


@inlined
def add_pair_costs(tables: Tables, e: int, side: int, j: int, costs: np.ndarray, K: int) -> None:
    """Add to costs[k] the cost on edge e of the sender's label j beside the receiver's label k."""
    for k in range(K):
        costs[k] += pair_cost(tables, e, side, j, k)


@inlined
def cheapest(costs: np.ndarray, K: int) -> int:
    """Return the first label of lowest cost."""
    best, label = costs[0], 0
    for k in range(1, K):
        label, best = k if costs[k] < best else label, min(best, costs[k])
    return label


@inlined
def lower_to_zero(costs: np.ndarray, K: int) -> float:
    """Subtract the smallest cost from all, and return it. Costs that are all +inf stay so."""
    low = np.inf
    for k in range(K):
        low = min(low, costs[k])
    if low < np.inf:
        for k in range(K):
            costs[k] -= low
    return low


@inlined
def min_sum(tables: Tables, e: int, side: int, h: np.ndarray, out: np.ndarray, K: int) -> float:
    """Set out[k] = min_j (h[j] + cost(j, k)) - low, with min(out) = 0, and return low."""
    if K >= FEWEST_LINEAR_LABELS and tables.linear:
        # A distance transform. `ramp` is the cheapest way to walk to k from the labels passed
        # so far, at `slope` a step, and `best` is the cheapest of them to jump from.
        t = own(tables.lines, e)
        same, slope, far = tables.lines[t, 0], tables.lines[t, 1], tables.lines[t, 2]
        ramp = best = np.inf
        for k in range(K):
            ramp = min(ramp + slope, h[k])
            out[k] = min(ramp + same, best + far)
            best = min(best, h[k])
        ramp = best = np.inf
        for k in range(K - 1, -1, -1):
            ramp = min(ramp + slope, h[k])
            out[k] = min(out[k], min(ramp + same, best + far))
            best = min(best, h[k])
    else:
        t = own(tables.dense[side], e)
        weight = tables.weights[own(tables.weights, e)]
        rows = tables.dense[side, t]
        for k in range(K):
            out[k] = np.inf
        for j in range(0, K - 3, 4):  # four senders' labels to a pass over `out`
            a, b, c, d = h[j], h[j + 1], h[j + 2], h[j + 3]
            for k in range(K):
                first = min(a + weight * rows[j, k], b + weight * rows[j + 1, k])
                second = min(c + weight * rows[j + 2, k], d + weight * rows[j + 3, k])
                out[k] = min(out[k], min(first, second))
        for j in range(K - K % 4, K):
            for k in range(K):
                out[k] = min(out[k], h[j] + weight * rows[j, k])
    return lower_to_zero(out, K)


@inlined
def weighted_sum(
    potentials: Potentials, e: int, side: int, h: np.ndarray, out: np.ndarray, K: int
) -> None:
    """Set out[k] = sum_j h[j] * potential(j, k), for probabilities h."""
    for k in range(K):
        out[k] = 0.0
    if K >= FEWEST_LINEAR_LABELS and potentials.linear:
        # From the left, then from the right. `window` holds the labels within reach of k, each
        # decayed by its distance; a label that falls out of reach joins `beyond`.
        lines, t = potentials.lines, own(potentials.lines, e)
        same, decay, far, faded = lines[t, 0], lines[t, 1], lines[t, 2], lines[t, 4]
        reach = int(lines[t, 3])
        for start, step in ((0, 1), (K - 1, -1)):
            window = beyond = 0.0
            for n in range(K):
                k = start + step * n
                leaving = h[k - step * reach] if n >= reach else 0.0
                beyond += leaving
                window = decay * window - faded * leaving
                out[k] += same * (window + 0.5 * h[k]) + far * beyond  # half of h[k] each way
                window += h[k]
    else:
        t = potentials.which[own(potentials.which, e)]
        rows = potentials.dense[side, t]
        for j in range(0, K - 3, 4):
            a, b, c, d = h[j], h[j + 1], h[j + 2], h[j + 3]
            for k in range(K):
                first = a * rows[j, k] + b * rows[j + 1, k]
                out[k] += first + c * rows[j + 2, k] + d * rows[j + 3, k]
        for j in range(K - K % 4, K):
            for k in range(K):
                out[k] += h[j] * rows[j, k]


@inlined
def scaled_sum(
    potentials: Potentials, e: int, side: int, h: np.ndarray, out: np.ndarray, K: int
) -> float:
    """Like `weighted_sum`, but divide `out` by its largest entry, and return that."""
    weighted_sum(potentials, e, side, h, out, K)
    top = 0.0
    for k in range(K):
        top = max(top, out[k])
    shrink = 1 / top
    for k in range(K):
        out[k] *= shrink
    return top


@inlined
def soft_min(
    tables: Tables,
    potentials: Potentials,
    e: int,
    side: int,
    h: np.ndarray,
    out: np.ndarray,
    scratch: np.ndarray,
    K: int,
) -> float:
    """Like `min_sum`, with -log sum_j exp(-x_j) in place of min_j x_j. It overwrites `h`.

    The sum is taken over probabilities, which needs K exponentials and not K^2. An entry that
    comes out too small to trust is done again with costs.
    """
    low = lower_to_zero(h, K)
    for j in range(K):
        scratch[j] = np.exp(-h[j])
    weighted_sum(potentials, e, side, scratch, out, K)
    lowest = potentials.lowest[own(potentials.lowest, e)]
    for k in range(K):
        if out[k] > TINY:
            out[k] = lowest - np.log(out[k])
            continue
        for j in range(K):
            scratch[j] = h[j] + pair_cost(tables, e, side, j, k)
        out[k] = lower_to_zero(scratch, K)
        if out[k] < np.inf:
            total = 0.0
            for j in range(K):
                total += np.exp(-scratch[j])
            out[k] -= np.log(total)
    return low + lower_to_zero(out, K)
