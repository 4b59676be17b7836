"""Checks for 09_learning_the_prior."""

import statistics
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ..exercise import Case, Exercise, Mistake
from .spins import conditionals, energy, pairs, random_spins


def agreement(s: np.ndarray, wrap: bool = False) -> float:
    return float(energy(s, 0, -1, 0, wrap)) / pairs(s.shape, wrap).shape[1]


def masks(rng: np.random.Generator) -> Iterator[Case]:
    yield {"s": np.array([[1, 1, 1], [1, -1, -1]])}
    yield {"s": np.array([[1, 1, 1, -1]])}
    for shape in [(3, 4), (6, 5), (7, 9)]:
        yield {"s": random_spins(rng, shape)}


AGREEMENT = Exercise(
    "9.1",
    "Agreement",
    "mean_agreement",
    cases=masks,
    oracle=agreement,
    mistakes={
        "share": Mistake(
            "That is the share of the edges that agree. An edge that disagrees counts -1, not 0.",
            like=lambda s: (1 + agreement(s)) / 2,
        ),
        "total": Mistake(
            "That is the total A. Divide it by the number of edges.",
            like=lambda s: energy(s, 0, -1, 0),
        ),
        "two-edges-a-pixel": Mistake(
            "You divide by 2 H W. The border has fewer edges: there are H (W - 1) + (H - 1) W.",
            like=lambda s: energy(s, 0, -1, 0) / (2 * s.size),
        ),
        "mean-of-means": Mistake(
            "You average the horizontal mean and the vertical mean. Unless the picture is square "
            "there are more edges of one kind, so pool them.",
            symptom=lambda got, expected, s: np.isclose(
                2 * got, np.mean([*map(agreement, s[:, None])]) + np.mean(s[1:] * s[:-1])
            ),
        ),
    },
    hints=[
        "The shifted slices of exercise 1.1 give the products on all horizontal and all vertical "
        "edges.",
        "Add both arrays up, and divide by the sum of their `.size`.",
    ],
)


def histogram(x: np.ndarray, K: int, extra: int = 1, both_ways: bool = True) -> np.ndarray:
    """Add up each diagonal of the table of pairs of labels."""
    table = np.zeros((K, K))
    np.add.at(table, tuple(x.ravel()[pairs(x.shape)]), 1)
    counts = np.array([extra + np.trace(table + both_ways * table.T, d) for d in range(1 - K, K)])
    return counts / counts.sum()


def grey_cases(rng: np.random.Generator) -> Iterator[Case]:
    yield {"x": np.array([[0, 1, 1], [0, 2, 2]]), "K": 3}
    for shape, K in [((1, 4), 2), ((4, 3), 5), ((5, 6), 16)]:
        yield {"x": rng.integers(K - (K > 2), size=shape), "K": K}


HISTOGRAM = Exercise(
    "9.2",
    "The differences between neighbours",
    "difference_histogram",
    cases=grey_cases,
    oracle=histogram,
    mistakes={
        "one-way": Mistake(
            "Each edge is counted in one direction only. It should add one to d and one to -d, "
            "and so two to d = 0.",
            like=lambda x, K: histogram(x, K, both_ways=False),
        ),
        "no-extra-count": Mistake(
            "The extra 1 in every count is missing.", like=lambda x, K: histogram(x, K, extra=0)
        ),
        "extra-twice": Mistake(
            "Every count gets an extra 2. Add the 1 after you have added the two directions.",
            like=lambda x, K: histogram(x, K, extra=2),
        ),
        "unsigned": Mistake(
            "This fails on an array of uint8, where a negative difference wraps around. Convert "
            "it first, with x.astype(int).",
            cases=lambda rng: [
                {"x": np.array([[5, 3, 3], [0, 4, 1]], np.uint8), "K": 6},
                {"x": np.array([[250, 0, 3]], np.uint8), "K": 256},
            ],
        ),
    },
    hints=[
        "Convert `x` to `int`. `np.diff` along each axis gives the differences, and `d` belongs "
        "in entry `d + K - 1`.",
        "`np.bincount(..., minlength=2 * K - 1)` counts them. The counts for the other direction "
        "are the same array reversed.",
    ],
)


def pseudo(s: np.ndarray, gamma: float, wrap: bool = False) -> float:
    """Compare the whole picture's energy with that after each single flip."""
    flipped = s * (1 - 2 * np.eye(s.size).reshape(-1, *s.shape))
    gain = energy(s, 0, gamma, 0, wrap) - energy(flipped, 0, gamma, 0, wrap)
    return -np.logaddexp(0, gain).sum()


def library_pseudo(s: np.ndarray, gamma: float) -> float:
    return -np.logaddexp(0, -2 * gamma * support(s)).sum()


def support(s: np.ndarray) -> np.ndarray:
    """Return, for each pixel, how many more neighbours agree with it than disagree."""
    ends = pairs(s.shape)
    return np.bincount(ends.ravel(), np.tile(s.ravel()[ends].prod(axis=0), 2))


def couplings(rng: np.random.Generator) -> Iterator[Case]:
    for case, gamma in zip(masks(rng), [0.3, 1.5, -0.4, rng.uniform(0.1, 0.9), 0.0]):
        yield case | {"gamma": gamma}


FIELD_DOUBLED = Mistake(
    "Your field is twice too large. It is γ n; the 2 belongs to the log-odds.",
    change={"gamma": lambda gamma: 2 * gamma},
)
PSEUDO = Exercise(
    "9.3",
    "Pseudo-likelihood",
    "pseudo_log_likelihood",
    cases=couplings,
    oracle=pseudo,
    library=library_pseudo,
    mistakes={
        "doubled": FIELD_DOUBLED,
        "mean": Mistake(
            "That is the mean over the pixels. Return the sum.",
            like=lambda s, gamma: pseudo(s, gamma) / s.size,
        ),
        "always-up": Mistake(
            "You score every pixel for being +1. Score the spin that it really has.",
            like=lambda s, gamma: np.log(conditionals(s, 0 * s, gamma, 0, 1)).sum(),
        ),
        "no-two": Mistake(
            "You use log cosh, but the denominator is twice the cosh.",
            like=lambda s, gamma: pseudo(s, gamma) + s.size * np.log(2),
        ),
        "overflow": Mistake(
            "This overflows for a large γ. np.logaddexp(a, b) is a safe log(exp(a) + exp(b)).",
            cases=lambda rng: [{"s": np.array([[1, 1, 1], [1, -1, 1]]), "gamma": 400.0}],
        ),
    },
    hints=[
        "`gamma * neighbour_sum(s)` is every pixel's $\\gamma n_i$.",
        "Call that `a`. The logarithm in equation (9.4) is `np.logaddexp(a, -a)`.",
    ],
)


def slope(s: np.ndarray, gamma: float) -> float:
    """Each pixel pulls by twice its support, times its chance of flipping."""
    return 2 * support(s) @ np.exp(-np.logaddexp(0, 2 * gamma * support(s)))


SLOPE = Exercise(
    "9.4",
    "Its slope",
    "pseudo_slope",
    cases=couplings,
    oracle=slope,
    mistakes={
        "doubled": FIELD_DOUBLED,
        "sign": Mistake(
            "The sign is flipped. It is what happened, less what was expected.",
            like=lambda s, gamma: -slope(s, gamma),
        ),
        "no-chain-rule": Mistake(
            "The factor n is missing. The field is γ n, so its derivative brings out an n.",
            like=lambda s, gamma: np.sum(s - 2 * conditionals(s, 0 * s, gamma, 0, 1) + 1),
        ),
    },
    hints=[
        "You need `n = neighbour_sum(s)` twice: inside the `tanh`, and in front of the bracket.",
        "Evaluate equation (9.5) on whole arrays, and add up the result.",
    ],
)


def learned(
    data: list[np.ndarray],
    advance: Callable[..., np.ndarray],
    agreement: Callable[..., float],
    gamma: float,
    rate: float,
    steps: int,
) -> np.ndarray:
    """The update is an integrator: gamma is its start plus the rate times all gaps so far."""
    states, gaps = np.array(data), np.zeros(steps)
    wanted = sum(map(agreement, data))
    for k in range(steps):
        states = np.array([*map(advance, states, [gamma + rate * gaps.sum()] * len(data))])
        gaps[k] = (wanted - sum(map(agreement, states))) / len(data)
    return gamma + rate * gaps.cumsum()


def drift(s: np.ndarray, gamma: float) -> np.ndarray:
    """Stand in for a sampler. It is not random, so the order of calls does not matter."""
    levels = np.sin(np.arange(np.size(s)) ** 2).reshape(np.shape(s))
    return np.where(np.roll(s, 1) * 0.5 + gamma > levels + 0.3, 1, -1)


def learning_cases(rng: np.random.Generator) -> Iterator[Case]:
    for n, steps in [(2, 3), (1, 1), (3, 6)]:
        data = [np.sort(random_spins(rng, (9, 12))) for _ in range(n)]
        numbers = {"gamma": rng.uniform(0.2, 0.4), "rate": 0.5, "steps": steps}
        yield {"data": data, "advance": drift, "agreement": agreement, **numbers}


def restarted(
    data: Any, advance: Any, agreement: Any, gamma: float, rate: float, steps: int
) -> Any:
    path = [gamma]
    for _ in range(steps):
        path.append(learned(data, advance, agreement, path[-1], rate, 1)[0])
    return np.array(path[1:])


LEARN = Exercise(
    "9.5",
    "Learning by sampling",
    "learn",
    cases=learning_cases,
    oracle=learned,
    mistakes={
        "sign": Mistake(
            "You step the wrong way. If the data are smoother than the samples, γ must rise.",
            change={"rate": np.negative},
        ),
        "restarted": Mistake(
            "Every step starts the runs from the data again. Go on from their last states.",
            like=restarted,
        ),
        "stale-gamma": Mistake(
            "The runs always use the starting γ. Give advance the current one.",
            like=lambda advance, gamma, **rest: learned(
                advance=lambda s, _: advance(s, gamma), gamma=gamma, **rest
            ),
        ),
        "summed": Mistake(
            "You add the agreements up over the pictures. Take their means.",
            like=lambda data, rate, **rest: learned(data, rate=rate * len(data), **rest),
        ),
    },
    hints=[
        "The data's mean agreement never changes, so compute it once, before the loop.",
        "Keep a list of samples, which starts as the data. In each step replace it by "
        "`[advance(s, gamma) for s in samples]`, update `gamma`, and note it down.",
    ],
)


def error(means: np.ndarray, n_edges: int, n_pictures: int) -> float:
    return n_pictures**-0.5 / n_edges / statistics.stdev(means.tolist())


ERROR = Exercise(
    "9.6",
    "An error bar",
    "standard_error",
    cases=lambda rng: (
        {"means": rng.choice(np.arange(20, 70) / 100, M, False), "n_edges": E, "n_pictures": n}
        for M, E, n in [(3, 12, 4), (5, 40, 1), (20, 100, 7)]
    ),
    oracle=error,
    mistakes={
        "mean-for-total": Mistake(
            "You use the variance of the mean agreement. Equation (9.8) wants that of the total, "
            "which is n_edges times the mean.",
            change={"n_edges": lambda _: 1},
        ),
        "edges-once": Mistake(
            "Multiplying a quantity by n_edges multiplies its variance by the square of that.",
            change={"n_edges": np.sqrt},
        ),
        "samples-for-pictures": Mistake(
            "Your n is the number of samples. More samples only measure the variance better; it "
            "is more data that pin γ down.",
            like=lambda means, n_edges, n_pictures: error(means, n_edges, len(means)),
        ),
        "ddof": Mistake(
            "Use the sample variance, with ddof=1.",
            like=lambda means, **rest: error(means, **rest) / np.sqrt(1 - 1 / len(means)),
        ),
    },
    hints=[
        "First turn the mean agreements into totals.",
        "`np.var(totals, ddof=1)` estimates $\\operatorname{Var} A$.",
    ],
)

EXERCISES = [AGREEMENT, HISTOGRAM, PSEUDO, SLOPE, LEARN, ERROR]
