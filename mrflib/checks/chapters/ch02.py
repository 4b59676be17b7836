"""Checks for 02_gibbs_sampling."""

import math
import statistics
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

import mrflib as mrf

from ..exercise import Case, Cases, Exercise, Mistake
from . import sweeps
from .spins import conditionals, random_image, random_spins
from .sweeps import all_at_once, follow, interior, reading_order, two_colours


def pixel_cases(rng: np.random.Generator) -> Iterator[Case]:
    yield {"neighbours": np.array([1, 1]), "intensity": 0.2, "gamma": 1.0, "eta": 1.0, "T": 1.0}
    for spins in [(1, -1), (-1, -1), (1, 1, -1), (-1, 1, -1, -1), (1, 1, 1, 1), (1, -1, 1, -1)]:
        yield {
            "neighbours": rng.permutation(spins),
            "intensity": random_image(rng, (1,)).item(),
            "gamma": rng.choice([0.3, 0.7]),
            "eta": rng.choice([0.5, 1.3]),
            "T": rng.choice([0.8, 1.5, 2.5]),
        }


def one_pixel(
    neighbours: Sequence[float], intensity: float, gamma: float, eta: float, T: float
) -> float:
    """The mean of a spin is the tanh of half the energy that it saves by being +1."""
    cost = lambda s: eta * (intensity - s) ** 2 - gamma * s * sum(neighbours)
    return (1 + math.tanh((cost(-1) - cost(1)) / (2 * T))) / 2


def formula_mistakes(oracle: Callable[..., Any], spins: str) -> dict[str, Mistake]:
    """Return the ways to get equation (2.3) wrong. `spins` names the argument that holds them."""
    twice, half, minus = (lambda x: 2 * x), (lambda x: x / 2), (lambda x: -x)
    return {
        "edges-twice": Mistake(
            "Your answer is what you would get with each edge counted twice.", {"gamma": twice}
        ),
        "prior-halved": Mistake(
            "The neighbours count half as much as they should. A flip takes each edge's cost "
            "from -γ to +γ, which is a change of 2γ.",
            {"gamma": half},
        ),
        "data-halved": Mistake(
            "The image counts half as much as it should: (I + 1)² - (I - 1)² is 4I.", {"eta": half}
        ),
        "factor-2-lost": Mistake(
            "Your log-odds are half the right ones. They are the gap between two energies, those "
            "of -1 and of +1.",
            {"T": twice},
        ),
        "background": Mistake(
            "You return the probability of -1. Look at the sign in the exponent.", {"T": minus}
        ),
        "prior-sign": Mistake(
            "The neighbours push the wrong way: a +1 among them should make +1 more likely.",
            {"gamma": minus},
        ),
        "data-sign": Mistake(
            "The image pushes the wrong way: a bright pixel should make +1 more likely.",
            {"eta": minus},
        ),
        "T-ignored": Mistake("Your answer ignores T.", {"T": lambda _: 1}),
        "T-multiplied": Mistake("You multiply by T. Divide by it.", {"T": lambda T: 1 / T}),
        "T-on-one-term": Mistake(
            "T divides only the data term. Put brackets round the sum of both terms.",
            like=lambda **case: oracle(**case | {"gamma": case["gamma"] * case["T"]}),
        ),
        "zero-one": Mistake(
            "You count only the neighbours that are +1. Those that are -1 vote too, against.",
            {spins: lambda s: np.maximum(s, 0)},
        ),
        "log-odds": Mistake(
            "You return the log-odds. Turn them into a probability with equation (2.4).",
            like=lambda **case: np.log(oracle(**case)) - np.log1p(-oracle(**case)),
        ),
    }


OVERFLOW = (
    "Your formula is right for small numbers, but exp overflows on these. Write the sigmoid "
    "with tanh, as in equation (2.4)."
)
EXTREMES = [(1.0, 800.0, 1.0), (20.0, 1.0, 0.01)]

PROB_FOREGROUND = Exercise(
    "2.1",
    "Probability of foreground",
    "prob_foreground",
    cases=pixel_cases,
    oracle=one_pixel,
    atol=1e-8,
    mistakes=formula_mistakes(one_pixel, "neighbours")
    | {
        "overflow": Mistake(
            OVERFLOW,
            cases=lambda rng: (
                {"neighbours": np.full(3, s), "intensity": 0.9 * s, "gamma": g, "eta": e, "T": T}
                for g, e, T in EXTREMES
                for s in (1, -1)
            ),
        )
    },
    hints=[
        "First work out the log-odds $z$ from equation (2.3). It needs only the *sum* of the "
        "neighbours.",
        "Then turn $z$ into a probability with equation (2.4). `np.tanh` never overflows.",
    ],
)


def cold_cases(shapes: list[tuple[int, int]], **given: Callable[..., Any]) -> Cases:
    """With these weights no log-odds is within 80 of zero, so a sweep has one result."""
    return lambda rng: (
        {"s": random_spins(rng, shape), "image": random_image(rng, shape)}
        | {"gamma": 1000.0, "eta": 2200.0, "T": 1.0, "rng": rng.spawn(1)[0]}
        | given
        for shape in shapes
    )


SWEEP_MISTAKES = {
    "nothing-updated": Mistake(
        "You return the labelling as it was. Store the new spins in the array that you return.",
        like=lambda s, **_: s,
    ),
    "not-spins": Mistake(
        "Your result holds values other than -1 and +1. A comparison gives False or True, which "
        "are 0 and 1, so turn it into spins.",
        symptom=lambda got, _, **case: not np.isin(got, [-1, 1]).all(),
    ),
    "argmax": Mistake(
        "You always take the more probable spin. Sample instead: +1 if a uniform random number "
        "is below the probability."
    ),
    "one-random-number": Mistake(
        "Several pixels share one random number, which ties them together. Draw one for each."
    ),
    "T-ignored": Mistake("You sample as if T were 1. Pass T on."),
}
FLIPPED = "You choose +1 with the probability of -1. It is +1 if the random number is below p."


def raster(**case: Any) -> np.ndarray:
    return follow(reading_order(case["s"].shape), case)


def library_raster(
    s: np.ndarray, image: np.ndarray, gamma: float, eta: float, T: float, rng: Any, _: Any = None
) -> np.ndarray:
    return 2 * mrf.gibbs(mrf.ising(image, gamma, eta), 1, 0, T, (s > 0) * 1, rng=rng).labels - 1


RASTER_SWEEP = Exercise(
    "2.2",
    "A raster sweep",
    "raster_sweep",
    cases=cold_cases(
        [(2, 3), (3, 4), (1, 5), (4, 2), (1, 1), (5, 7), (8, 6), (3, 40), (40, 3), (12, 13)],
        prob_foreground=one_pixel,
    ),
    oracle=raster,
    verify=sweeps.verify_sweep(lambda shape: [reading_order(shape)], prob_foreground=one_pixel),
    library=library_raster,
    mistakes=SWEEP_MISTAKES
    | {
        "all-at-once": Mistake(
            "You read the neighbours from the old labelling, which updates all pixels at once. "
            "Read them from the array that you are writing to.",
            like=lambda **case: follow(all_at_once(case["s"].shape), case),
        ),
        "wraparound": Mistake(
            "Your grid wraps around: pixels on opposite borders count as neighbours.",
            like=lambda **case: follow(
                reading_order(case["s"].shape), case, wrap_back=True, wrap_on=True
            ),
        ),
        "negative-index": Mistake(
            "The top row and the left column get neighbours from the far side, because the index "
            "-1 means the last one. Leave out indices below 0.",
            like=lambda **case: follow(reading_order(case["s"].shape), case, wrap_back=True),
        ),
        "border-skipped": Mistake(
            "The pixels on the border never change. They have fewer neighbours, but they are "
            "redrawn like the rest.",
            like=lambda **case: follow(interior(case["s"].shape), case),
        ),
        "flipped": Mistake(FLIPPED, {"T": lambda T: -T}),
        "weights-swapped": Mistake(
            "You pass gamma and eta to prob_foreground in the wrong order.",
            like=lambda gamma, eta, **case: raster(gamma=eta, eta=gamma, **case),
        ),
    },
    hints=[
        "Start with `s = s.copy()`. In a loop over rows and columns, collect the neighbours' "
        "spins, get the probability, and overwrite `s[r, c]`.",
        "The candidates are `(r - 1, c)`, `(r + 1, c)`, `(r, c - 1)` and `(r, c + 1)`. Keep a "
        "candidate `(a, b)` if `0 <= a < H and 0 <= b < W`.",
        "`rng.random()` is uniform between 0 and 1, so `rng.random() < p` is true with "
        "probability `p`.",
    ],
)


def image_cases(rng: np.random.Generator) -> Iterator[Case]:
    for shape, T in [((1, 2), 2.0), ((2, 3), 0.8), ((3, 1), 1.5), ((1, 1), 1.0), ((5, 4), 2.5)]:
        case = {"s": random_spins(rng, shape), "image": random_image(rng, shape)}
        yield case | {"gamma": rng.choice([0.3, 0.7]), "eta": rng.choice([0.5, 1.3]), "T": T}


ALL_CONDITIONALS = Exercise(
    "2.3",
    "Every conditional at once",
    "all_conditionals",
    cases=image_cases,
    oracle=conditionals,
    library=sweeps.probabilities,
    atol=1e-8,
    mistakes=formula_mistakes(sweeps.probabilities, "s")
    | {
        "wraparound": Mistake(
            "Your grid wraps around, as np.roll does. Use neighbour_sum.",
            like=lambda **case: sweeps.probabilities(**case, wrap_back=True, wrap_on=True),
        ),
        "image-for-spins": Mistake(
            "You add up the neighbours' intensities. It is their spins that vote.",
            like=lambda s, **case: sweeps.probabilities(case["image"], **case),
        ),
        "overflow": Mistake(
            OVERFLOW,
            cases=lambda rng: (
                {"s": np.full((2, 2), s), "image": np.full((2, 2), 0.9 * s)}
                | {"gamma": gamma, "eta": eta, "T": T}
                for gamma, eta, T in EXTREMES
                for s in (1, -1)
            ),
        ),
    },
    hints=[
        "It is the formula of exercise 2.1, with arrays in place of numbers.",
        "`neighbour_sum(s)` takes the place of the sum of the neighbours, and `image` that of "
        "`intensity`.",
    ],
)


def checkerboard(
    s: np.ndarray,
    image: np.ndarray,
    gamma: float,
    eta: float,
    T: float,
    rng: Any,
    *_: Any,
    **__: Any,
) -> np.ndarray:
    case = {"s": s, "image": image, "gamma": gamma, "eta": eta, "T": T, "rng": rng}
    return follow(two_colours(image.shape)[0], case)


def swept_by(plans: Callable[[sweeps.Shape], Sequence[sweeps.Plan]], sign: int = 1) -> Callable:
    """Return a test of whether an answer is the result of one of these plans."""
    return lambda got, _, T, **case: any(
        np.array_equal(got, follow(plan, case | {"T": sign * T})) for plan in plans(got.shape)
    )


CHECKERBOARD_SWEEP = Exercise(
    "2.4",
    "A checkerboard sweep",
    "checkerboard_sweep",
    cases=cold_cases(
        [(4, 6), (5, 7), (1, 4), (3, 1), (1, 1), (9, 8), (16, 20)],
        all_conditionals=sweeps.probabilities,
    ),
    oracle=checkerboard,
    accept=swept_by(two_colours),
    verify=sweeps.verify_sweep(two_colours, all_conditionals=sweeps.probabilities),
    mistakes=SWEEP_MISTAKES
    | {
        "all-at-once": Mistake(
            "Both colours are drawn from the old labelling, which updates all pixels at once. "
            "Call all_conditionals again after the first colour has changed.",
            like=lambda **case: follow(all_at_once(case["s"].shape), case),
        ),
        "one-colour": Mistake(
            "Only one colour is updated. A sweep does both, one after the other.",
            symptom=swept_by(lambda shape: [plan[:1] for plan in two_colours(shape)]),
        ),
        "stripes": Mistake(
            "Your two colours form stripes, so some neighbours are updated together. The colour "
            "of a pixel is (row + column) % 2.",
            symptom=swept_by(lambda shape: two_colours(shape, (0, 1)) + two_colours(shape, (1, 0))),
        ),
        "flipped": Mistake(FLIPPED, symptom=swept_by(two_colours, sign=-1)),
    },
    hints=[
        "`rows, columns = np.indices(s.shape)` gives every pixel's coordinates, and "
        "`(rows + columns) % 2` is its colour.",
        "For each colour in turn: call `all_conditionals` on the *current* labelling, draw a new "
        "spin for every pixel, and keep only those of that colour.",
        "`np.where(rng.random(s.shape) < p, 1, -1)` draws the spins. A second `np.where` chooses "
        "between the new spin and the old one.",
    ],
)


def shift(s: np.ndarray) -> np.ndarray:
    """A sweep with no randomness: each spin moves on by one, and the last flips to the front."""
    flat = np.ravel(s)
    return np.append(-flat[-1], flat[:-1]).reshape(np.shape(s))


def shift_in_place(s: np.ndarray) -> np.ndarray:
    s[...] = shift(s)
    return s


def chain_cases(rng: np.random.Generator) -> Iterator[Case]:
    yield {"sweep": shift, "s": np.array([[-1, -1, -1]]), "burn_in": 1, "n": 4}
    for shape, burn_in, n in [((2, 3), 0, 1), ((2, 3), 2, 5), ((4, 3), 9, 4), ((5, 7), 10, 23)]:
        yield {"sweep": shift, "s": random_spins(rng, shape), "burn_in": burn_in, "n": n}


def average(sweep: Callable, s: np.ndarray, burn_in: int, n: int) -> np.ndarray:
    """Weigh the state after every sweep, the ones of the burn-in by zero."""
    s, mean = np.array(s), np.zeros(np.shape(s))
    for weight in np.repeat([0, 1 / n], [burn_in, n]):
        s = sweep(s)
        mean += weight * s
    return (1 + mean) / 2


SAMPLE_MARGINALS = Exercise(
    "2.5",
    "Marginals from a chain",
    "sample_marginals",
    cases=chain_cases,
    oracle=average,
    mistakes={
        "burn-in-kept": Mistake(
            "The states of the burn-in are in your average. Run those sweeps, but do not count "
            "them.",
            like=lambda sweep, s, burn_in, n: average(sweep, s, 0, burn_in + n),
        ),
        "no-burn-in": Mistake("You never run the burn-in.", {"burn_in": lambda _: 0}),
        "too-few-sweeps": Mistake(
            "You run n sweeps in all. The n that count come after the burn-in.",
            symptom=lambda got, _, sweep, s, burn_in, n: any(
                np.allclose(got, share * average(sweep, s, burn_in, max(n - burn_in, 1)))
                for share in (1, 1 - burn_in / n)
            ),
        ),
        "one-early": Mistake(
            "Your average starts one state too early. Sweep first, and then count.",
            like=lambda sweep, s, burn_in, n: average(sweep, -s, burn_in + s.size - 1, n),
        ),
        "divided-by-all": Mistake(
            "You divide by burn_in + n, but only n states were counted.",
            like=lambda **case: average(**case) * case["n"] / (case["burn_in"] + case["n"]),
        ),
        "mean-spin": Mistake(
            "You average the spins, which gives a number between -1 and 1. Count how often each "
            "is +1.",
            like=lambda **case: 2 * average(**case) - 1,
        ),
        "chain-restarted": Mistake(
            "Every sweep starts from the first labelling again. Keep its result: s = sweep(s).",
            {"burn_in": lambda _: 0, "n": lambda _: 1},
        ),
        "aliased": Mistake(
            "Your function fails if sweep overwrites the array that it is given. Start from a "
            "copy of s, and if you keep states in a list, keep copies: otherwise the list holds "
            "one array many times.",
            cases=lambda rng: (case | {"sweep": shift_in_place} for case in chain_cases(rng)),
        ),
    },
    hints=[
        "Copy `s`, and write two loops. The first only does `s = sweep(s)`, `burn_in` times.",
        "The second sweeps `n` times, and after each sweep adds `s == 1` to an array of counts.",
    ],
)


def trace_cases(rng: np.random.Generator) -> Iterator[Case]:
    yield {"traces": np.array([[1.0, 2, 6], [4, 7, 10]])}
    for M, n in [(3, 4), (4, 2), (5, 50)]:
        yield {"traces": (rng.normal(0, 3, (M, n)) + rng.normal(-100, 2, (M, 1))).round(2)}


def spreads(traces: np.ndarray, variance: Callable = statistics.variance) -> tuple[float, float]:
    """Return W and B."""
    rows = traces.tolist()
    return statistics.fmean(map(variance, rows)), variance(list(map(statistics.fmean, rows)))


def r_hat(traces: np.ndarray) -> float:
    """An analysis of variance: the ratio of its two mean squares is n B / W."""
    M, n = traces.shape
    within = np.square(traces - traces.mean(axis=1, keepdims=True)).sum()
    between = np.square(traces - traces.mean()).sum() - within
    return math.sqrt(1 + (between / (M - 1) / (within / (M * (n - 1))) - 1) / n)


def ratio(W: float, B: float, n: float) -> float:
    return math.sqrt(1 - 1 / n + B / W)


def population_variance(got: float, _: float, traces: np.ndarray) -> bool:
    both = spreads(traces), spreads(traces, statistics.pvariance)
    return any(np.isclose(got, ratio(a[0], b[1], traces.shape[1])) for a in both for b in both)


R_HAT = Exercise(
    "2.6",
    "Do the chains agree?",
    "r_hat",
    cases=trace_cases,
    oracle=r_hat,
    mistakes={
        "axes-swapped": Mistake(
            "You take the columns for the chains. Each chain is a row.", {"traces": np.transpose}
        ),
        "no-root": Mistake("The square root is missing.", like=lambda traces: r_hat(traces) ** 2),
        "standard-deviations": Mistake(
            "You use standard deviations. W and B are variances.",
            like=lambda traces: ratio(*spreads(traces, statistics.stdev), traces.shape[1]),
        ),
        "factor-missing": Mistake(
            "The factor (n - 1) / n is missing.",
            like=lambda traces: ratio(*spreads(traces), np.inf),
        ),
        "n-is-chains": Mistake(
            "You take the number of chains for n, which is the length of one chain.",
            like=lambda traces: ratio(*spreads(traces), len(traces)),
        ),
        "ddof": Mistake(
            "A variance is divided by the count, and not by one less. Pass ddof=1 to np.var, both "
            "for W and for B.",
            symptom=population_variance,
        ),
    },
    hints=[
        "`axis=1` runs along a chain, so `np.mean(traces, axis=1)` has one mean for each chain.",
        "$W$ is a mean of variances, and $B$ is a variance of means. Both need `ddof=1`.",
    ],
)

EXERCISES = [
    PROB_FOREGROUND,
    RASTER_SWEEP,
    ALL_CONDITIONALS,
    CHECKERBOARD_SWEEP,
    SAMPLE_MARGINALS,
    R_HAT,
]
