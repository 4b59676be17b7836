"""Checks for 08_annealing_mean_field_and_cuts."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import entr

from ..exercise import Case, Exercise, Mistake
from .spins import energy, labellings, pairs, random_image, random_spins

HALF_DATA = Mistake(
    "The data's field is 2 η I, and your factor 2 is missing.", change={"eta": lambda eta: eta / 2}
)


def descended(
    s: np.ndarray,
    image: np.ndarray,
    gamma: float,
    eta: float,
    wrap: bool = False,
    old: bool = False,
) -> np.ndarray:
    """Flip each pixel in turn if that lowers the energy of the whole image."""
    new = s.copy()
    for flip in 1 - 2 * np.eye(s.size, dtype=int).reshape(-1, *s.shape):
        seen = s if old else new
        before, after = energy(np.array([seen, seen * flip]), image, gamma, eta, wrap)
        new = new * flip if after < before - 1e-9 else new
    return new


def library_sweep(s: np.ndarray, image: np.ndarray, gamma: float, eta: float) -> np.ndarray:
    from ...inference.icm import icm
    from ...models import ising

    return 2 * icm(ising(image, gamma, eta), 1, s > 0, warn=False).labels - 1


def icm_cases(rng: np.random.Generator) -> Iterator[Case]:
    """With these weights no field is ever 0."""
    for shape in [(2, 2), (2, 3), (3, 3)] + [(3, 4), (6, 5), (5, 7)] * 4:
        s, image = random_spins(rng, shape), random_image(rng, shape)
        yield {"s": s, "image": image, "gamma": 0.7, "eta": 1.3}


ICM = Exercise(
    "8.1",
    "A sweep of ICM",
    "icm_sweep",
    cases=icm_cases,
    oracle=descended,
    library=library_sweep,
    mistakes={
        "all-at-once": Mistake(
            "Every pixel sees its neighbours' old spins. Two neighbours can then swap for ever. "
            "Read from the array that you are changing.",
            like=lambda **case: descended(**case, old=True),
        ),
        "half-data": Mistake(
            "The data count half as much as they should, against the neighbours. The field is "
            "γ times their sum, plus 2 η I.",
            change=HALF_DATA.change,
        ),
        "wraparound": Mistake(
            "Pixels on the border hear the opposite border. In numpy, index -1 wraps around.",
            like=lambda **case: descended(**case, wrap=True),
        ),
        "ties": Mistake(
            "A pixel whose field is exactly 0 should keep its spin. np.sign would make it 0.",
            cases=lambda rng: (
                {
                    "s": np.array([[x, x]]),
                    "image": np.array([[-x, x]]) / 2,
                    "gamma": 1.0,
                    "eta": 1.0,
                }
                for x in (1, -1)
            ),
        ),
    },
    hints=[
        "The loop is that of your Gibbs sweep in exercise 2.2, with no random number.",
        "`np.pad(s, 1)` is a copy with a border of zeros, so every pixel has four neighbours. "
        "Update it in place, and cut the border off at the end.",
    ],
)


def geometric(T_start: float, T_end: float, n: int) -> np.ndarray:
    return np.exp(np.linspace(np.log(T_start), np.log(T_end), n))


COOLING = Exercise(
    "8.2",
    "A cooling schedule",
    "cooling",
    cases=lambda rng: (
        {"T_start": start, "T_end": end, "n": n}
        for start, end, n in [(8.0, 2.0, 3), (3, rng.uniform(0.01, 0.3), 6), (2.0, 0.5, 2)]
    ),
    oracle=geometric,
    mistakes={
        "linear": Mistake(
            "You lower T by the same amount each sweep. Lower it by the same factor.",
            like=lambda T_start, T_end, n: np.linspace(T_start, T_end, n),
        ),
        "stops-short": Mistake(
            "The last temperature is not T_end. Between n sweeps there are n - 1 steps.",
            like=lambda T_start, T_end, n: geometric(T_start, T_end, n + 1)[:-1],
        ),
        "heats": Mistake(
            "Your schedule heats up. It should begin at T_start.",
            like=lambda **case: geometric(**case)[::-1],
        ),
    },
    hints=[
        "The exponent runs from 0 to 1 in `n` even steps.",
        "`np.arange(n) / (n - 1)` holds all the exponents.",
    ],
)


def mean_energy(m: np.ndarray, image: np.ndarray, gamma: float, eta: float) -> float:
    """The energy is linear in each spin, apart from the s^2 = 1 in the data term."""
    return float(energy(m, image, gamma, eta) + eta * np.sum(1 - m**2))


def free_energy(m: np.ndarray, image: np.ndarray, gamma: float, eta: float, T: float) -> float:
    return mean_energy(m, image, gamma, eta) - T * entr([(1 + m) / 2, (1 - m) / 2]).sum()


def mists(rng: np.random.Generator) -> Iterator[Case]:
    for shape, T in [((1, 2), 2.0), ((2, 3), 0.5), ((4, 3), 1.5)]:
        m, image = abs(random_image(rng, shape)), random_image(rng, shape)
        m[1:] *= random_spins(rng, m[1:].shape)
        yield {"m": m, "image": image, "gamma": 0.7, "eta": 0.4, "T": T}


T_IGNORED = Mistake("Your answer ignores T.", change={"T": lambda _: 1})
FREE_ENERGY = Exercise(
    "8.3",
    "The free energy",
    "free_energy",
    cases=mists,
    oracle=free_energy,
    mistakes={
        "doubled": Mistake(
            "Each edge is counted twice. Summing m times its neighbours' sum visits every edge "
            "from both ends.",
            change={"gamma": lambda gamma: 2 * gamma},
        ),
        "entropy-sign": Mistake(
            "The entropy has the wrong sign. Doubt should lower F: q log q is negative, and is "
            "added.",
            change={"T": np.negative},
        ),
        "T-ignored": T_IGNORED,
        "energy-of-the-mean": Mistake(
            "Your data term is (I - m)², the energy of the mean. The mean of the energy has 1 "
            "where that has m².",
            like=lambda m, eta, **rest: free_energy(m, eta=eta, **rest) - eta * np.sum(1 - m**2),
        ),
        "log-of-zero": Mistake(
            "This fails when a pixel is certain, with m = ±1. Leave out the terms with q = 0.",
            cases=lambda rng: (case | {"m": np.sign(case["m"])} for case in mists(rng)),
        ),
    },
    hints=[
        "Compute the three sums one by one. The first is exercise 1.1, with `m` in place of `s`.",
        "Gather all the probabilities, `(1 + m) / 2` and `(1 - m) / 2`, in one array `q`. Then "
        "`q[q > 0]` drops those that have no logarithm.",
    ],
)


def best_means(m: np.ndarray, image: np.ndarray, gamma: float, eta: float, T: float) -> np.ndarray:
    """Weigh each pixel's two spins by their mean costs."""
    i, j = pairs(m.shape)
    pull = np.bincount(i, m.flat[j], m.size) + np.bincount(j, m.flat[i], m.size)
    up, down = (eta * (image - s) ** 2 - gamma * s * pull.reshape(m.shape) for s in (1, -1))
    return 2 * np.exp(-np.logaddexp(0, (up - down) / T)) - 1


MEAN_FIELD = Exercise(
    "8.4",
    "The mean-field update",
    "best_means",
    cases=mists,
    oracle=best_means,
    mistakes={
        "half-data": HALF_DATA,
        "T-ignored": T_IGNORED,
        "log-odds": Mistake(
            "Your field is twice too large. Chapter 2's log-odds is twice the argument of tanh.",
            change={"T": lambda T: T / 2},
        ),
        "probability": Mistake(
            "You return the probability of +1. Return the mean spin, which lies in [-1, 1].",
            like=lambda **case: (1 + best_means(**case)) / 2,
        ),
    },
    hints=[
        "`neighbour_sum`, from the top of the chapter, works on any real numbers.",
        "Make the field of equation (8.2) from `m`, divide by `T`, and apply `np.tanh`.",
    ],
)


def network(unary: np.ndarray, edges: np.ndarray, penalty: float) -> np.ndarray:
    """Tie each node to the end that it prefers, as strongly as it prefers it."""
    N, preference = len(unary), unary @ [-1, 1]
    C = np.zeros((N + 2, N + 2))
    C[N, :N], C[:N, -1] = preference.clip(0), (-preference).clip(0)
    C[*edges.T] = C[*edges.T[::-1]] = penalty
    return C


def cut_costs(C: np.ndarray) -> np.ndarray:
    """Return the cost of every cut, less that of the first."""
    labels = labellings((len(C) - 2,)) > 0
    sink_side = np.column_stack([labels, np.tile([0, 1], (len(labels), 1))])
    costs = np.einsum("na,ab,nb->n", 1 - sink_side, C, sink_side)
    return costs - costs[0]


def cuts_like(**change: Any) -> Any:
    """Return a symptom: the cuts cost what those of a changed model do."""
    return lambda got, expected, **case: np.allclose(
        cut_costs(got), cut_costs(network(**case | {k: f(case[k]) for k, f in change.items()}))
    )


def cut_cases(rng: np.random.Generator) -> Iterator[Case]:
    for N, edges in [(2, [[0, 1]]), (3, [[1, 0], [1, 2]]), (5, [[0, 1], [3, 1], [0, 3], [2, 4]])]:
        unary = rng.choice(np.arange(1, 30), (N, 2), replace=False) / 10 - 4 * (N > 2)
        yield {"unary": unary, "edges": np.array(edges), "penalty": 3.5}


NETWORK = Exercise(
    "8.5",
    "From an energy to a network",
    "capacities",
    cases=cut_cases,
    oracle=network,
    accept=lambda got, expected, **_: (
        (got >= 0).all() and np.allclose(cut_costs(got), cut_costs(expected))
    ),
    mistakes={
        "labels-swapped": Mistake(
            "Each node pays for the label that it does not take. The arc from the source is cut "
            "when the node is on the sink's side, so it carries the cost of label 1.",
            symptom=cuts_like(unary=np.fliplr),
        ),
        "one-way": Mistake(
            "An edge has only one arc, so one of the two ways of disagreeing is free.",
            symptom=lambda got, expected, edges, **_: (
                (got[*edges.T] > 0) != (got[*edges.T[::-1]] > 0)
            ).all(),
        ),
        "shared": Mistake(
            "You share the penalty between an edge's two arcs. A cut pays for only one of them, "
            "so each needs the whole.",
            symptom=cuts_like(penalty=lambda penalty: penalty / 2),
        ),
        "negative": Mistake(
            "Some capacities are negative. Subtract each node's lower cost from both of its costs.",
            symptom=lambda got, *_, **__: (got < 0).any(),
        ),
        "clipped": Mistake(
            "You cut negative costs off at 0, which changes the model. Shift both of a node's "
            "costs by the same amount.",
            symptom=cuts_like(unary=lambda unary: unary.clip(0)),
        ),
    },
    hints=[
        "Start from zeros. Arcs from the source fill part of row `N`, and arcs to the sink part "
        "of column `N + 1`.",
        "`C[N, i]` comes from `unary[i, 1]` and `C[i, N + 1]` from `unary[i, 0]`, each less "
        "`unary[i].min()`. Then give every edge both `C[i, j]` and `C[j, i]`.",
    ],
)


def reached(C: np.ndarray, flow: np.ndarray, source: int) -> np.ndarray:
    from scipy.sparse.csgraph import shortest_path

    return np.isfinite(shortest_path(np.ascontiguousarray(flow < C), indices=source))


def flows(rng: np.random.Generator) -> Iterator[Case]:
    """Two paths, one that needs a pipe turned down, and then random networks."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import maximum_flow

    line = np.diag([5, 4, 2], 1)
    detour = np.zeros((5, 5), int)
    detour[[0, 1, 0, 2, 3], [1, 3, 2, 3, 4]] = [1, 1, 2, 2, 2]
    networks = [(line, 0, 3), (line[::-1, ::-1], 3, 0), (detour, 0, 4)]
    for M in (6, 8, 12, 12):
        networks.append((rng.integers(1, 6, (M, M)) * (rng.random((M, M)) < 0.35), M - 2, M - 1))
    for C, source, sink in networks:
        flow = maximum_flow(csr_array(C.astype(np.int32)), source, sink).flow.toarray()
        yield {"C": C, "flow": flow, "source": source}


CUT = Exercise(
    "8.6",
    "From a flow to a cut",
    "source_side",
    cases=flows,
    oracle=reached,
    mistakes={
        "one-step": Mistake(
            "You find only the source's own neighbours. Go on from each node that you reach.",
            like=lambda C, flow, source: (flow < C)[source] | (np.arange(len(C)) == source),
        ),
        "flow-ignored": Mistake(
            "You walk through arcs that are full. Only spare capacity counts.",
            change={"flow": np.zeros_like},
        ),
        "arcs-only": Mistake(
            "You step only along arcs. You may also step against an arc that carries flow: "
            "there C is 0 and the flow is negative.",
            like=lambda C, flow, source: reached(C, flow.clip(0), source),
        ),
        "backwards": Mistake(
            "You follow the steps backwards. Row a holds the steps that leave node a.",
            change={"C": np.transpose, "flow": np.transpose},
        ),
    },
    hints=[
        "`C - flow > 0` is a table of the steps that are allowed. Row `a` says where you can go "
        "from `a`.",
        "Keep a list of nodes to visit, which starts with the source. Take one off, and add "
        "those that it leads to, unless they have been reached already.",
    ],
)

EXERCISES = [ICM, COOLING, FREE_ENERGY, MEAN_FIELD, NETWORK, CUT]
