"""Checks for 04_discrete_interpolation."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from scipy.linalg import toeplitz

from ..exercise import Case, Exercise, Mistake
from .chains import costs, pooled, proportions, random_potentials, settled_messages

Readings = Sequence[int | None]
Pair = tuple[np.ndarray, np.ndarray]
SCORES = toeplitz([5.0, 4, 3, 2, 1])


def looked_up(table: np.ndarray, readings: Readings, missing: float = 1) -> np.ndarray:
    """Return each reading's row of a table."""
    return np.vstack([np.full(5, missing), table])[[y or 0 for y in readings]]


def evidence(readings: Readings, power: int) -> np.ndarray:
    return looked_up(SCORES**power, readings)


def evidence_cases(rng: np.random.Generator) -> Iterator[Case]:
    yield {"readings": [1], "power": 2}
    yield {"readings": [3, None], "power": 4}
    for power in [1, 2, 3, 4]:
        options: list[int | None] = [1, 2, 3, 4, 5, None, None]
        yield {"readings": [options[k] for k in rng.permutation(7)], "power": power}


VALUES = np.arange(1, 6)
EVIDENCE = Exercise(
    "4.1",
    "The sensor models",
    "evidence",
    cases=evidence_cases,
    oracle=evidence,
    mistakes={
        "labels-for-values": Mistake(
            "You compare the reading with the labels 0 to 4. Column k stands for the value k + 1.",
            like=lambda readings, power: looked_up(
                toeplitz([4.0, 3, 2, 1, 0], [4, 5, 4, 3, 2]) ** power, readings
            ),
        ),
        "missing-is-zero": Mistake(
            "A position without a reading gets zeros, which forbid every value. It should get "
            "ones, which prefer none.",
            like=lambda readings, power: looked_up(SCORES**power, readings, missing=0),
        ),
        "no-absolute": Mistake(
            "The absolute value is missing, so values below the reading score more than it does.",
            like=lambda readings, power: looked_up(
                (5.0 - VALUES + VALUES[:, None]) ** power, readings
            ),
        ),
        "power-ignored": Mistake(
            "You always square. Use the argument power.", change={"power": lambda _: 2}
        ),
        "normalised": Mistake(
            "The ratios are right, but keep the scores as equation (4.1) gives them: potentials "
            "need not add up to 1.",
            symptom=lambda got, expected, **_: np.allclose(proportions(got), proportions(expected)),
        ),
    },
    hints=[
        "Start from an `(N, 5)` array of ones, and replace row `i` only if "
        "`readings[i] is not None`.",
        "The five values are `np.arange(1, 6)`. Put that array in the place of $v$ in equation "
        "(4.1) to get a whole row at once.",
    ],
)


def two_level(diagonal: float, elsewhere: float, K: int) -> np.ndarray:
    return toeplitz([diagonal] + [elsewhere] * (K - 1)).astype(float)


TIGHTNESS = Exercise(
    "4.2",
    "The tightness matrix",
    "tightness_matrix",
    cases=lambda rng: (
        {"t": t, "K": K}
        for t, K in [(10, 2), (4, 5), (rng.integers(2, 9) + 0.5, 3), (0.25, 4), (1, 3), (6, 1)]
    ),
    oracle=lambda t, K: two_level(t, 1, K),
    mistakes={
        "zeros": Mistake(
            "Zeros off the diagonal forbid neighbours to differ at all. Those entries are 1.",
            like=lambda t, K: two_level(t, 0, K),
        ),
        "one-too-many": Mistake(
            "Your diagonal is t + 1: you add t to entries that are already 1.",
            change={"t": lambda t: t + 1},
        ),
        "inverted": Mistake(
            "You reward disagreement. A potential is large for what is likely, so t belongs on "
            "the diagonal.",
            like=lambda t, K: two_level(1, t, K),
        ),
        "integers": Mistake(
            "Your array holds integers, so a tightness such as 2.5 is cut short. Use floats.",
            change={"t": int},
        ),
    },
    hints=[
        "Start from a `(K, K)` array of ones. Only the entries `[k, k]` need to change.",
        "`np.fill_diagonal` changes them in place, or you can add a multiple of `np.eye(K)`.",
    ],
)


def one_round(phi: np.ndarray, psi: np.ndarray, forward: np.ndarray, backward: np.ndarray) -> Pair:
    """Sum out either end of each edge's joint table, with the other end's evidence left off."""
    left, right = pooled(phi, forward)[:-1, :, None], pooled(phi, backward)[1:, None, :]
    flat = np.ones((1, len(psi)))
    joined = np.vstack([flat, (left * psi).sum(1)]), np.vstack([(psi * right).sum(2), flat])
    return proportions(joined[0]), proportions(joined[1])


def round_cases(rng: np.random.Generator) -> Iterator[Case]:
    for N, K in [(2, 2), (3, 2), (4, 3), (1, 2), (5, 5)]:
        phi, forward, backward = (random_potentials(rng, N, K) for _ in range(3))
        forward[0] = backward[-1] = 1
        messages = {"forward": proportions(forward), "backward": proportions(backward)}
        yield {"phi": phi, "psi": random_potentials(rng, K, K), **messages}


def has_swept(got: Pair, expected: Pair, phi: np.ndarray, psi: np.ndarray, **_: np.ndarray) -> bool:
    """Has a message gone further in one round than it should?"""
    return any(
        np.allclose(yours, settled) and not np.allclose(yours, right)
        for yours, right, settled in zip(got, expected, settled_messages(phi, psi))
    )


PARALLEL_ROUND = Exercise(
    "4.3",
    "A parallel round",
    "parallel_round",
    cases=round_cases,
    oracle=one_round,
    mistakes={
        "backward-transposed": Mistake(
            "The backward messages read the table the wrong way round: their sender is psi's "
            "column. A symmetric table, such as a tightness matrix, would hide this.",
            like=lambda psi, **rest: (
                one_round(psi=psi, **rest)[0],
                one_round(psi=psi.T, **rest)[1],
            ),
        ),
        "forward-transposed": Mistake(
            "The forward messages read the table the wrong way round: their sender is psi's "
            "row. A symmetric table, such as a tightness matrix, would hide this.",
            like=lambda psi, **rest: (
                one_round(psi=psi.T, **rest)[0],
                one_round(psi=psi, **rest)[1],
            ),
        ),
        "transposed": Mistake(
            "The table is transposed in both directions. Its row is the left node's label.",
            change={"psi": np.transpose},
        ),
        "echo": Mistake(
            "Each node sends its whole belief, which includes what the recipient told it. A "
            "message to the right uses only what came from the left, and the other way round.",
            like=lambda phi, psi, forward, backward: one_round(
                phi, psi, forward * backward, forward * backward
            ),
        ),
        "no-unary": Mistake("The sender's own evidence is left out.", change={"phi": np.ones_like}),
        "not-relayed": Mistake(
            "The old messages are not used, so news never travels further than one edge.",
            change={"forward": np.ones_like, "backward": np.ones_like},
        ),
        "starts-at-zero": Mistake(
            "An end node hears zeros from its missing neighbour. Keep that row flat, at 1 / K.",
            symptom=lambda got, *_, **__: not (got[0][0] > 0).any() or not (got[1][-1] > 0).any(),
        ),
        "not-normalised": Mistake(
            "The ratios are right, but every row, the flat ones too, should add up to 1.",
            symptom=lambda got, expected, **_: np.allclose(proportions(np.array(got)), expected),
        ),
        "sequential": Mistake(
            "You use messages from this same round, which makes it a sweep. Read only the old "
            "arrays, and write only the new ones.",
            symptom=has_swept,
        ),
        "recipient-unary": Mistake(
            "Each message uses the recipient's evidence. It should use the sender's.",
            like=lambda phi, **rest: (
                one_round(np.roll(phi, -1, axis=0), **rest)[0],
                one_round(np.roll(phi, 1, axis=0), **rest)[1],
            ),
        ),
    },
    hints=[
        "Make two new arrays. Row `i + 1` of the new `forward` depends only on `phi[i]` and the "
        "old `forward[i]`.",
        "`(phi * forward)[:-1]` holds what each sender knows, one to a row, and a matrix "
        "product with `psi` sums all the senders out at once.",
        "For the other direction the senders are rows `[1:]`, the recipients are rows `[:-1]`, "
        "and the table is `psi.T`. Normalise all the rows at the end.",
    ],
)


def read_out(phi: np.ndarray, forward: np.ndarray, backward: np.ndarray) -> Pair:
    """The mean of a positive whole number v is the sum over k >= 1 of P(v >= k)."""
    beliefs = pooled(phi, forward, backward)
    return beliefs, beliefs[:, ::-1].cumsum(axis=1).sum(axis=1)


def with_means(wrong_means: Callable[..., np.ndarray]) -> Callable[..., Pair]:
    return lambda **case: (read_out(**case)[0], wrong_means(*read_out(**case)))


READ_OUT = Exercise(
    "4.4",
    "Beliefs and posterior means",
    "read_out",
    cases=lambda rng: (
        dict(zip(["phi", "forward", "backward"], random_potentials(rng, 3, N, K)))
        for N, K in [(1, 2), (2, 3), (3, 5), (5, 5)]
    ),
    oracle=read_out,
    mistakes={
        "labels-for-values": Mistake(
            "Your means are 1 too low: you average the labels, which start at 0. The values "
            "start at 1.",
            like=with_means(lambda beliefs, means: means - 1),
        ),
        "modes": Mistake(
            "You return the most probable value. The mean weights every value by its belief.",
            like=with_means(lambda beliefs, means: beliefs.argmax(axis=1) + 1),
        ),
        "divided-by-K": Mistake(
            "You divide by the number of values, but the beliefs already add up to 1.",
            like=with_means(lambda beliefs, means: means / beliefs.shape[1]),
        ),
        "no-unary": Mistake(
            "The beliefs leave out each position's own evidence.", change={"phi": np.ones_like}
        ),
        "not-normalised": Mistake(
            "Each row of beliefs should add up to 1 before you take the mean.",
            symptom=lambda got, expected, **_: (
                np.allclose(proportions(got[0]), expected[0])
                and not np.allclose(got[0], expected[0])
            ),
        ),
    },
    hints=[
        "The beliefs are those of exercise 3.4: a product of three arrays, with rows normalised.",
        "Column `k` stands for the value `k + 1`, so weight the columns by `np.arange(1, K + 1)` "
        "and add them up.",
    ],
)

Cost = Callable[[int, int], float]


def potential(cost: Cost, K: int, T: float) -> np.ndarray:
    left, right = np.indices((K, K)) + 1
    return np.e ** (np.vectorize(cost, otypes=[float])(left, right) / -T)


def uphill(rise: float, drift: float) -> Cost:
    """Return a cost that is not symmetric, and that depends on more than the difference."""

    def cost(left: int, right: int) -> float:
        return rise * abs(right - left) + drift * right

    return cost


POTENTIAL = Exercise(
    "4.5",
    "From a cost to a potential",
    "potential_from_cost",
    cases=lambda rng: (
        {"cost": uphill(rng.uniform(0.5, 1), rng.uniform(0.1, 0.4)), "K": K, "T": T}
        for K, T in [(2, 2.0), (3, 0.5), (5, 1.0), (1, 3.0)]
    ),
    oracle=potential,
    mistakes={
        "sign": Mistake(
            "A high cost should give a small potential: the exponent needs a minus sign.",
            change={"T": lambda T: -T},
        ),
        "T-ignored": Mistake("Your answer ignores T.", change={"T": lambda _: 1}),
        "T-multiplied": Mistake(
            "You multiply the cost by T. Divide by it.", change={"T": lambda T: 1 / T}
        ),
        "transposed": Mistake(
            "The table is transposed. The row is the left value, which is cost's first argument.",
            like=lambda **case: potential(**case).T,
        ),
        "labels-for-values": Mistake(
            "You give cost the labels 0 to K - 1. It takes the values 1 to K.",
            change={"cost": lambda cost: lambda left, right: cost(left - 1, right - 1)},
        ),
    },
    hints=[
        "First fill a `(K, K)` table of costs, with two loops. Entry `[a, b]` is about the "
        "values `a + 1` and `b + 1`.",
        "That entry is `cost(a + 1, b + 1)`. Then apply equation (4.6) to the whole table.",
    ],
)


def cost_table(psi: np.ndarray, T: float) -> np.ndarray:
    """How much less likely is each pair than the best one?"""
    return T * np.subtract.outer(costs(psi), costs(psi).ravel()).max(axis=-1)


COST = Exercise(
    "4.6",
    "From a potential to a cost",
    "cost_from_potential",
    cases=lambda rng: (
        {"psi": random_potentials(rng, K, K) + 1, "T": T}
        for K, T in [(2, 2.0), (3, 0.5), (5, 1.0), (1, 3.0)]
    ),
    oracle=cost_table,
    mistakes={
        "sign": Mistake(
            "A large potential should give a low cost: the logarithm needs a minus sign.",
            change={"psi": np.reciprocal},
        ),
        "T-ignored": Mistake("Your answer ignores T.", change={"T": lambda _: 1}),
        "T-divided": Mistake(
            "You divide by T. Going this way, multiply by it.", change={"T": lambda T: 1 / T}
        ),
        "each-row": Mistake(
            "You shift each row by its own constant, which changes the model. Use one constant "
            "for the whole table.",
            change={"psi": lambda psi: psi / psi.max(axis=1, keepdims=True)},
        ),
        "not-shifted": Mistake(
            "The differences are right. Now shift the table so that its lowest cost is 0.",
            symptom=lambda got, expected, **_: np.ptp(got - expected) < 1e-9,
        ),
    },
    hints=[
        "Solve $\\psi = e^{-V/T}$ for $V$. `np.log` is the natural logarithm.",
        "Then subtract the smallest entry of the whole table from every entry.",
    ],
)

EXERCISES = [EVIDENCE, TIGHTNESS, PARALLEL_ROUND, READ_OUT, POTENTIAL, COST]
