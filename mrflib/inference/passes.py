"""Compiled passes over many messages: send them, collect them, and read labels from them.

Messages are (2, E, K), indexed by side and edge, and beliefs are (N, K). Both hold either costs,
which add, or scaled probabilities, which multiply. They are probabilities where `tables` is None,
and then the first entry of every message is 1.

`order` lists messages by the numbers that `schedules` describes, `ends` is
``model.edges.ravel()``, and `width` comes from `compiler.width_for`.
"""

import numpy as np

from .arithmetic import cheapest
from .compiler import compiled, fixed, inlined, least, most, vector
from .messages import add_pair_costs, message
from .schedules import crossing
from .tables import Potentials, Tables


@inlined
def leave_out(belief: np.ndarray, reply: np.ndarray, h: np.ndarray, scaled: bool, K: int) -> None:
    """Set `h` to what a node believes without one neighbour's message, `reply`."""
    if scaled:
        h[0] = belief[0]
        for k in range(1, K):
            h[k] = belief[k] / reply[k]
    else:
        for k in range(K):
            h[k] = belief[k] - (reply[k] if reply[k] < np.inf else 0.0)  # never inf - inf


@inlined
def absorb(belief: np.ndarray, news: np.ndarray, scaled: bool, K: int) -> None:
    """Add a message to a belief."""
    for k in range(scaled, K):
        belief[k] = belief[k] * news[k] if scaled else belief[k] + news[k]


@inlined
def count_in(tally: tuple[float, float], scale: float, scaled: bool) -> tuple[float, float]:
    """Add the log of what a normalisation took out to a tally, which starts as (0, 1)."""
    logs, product = tally
    if not scaled:
        return logs - scale, product
    product *= scale  # a logarithm is slow, so it waits until the product is far from 1
    return (logs, product) if 1e-20 < product < 1e20 else (logs + np.log(product), 1.0)


@inlined
def log_total(tally: tuple[float, float]) -> float:
    """Return what `count_in` has added up."""
    logs, product = tally
    return logs + np.log(product)


@inlined
def _replace(
    kept: np.ndarray, new: np.ndarray, damping: float, change: float, scaled: bool, K: int
) -> float:
    """Move the message `kept` to `new`, or part of the way, and leave the result in both.

    Return the larger of `change` and the undamped change: a difference, or if `scaled` a ratio.
    """
    for k in range(scaled, K):
        if not scaled:
            change = most(change, abs(new[k] - kept[k]) if new[k] != kept[k] else 0.0)
        elif most(kept[k], new[k]) > change * least(kept[k], new[k]):
            change = most(kept[k], new[k]) / least(kept[k], new[k])
    if damping > 0:
        for k in range(scaled, K):
            if not scaled:
                new[k] = (1 - damping) * new[k] + damping * kept[k]
            elif damping == 0.5:
                new[k] = np.sqrt(new[k] * kept[k])
            else:
                new[k] *= (kept[k] / new[k]) ** damping
    for k in range(scaled, K):
        kept[k] = new[k]
    return change


@compiled
def send_in_turn(
    first: int,
    last: int,
    order: np.ndarray,
    ends: np.ndarray,
    tables: Tables | None,
    potentials: Potentials | None,
    beliefs: np.ndarray,
    messages: np.ndarray,
    damping: float,
    width: tuple,
) -> tuple[float, float]:
    """Send ``order[first:last]``, each from the newest beliefs, and add them to those.

    Return the largest undamped change, and the log of all that the normalisations took out.
    """
    K, scaled = len(width) or beliefs.shape[1], tables is None
    h, out, scratch = vector(width, K), vector(width, K), vector(width, K)
    change, tally = 1.0 if scaled else 0.0, (0.0, 1.0)
    for d in order[first:last]:
        e, side, sender, receiver = crossing(ends, d)
        leave_out(beliefs[sender], messages[side ^ np.uintp(1), e], h, scaled, K)
        scale = message(tables, potentials, e, side, h, out, scratch, K)
        tally = count_in(tally, scale, scaled)
        change = _replace(messages[side, e], out, damping, change, scaled, K)
        absorb(beliefs[receiver], out, scaled, K)
    return np.log(change) if scaled else change, log_total(tally)


@compiled
def send_at_once(
    first: int,
    last: int,
    old_beliefs: np.ndarray,
    ends: np.ndarray,
    tables: Tables | None,
    potentials: Potentials | None,
    beliefs: np.ndarray,
    messages: np.ndarray,
    damping: float,
    width: tuple,
) -> tuple[float, float]:
    """Like `send_in_turn`, for both messages of a range of edges, from `old_beliefs`.

    Each of the two needs the other's old value and nothing else does, so they can be replaced in
    place. Only the normalisations of side 0 are counted.
    """
    K, scaled = len(width) or beliefs.shape[1], tables is None
    h, g, out, scratch = vector(width, K), vector(width, K), vector(width, K), vector(width, K)
    change, tally = 1.0 if scaled else 0.0, (0.0, 1.0)
    old_beliefs, beliefs = fixed(old_beliefs, width), fixed(beliefs, width)
    from_a, from_b = fixed(messages[0], width), fixed(messages[1], width)
    for n in range(first, last):
        e, _, a, b = crossing(ends, 2 * n)
        leave_out(old_beliefs[a], from_b[e], h, scaled, K)
        leave_out(old_beliefs[b], from_a[e], g, scaled, K)
        scale = message(tables, potentials, e, np.uintp(0), h, out, scratch, K)
        tally = count_in(tally, scale, scaled)
        change = _replace(from_a[e], out, damping, change, scaled, K)
        absorb(beliefs[b], out, scaled, K)
        message(tables, potentials, e, np.uintp(1), g, out, scratch, K)
        change = _replace(from_b[e], out, damping, change, scaled, K)
        absorb(beliefs[a], out, scaled, K)
    return np.log(change) if scaled else change, log_total(tally)


@compiled
def collect(
    order: np.ndarray,
    ends: np.ndarray,
    messages: np.ndarray,
    beliefs: np.ndarray,
    scaled: bool,
    width: tuple,
) -> None:
    """Add the messages in `order` to the beliefs of their receivers."""
    for d in order:
        e, side, _, receiver = crossing(ends, d)
        absorb(beliefs[receiver], messages[side, e], scaled, len(width) or beliefs.shape[1])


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
        while n >= 0 and ends[forward[np.uintp(n)]] == i:
            e, side, chosen, _ = crossing(ends, forward[np.uintp(n)] ^ 1)
            add_pair_costs(tables, e, side, np.uintp(labels[chosen]), costs, K)
            n -= 1
        label = cheapest(costs, K)
        labels[i] = label if costs[label] < np.inf else cheapest(beliefs[i], K)
