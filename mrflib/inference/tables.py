"""A model's pairwise tables, laid out for the message kernels.

Many tables depend only on the distance d = |j - k| between two labels:

    cost = same                          if d = 0
    cost = min(same + slope * d, far)    otherwise.

That is a truncated-linear cost, or, with ``slope = +inf``, a Potts cost. A message through such
a table takes O(K) steps and not O(K^2), so `prepare` looks for this form in every model.
"""

from typing import NamedTuple

import numpy as np

from ..models import PairwiseMRF
from . import rows

# With fewer labels than this, K^2 plain steps are quicker than the O(K) recursions.
FEWEST_LINEAR_LABELS = 6


class Tables(NamedTuple):
    """Pairwise tables in one of two forms; the other is left empty.

    An axis of length n has one entry for each edge, or a single one that all edges share.
    """

    linear: bool  # whether `lines` is the form in use
    lines: np.ndarray  # (n, 3): same, slope, far, with the weights applied
    dense: np.ndarray  # (2, n, K, K): [side, edge, sender's label, receiver's label]
    weights: np.ndarray  # (n,): these scale `dense`


class Potentials(NamedTuple):
    """Like `Tables`, holding exp(-(cost - lowest)), so that no entry is above 1."""

    linear: bool
    lines: np.ndarray  # (n, 5): same, decay, far, reach, decay ** reach
    dense: np.ndarray  # (2, number of different tables, K, K)
    which: np.ndarray  # (n,): the place of each edge's table in `dense`
    lowest: np.ndarray  # (n,): each edge's lowest cost
    spread: float  # the largest difference between two costs of one table


def truncated_linear(tables: np.ndarray) -> np.ndarray | None:
    """Return (n, 3) rows of same, slope, far if all (n, K, K) `tables` have that form.

    Entries may differ from the formula by rounding error, as 0.1 * 3 does from 0.3.
    """
    if len(tables) > 1 and truncated_linear(tables[:1]) is None:
        return None
    labels = np.arange(tables.shape[-1])
    distance = np.abs(labels[:, None] - labels)
    same, near, far = (tables[:, :1, [k]] for k in (0, min(1, labels[-1]), -1))
    with np.errstate(invalid="ignore"):
        slope = np.where(near == far, np.inf, near - same)
        formula = np.where(distance == 0, same, np.minimum(same + slope * distance, far))
        rounding = 4 * np.finfo(float).eps * (np.abs(formula) + distance * np.abs(same))
        fits = (tables == formula) | (np.isfinite(rounding) & (np.abs(tables - formula) < rounding))
    if not (fits.all() and (slope > 0).all()):
        return None
    return np.column_stack([same.ravel(), slope.ravel(), far.ravel()])


def prepare(model: PairwiseMRF, temperature: float = 1.0) -> Tables:
    """Return the model's pairwise costs, divided by `temperature`, in their quickest form."""
    K = model.n_labels
    costs, weights = model.pairwise.reshape(-1, K, K), model.weights
    if len(weights) == 0:
        costs, weights = np.zeros((1, K, K)), np.ones(1)
    elif (weights == weights[0]).all():
        weights = weights[:1]
    weights = weights / temperature

    lines = truncated_linear(costs) if K >= FEWEST_LINEAR_LABELS else None
    if lines is not None:
        potts = lines[:, 1] == np.inf
        if (potts | (weights >= 0)).all():  # upside down, only a Potts table keeps its form
            lines = weights[:, None] * np.where(weights[:, None] == 0, 0.0, lines)
            lines[potts | (weights == 0), 1] = np.inf
            return Tables(True, lines, np.empty((2, 0, K, K)), np.empty(0))

    if not weights.all() and np.isinf(costs).any():  # the kernels must not meet 0 * inf
        costs, weights = model.edge_tables(), np.array([1 / temperature])
    return Tables(False, np.empty((0, 3)), _both_ways(costs), weights)


def _both_ways(tables: np.ndarray) -> np.ndarray:
    return np.array([tables, tables.mT], order="C")


def exponentiate(tables: Tables) -> Potentials:
    """Turn costs into potentials, once, so that no message has to."""
    if tables.linear:
        extremes, lowest, spread = _potentials(tables.lines[:, ::2])
        (same, far), slope = extremes.T, tables.lines[:, 1]
        reach = np.ones(len(slope))  # the first distance that costs `far`
        ramp = tables.lines[slope < np.inf]
        reach[slope < np.inf] = np.ceil((ramp[:, 2] - ramp[:, 0]) / ramp[:, 1])
        reach = reach.clip(1, tables.dense.shape[-1])
        lines = np.column_stack([same, np.exp(-slope), far, reach, np.exp(-slope * reach)])
        return Potentials(True, lines, tables.dense, np.zeros(1, np.uintp), lowest, spread)

    weights, which = tables.weights, np.arange(tables.dense.shape[1])
    if len(which) == 1 < len(weights):  # edges of equal weight share their potentials
        weights, which = np.unique(weights, return_inverse=True)
    K = tables.dense.shape[-1]
    flat, lowest, spread = _potentials(weights[:, None] * tables.dense[0].reshape(-1, K * K))
    dense = _both_ways(flat.reshape(-1, K, K))
    return Potentials(False, np.empty((0, 5)), dense, which.astype(np.uintp), lowest[which], spread)


def _potentials(costs: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Return exp(lowest - costs) for each row of `costs`, the rows' lowest, and their spread."""
    above, lowest = rows.lowered(costs)
    spread = float(above.max())
    return rows.exponentiated(above), lowest, spread
