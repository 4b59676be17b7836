"""Compiled steps on one cost, or on one row of K."""

import math

import numpy as np

from .compiler import inlined, least

_LARGEST_COST = 708.0  # exp(-708) is about the smallest float that has all its digits
_LN2_HEAD, _LN2_TAIL = 0.6931471803691238, 1.9082149292705877e-10  # n * head is exact
_SERIES = tuple((1 / math.factorial(n), 1 / math.factorial(n + 1)) for n in range(12, -1, -2))


@inlined
def boltzmann(cost: float) -> float:
    """Return exp(-cost) for a cost of 0 or more, and 0 beyond 708.

    A loop over `math.exp` calls it once for each number, but a loop over this is vectorised.
    It writes exp(-cost) as 2^n exp(r), with |r| < 0.35, and sums the series of exp(r).
    """
    x = -least(cost, _LARGEST_COST)
    n = np.rint(x * (1 / math.log(2)))
    r = x - n * _LN2_HEAD - n * _LN2_TAIL
    total = 0.0
    for even, odd in _SERIES:
        total = total * (r * r) + (even + odd * r)
    power = np.int64((np.int32(n) + 1023) << 52).view(np.float64)  # the bits of 2^n
    return total * power if cost <= _LARGEST_COST else 0.0


@inlined
def cheapest(costs: np.ndarray, K: int) -> int:
    """Return the first label of lowest cost."""
    best, label = costs[0], 0
    for k in range(1, K):
        label, best = k if costs[k] < best else label, least(best, costs[k])
    return label


@inlined
def smallest(costs: np.ndarray, K: int) -> float:
    """Return the lowest cost."""
    low = np.inf
    for k in range(K):
        low = least(low, costs[k])
    return low


@inlined
def lower_to_zero(costs: np.ndarray, K: int) -> float:
    """Subtract the smallest cost from all, and return it. Costs that are all +inf stay so."""
    low = smallest(costs, K)
    if low < np.inf:
        for k in range(K):
            costs[k] -= low
    return low
