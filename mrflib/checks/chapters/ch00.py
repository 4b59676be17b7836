"""Checks for 00_start_here."""

from collections.abc import Iterator
from decimal import Decimal

import numpy as np

from ..exercise import Case, Exercise, Mistake


def images(rng: np.random.Generator) -> Iterator[Case]:
    for shape in [(2, 3), (3, 3), (1, 4), (4, 1), (1, 1), (5, 7)]:
        yield {"image": rng.integers(1, 10, shape).astype(float)}


def sum_where(image: np.ndarray, offsets: list[tuple[int, int]], wrap: bool = False) -> np.ndarray:
    """For every pair of pixels, add the second to the first if it lies at one of the offsets."""
    position = np.indices(image.shape).reshape(2, -1).T
    gaps = (position[None] - position[:, None])[:, :, None] - offsets
    linked = ((gaps % image.shape if wrap else gaps) == 0).all(axis=-1).sum(axis=-1)
    return (linked @ image.ravel()).reshape(image.shape)


FOUR = [(-1, 0), (1, 0), (0, -1), (0, 1)]
DIAGONAL = [(-1, -1), (-1, 1), (1, -1), (1, 1)]


def some_directions(got: np.ndarray, expected: np.ndarray, image: np.ndarray) -> bool:
    """Is the answer a sum over the four directions with some left out or repeated?"""
    each = np.array([sum_where(image, [offset]) for offset in FOUR])
    return any(np.allclose(got, np.tensordot(times, each, 1)) for times in np.ndindex(3, 3, 3, 3))


NEIGHBOUR_SUM = Exercise(
    "0.1",
    "The sum of the neighbours",
    "neighbour_sum",
    cases=images,
    oracle=lambda image: sum_where(image, FOUR),
    mistakes={
        "wraparound": Mistake(
            "Your image wraps around: pixels on opposite borders count as neighbours. "
            "np.roll does that.",
            like=lambda image: sum_where(image, FOUR, wrap=True),
        ),
        "negative-index": Mistake(
            "The top and left borders wrap around. In Python, index -1 is the last element.",
            like=lambda image: (
                sum_where(image, FOUR[::2], wrap=True) + sum_where(image, FOUR[1::2])
            ),
        ),
        "self-included": Mistake(
            "Each pixel is included in its own sum. Did you start from the image, not from zeros?",
            like=lambda image: sum_where(image, [*FOUR, (0, 0)]),
        ),
        "diagonals": Mistake(
            "You add the diagonal pixels too. Only up, down, left and right are neighbours.",
            like=lambda image: sum_where(image, FOUR + DIAGONAL),
        ),
        "directions": Mistake(
            "One of the four directions is missing from your sum, or is in it twice.",
            symptom=some_directions,
        ),
    },
    hints=[
        "Start from `total = np.zeros(image.shape)` and deal with one direction at a time.",
        "`image[:, :-1]` is every pixel that has a right-hand neighbour, and `image[:, 1:]` is "
        "those neighbours, in the same order.",
        "`total[:, :-1] += image[:, 1:]` adds the right-hand neighbours. Swap the two slices for "
        "the left-hand ones, then do the same along the first axis.",
    ],
)


def log_of_sum(a: np.ndarray) -> float:
    """Decimal numbers have exponents enough to follow the definition as it stands."""
    return float(sum((Decimal(x).exp() for x in a.tolist()), Decimal(0)).ln())


LOG_SUM_EXP = Exercise(
    "0.2",
    "Log-sum-exp",
    "log_sum_exp",
    cases=lambda rng: ({"a": rng.uniform(-3, 3, n).round(1)} for n in (2, 3, 1, 5, 40)),
    oracle=log_of_sum,
    forbid=("logsumexp",),
    rtol=1e-9,
    mistakes={
        "shift-lost": Mistake(
            "You subtract the largest value but never add it back.",
            change={"a": lambda a: a - a.max()},
        ),
        "no-log": Mistake(
            "You return the sum of the exponentials. Its logarithm is wanted.",
            like=lambda a: np.exp(log_of_sum(a)),
        ),
        "shift-twice": Mistake(
            "You add the largest value at the end, but did not subtract it before exp.",
            change={"a": lambda a: a + a.max()},
        ),
        "overflow": Mistake(
            "Your formula is right for small numbers, but exp overflows or underflows on these. "
            "Shift them so that the largest is 0, as in equation (0.2).",
            cases=lambda rng: (
                {"a": np.array(a) + rng.integers(10)}
                for a in ([1000.0, 1001.0], [-1000.0, -1001.0], [-2000.0, 0.0, 2000.0])
            ),
        ),
    },
    hints=[
        "Equation (0.2) holds for any $m$. Which one makes every exponent zero or negative?",
        "Take `m = np.max(a)`, exponentiate `a - m`, and remember the $m$ outside the logarithm.",
    ],
)

EXERCISES = [NEIGHBOUR_SUM, LOG_SUM_EXP]
