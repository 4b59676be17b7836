"""Compiled passes over many messages: send them, collect them, and read labels from them.

Messages are (2, E, K), indexed by side and edge, and beliefs are (N, K). Both hold either costs,
which add, or scaled probabilities, which multiply. `order` lists messages by the numbers that
`schedules` describes, and `ends` is ``model.edges.ravel()``.

`width` comes from `workspace.width_for`.
"""

import numpy as np

from .messages import (
    add_pair_costs,
    cheapest,
    compiled,
    lower_to_zero,
    min_sum,
    scaled_sum,
    soft_min,
)
from .tables import Potentials, Tables
from .workspace import vector


@compiled
def send(
    order: np.ndarray,
    ends: np.ndarray,
    tables: Tables | None,
    potentials: Potentials | None,
    source: np.ndarray,
    target: np.ndarray,
    old: np.ndarray,
    new: np.ndarray,
    scales: np.ndarray,
    damping: float,
    measure: bool,
    width: tuple,
) -> float:
    """Send the messages in `order`; return the largest undamped change, if `measure` is set.

    Each is computed from the beliefs `source` and the messages `old`, stored in `new` and added
    to the beliefs `target`. What its normalisation took out goes to `scales` (2, E).

    Given `tables` alone this is min-sum; given `potentials` alone, sum-product on scaled
    probabilities; given both, sum-product on costs.
    """
    K = len(width) or source.shape[1]
    h, out, scratch = vector(width, K), vector(width, K), vector(width, K)
    change, ratio = 0.0, 1.0
    for d in order:
        e, side = np.uintp(d >> 1), d & 1  # unsigned, to skip the test for counting from the end
        sender, receiver = np.uintp(ends[np.uintp(d)]), np.uintp(ends[np.uintp(d ^ 1)])
        if tables is not None:
            for k in range(K):  # take out what the receiver said, never as inf - inf
                reply = old[1 - side, e, k]
                h[k] = source[sender, k] - (reply if reply < np.inf else 0.0)
            if potentials is None:
                scales[side, e] = min_sum(tables, e, side, h, out, K)
            else:
                scales[side, e] = soft_min(tables, potentials, e, side, h, out, scratch, K)
            if measure:
                for k in range(K):
                    if out[k] != old[side, e, k]:
                        change = max(change, abs(out[k] - old[side, e, k]))
            if damping > 0:
                for k in range(K):
                    out[k] = (1 - damping) * out[k] + damping * old[side, e, k]
            for k in range(K):
                new[side, e, k] = out[k]
                target[receiver, k] += out[k]
        elif potentials is not None:
            for k in range(K):
                h[k] = source[sender, k] / old[1 - side, e, k]
            scales[side, e] = scaled_sum(potentials, e, side, h, out, K)
            if measure:
                for k in range(K):
                    before = old[side, e, k]
                    high, low = max(before, out[k]), min(before, out[k])
                    if high > ratio * low:
                        ratio = high / low
            if damping > 0:
                for k in range(K):
                    step = old[side, e, k] / out[k]
                    out[k] *= np.sqrt(step) if damping == 0.5 else step**damping
            for k in range(K):
                new[side, e, k] = out[k]
                target[receiver, k] *= out[k]
    return max(change, np.log(ratio))


@compiled
def collect(
    order: np.ndarray, ends: np.ndarray, messages: np.ndarray, beliefs: np.ndarray, scaled: bool
) -> None:
    """Add the messages in `order` to the beliefs of their receivers."""
    for d in order:
        receiver = ends[d ^ 1]
        for k in range(beliefs.shape[1]):
            belief, message = beliefs[receiver, k], messages[d & 1, d >> 1, k]
            beliefs[receiver, k] = belief * message if scaled else belief + message


@compiled
def lower_rows(costs: np.ndarray, lows: np.ndarray) -> None:
    """Subtract from each row its smallest cost, and put that in `lows`."""
    for i in range(len(costs)):
        lows[i] = lower_to_zero(costs[i], costs.shape[1])


@compiled
def backtrack(
    nodes: np.ndarray,
    forward: np.ndarray,
    ends: np.ndarray,
    tables: Tables,
    beliefs: np.ndarray,
    labels: np.ndarray,
    width: tuple,
) -> None:
    """Fill `labels`, last node first, each with its best label given those already chosen.

    `beliefs` holds the unary costs and the forward messages only. Because every choice heeds the
    earlier ones, tied optima are not mixed. If no label fits, the node's own best is taken.
    """
    K = len(width) or beliefs.shape[1]
    costs, n = vector(width, K), len(forward) - 1
    for i in nodes[::-1]:
        for k in range(K):
            costs[k] = beliefs[i, k]
        while n >= 0 and ends[forward[n]] == i:
            reply = forward[n] ^ 1
            add_pair_costs(tables, reply >> 1, reply & 1, labels[ends[reply]], costs, K)
            n -= 1
        label = cheapest(costs, K)
        labels[i] = label if costs[label] < np.inf else cheapest(beliefs[i], K)
