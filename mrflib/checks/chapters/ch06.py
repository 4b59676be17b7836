"""Checks for 06_gaussian_belief_propagation."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..exercise import Case, Exercise, Mistake
from .springs import beyond_the_end, laplacian

Pair = tuple[np.ndarray, np.ndarray]


def chains(rng: np.random.Generator, *names: str) -> Iterator[Case]:
    """Weights are never 0 or 1 alone, and the longer chains have gaps and unobserved ends."""
    for observed in ([1, 1], [1, 0, 1], [0, 1, 1, 0], [1, 1, 0, 0, 1, 1, 0]):
        N = len(observed)
        x, y = rng.choice(np.arange(1, 40) / 10, (2, N), replace=False) * rng.choice([-1, 1], N)
        w = rng.choice(np.arange(12, 40) / 10, N, replace=False) * observed
        lam, omega = rng.choice([0.25, 0.5, 4.0, 5.0]), rng.choice([1.25, 1.5, 1.75])
        every = {"x": x, "y": y, "w": w, "lam": lam, "omega": omega}
        yield {name: every[name] for name in names}


def quadratic_form(
    x: np.ndarray, y: np.ndarray, w: np.ndarray, lam: float, ring: bool = False
) -> float:
    return (x - y) @ np.diag(w) @ (x - y) + lam * x @ laplacian(len(x), ring) @ x


WEIGHTS_AS_FLAGS = Mistake(
    "You treat each weight as 0 or 1. Multiply by it, whatever it is.", change={"w": np.sign}
)
COST = Exercise(
    "6.1",
    "The cost",
    "cost",
    cases=lambda rng: chains(rng, "x", "y", "w", "lam"),
    oracle=quadratic_form,
    mistakes={
        "doubled": Mistake("Each edge is counted twice.", change={"lam": lambda lam: 2 * lam}),
        "halved": Mistake(
            "That is the energy E = J / 2. Return J.", like=lambda **c: quadratic_form(**c) / 2
        ),
        "no-weights": Mistake(
            "The weights are left out, so lost readings count too.", change={"w": np.ones_like}
        ),
        "weights-as-flags": WEIGHTS_AS_FLAGS,
        "weights-squared": Mistake(
            "The weight is inside the square. It belongs outside.", change={"w": np.square}
        ),
        "wraparound": Mistake(
            "The last node is joined to the first. There are only N - 1 edges.",
            like=lambda **case: quadratic_form(**case, ring=True),
        ),
    },
    hints=[
        "There are two sums: one over the $N$ nodes, and one over the $N - 1$ edges.",
        "`x[:-1] - x[1:]` holds the difference across every edge.",
    ],
)


def relaxed(
    x: np.ndarray,
    y: np.ndarray,
    w: np.ndarray,
    lam: float,
    omega: float,
    in_sequence: bool = True,
    L: np.ndarray | None = None,
) -> np.ndarray:
    """To update in sequence is to solve with the lower triangle of the system's matrix."""
    A = np.diag(w) + lam * (laplacian(len(x)) if L is None else L)
    M = np.diag(np.diag(A) / omega) + in_sequence * np.tril(A, -1)
    return x - np.linalg.solve(M, A @ x - w * y)


def two_everywhere(N: int) -> np.ndarray:
    return laplacian(N + 2)[1:-1, 1:-1]


END_DEGREE = "An end node has one neighbour, not two, so its denominator is w + λ."
SOR = Exercise(
    "6.2",
    "A sweep of SOR",
    "sor_sweep",
    cases=lambda rng: chains(rng, "x", "y", "w", "lam", "omega"),
    oracle=relaxed,
    mistakes={
        "all-at-once": Mistake(
            "Every node uses its neighbours' old heights. SOR must use the newest: node i sees "
            "the value that node i - 1 has just taken.",
            like=lambda **case: relaxed(**case, in_sequence=False),
        ),
        "omega-ignored": Mistake(
            "This is Gauss-Seidel: omega is ignored.", change={"omega": lambda _: 1}
        ),
        "omega-afterwards": Mistake(
            "You overshoot after the whole sweep. Overshoot at each node, before the next one "
            "reads it.",
            like=lambda x, omega, **rest: x + omega * (relaxed(x, omega=1, **rest) - x),
        ),
        "end-degree": Mistake(
            END_DEGREE, like=lambda x, **rest: relaxed(x, **rest, L=two_everywhere(len(x)))
        ),
        "ends-fixed": Mistake(
            "The two end nodes never move. They have one neighbour each, and relax too.",
            symptom=lambda got, expected, x, **_: np.array_equal(got[[0, -1]], x[[0, -1]]),
        ),
        "weights-as-flags": WEIGHTS_AS_FLAGS,
    },
    hints=[
        "Copy `x`, and loop over `i`. Read the neighbours from the copy that you are changing.",
        "List the heights at those of `i - 1` and `i + 1` that lie in `range(N)`. Equation (6.3) "
        "needs the sum of that list and its length.",
    ],
)


def jacobi_matrix(w: np.ndarray, lam: float, L: np.ndarray | None = None) -> np.ndarray:
    A = np.diag(w) + lam * (laplacian(len(w)) if L is None else L)
    return np.eye(len(w)) - np.linalg.solve(np.diag(np.diag(A)), A)


MATRIX = Exercise(
    "6.3",
    "The iteration matrix",
    "iteration_matrix",
    cases=lambda rng: chains(rng, "w", "lam"),
    oracle=jacobi_matrix,
    mistakes={
        "transposed": Mistake(
            "Your matrix is transposed. Node i's denominator divides row i.",
            like=lambda w, lam: jacobi_matrix(w, lam).T,
        ),
        "end-degree": Mistake(
            END_DEGREE, like=lambda w, lam: jacobi_matrix(w, lam, two_everywhere(len(w)))
        ),
        "no-lambda": Mistake(
            "The numerator is 1 where it should be λ.",
            like=lambda w, lam: jacobi_matrix(w, lam) / lam,
        ),
        "diagonal": Mistake(
            "The diagonal should be 0: a node's best height does not depend on its old one. The "
            "reading belongs to the constant c.",
            symptom=lambda got, *_, **__: np.diag(got).any(),
        ),
    },
    hints=[
        "Start from zeros. Row `i` has entries only in columns `i - 1` and `i + 1`, if they exist.",
        "`np.eye(N, k=1) + np.eye(N, k=-1)` marks the neighbours, and its row sums are the $n_i$.",
    ],
)


def message(P: float, h: float, lam: float) -> tuple[float, float]:
    new_P, new_h = beyond_the_end(np.full((1, 1, 1), P), np.full((1, 1), h), lam)
    return new_P.item(), new_h.item()


MESSAGE = Exercise(
    "6.4",
    "A Gaussian message",
    "gaussian_message",
    cases=lambda rng: (
        {"P": P, "h": sign * rng.integers(11, 19) / 10, "lam": lam}
        for P, sign, lam in [(3.0, 1, 2.0), (rng.uniform(0.1, 0.9), -1, 7.0), (50.0, 1, 0.1)]
    ),
    oracle=message,
    mistakes={
        "h-unchanged": Mistake(
            "h crosses the edge unchanged. It is the mean h / P that should, so scale h as you "
            "scale P.",
            like=lambda P, h, lam: (message(P, h, lam)[0], h),
        ),
        "precisions-added": Mistake(
            "You add λ to the precision, so news grows surer as it travels. Across an edge it is "
            "the variances that add.",
            symptom=lambda got, expected, P, h, lam: np.isclose(got[0], P + lam),
        ),
        "mean-returned": Mistake(
            "Your second value is the mean. Return the information, which is P' times the mean.",
            like=lambda P, h, lam: (message(P, h, lam)[0], h / P),
        ),
        "divides-by-P": Mistake(
            "This fails for a sender that knows nothing. Equation (6.10) never divides by P.",
            cases=lambda rng: [{"P": 0.0, "h": 0.0, "lam": 2.0}],
        ),
        "overwritten": Mistake(
            "You scale h with the new P. Work out the share once, before you change P.",
            like=lambda P, h, lam: (
                message(P, h, lam)[0],
                message(message(P, h, lam)[0], h, lam)[1],
            ),
        ),
    },
    hints=[
        "Both numbers are multiplied by the same share, which lies between 0 and 1.",
        "The share is `lam / (P + lam)`. Return a pair.",
    ],
)


def heard(y: np.ndarray, w: np.ndarray, lam: float) -> Pair:
    P, h = w[:, None, None], (w * y)[:, None]
    rows = [np.append(*beyond_the_end(P[:i], h[:i], lam)) for i in range(1, len(y))]
    precisions, informations = np.array([[0, 0], *rows]).T
    return precisions, informations


def library_heard(y: np.ndarray, w: np.ndarray, lam: float, message: Any) -> Pair:
    from ...gaussian import gaussian_chain
    from ...inference.gaussian_bp import gaussian_bp

    result = gaussian_bp(gaussian_chain(y, w, lam))
    return np.append(0, result.message_precision[0]), np.append(0, result.message_information[0])


FORWARD = Exercise(
    "6.5",
    "The forward pass",
    "forward_pass",
    cases=lambda rng: (case | {"message": message} for case in chains(rng, "y", "w", "lam")),
    oracle=lambda y, w, lam, message: heard(y, w, lam),
    library=library_heard,
    mistakes={
        "own-reading": Mistake(
            "Entry i includes node i's own reading. It should hold only what arrives from the "
            "left.",
            like=lambda y, w, lam, message: tuple(np.add(heard(y, w, lam), [w, w * y])),
        ),
        "recipient-reading": Mistake(
            "Each message uses the recipient's reading. It should use the sender's.",
            change={"y": lambda y: np.roll(y, -1), "w": lambda w: np.roll(w, -1)},
        ),
        "not-relayed": Mistake(
            "The sender passes on only its own reading. Add the message that it received.",
            like=lambda y, w, lam, message: tuple(
                np.transpose([(0, 0), *(message(a, a * b, lam) for a, b in zip(w, y))][:-1])
            ),
        ),
        "reading-as-h": Mistake(
            "A reading's information is w * y, not y.",
            symptom=lambda got, expected, y, w, lam, **_: np.allclose(
                [got[0][1], got[1][1]], message(w[0], y[0], lam)
            ),
        ),
    },
    hints=[
        "Start with two arrays of zeros. Node `i` sends the message that fills entry `i + 1`.",
        "What node `i` knows is its incoming `P[i]` and `h[i]`, plus its reading's `w[i]` and "
        "`w[i] * y[i]`. Hand those two sums to `message`.",
    ],
)


def posterior(y: np.ndarray, w: np.ndarray, lam: float, from_left: Any = None) -> Pair:
    covariance = np.linalg.inv(np.diag(w) + lam * laplacian(len(y)))
    return covariance @ (w * y), np.diag(covariance)


def reweighted(y: np.ndarray, w: np.ndarray, lam: float, own: int = 1, right: Any = 1) -> Pair:
    """Return the moments with the reading counted `own` times, and the right message changed."""
    (means, variances), reading = posterior(y, w, lam), np.array([w, w * y])
    left = np.array(heard(y, w, lam))
    rest = np.array([1 / variances, means / variances]) - left - reading
    P, h = left + own * reading + (right(rest) if callable(right) else right * rest)
    return h / P, 1 / P


INTERPOLATE = Exercise(
    "6.6",
    "Means and variances",
    "interpolate",
    cases=lambda rng: (case | {"from_left": heard} for case in chains(rng, "y", "w", "lam")),
    oracle=posterior,
    mistakes={
        "not-turned-back": Mistake(
            "The backward messages are still in reversed order. Reverse the results as well as "
            "the readings.",
            symptom=lambda got, expected, y, w, lam, **_: np.allclose(
                got, reweighted(y, w, lam, right=np.fliplr)
            ),
        ),
        "forward-only": Mistake(
            "The message from the right is left out.",
            symptom=lambda got, expected, y, w, lam, **_: np.allclose(
                got, reweighted(y, w, lam, right=0)
            ),
        ),
        "no-reading": Mistake(
            "The node's own reading is left out. The messages bring only those of the others.",
            symptom=lambda got, expected, y, w, lam, **_: np.allclose(
                got, reweighted(y, w, lam, own=0)
            ),
        ),
        "precisions": Mistake(
            "Your second array holds precisions. A variance is one over the precision.",
            like=lambda **case: (posterior(**case)[0], 1 / posterior(**case)[1]),
        ),
    },
    hints=[
        "`from_left(y[::-1], w[::-1], lam)` gives the messages from the right, last node first.",
        "Turn those round again, and add three terms for `P` and three for `h`.",
    ],
)

EXERCISES = [COST, SOR, MATRIX, MESSAGE, FORWARD, INTERPOLATE]
