"""Checks of a sampler's distribution, which a right answer all but never fails.

The bound. A right sampler, called n times, lands in outcome k a binomial number of times with
probability p_k. Let f_k be the observed fraction, and KL the divergence between two coins.
Chernoff's inequality, once for each tail, gives P(n KL(f_k, p_k) >= t) <= 2 exp(-t). Summing
over the m outcomes, the chance that any of them crosses t = log(2 m / RISK) is at most RISK.
This holds for every n, with no normal approximation. A check may make up to 50 such tests, and
a grade runs it twice, so a right answer fails less than once in a million runs.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from .exercise import Case, Wrong
from .judge import numbers

RISK = 1e-9


def draw(run: Callable[..., Any], case: Case, example: Any, n: int) -> np.ndarray:
    """Stack the results of `n` calls. Each must have the shape of the array `example`.

    The case holds a generator named ``rng``, which must be the only source of randomness.
    """
    for seed in range(6):
        twins = [run(**case | {"rng": np.random.default_rng(seed)}) for _ in range(2)]
        if not np.array_equal(*(numbers(twin, example, case) for twin in twins)):
            message = (
                "Two calls with equally seeded generators gave different results. "
                "Take every random number from the argument rng, such as rng.random()."
            )
            raise Wrong("ignores-rng", message, case)
    return np.array([numbers(run(**case), example, case) for _ in range(n)])


def plausible(counts: np.ndarray, probabilities: np.ndarray) -> bool:
    """Could independent draws from `probabilities` have given these counts?"""
    from scipy.special import rel_entr

    n = counts.sum()
    f, p = counts / n, np.clip(probabilities, 0, 1)
    divergence = rel_entr(f, p) + rel_entr(1 - f, 1 - p)
    return bool(n * divergence.max() < np.log(2 * len(p) / RISK))


def require_distribution(
    outcomes: np.ndarray,
    right: Sequence[np.ndarray],
    mistaken: Callable[[], Mapping[str, Sequence[np.ndarray]]],
    case: Case,
    what: str,
) -> None:
    """Raise `Wrong` unless the outcomes could have come from one of the `right` distributions.

    Parameters
    ----------
    outcomes : (n,) array of int
        Independent outcomes, numbered from 0.
    right : list of (m,) arrays
        The acceptable distributions, such as one for each valid scan order.
    mistaken : callable
        Returns such a list for each mistake, by its key. It is called only on failure.
    case : dict
        The call to show to the student.
    what : str
        Names the outcomes: "each of the 16 labellings".
    """
    counts = np.bincount(outcomes, minlength=len(right[0]))
    if any(plausible(counts, p) for p in right):
        return
    seen = counts / counts.sum()
    distance = lambda p: np.abs(p - seen).sum()
    fits = [
        (distance(p), key) for key, ps in mistaken().items() for p in ps if plausible(counts, p)
    ]
    if fits:
        mistake, message = min(fits)[1], ""
    elif seen.max() == 1:
        mistake = "not-random"
        message = (
            "Your function returns the same thing every time. If it makes or seeds a generator "
            "of its own, each call replays the same numbers: use the rng that is passed in."
        )
    else:
        mistake, message = "distribution", "Your samples do not follow the right distribution."
    note = f"The numbers are the frequencies of {what} in {counts.sum()} calls."
    raise Wrong(mistake, message, case, min(right, key=distance), seen, note)
