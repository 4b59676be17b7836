"""The messages of TRW-S on a grid, sent pixel by pixel in reading order and then in reverse.

One message per edge is enough, (E, K) in all: a pixel reads what a neighbour said for the last
time just as it replies, so the reply takes its place. Between rounds every message points to
the left or upper pixel of its edge.
"""

import numpy as np

from .arithmetic import cheapest, lower_to_zero
from .compiler import compiled, inlined
from .messages import add_pair_costs, min_sum
from .passes import absorb, leave_out
from .tables import Tables


@inlined
def _edges_at(r: int, c: int, H: int, W: int) -> tuple[int, int, int, int]:
    """Return the edges to the right of, below, left of and above a pixel; -1 at the border."""
    right, below = r * (W - 1) + c, H * (W - 1) + r * W + c
    return (
        right if c < W - 1 else -1,
        below if r < H - 1 else -1,
        right - 1 if c > 0 else -1,
        below - W if r > 0 else -1,
    )


@compiled
def send_round(unary: np.ndarray, tables: Tables, messages: np.ndarray) -> np.ndarray:
    """Update `messages` (E, K) in place, there and back.

    With belief_i = unary_i + the messages into i, pixel i sends its neighbour j

        m_ij(k) = min_l (share * belief_i(l) - m_ji(l) + cost(l, k)).

    Beliefs and messages are lowered to a minimum of 0. Return what that took out on the way
    back, (H, W, 3): from each pixel's belief, and from the two messages that it sent.
    """
    H, W, K = unary.shape
    share = 0.5 if H > 1 and W > 1 else 1.0  # of a belief, for its row and for its column
    belief, h = np.empty(K), np.empty(K)
    lows = np.empty((H, W, 3))
    for side in range(2):
        for row in range(H):
            for column in range(W):
                r, c = (H - 1 - row, W - 1 - column) if side else (row, column)
                edges = _edges_at(r, c, H, W)
                for k in range(K):
                    belief[k] = unary[r, c, k]
                for e in edges:
                    if e >= 0:
                        absorb(belief, messages[e], False, K)
                lows[r, c, 2] = lower_to_zero(belief, K)
                for k in range(K):
                    belief[k] *= share
                for n in range(2):
                    e, lows[r, c, n] = edges[2 * side + n], 0.0
                    if e >= 0:
                        leave_out(belief, messages[e], h, False, K)
                        lows[r, c, n] = min_sum(
                            tables, np.uintp(e), np.uintp(side), h, messages[e], K
                        )
    return lows


@compiled
def read_labels(unary: np.ndarray, tables: Tables, messages: np.ndarray) -> np.ndarray:
    """Return (H, W) labels, chosen in reading order so that tied optima are not mixed.

    Each pixel takes its best label given the labels to its left and above, and the messages
    from its right and below.
    """
    H, W, K = unary.shape
    labels, cost = np.empty((H, W), np.int64), np.empty(K)
    for r in range(H):
        for c in range(W):
            edges = _edges_at(r, c, H, W)
            for k in range(K):
                cost[k] = unary[r, c, k]
            for n in range(2):
                ahead, behind = edges[n], edges[2 + n]
                if ahead >= 0:
                    absorb(cost, messages[ahead], False, K)
                if behind >= 0:
                    add_pair_costs(tables, behind, 0, labels[r - n, c - 1 + n], cost, K)
            labels[r, c] = cheapest(cost, K)
    return labels
