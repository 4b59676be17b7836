"""Whole arrays of beliefs or messages, row by row: lower, exponentiate and normalise them.

numpy is slow along a short last axis, and would make a new array at each step.
"""

import numpy as np

from ..models import NoLabellingError
from .arithmetic import boltzmann, smallest
from .compiler import compiled, inlined_finite, width_for


def lowered(costs: np.ndarray, temperature: float = 1.0) -> tuple[np.ndarray, np.ndarray]:
    """Return `costs` less their minimum over the last axis, and the minima, both divided by T."""
    rows = np.ascontiguousarray(costs).reshape(-1, costs.shape[-1])
    rows.flags.writeable = False  # as a model's arrays are: one compiled version then serves all
    result, lows = np.empty_like(rows), np.empty(len(rows))
    if _lower(rows, 1 / temperature, result, lows, width_for(*rows.shape)):
        raise NoLabellingError
    return result.reshape(costs.shape), lows


def exponentiated(costs: np.ndarray) -> np.ndarray:
    """Overwrite lowered `costs` by exp(-costs), and return them."""
    _exponentiate(costs.reshape(-1))
    return costs


def summing_to_one(weights: np.ndarray) -> np.ndarray:
    """Divide `weights`, in place, by their sum over the last axis, and return them."""
    rows = weights.reshape(-1, weights.shape[-1])
    _normalise(rows, width_for(*rows.shape))
    return weights


def probabilities(costs: np.ndarray) -> np.ndarray:
    """Return exp(-costs), normalised over the last axis."""
    return summing_to_one(exponentiated(lowered(costs)[0]))


@compiled
def _lower(
    costs: np.ndarray, scale: float, result: np.ndarray, lows: np.ndarray, width: tuple
) -> bool:
    """Fill `result` and `lows`, but stop and return True at a row that is all +inf."""
    K = len(width) or costs.shape[1]
    for i in range(len(costs)):
        low = smallest(costs[i], K)
        if low == np.inf:
            return True
        lows[i] = low * scale
        for k in range(K):
            result[i, k] = (costs[i, k] - low) * scale
    return False


@compiled
def _exponentiate(costs: np.ndarray) -> None:
    for n in range(len(costs)):
        costs[n] = boltzmann(costs[n])


@compiled
def _normalise(weights: np.ndarray, width: tuple) -> None:
    K = len(width) or weights.shape[1]
    for i in range(len(weights)):
        shrink = 1 / _total(weights[i], K)
        for k in range(K):
            weights[i, k] *= shrink


@inlined_finite
def _total(weights: np.ndarray, K: int) -> float:
    total = 0.0
    for k in range(K):
        total += weights[k]
    return total
