"""Checks for 10_stereo."""

import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...inference.elimination import exact_map
from ...models import chain
from ..exercise import Case, Exercise, Mistake, Wrong

Send = Callable[[np.ndarray], np.ndarray]


def volume(
    left: np.ndarray, right: np.ndarray, K: int, cap: float, edge: Any = "constant"
) -> np.ndarray:
    """Look at the right picture through a sliding window of K columns."""
    fill: Any = {"constant_values": np.inf} if edge == "constant" else {}
    padded = np.pad(right, [(0, 0), (K - 1, 0), (0, 0)], edge, **fill)
    seen = sliding_window_view(padded, K, axis=1)[..., ::-1]
    return (
        np.linalg.norm(left[..., None] - seen, 1, axis=2).clip(max=cap * left.shape[2])
        / (left.shape[2])
    )


def stereo_pairs(rng: np.random.Generator) -> Iterator[Case]:
    for shape, K, cap in [((1, 3, 2), 2, 50.0), ((2, 4, 3), 3, 20), ((4, 6, 3), 6, 12.5)]:
        left, right = rng.choice(np.arange(200) / 5, (2, *shape), replace=False)
        yield {"left": left, "right": right, "K": K, "cap": cap}


VOLUME = Exercise(
    "10.1",
    "The cost volume",
    "cost_volume",
    cases=stereo_pairs,
    oracle=volume,
    mistakes={
        "wrong-way": Mistake(
            "You look to the right. Column c of the left picture matches column c - d.",
            like=lambda left, right, K, cap: volume(left[:, ::-1], right[:, ::-1], K, cap)[:, ::-1],
        ),
        "wraparound": Mistake(
            "Where c - d is negative, you wrap round to the far side. The cost there is the cap.",
            like=lambda **case: volume(**case, edge="wrap"),
        ),
        "summed": Mistake(
            "You add the features' differences up. Take their mean.",
            like=lambda left, right, K, cap: volume(
                left * left.shape[2], right * left.shape[2], K, cap
            ),
        ),
        "not-capped": Mistake(
            "Some costs are above the cap.", symptom=lambda got, _, cap, **__: got.max() > cap
        ),
        "free-border": Mistake(
            "Where c - d is negative your cost is 0, which makes it the best match. It should be "
            "the cap.",
            symptom=lambda got, *_, **__: not got[:, 0, 1:].any(),
        ),
        "integers": Mistake(
            "Your array holds integers, so the costs are cut short. np.full takes its type from "
            "the value: give it float(cap).",
            symptom=lambda got, expected, **_: (
                np.allclose(got, np.floor(expected), atol=1.01) and (got == got.round()).all()
            ),
        ),
    },
    hints=[
        "Start from an array of floats that is full of `cap`, and fill one disparity at a time.",
        "For disparity `d`, the left columns `d:` meet the right columns `:W - d`.",
    ],
)


def bad_share(d: np.ndarray, truth: np.ndarray, tolerance: float) -> float:
    good = np.isclose(d, truth, rtol=0, atol=tolerance)
    return 1 - np.count_nonzero(good) / np.count_nonzero(truth < np.inf)


def scored_maps(rng: np.random.Generator) -> Iterator[Case]:
    truth = np.array([[3, 2.5, 5, 6, np.inf]])
    yield {"d": np.array([[3, 4, 4, 2, 7]]), "truth": truth, "tolerance": 1}
    for tolerance in (0.5, 2):
        truth = np.where(np.eye(5, 7), np.inf, rng.integers(16, size=(5, 7)) / 2)
        yield {"d": rng.integers(8, size=(5, 7)), "truth": truth, "tolerance": tolerance}


ERROR_RATE = Exercise(
    "10.2",
    "The error rate",
    "error_rate",
    cases=scored_maps,
    oracle=bad_share,
    mistakes={
        "unknown-is-bad": Mistake(
            "Unknown pixels count as bad. They are inf, not NaN: find the others with np.isfinite.",
            like=lambda truth, **rest: bad_share(truth=truth.clip(max=1e9), **rest),
        ),
        "unknown-is-good": Mistake(
            "You divide by all the pixels. Divide by those that are known.",
            like=lambda d, truth, tolerance: bad_share(
                d, np.select([truth < np.inf], [truth], d), tolerance
            ),
        ),
        "boundary": Mistake(
            "A pixel that misses by exactly the tolerance is not bad.",
            change={"tolerance": lambda tolerance: tolerance - 0.01},
        ),
        "signed": Mistake(
            "Disparities that are too small are not counted. The absolute value is missing.",
            like=lambda d, truth, tolerance: np.mean((d > truth + tolerance)[truth < np.inf]),
        ),
        "unknown-on-top": Mistake(
            "Unknown pixels are left out of the denominator, but still count as bad above it.",
            like=lambda d, truth, tolerance: (
                bad_share(d, truth, tolerance) + np.sum(truth == np.inf) / np.sum(truth < np.inf)
            ),
        ),
    },
    hints=[
        "`np.isfinite(truth)` marks the known pixels.",
        "Select those from the array of errors. The mean of an array of booleans is a share.",
    ],
)


def envelope(a: np.ndarray, lam: float, tau: float, sides: tuple[int, ...] = (1, -1)) -> np.ndarray:
    """Try every sender's label. `sides` says from which directions they may come."""
    a = np.asarray(a)
    step = np.arange(a.shape[-1]) - np.arange(a.shape[-1])[:, None]
    ramp = np.where(np.isin(np.sign(step), (0, *sides)), lam * abs(step), np.inf)
    return np.min(a[..., None] + np.minimum(ramp, tau), axis=-2)


def library_envelope(a: np.ndarray, lam: float, tau: float) -> np.ndarray:
    """Tilt the costs, so that each side's envelope is a running minimum."""
    tilt = lam * np.arange(a.shape[-1])
    rising = np.minimum.accumulate(a - tilt, axis=-1) + tilt
    falling = np.minimum.accumulate((a + tilt)[..., ::-1], axis=-1)[..., ::-1] - tilt
    return np.minimum(np.minimum(rising, falling), a.min(axis=-1, keepdims=True) + tau)


def cone_cases(rng: np.random.Generator) -> Iterator[Case]:
    yield {"a": np.array([9.0, 8, 1, 9, 7]), "lam": 2.0, "tau": 9.0}
    yield {"a": np.array([[0.0, 9, 9, 9], [9, 9, 9, 0]]), "lam": 1.0, "tau": 5.0}
    for shape, lam, tau in [
        ((8,), 1.5, 2.5),
        ((3, 9), 1.0, 3.0),
        ((2, 3, 12), 0.5, 2),
        ((1,), 1, 1),
    ]:
        a = rng.integers(2, 40, shape) / 2 + 20 * np.indices(shape)[:-1].sum(axis=0)
        yield {"a": a, "lam": lam, "tau": tau}


def is_linear(run: Callable[..., Any], rng: np.random.Generator) -> None:
    """A K x K table shows in memory. A loop of K whole-array steps shows in processor time.

    Sixteen times the labels should take sixteen times as long. An answer is refused only if it
    takes three times longer than that, and long in itself, in each of three tries.
    """
    call = lambda K: run(a=rng.random(K), lam=1e-6, tau=1.0)
    was_tracing = tracemalloc.is_tracing()
    tracemalloc.start()
    try:
        call(2)
        tracemalloc.reset_peak()
        before = tracemalloc.get_traced_memory()[0]
        call(1500)
        if tracemalloc.get_traced_memory()[1] - before > 1500**2:
            raise Wrong("quadratic")
    finally:
        if not was_tracing:
            tracemalloc.stop()

    def seconds(K: int) -> float:
        start = time.process_time()
        call(K)
        return time.process_time() - start

    call(2)  # the last of the calls that the runner watches, and slows
    if all(seconds(32_000) > max(0.5, 48 * seconds(2000)) for _ in range(3)):
        raise Wrong("quadratic")


TRANSFORM = Exercise(
    "10.3",
    "The distance transform",
    "distance_transform",
    cases=cone_cases,
    oracle=envelope,
    library=library_envelope,
    verify=is_linear,
    mistakes={
        "one-walk": Mistake(
            "Only cones on the left are heard. The walk from right to left is missing, or runs "
            "the wrong way.",
            like=lambda **case: envelope(**case, sides=(1,)),
        ),
        "one-step": Mistake(
            "A cone reaches only its next neighbours. Each step must read the value that the "
            "step before has just written, so a shifted slice cannot replace the loop.",
            symptom=lambda got, expected, a, lam, tau: (
                a.ndim == 1
                and np.allclose(
                    got, np.min([a, np.r_[np.inf, a[:-1]] + lam, np.r_[a[1:], np.inf] + lam], 0)
                )
            ),
        ),
        "not-capped": Mistake("The ceiling τ is missing.", change={"tau": lambda _: np.inf}),
        "cap-from-zero": Mistake(
            "Your ceiling is τ. The jump starts from the cheapest label, so it is min a + τ.",
            like=lambda a, lam, tau: envelope(a, lam, np.inf).clip(max=tau),
        ),
        "one-minimum": Mistake(
            "One ceiling serves all the messages. Each needs its own: axis=-1, keepdims=True.",
            like=lambda a, lam, tau: envelope(a, lam, np.inf).clip(max=a.min() + tau),
        ),
        "quadratic": Mistake(
            "Your values are right, but you try every pair of labels, which takes K² steps. Use "
            "the two walks of equation (10.5)."
        ),
    },
    hints=[
        "Copy `a`. `M[..., d]` is label `d` of all the messages at once, and `np.minimum` "
        "compares two such arrays entry by entry.",
        "Write two loops over `d`, the second running downwards. The ceiling needs "
        "`a.min(axis=-1, keepdims=True)`.",
    ],
)


def best_rows(U: np.ndarray, V: np.ndarray, send: Any = None) -> np.ndarray:
    return np.array([exact_map(chain(row, V)).labels for row in U])


def library_rows(U: np.ndarray, V: np.ndarray, send: Any) -> np.ndarray:
    from ...inference.belief_propagation import max_product

    return np.array([max_product(chain(row, V)).labels for row in U])


def rows_are_optimal(got: np.ndarray, expected: np.ndarray, U: Any, V: Any, send: Any) -> bool:
    if not np.isin(got, range(len(V))).all():
        return False
    rows = zip((chain(row, V) for row in U), got, expected)
    return all(model.energy(yours) <= model.energy(best) + 1e-7 for model, yours, best in rows)


def with_table(U: np.ndarray, lam: float, tau: float) -> Case:
    V = envelope(np.where(np.eye(U.shape[2]), 0, np.inf), lam, tau)
    return {"U": U, "V": V, "send": partial(envelope, lam=lam, tau=tau)}


def row_cases(rng: np.random.Generator) -> Iterator[Case]:
    yield with_table(np.array([[[0.0, 1], [0.5, 0], [9, 0]]]), 2.0, 3.0)
    for shape in [(2, 1, 3), (3, 4, 3), (8, 7, 5), (12, 9, 4)]:
        yield with_table(rng.uniform(0, 4, shape), 1.0, 2.5)


SCANLINES = Exercise(
    "10.4",
    "Scanline Viterbi",
    "scanlines",
    cases=row_cases,
    oracle=best_rows,
    library=library_rows,
    accept=rows_are_optimal,
    mistakes={
        "no-smoothness": Mistake(
            "This is winner takes all: the table has no effect.", change={"V": np.zeros_like}
        ),
        "no-backtracking": Mistake(
            "Each pixel takes its best label after the forward pass. Only the last may; the "
            "others must add V to the label chosen on their right.",
            like=lambda U, V, send: np.transpose(
                [best_rows(U[:, : c + 1], V)[:, -1] for c in range(U.shape[1])]
            ),
        ),
        "ties": Mistake(
            "Several labellings tie here, and you return a mixture that is worse than any. "
            "Choose each label to suit the one chosen on its right.",
            cases=lambda rng: [
                with_table(np.array([[[0.0, 9, 0], [9, 0, 9], [0, 9, 0]]] * 2), 1.0, 5.0),
                with_table(np.array([[[0.0, 9, 9, 0], [1, 9, 0, 9], [9, 0, 1, 9]]]), 1.0, 5.0),
                with_table(rng.integers(3, size=(30, 8, 4)).astype(float), 1.0, 1.0),
            ],
        ),
    },
    hints=[
        "Copy `U` as `a`. Going right, add `send(a[:, c - 1])` to `a[:, c]`.",
        "Going left, the labels in column `c + 1` are `H` integers. Indexing `V` with them gives "
        "an `(H, K)` array, to add to `a[:, c]` before taking `argmin` over the labels.",
    ],
)

STEPS = [(0, 1), (0, -1), (1, 0), (-1, 0)]  # of the messages that arrive on each side


def one_round(
    U: np.ndarray, M: np.ndarray, send: Send, left_out: Any = (1, 0, 3, 2), wrap: bool = False
) -> np.ndarray:
    """Move every sender's knowledge to its recipient, and send it there."""
    new, cells = [], np.indices(U.shape[:2])
    for step, skip in zip(STEPS, left_out):
        known = sum((M[side] for side in range(4) if side != skip), U)
        sent = send(np.roll(known, step, (0, 1)))
        inside = (np.roll(cells, step, (1, 2)) + np.reshape(step, (2, 1, 1)) == cells).all(axis=0)
        new.append((sent - sent.min(axis=-1, keepdims=True)) * (inside | wrap)[..., None])
    return np.array(new)


def round_cases(rng: np.random.Generator) -> Iterator[Case]:
    send = partial(envelope, lam=6.0, tau=10.0)
    for shape in [(1, 2, 2), (2, 3, 3), (4, 3, 4), (1, 1, 2)]:
        U, earlier = rng.uniform(1, 5, shape).round(2), rng.uniform(0, 1, (4, *shape)).round(2)
        yield {"U": U, "M": one_round(U / 2, earlier, send), "send": send}


def sends_many_at_once(run: Callable[..., Any], rng: np.random.Generator) -> None:
    calls = []

    def send(a: np.ndarray) -> np.ndarray:
        calls.append(1)
        return envelope(a, 1, 2)

    run(U=rng.random((12, 12, 2)), M=np.zeros((4, 12, 12, 2)), send=send)
    if len(calls) >= 12 * 11:
        raise Wrong("pixel-loop")


ROUND = Exercise(
    "10.5",
    "A round of min-sum",
    "min_sum_round",
    cases=round_cases,
    oracle=one_round,
    verify=sends_many_at_once,
    mistakes={
        "pixel-loop": Mistake(
            "Your messages are right, but you send them pixel by pixel, which would take minutes "
            "on the photograph. Give send a whole array of senders."
        ),
        "echo": Mistake(
            "Each pixel sends its whole belief. Take out what the recipient told it.",
            like=lambda **case: one_round(**case, left_out=[None] * 4),
        ),
        "wrong-side": Mistake(
            "You take out the wrong message. What arrives on the LEFT was sent to the right, so "
            "its sender leaves out its own M[RIGHT].",
            like=lambda **case: one_round(**case, left_out=range(4)),
        ),
        "no-unary": Mistake("The sender's own costs are left out.", change={"U": np.zeros_like}),
        "wraparound": Mistake(
            "Border pixels hear from the opposite border. With no neighbour, a message is all 0.",
            like=lambda **case: one_round(**case, wrap=True),
        ),
        "not-normalised": Mistake(
            "The differences are right. Subtract from each message its own minimum.",
            symptom=lambda got, expected, **_: np.allclose(
                got - got.min(axis=-1, keepdims=True), expected
            ),
        ),
    },
    hints=[
        "The slices are those of exercise 5.3. Compute all the beliefs once, and start the new "
        "messages as zeros.",
        "The senders of `new[LEFT, :, 1:]` are the columns `:-1`, and they send their beliefs "
        "less `M[RIGHT]`. Normalise all four sides together at the end.",
    ],
)


def blocks(U: np.ndarray) -> np.ndarray:
    total = np.zeros(((len(U) + 1) // 2, (U.shape[1] + 1) // 2, U.shape[2]))
    np.add.at(total, tuple(np.indices(U.shape[:2]) // 2), U)
    return total


def volumes(rng: np.random.Generator, *shapes: tuple[int, ...]) -> Iterator[Case]:
    return ({"U": rng.integers(1, 40, shape) / 2} for shape in shapes)


COARSEN = Exercise(
    "10.6",
    "A coarser volume",
    "coarsen",
    cases=lambda rng: volumes(rng, (2, 4, 1), (4, 6, 3)),
    oracle=blocks,
    mistakes={
        "mean": Mistake(
            "You average each block. A block pays the costs of all its pixels, so add them.",
            like=lambda U: blocks(U) / 4,
        ),
        "subsampled": Mistake(
            "You keep one pixel of each block. Add all four.", like=lambda U: U[::2, ::2]
        ),
        "odd-size": Mistake(
            "This fails when H or W is odd. The last row or column forms smaller blocks, which "
            "is the same as padding with zeros.",
            cases=lambda rng: volumes(rng, (3, 2, 2), (2, 5, 2), (1, 1, 3), (5, 3, 2)),
        ),
    },
    hints=[
        "Add the even rows to the odd rows, and then do the same for the columns.",
        "For odd sizes, first `np.pad` the volume with `H % 2` rows and `W % 2` columns of zeros.",
    ],
)


def pyramid(
    U: np.ndarray, levels: int, rounds: int, coarsen: Any, update: Any, tile: bool = False
) -> np.ndarray:
    stack = [U]
    while len(stack) < levels:
        stack.append(coarsen(stack[-1]))
    M = np.zeros((4, *stack[-1].shape))
    for costs in stack[::-1]:
        M = np.tile(M, (1, 2, 2, 1)) if tile else M.repeat(2, axis=1).repeat(2, axis=2)
        M = M[:, : len(costs), : costs.shape[1]]
        for _ in range(rounds):
            M = update(costs, M)
    return M


def update(U: np.ndarray, M: np.ndarray) -> np.ndarray:
    """Stand in for a round. The costs are small enough that no message reaches its cap."""
    if np.shape(M) != (4, *U.shape):
        raise ValueError(f"for this U, M should have shape {(4, *U.shape)}, not {np.shape(M)}")
    return one_round(U, M, partial(envelope, lam=1e4, tau=1e4))


def pyramid_cases(rng: np.random.Generator) -> Iterator[Case]:
    for shape, levels, rounds in [((2, 4, 2), 2, 1), ((2, 3, 2), 1, 2), ((7, 10, 2), 3, 2)]:
        U = rng.uniform(0, 5, shape).round(1)
        yield {"U": U, "levels": levels, "rounds": rounds, "coarsen": blocks, "update": update}


PYRAMID = Exercise(
    "10.7",
    "From coarse to fine",
    "coarse_to_fine",
    cases=pyramid_cases,
    oracle=pyramid,
    mistakes={
        "not-inherited": Mistake(
            "The finest level starts from zeros, so the coarse ones have no effect.",
            change={"levels": lambda _: 1},
        ),
        "level-too-many": Mistake(
            "You use one level too many. U itself is one of the levels.",
            change={"levels": lambda levels: levels + 1},
        ),
        "tiled": Mistake(
            "You repeat the whole coarse picture, as np.tile does. Repeat each of its pixels.",
            like=lambda **case: pyramid(**case, tile=True),
        ),
    },
    hints=[
        "Recursion is the shortest way: with more than one level, first call your function on "
        "`coarsen(U)` with one level fewer.",
        "To enlarge its result, use `np.repeat` along axes 1 and 2, and cut it down to `H` rows "
        "and `W` columns. Then run the rounds.",
    ],
)

EXERCISES = [VOLUME, ERROR_RATE, TRANSFORM, SCANLINES, ROUND, COARSEN, PYRAMID]
