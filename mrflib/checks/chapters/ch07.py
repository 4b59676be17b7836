"""Checks for 07_contours."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..exercise import Case, Exercise, Mistake
from .springs import beyond_the_end, joint_precision

Pair = tuple[np.ndarray, np.ndarray]


def angles(points: np.ndarray) -> np.ndarray:
    """To divide complex steps is to subtract their directions."""
    z = points @ [1, 1j]
    steps = np.diff([z[-1], *z, z[0]])
    return np.angle(steps[1:] / steps[:-1])


def polygons(rng: np.random.Generator) -> Iterator[Case]:
    yield {"points": np.array([[0.0, 0], [4, 0], [0, 3]])}
    yield {"points": np.array([[0.0, 0], [4, 1], [1, 1], [1, 5]])}
    for N in (5, 9):
        yield {"points": rng.normal(size=(N, 2))}


ANGLES = Exercise(
    "7.1",
    "Turning angles",
    "turning_angles",
    cases=polygons,
    oracle=angles,
    mistakes={
        "sign": Mistake(
            "The sign is flipped: a left turn is positive. The cross product is a_x b_y - a_y b_x, "
            "with a the step that arrives and b the step that leaves.",
            like=lambda points: -angles(points),
        ),
        "unsigned": Mistake(
            "Your angles are never negative. A dot product alone cannot tell left from right.",
            like=lambda points: abs(angles(points)),
        ),
        "next-point": Mistake(
            "Entry i holds the turn at point i + 1. The step that arrives at i starts at i - 1.",
            like=lambda points: np.roll(angles(points), -1),
        ),
        "previous-point": Mistake(
            "Entry i holds the turn at point i - 1. The step that leaves i ends at i + 1.",
            like=lambda points: np.roll(angles(points), 1),
        ),
        "arctan": Mistake(
            "Turns of more than a right angle come out wrong. Use np.arctan2(cross, dot), since "
            "their quotient loses the quadrant.",
            like=lambda points: np.arctan(np.tan(angles(points))),
            symptom=lambda got, expected, **_: (
                np.allclose(np.sin(2 * got), np.sin(2 * expected)) and abs(got).max() < 1.571
            ),
        ),
        "not-wrapped": Mistake(
            "Some angles are off by a whole turn, as happens when two directions are subtracted. "
            "Bring them between -π and π.",
            symptom=lambda got, expected, **_: np.allclose(np.exp(1j * got), np.exp(1j * expected)),
        ),
    },
    hints=[
        "Row `i` of `np.roll(points, 1, axis=0)` is point `i - 1`, and rolling by `-1` gives "
        "point `i + 1`.",
        "Make the `(N, 2)` arrays of arriving and leaving steps. `np.arctan2` takes the cross "
        "product first, and the dot product second.",
    ],
)


def shift(N: int, ring: bool = True) -> np.ndarray:
    """Return the matrix that gives each point the value of the one before it."""
    return np.eye(N, k=-1) + ring * np.eye(N, k=N - 1)


def descended(
    m: np.ndarray, h: np.ndarray, gamma: float, step: float, ring: bool = True, limit: float = 1
) -> np.ndarray:
    coupling = gamma * (shift(len(m), ring) + shift(len(m), ring).T)
    moved = m + step * (h + coupling @ m)
    return np.median([moved, moved * 0 - limit, moved * 0 + limit], axis=0)


def descent_cases(rng: np.random.Generator) -> Iterator[Case]:
    for N, step in [(3, 0.05), (5, 0.1), (8, 0.3)]:
        m = rng.choice([-1, 1], N) * rng.choice(np.arange(1, 9) / 20, N, replace=False)
        yield {"m": m, "h": rng.integers(1, 9, N) / 10, "gamma": 3.0, "step": step}
    yield {"m": np.repeat([0.9, -0.9], 3), "h": np.zeros(6), "gamma": 2.0, "step": 0.2}


OPEN = "The two ends do not hear each other. On a ring, points N - 1 and 0 are neighbours."
DESCEND = Exercise(
    "7.2",
    "Constrained gradient descent",
    "descend",
    cases=descent_cases,
    oracle=descended,
    mistakes={
        "uphill": Mistake(
            "You step uphill. The support q is already minus the gradient, so add it.",
            change={"step": lambda step: -step},
        ),
        "not-clipped": Mistake(
            "The soft spins leave [-1, 1]. Clip them after the step.",
            like=lambda **case: descended(**case, limit=np.inf),
        ),
        "open": Mistake(OPEN, like=lambda **case: descended(**case, ring=False)),
        "no-evidence": Mistake("The field h is left out.", change={"h": np.zeros_like}),
        "gamma-ignored": Mistake("Your answer ignores γ.", change={"gamma": lambda _: 1}),
    },
    hints=[
        "`np.roll(m, 1)` and `np.roll(m, -1)` hold every point's two neighbours.",
        "Add `step` times the support to `m`, and pass the result through `np.clip`.",
    ],
)


def sent(a: np.ndarray, gamma: float) -> np.ndarray:
    """Minimise over the sender's two spins, for each of the recipient's."""
    s = np.array([-1, 1])
    costs = (-a[:, None, None] * s[:, None] - gamma * np.outer(s, s)).min(axis=1)
    return -costs @ s / 2


def ring_fields(
    h: np.ndarray, forward: np.ndarray, backward: np.ndarray, gamma: float, move: Any = None
) -> Pair:
    move = shift(len(h)) if move is None else move
    return move @ sent(h + forward, gamma), move.T @ sent(h + backward, gamma)


def ring_cases(rng: np.random.Generator) -> Iterator[Case]:
    for N, gamma in [(3, 9.0), (4, 0.8), (9, 0.6)]:
        h, forward, backward = rng.choice(np.arange(1, 40) / 40, (3, N), replace=False)
        sign = np.resize([1, -1], N)
        yield {
            "h": h * sign,
            "forward": forward * sign,
            "backward": backward * sign,
            "gamma": gamma,
        }


RING = Exercise(
    "7.3",
    "A round on the ring",
    "ring_round",
    cases=ring_cases,
    oracle=ring_fields,
    mistakes={
        "not-delivered": Mistake(
            "Each message is stored at its sender. File it under the point where it arrives.",
            like=lambda h, **rest: ring_fields(h, **rest, move=np.eye(len(h))),
        ),
        "wrong-way": Mistake(
            "The messages travel the wrong way. Point i's forward message arrives at i + 1.",
            like=lambda h, **rest: ring_fields(h, **rest, move=shift(len(h)).T),
        ),
        "open": Mistake(
            OPEN, like=lambda h, **rest: ring_fields(h, **rest, move=shift(len(h), ring=False))
        ),
        "echo": Mistake(
            "Each point sends its whole belief. Leave out what the recipient told it.",
            like=lambda h, forward, backward, gamma: ring_fields(
                h, forward + backward, forward + backward, gamma
            ),
        ),
        "not-capped": Mistake(
            "The fields are not capped at ±γ.", change={"gamma": lambda _: 1000.0}
        ),
        "recipient-evidence": Mistake(
            "Each message uses the recipient's h. It should use the sender's.",
            like=lambda h, forward, backward, gamma: (
                ring_fields(np.roll(h, -1), forward, backward, gamma)[0],
                ring_fields(np.roll(h, 1), forward, backward, gamma)[1],
            ),
        ),
    },
    hints=[
        "First work out what each point *sends* onwards: its `h` plus its `forward`, clipped.",
        "Then deliver it. `np.roll(x, 1)` moves entry `i` to `i + 1`, round the ring. The other "
        "direction is the mirror image.",
    ],
)


def evidence(g: np.ndarray, I_t: np.ndarray) -> Pair:
    """The squared residual is a quadratic form in (v, 1). Read its blocks off."""
    row = np.column_stack([g, I_t])[:, None]
    form = row.mT @ row
    return form[:, :2, :2], -form[:, :2, 2]


def measurements(rng: np.random.Generator, N: int) -> Case:
    """The gradients turn by about a radian from point to point, and are longer than 1."""
    direction = rng.uniform(0.2, 0.5) + rng.uniform(0.8, 1.1) * np.arange(N)
    g = rng.uniform(1.3, 3, (N, 1)) * np.column_stack([np.cos(direction), np.sin(direction)])
    return {"g": g.round(1), "I_t": rng.choice([-1, 1], N) * rng.integers(2, 10, N) / 10}


EVIDENCE = Exercise(
    "7.4",
    "What each point knows",
    "motion_evidence",
    cases=lambda rng: (measurements(rng, N) for N in (1, 3, 2, 6)),
    oracle=evidence,
    mistakes={
        "sign": Mistake(
            "h has the wrong sign. The constraint is g · v = -I_t.", change={"I_t": np.negative}
        ),
        "normalised": Mistake(
            "You scale the gradients to length 1. A strong edge is better evidence: keep them as "
            "they are.",
            change={"g": lambda g: g / np.linalg.norm(g, axis=1, keepdims=True)},
        ),
        "diagonal": Mistake(
            "P has only its diagonal. The entries g_x g_y say which way the ridge is tilted.",
            like=lambda g, I_t: (evidence(g, I_t)[0] * np.eye(2), evidence(g, I_t)[1]),
        ),
    },
    hints=[
        "For one point, $g g^\\top$ is `np.outer(g[i], g[i])`. A loop over the points is fine.",
        "Without a loop, multiply `g[:, :, None]` by `g[:, None, :]`.",
    ],
)


def message(P: np.ndarray, h: np.ndarray, lam: float) -> Pair:
    return beyond_the_end(np.array([P]), np.array([h]), lam)


def senders(rng: np.random.Generator, readings: int) -> Iterator[Case]:
    for lam in (2.0, 0.5, 30.0):
        P, h = evidence(**measurements(rng, readings))
        yield {"P": P.sum(axis=0), "h": h.sum(axis=0), "lam": lam}


MESSAGE = Exercise(
    "7.5",
    "A vector message",
    "vector_message",
    cases=lambda rng: senders(rng, 2),
    oracle=message,
    mistakes={
        "entry-by-entry": Mistake(
            "You multiply or divide entry by entry. These are matrix products, with @, and a "
            "matrix inverse.",
            symptom=lambda got, expected, P, h, lam: any(
                np.allclose(got[0], lam * share * P)
                for share in (np.linalg.inv(P + lam * np.eye(2)), 1 / (P + lam * np.eye(2)))
            ),
        ),
        "lambda-everywhere": Mistake(
            "P + lam adds λ to all four entries. Add it to the diagonal only, with np.eye(2).",
            like=lambda P, h, lam: tuple(lam * np.linalg.solve(P + lam, x) for x in (P, h)),
        ),
        "no-lambda": Mistake(
            "The factor λ in front is missing.",
            like=lambda P, h, lam: tuple(x / lam for x in message(P, h, lam)),
        ),
        "inverts-P": Mistake(
            "This fails when P has no inverse, as for a single point's evidence. Invert only "
            "P + λ times the identity.",
            cases=lambda rng: [
                *senders(rng, 1),
                {"P": np.zeros((2, 2)), "h": np.zeros(2), "lam": 2.0},
            ],
        ),
    },
    hints=[
        "As in exercise 6.4, one share multiplies both `P` and `h`. Now it is a 2×2 matrix.",
        "It is `lam` times `np.linalg.inv` of `P + lam * np.eye(2)`. Apply it with `@`.",
    ],
)


def minimum(P: np.ndarray, h: np.ndarray, lam: float, message: Any = None) -> np.ndarray:
    from scipy.linalg import solveh_banded

    A = joint_precision(P, lam)
    bands = [np.append(np.zeros(k), np.diag(A, k)) for k in (2, 1, 0)]
    return solveh_banded(bands, h.ravel()).reshape(h.shape)


def recounted(P: np.ndarray, h: np.ndarray, lam: float, extra: int) -> np.ndarray:
    """Return each point's answer if its own evidence counts 1 + `extra` times."""
    scales = 1 + extra * np.eye(len(h))
    rows = [minimum(P * s[:, None, None], h * s[:, None], lam)[i] for i, s in enumerate(scales)]
    return np.array(rows)


def contours(rng: np.random.Generator) -> Iterator[Case]:
    for N, lam in [(3, 2.0), (4, 0.5), (7, 10.0)]:
        P, h = evidence(**measurements(rng, N))
        yield {"P": P, "h": h, "lam": lam, "message": message}


VELOCITIES = Exercise(
    "7.6",
    "The velocity of every point",
    "velocities",
    cases=contours,
    oracle=minimum,
    mistakes={
        "own-twice": Mistake(
            "Each point's own evidence is counted twice. The message INTO a point does not hold "
            "its evidence, and the belief adds it once.",
            like=lambda P, h, lam, message: recounted(P, h, lam, 1),
        ),
        "no-own": Mistake(
            "Each point's own evidence is left out of its belief.",
            like=lambda P, h, lam, message: recounted(P, h, lam, -1),
        ),
        "not-relayed": Mistake(
            "A point hears only its two neighbours' own evidence. Each sender must add the "
            "message that it received.",
            like=lambda P, h, lam, message: np.array(
                [
                    minimum(P[max(i - 1, 0) : i + 2], h[max(i - 1, 0) : i + 2], lam)[min(i, 1)]
                    for i in range(len(h))
                ]
            ),
        ),
    },
    hints=[
        "Follow exercises 6.5 and 6.6, with a zero matrix and a zero vector as the first message.",
        "Walking in one direction, note what point `i` has heard, then add its own `P[i]` and "
        "`h[i]` and call `message`. Walk the other way, starting from zeros again.",
        "At each point, add its own evidence and the two messages, and call `np.linalg.solve`.",
    ],
)

EXERCISES = [ANGLES, DESCEND, RING, EVIDENCE, MESSAGE, VELOCITIES]
