"""Oracles for one Gibbs sweep over an image of spins.

A sweep follows a *plan*: a list of blocks of flat pixel indices. The blocks are redrawn one
after another, and the pixels of a block at the same moment.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit

from ..exercise import Case, Wrong
from ..sampling import draw, require_distribution
from .spins import conditionals, labellings, number, pairs

Plan = Sequence[np.ndarray]
Shape = tuple[int, ...]


def reading_order(shape: Shape) -> Plan:
    return list(np.arange(np.prod(shape))[:, None])


def interior(shape: Shape) -> Plan:
    return list(np.arange(np.prod(shape)).reshape(shape)[1:-1, 1:-1].reshape(-1, 1))


def all_at_once(shape: Shape) -> Plan:
    return [np.arange(np.prod(shape))]


@functools.cache
def two_colours(shape: Shape, steps: tuple[int, int] = (1, 1)) -> tuple[Plan, Plan]:
    """Return both orders of two colours. The colour is the parity of steps · (row, column)."""
    parity = np.array(steps) @ np.indices(shape).reshape(2, -1) % 2
    even, odd = np.flatnonzero(parity == 0), np.flatnonzero(parity == 1)
    return [even, odd], [odd, even]


@functools.lru_cache(maxsize=64)
def adjacency(shape: Shape, wrap_back: bool = False, wrap_on: bool = False) -> sparse.csr_array:
    """Return the matrix whose row i marks the pixels that pixel i takes for its neighbours."""
    links = np.hstack([pairs(shape, wrap_on), pairs(shape, wrap_back)[::-1]])
    return sparse.csr_array((np.ones(links.shape[1]), tuple(links)), shape=(np.prod(shape),) * 2)


def log_odds(
    s: np.ndarray, image: np.ndarray, gamma: float, eta: float, T: float, **wrap: Any
) -> np.ndarray:
    """The energy is linear in each spin, so a flip changes it by twice the slope."""
    slope = gamma * (adjacency(image.shape, **wrap) @ np.ravel(s)) + 2 * eta * image.ravel()
    return slope * (2 / T)


def probabilities(
    s: np.ndarray, image: np.ndarray, gamma: float, eta: float, T: float, **wrap: Any
) -> np.ndarray:
    """Equals `conditionals`, and is fast enough for whole pictures."""
    return expit(log_odds(s, image, gamma, eta, T, **wrap)).reshape(image.shape)


def follow(plan: Plan, case: Case, **wrap: Any) -> np.ndarray:
    """Sweep by a plan. Logistic noise falls below z with probability 1 / (1 + exp(-z))."""
    x = np.ravel(case["s"]).astype(int)
    model = case["image"], case["gamma"], case["eta"], case["T"]
    for block in plan:
        noise = case["rng"].logistic(size=len(block))
        x[block] = np.copysign(1, log_odds(x, *model, **wrap)[block] - noise)
    return x.reshape(np.shape(case["s"]))


def chances(plan: Plan, case: Case) -> tuple[np.ndarray, np.ndarray]:
    """Return every result of a sweep, and the chance of +1 that each pixel had on the way."""
    s, model = case["s"], [case[name] for name in ("image", "gamma", "eta", "T")]
    every = labellings(s.shape)
    ends = every.reshape(len(every), -1)
    table = np.array([conditionals(x, *model).ravel() for x in every])
    now, p = np.tile(s.ravel(), (len(ends), 1)), np.empty(ends.shape)
    for block in plan:
        p[:, block] = table[number(now)][:, block]
        now[:, block] = ends[:, block]
    return ends > 0, p


def distribution(up: np.ndarray, p: np.ndarray, sharing: Plan = ()) -> np.ndarray:
    """Return the probability of each result, if each block of `sharing` has one random number."""
    above, below = np.where(up, 0, p), np.where(up, p, 1)  # where that number has to fall
    groups = sharing or reading_order(p.shape[1:])
    return np.prod([(below[:, g].min(1) - above[:, g].max(1)).clip(0) for g in groups], axis=0)


def verify_sweep(
    plans: Callable[[Shape], Sequence[Plan]], **given: Callable[..., Any]
) -> Callable[[Callable[..., Any], np.random.Generator], None]:
    """Return a test of the joint distribution after one sweep, which any of `plans` passes."""

    def verify(run: Callable[..., Any], rng: np.random.Generator) -> None:
        # The sizes are fixed, so that every mistake is far from the truth under every seed.
        sign = rng.choice([-1, 1])
        s = sign * np.array([[1, -1, 1], [1, 1, -1]])
        image = sign * np.array([[0.6, 0.2, -0.3], [0.4, -0.1, -0.7]])
        case = {"s": s, "image": image, "gamma": 1.0, "eta": 1.5, "T": 4.0, "rng": rng} | given
        results = draw(run, case, s, 3000)
        if not np.isin(results, [-1, 1]).all():
            raise Wrong("not-spins", case=case)
        ways = [(plan, *chances(plan, case)) for plan in plans(s.shape)]

        def mistaken() -> dict[str, list[np.ndarray]]:
            whole = all_at_once(s.shape)
            return {
                "argmax": [distribution(up, 1.0 * (p > 0.5)) for _, up, p in ways],
                "one-random-number": [
                    distribution(up, p, shared) for plan, up, p in ways for shared in (plan, whole)
                ],
                "T-ignored": [distribution(*chances(way[0], case | {"T": 1})) for way in ways],
            }

        right = [distribution(up, p) for _, up, p in ways]
        require_distribution(number(results), right, mistaken, case, "the 64 labellings")

    return verify
