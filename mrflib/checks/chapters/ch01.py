"""Checks for 01_energy_functions."""

from collections.abc import Iterator

import numpy as np

from ...models import ising
from ..exercise import Case, Exercise, Mistake
from .spins import energy, labellings, pairs, random_image, random_spins

SHAPES = [(1, 2), (2, 3), (3, 1), (1, 1), (3, 3), (4, 7), (6, 5)]


def prior_cases(rng: np.random.Generator) -> Iterator[Case]:
    yield {"s": np.ones((3, 3), dtype=int), "gamma": 1.0}
    for shape in SHAPES:
        yield {"s": random_spins(rng, shape), "gamma": rng.choice([0.3, 0.7, 1.5, 2.5])}


def prior(s: np.ndarray, gamma: float) -> float:
    return float(energy(s, 0, gamma, 0))


def disagreements(s: np.ndarray) -> int:
    return int(np.count_nonzero(np.subtract(*s.ravel()[pairs(s.shape)])))


PRIOR_ENERGY = Exercise(
    "1.1",
    "The prior energy",
    "prior_energy",
    cases=prior_cases,
    oracle=prior,
    forbid=("energy",),
    mistakes={
        "edges-twice": Mistake(
            "Each edge is counted twice, once from each of its ends.",
            change={"gamma": lambda gamma: 2 * gamma},
        ),
        "edges-halved": Mistake(
            "Your answer is half the right one. Halve only if you counted each edge twice.",
            change={"gamma": lambda gamma: gamma / 2},
        ),
        "sign": Mistake(
            "The sign is flipped: neighbours that agree should lower the energy.",
            change={"gamma": lambda gamma: -gamma},
        ),
        "gamma-ignored": Mistake("Your answer ignores γ.", change={"gamma": lambda _: 1}),
        "wraparound": Mistake(
            "Your grid wraps around: pixels on opposite borders count as neighbours.",
            like=lambda s, gamma: energy(s, 0, gamma, 0, wrap=True),
        ),
        "horizontal-only": Mistake(
            "Only the horizontal edges are counted.",
            like=lambda s, gamma: energy(s[:, None, :], 0, gamma, 0).sum(),
        ),
        "vertical-only": Mistake(
            "Only the vertical edges are counted.",
            like=lambda s, gamma: energy(s.T[:, None, :], 0, gamma, 0).sum(),
        ),
        "last-row-and-column": Mistake(
            "The edges along the last row and the last column are missing. A pixel in the last "
            "row has no neighbour below, but it still has one to its right.",
            like=lambda s, gamma: prior(s, gamma) - prior(s[-1:], gamma) - prior(s[:, -1:], gamma),
        ),
        "agreements-only": Mistake(
            "You reward agreement but do not charge for disagreement, which costs +γ.",
            like=lambda s, gamma: prior(s, gamma) - gamma * disagreements(s),
        ),
    },
    hints=[
        "Every edge is horizontal or vertical. Sum the two kinds separately.",
        "To meet each edge once, pair each pixel only with its right and its lower neighbour.",
        "`s[:, :-1] * s[:, 1:]` holds $s_i s_j$ for every horizontal edge, once each.",
    ],
)


def data_cases(rng: np.random.Generator) -> Iterator[Case]:
    for shape in SHAPES:
        s, image = random_spins(rng, shape), random_image(rng, shape)
        yield {"s": s, "image": image, "eta": rng.choice([0.5, 2.0, 3.0])}


DATA_ENERGY = Exercise(
    "1.2",
    "The data energy",
    "data_energy",
    cases=data_cases,
    oracle=lambda s, image, eta: float(energy(s, image, 0, eta)),
    forbid=("energy",),
    mistakes={
        "eta-ignored": Mistake("Your answer ignores η.", change={"eta": lambda _: 1}),
        "sign": Mistake(
            "The sign is flipped: a label that fits badly should raise the energy.",
            change={"eta": lambda eta: -eta},
        ),
        "mean": Mistake(
            "You average over the pixels. Each one adds its own cost, so take the sum.",
            like=lambda s, image, eta: energy(s, image, 0, eta) / s.size,
        ),
        "square-of-sum": Mistake(
            "You square the sum, so errors cancel. Square each difference first.",
            like=lambda s, image, eta: eta * np.sum(image - s) ** 2,
        ),
        "absolute": Mistake(
            "You add the absolute differences. This model squares them.",
            like=lambda s, image, eta: eta * np.abs(image - s).sum(),
        ),
    },
    hints=[
        "No neighbours are involved: `image - s` holds every pixel's difference.",
        "Square the differences with `** 2`, add them with `np.sum`, and then multiply by `eta`.",
    ],
)


def distribution(energies: np.ndarray, T: float) -> np.ndarray:
    """The ratio of two probabilities is known, and that fixes them all."""
    return np.exp(-np.logaddexp.reduce(np.subtract.outer(energies, energies) / T, axis=1))


GIBBS_DISTRIBUTION = Exercise(
    "1.3",
    "From energies to probabilities",
    "gibbs_distribution",
    cases=lambda rng: (
        {"energies": rng.permutation(np.arange(-20, 40))[:n] / 10, "T": T}
        for n, T in [(2, 2.0), (3, 0.5), (1, 1.0), (8, 1.0), (30, 3.0)]
    ),
    oracle=distribution,
    forbid=("softmax",),
    mistakes={
        "sign": Mistake(
            "You favour high energies. The exponent is minus the energy over T.",
            change={"T": lambda T: -T},
        ),
        "T-ignored": Mistake("Your answer ignores T.", change={"T": lambda _: 1}),
        "T-multiplied": Mistake(
            "You multiply the energies by T. Divide by it.", change={"T": lambda T: 1 / T}
        ),
        "not-normalised": Mistake(
            "The ratios are right, but the numbers do not add up to 1. Divide by their sum.",
            symptom=lambda got, expected, **_: np.allclose(got / got.sum(), expected),
        ),
        "overflow": Mistake(
            "Your formula is right for small energies, but exp overflows or underflows on these. "
            "Subtract the lowest energy from all of them first.",
            cases=lambda rng: (
                {"energies": np.array(energies) + rng.integers(5), "T": T}
                for energies, T in [([2e3, 2001], 1), ([-2e3, -2001], 2), ([-20.0, 0, 20], 0.01)]
            ),
        ),
    },
    hints=[
        "Work out a weight $e^{-E/T}$ for each labelling, and divide the weights by their sum.",
        "Adding a constant to every energy changes no probability. After "
        "`energies - np.min(energies)`, the largest weight is exactly 1.",
    ],
)


def marginal_cases(rng: np.random.Generator) -> Iterator[Case]:
    yield {"labellings": labellings((1, 2)), "probabilities": np.array([0.1, 0.2, 0.3, 0.4])}
    for shape in [(2, 1), (2, 2), (2, 3)]:
        every = rng.permutation(labellings(shape))
        yield {"labellings": every, "probabilities": rng.dirichlet(np.ones(len(every)))}


def marginals(labellings: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """The mean of a spin is P(+1) - P(-1)."""
    return (1 + np.average(labellings, axis=0, weights=probabilities)) / 2


MARGINALS = Exercise(
    "1.4",
    "Marginals by enumeration",
    "foreground_marginals",
    cases=marginal_cases,
    oracle=marginals,
    mistakes={
        "mean-spin": Mistake(
            "You return the average of the spin, which lies between -1 and 1. Add up only the "
            "probabilities of the labellings in which the pixel is +1.",
            like=lambda **case: 2 * marginals(**case) - 1,
        ),
        "background": Mistake(
            "You return the probability of background, -1.",
            change={"labellings": lambda labellings: -labellings},
        ),
        "unweighted": Mistake(
            "You count all labellings alike. Weight each one by its probability.",
            change={"probabilities": np.ones_like},
        ),
        "mean": Mistake(
            "You divide by the number of labellings, but the probabilities already add up to 1.",
            like=lambda **case: marginals(**case) / len(case["labellings"]),
        ),
    },
    hints=[
        "Start from an `(H, W)` array of zeros, and go through `zip(labellings, probabilities)`.",
        "`s == 1` is true at the foreground pixels of one labelling, so `p * (s == 1)` is what "
        "that labelling adds to every pixel's marginal.",
    ],
)


def joint_cases(rng: np.random.Generator) -> Iterator[Case]:
    yield {"joint": np.array([[0.1, 0.2], [0.3, 0.4]]), "i": 0}
    for shape, i in [((2, 2), 1), ((2, 2, 2), 0), ((2, 2, 2), 1), ((2, 3, 4), 2), ((2,) * 5, 3)]:
        yield {"joint": rng.dirichlet(np.ones(np.prod(shape))).reshape(shape), "i": i}


def conditional(joint: np.ndarray, i: int) -> np.ndarray:
    """Weigh each labelling against those that agree with it everywhere else."""
    rest = np.delete(np.indices(joint.shape).reshape(joint.ndim, -1).T, i, axis=1)
    agree = (rest[:, None] == rest[None]).all(axis=-1)
    return joint / (agree @ joint.ravel()).reshape(joint.shape)


def others(joint: np.ndarray, i: int) -> tuple[int, ...]:
    return tuple(axis for axis in range(joint.ndim) if axis != i)


CONDITIONAL = Exercise(
    "1.5",
    "One variable, given the rest",
    "conditional",
    cases=joint_cases,
    oracle=conditional,
    mistakes={
        "reversed": Mistake(
            "You have the rest given variable i. The sum in the denominator runs over axis i, "
            "and over no other.",
            like=lambda joint, i: joint / joint.sum(others(joint, i), keepdims=True),
        ),
        "axes-misaligned": Mistake(
            "The sum has lost axis i, so numpy lines it up with the wrong axes when you divide. "
            "Keep that axis with keepdims=True.",
            like=lambda joint, i: joint / joint.sum(i),
        ),
        "first-axis": Mistake(
            "You always use the first axis, whatever i is.", change={"i": lambda _: 0}
        ),
        "last-axis": Mistake(
            "You always use the last axis, whatever i is.", change={"i": lambda _: -1}
        ),
        "joint": Mistake(
            "You return the joint distribution as it was. Sum over axis i alone, not over all.",
            like=lambda joint, i: joint,
        ),
    },
    hints=[
        "The denominator of equation (1.8) is the joint distribution with variable $i$ summed out.",
        "`np.sum(joint, axis=i, keepdims=True)` leaves axis `i` with length 1, so it lines up "
        "with `joint` when you divide.",
    ],
)


def tables(image: np.ndarray, gamma: float, eta: float) -> tuple[np.ndarray, np.ndarray]:
    model = ising(image, gamma, eta)
    return model.unary.reshape(*image.shape, 2), model.pairwise


COST_TABLES = Exercise(
    "1.6",
    "The model as tables",
    "cost_tables",
    cases=lambda rng: (
        {"image": random_image(rng, shape), "gamma": rng.choice([0.5, 1.5]), "eta": eta}
        for shape, eta in [((1, 1), 2.0), ((2, 2), 3.0), ((2, 3), 0.25), ((5, 4), 1.0)]
    ),
    oracle=tables,
    forbid=("ising",),
    mistakes={
        "labels-swapped": Mistake(
            "The two labels are swapped in the unary costs. Label 0 is the spin -1.",
            change={"image": lambda image: -image},
        ),
        "labels-for-spins": Mistake(
            "You compare the image with the labels 0 and 1. Compare it with the spins -1 and +1.",
            symptom=lambda got, _, image, gamma, eta: np.allclose(
                got[0], eta * (image[..., None] - [0, 1]) ** 2
            ),
        ),
        "sign": Mistake(
            "The pairwise table has the wrong sign: equal labels should cost less.",
            change={"gamma": lambda gamma: -gamma},
        ),
        "eta-ignored": Mistake("The unary costs ignore η.", change={"eta": lambda _: 1}),
        "potentials": Mistake(
            "You return the potentials exp(-cost). The costs themselves are wanted.",
            like=lambda **case: tuple(np.exp(-table) for table in tables(**case)),
        ),
        "shifted": Mistake(
            "Your pairwise table differs from equation (1.12) by a constant. That gives the same "
            "distribution, but not the same energies as prior_energy.",
            symptom=lambda got, expected, **_: (
                np.ptp(got[1] - expected[1]) < 1e-9 and not np.allclose(got[1], expected[1])
            ),
        ),
        "half-gap": Mistake(
            "In your table, disagreeing costs γ more than agreeing. The product of two spins "
            "goes from +1 to -1, so the gap is 2γ.",
            symptom=lambda got, expected, **_: np.ptp(2 * got[1] - expected[1]) < 1e-9,
        ),
    },
    hints=[
        "`unary[r, c, 0]` is the data cost of pixel `(r, c)` if its spin is $-1$, and "
        "`pairwise[0, 1]` is the prior cost of an edge between a $-1$ and a $+1$.",
        "Make one `(H, W)` array of costs for each spin, and join them with "
        "`np.stack([..., ...], axis=-1)`. The four pairwise costs can be written out.",
    ],
)

EXERCISES = [PRIOR_ENERGY, DATA_ENERGY, GIBBS_DISTRIBUTION, MARGINALS, CONDITIONAL, COST_TABLES]
