"""One message along one edge: the inner loops of belief propagation.

In every kernel, edge `e` is crossed from its node ``edges[e, side]``, the sender, to the other.
`h` (K,) is what the sender believes without the receiver's help, and the message is written to
`out` (K,), a different array. A kernel may overwrite `h`. The table of the other side, `side ^ 1`,
has a row for each of the receiver's labels, and so suits a loop over the sender's.

The kernels are inlined into their callers, so a caller that knows K at compile time gets unrolled
loops.
"""

import numpy as np

from .arithmetic import boltzmann, cheapest, lower_to_zero, smallest
from .compiler import inlined, inlined_finite, least
from .tables import FEWEST_LINEAR_LABELS, Potentials, Tables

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
        return same if j == k else least(same + slope * abs(np.int32(j) - k), far)
    t = own(tables.dense[side], e)
    return tables.weights[own(tables.weights, e)] * tables.dense[side, t, j, k]


@inlined
def add_pair_costs(tables: Tables, e: int, side: int, j: int, costs: np.ndarray, K: int) -> None:
    """Add to costs[k] the cost on edge e of the sender's label j beside the receiver's label k."""
    for k in range(K):
        costs[k] += pair_cost(tables, e, side, j, k)


@inlined
def min_sum(tables: Tables, e: int, side: int, h: np.ndarray, out: np.ndarray, K: int) -> float:
    """Set out[k] = min_j (h[j] + cost(j, k)) - low, with min(out) = 0, and return low."""
    if K >= FEWEST_LINEAR_LABELS and tables.linear:
        t = own(tables.lines, e)
        same, slope, far = tables.lines[t, 0], tables.lines[t, 1], tables.lines[t, 2]
        if same < far:
            return same + distance_transform(h, slope, far - same, out, K)
        # Labels repel. Each k goes best with the sender's favourite, unless it is that label.
        favourite, runner_up = cheapest(h, K), np.inf
        for k in range(K):
            out[k] = h[favourite] + far
            runner_up = runner_up if k == favourite else min(runner_up, h[k])
        out[favourite] = min(h[favourite] + same, runner_up + far)
    else:
        t = own(tables.dense[side], e)
        weight = tables.weights[own(tables.weights, e)]
        if weight == 1:  # the compiler then drops a multiplication from the inner loop
            _min_plus(tables.dense[side ^ 1, t], 1.0, h, out, K)
        else:
            _min_plus(tables.dense[side ^ 1, t], weight, h, out, K)
    return lower_to_zero(out, K)


@inlined
def _min_plus(table: np.ndarray, weight: float, h: np.ndarray, out: np.ndarray, K: int) -> None:
    """Set out[k] = min_j (weight * table[k, j] + h[j])."""
    for first in range(0, K, 4):
        p, q, r, s = _four_labels(first, K)
        a = b = c = d = np.inf
        for j in range(K):
            a, b = least(a, weight * table[p, j] + h[j]), least(b, weight * table[q, j] + h[j])
            c, d = least(c, weight * table[r, j] + h[j]), least(d, weight * table[s, j] + h[j])
        out[p], out[q], out[r], out[s] = a, b, c, d


@inlined
def _four_labels(first: int, K: int) -> tuple[np.uintp, np.uintp, np.uintp, np.uintp]:
    """Return four labels that share one pass over `h`. The last label fills any places left."""
    k, last = np.uintp(first), np.uintp(K - 1)
    return k, min(k + np.uintp(1), last), min(k + np.uintp(2), last), min(k + np.uintp(3), last)


@inlined
def distance_transform(h: np.ndarray, slope: float, cap: float, out: np.ndarray, K: int) -> float:
    """Set out[k] = min_j (h[j] + min(slope * |j - k|, cap)) - min(h), and return min(h).

    `left` is the cheapest way to walk to a label from its left, at `slope` a step. Each step
    waits for the one before, so the walk from the right shares the loop.
    """
    left = right = np.inf
    for k in range(K):
        back = np.uintp(K - 1 - k)
        left, right = min(left + slope, h[k]), min(right + slope, h[back])
        out[k], h[back] = left, right
    low = smallest(h, K)
    if low < np.inf:
        for k in range(K):
            out[k] = least(least(out[k], h[k]) - low, cap)
    return low


@inlined_finite
def weighted_sum(
    potentials: Potentials, e: int, side: int, h: np.ndarray, out: np.ndarray, K: int
) -> None:
    """Set out[k] = sum_j h[j] * potential(j, k), for probabilities h."""
    if K >= FEWEST_LINEAR_LABELS and potentials.linear:
        # From the left, then from the right. `window` holds the labels within reach of k, each
        # decayed by its distance; a label that falls out of reach joins `beyond`.
        lines, t = potentials.lines, own(potentials.lines, e)
        same, decay, far, faded = lines[t, 0], lines[t, 1], lines[t, 2], lines[t, 4]
        reach = int(lines[t, 3])
        for k in range(K):
            out[k] = 0.0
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
        table = potentials.dense[side ^ 1, t]
        for first in range(0, K, 4):
            p, q, r, s = _four_labels(first, K)
            a = b = c = d = 0.0
            for j in range(K):
                a, b = a + table[p, j] * h[j], b + table[q, j] * h[j]
                c, d = c + table[r, j] * h[j], d + table[s, j] * h[j]
            out[p], out[q], out[r], out[s] = a, b, c, d


@inlined
def scaled_sum(
    potentials: Potentials, e: int, side: int, h: np.ndarray, out: np.ndarray, K: int
) -> float:
    """Like `weighted_sum`, but divide `out` by its first entry, and return that."""
    weighted_sum(potentials, e, side, h, out, K)
    first = out[0]
    for k in range(1, K):
        out[k] *= 1 / first
    out[0] = 1.0
    return first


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
    """Like `min_sum`, with -log sum_j exp(-x_j) in place of min_j x_j.

    The sum is taken over probabilities, which needs K exponentials and not K^2. An entry that
    comes out too small to trust is done again with costs.
    """
    low = lower_to_zero(h, K)
    for j in range(K):
        scratch[j] = boltzmann(h[j])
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
                total += boltzmann(scratch[j])
            out[k] -= np.log(total)
    return low + lower_to_zero(out, K)


@inlined
def message(
    tables: Tables | None,
    potentials: Potentials | None,
    e: int,
    side: int,
    h: np.ndarray,
    out: np.ndarray,
    scratch: np.ndarray,
    K: int,
) -> float:
    """Compute a normalised message, and return what was taken out of it.

    Given `tables` alone this is min-sum; given `potentials` alone, sum-product on scaled
    probabilities; given both, sum-product on costs.
    """
    scale = 0.0
    if tables is not None:
        if potentials is None:
            scale = min_sum(tables, e, side, h, out, K)
        else:
            scale = soft_min(tables, potentials, e, side, h, out, scratch, K)
    elif potentials is not None:
        scale = scaled_sum(potentials, e, side, h, out, K)
    return scale
