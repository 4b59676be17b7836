"""Checks for 05_loopy_belief_propagation.

Messages are (4, H, W, K) arrays: ``m[side, r, c]`` arrives at pixel (r, c) from that side.
"""

import itertools
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ...models import grid
from ..exercise import Case, Exercise, Mistake, Wrong

Array = np.ndarray
STEPS = np.array([(0, -1), (0, 1), (-1, 0), (1, 0)])  # to the left, right, above and below
SHAPES = [(1, 2, 2), (2, 1, 2), (1, 3, 2), (1, 1, 3), (2, 3, 2), (3, 3, 3), (5, 4, 6)]


def from_logs(logs: Array) -> Array:
    return np.exp(logs - np.logaddexp.reduce(logs, axis=-1, keepdims=True))


def has_sender(H: int, W: int) -> Array:
    """Return a (4, H, W) mask: is there a neighbour on this side?"""
    sender = np.indices((H, W)).transpose(1, 2, 0) + STEPS[:, None, None]
    return ((sender >= 0) & (sender < (H, W))).all(axis=-1)


def uneven(rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
    """Return small whole numbers that all differ along the last axis."""
    return rng.random((*shape[:-1], max(9, shape[-1]))).argsort()[..., : shape[-1]] + 1.0


def random_messages(rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
    return from_logs(np.log(uneven(rng, shape)))


def grid_case(rng: np.random.Generator, H: int, W: int, K: int) -> Case:
    m = np.where(has_sender(H, W)[..., None], random_messages(rng, (4, H, W, K)), 1 / K)
    return {"phi": uneven(rng, (H, W, K)), "psi": uneven(rng, (K * K,)).reshape(K, K), "m": m}


def proportional(got: Array, expected: Array) -> bool:
    return np.allclose(got / got.sum(axis=-1, keepdims=True), expected)


NOT_NORMALISED = Mistake(
    "The ratios between labels are right, but the K numbers do not add up to 1. Divide by their "
    "sum over the last axis, and over no other.",
    symptom=lambda got, expected, **_: proportional(got, expected),
)
UNARY_MISTAKES = {
    "unary-omitted": Mistake(
        "The pixel's own evidence, phi, is left out.", change={"phi": np.ones_like}
    ),
    "unary-twice": Mistake(
        "The pixel's own evidence, phi, is used twice.", change={"phi": np.square}
    ),
}


def beliefs(phi: Array, m: Array) -> Array:
    """A belief is the distribution of one variable that has five costs."""
    return from_logs(np.log([phi, *m]).sum(axis=0))


BELIEFS = Exercise(
    "5.1",
    "Beliefs on a grid",
    "grid_beliefs",
    cases=lambda rng: (
        {name: value for name, value in grid_case(rng, *shape).items() if name != "psi"}
        for shape in SHAPES
    ),
    oracle=beliefs,
    mistakes={
        **UNARY_MISTAKES,
        "messages-added": Mistake(
            "You add the four messages. They are treated as independent evidence, so multiply.",
            change={"m": lambda m: m.sum(axis=0, keepdims=True)},
        ),
        "three-sides": Mistake(
            "The messages from one side are missing. A belief uses all four.",
            symptom=lambda got, _, phi, m: any(
                np.allclose(got, beliefs(phi, np.delete(m, side, axis=0))) for side in range(4)
            ),
        ),
        "not-normalised": NOT_NORMALISED,
    },
    hints=[
        "Axis 0 of `m` runs over the four sides. Multiply along it, and `(H, W, K)` is left.",
        "Use `np.prod(m, axis=0)`. To normalise `b`, divide by `b.sum(axis=-1, keepdims=True)`.",
    ],
)


def one_round(
    phi: Array,
    psi: Array,
    m: Array,
    echo: bool = False,
    opposite: bool = True,
    wrap: bool = False,
    turned: tuple[int, ...] = (1, 3),
    eliminate: np.ufunc = np.logaddexp,
) -> Array:
    """Find each message as a marginal of a model with two nodes, the sender and the recipient.

    The other arguments make mistakes: `echo` keeps the recipient's own message, the one left out
    may not be the `opposite` side's, and `turned` lists the sides from which the recipient's
    label is the table's row.
    """
    H, W, _ = phi.shape
    side, r, c = np.nonzero(has_sender(H, W) | wrap)
    a, b = (r + STEPS[side, 0]) % H, (c + STEPS[side, 1]) % W
    heard = (np.arange(4)[:, None] != side ^ opposite) | echo
    sender = np.log(phi[a, b]) + (heard[..., None] * np.log(m[:, a, b])).sum(axis=0)
    tables = np.log(np.where(np.isin(side, turned)[:, None, None], psi.T, psi))
    logs = np.zeros(m.shape)
    logs[side, r, c] = eliminate.reduce(sender[:, :, None] + tables, axis=1)
    return from_logs(logs)


def library_round(phi: Array, psi: Array, m: Array) -> Array:
    from ...inference.belief_propagation import sum_product

    # The library lists what travels right and down, and then what travels left and up.
    order = [0, 2, 1, 3]
    real, K = has_sender(*phi.shape[:2])[order], len(psi)
    model, start = grid(-np.log(phi), -np.log(psi)), m[order][real].reshape(2, -1, K)
    result = sum_product(model, max_iter=1, schedule="parallel", init=start, warn=False)
    new = np.full(m.shape, 1 / K)
    new[real] = result.messages.reshape(-1, K)
    return new[order]


def reads_new_messages(got: Array, _: Array, phi: Array, psi: Array, m: Array) -> bool:
    """Does every message follow from some mixture of the old messages and the new?"""
    mixtures = itertools.product(*zip(m, got))
    fits = [np.isclose(got, one_round(phi, psi, np.array(x))).all(axis=-1) for x in mixtures]
    return bool(np.any(fits, axis=0).all())


def inside(m: Array) -> Array:
    return m[has_sender(*m.shape[1:3])]


def stored_at_sender(got: Array, expected: Array, **_: Array) -> bool:
    """The sender may file a message by where it goes, or by the side on which it arrives."""
    opposite, real = [1, 0, 3, 2], has_sender(*got.shape[1:3])
    sent = expected[opposite][real[opposite]]
    return any(np.allclose(inside(layout), sent) for layout in (got, got[opposite]))


ROUND_MISTAKES = {
    "wrong-side": Mistake(
        "You leave out the wrong message. What arrives on the LEFT was sent to the right, so its "
        "sender leaves out its own m[RIGHT].",
        like=lambda **case: one_round(**case, opposite=False),
    ),
    "own-message": Mistake(
        "The sender uses all four of its messages. Leave out the one that came from the "
        "recipient, or the recipient hears its own opinion back as news.",
        like=lambda **case: one_round(**case, echo=True),
    ),
    **UNARY_MISTAKES,
    "transposed": Mistake(
        "The table is transposed. Its row is the label of the left or upper pixel.",
        change={"psi": np.transpose},
    ),
    "never-transposed": Mistake(
        "You always take the table's row for the sender's label. When the sender is on the right "
        "or below, its label is the column.",
        like=lambda **case: one_round(**case, turned=()),
    ),
    "always-transposed": Mistake(
        "You always take the table's column for the sender's label. When the sender is on the "
        "left or above, its label is the row.",
        like=lambda **case: one_round(**case, turned=(0, 1, 2, 3)),
    ),
    "wraparound": Mistake(
        "Your grid wraps around: pixels on opposite borders send each other messages. "
        "Remember that the index -1 means the last row or column.",
        like=lambda **case: one_round(**case, wrap=True),
    ),
    "max-product": Mistake(
        "You take the maximum over the sender's labels. Marginals need the sum.",
        like=lambda **case: one_round(**case, eliminate=np.maximum),
    ),
    "border": Mistake(
        "The real messages are right. Where there is no neighbour, the entry should be 1/K.",
        symptom=lambda got, expected, **_: np.allclose(inside(got), inside(expected)),
    ),
    "not-normalised": Mistake(
        NOT_NORMALISED.message,
        symptom=lambda got, expected, **_: proportional(inside(got), inside(expected)),
    ),
    "stored-at-sender": Mistake(
        "You store each message at the pixel that sends it. Store it where it arrives: what "
        "(r, c) sends to the right belongs in new[LEFT, r, c + 1].",
        symptom=stored_at_sender,
    ),
    "not-parallel": Mistake(
        "Some messages are computed from others of the same round. In a parallel round, read "
        "only from m, and write only to a new array.",
        symptom=reads_new_messages,
    ),
}

ROUND_BY_LOOPS = Exercise(
    "5.2",
    "One round, pixel by pixel",
    "round_by_loops",
    cases=lambda rng: (grid_case(rng, *shape) for shape in SHAPES),
    oracle=one_round,
    library=library_round,
    mistakes=ROUND_MISTAKES,
    hints=[
        "Start from `np.full(m.shape, 1 / K)`. Visit each sender `(r, c)`, and send a message to "
        "each neighbour that exists. Get one direction right before you write the other three.",
        "To send to the right, multiply `phi[r, c]` by the messages from `LEFT`, `ABOVE` and "
        "`BELOW`. Call that `a`. The result arrives at `(r, c + 1)`, on its `LEFT` side.",
        "`h @ psi` sums over the table's rows, so it serves when the sender is the left or upper "
        "pixel. In the other two directions use `h @ psi.T`. Normalise last.",
    ],
)


def lines_run(run: Callable[..., Any], case: Case) -> int:
    """Count the steps that Python takes in a call. Unlike a time, that is the same everywhere."""
    steps = itertools.count()

    def trace(*_: Any) -> Any:
        next(steps)
        return trace

    earlier = sys.gettrace()
    sys.settrace(trace)
    try:
        run(**case)
    finally:
        sys.settrace(earlier)
    return next(steps)


def require_no_pixel_loop(run: Callable[..., Any], rng: np.random.Generator) -> None:
    """With sides 5 times as long, a loop over rows grows about 5-fold, one over pixels 25-fold."""
    small, large = (lines_run(run, grid_case(rng, 6 * n, 7 * n, 2)) for n in (1, 5))
    if large > 8 * small:
        raise Wrong("pixel-loop")


ROUND_BY_SLICES = Exercise(
    "5.3",
    "One round, all pixels at once",
    "round_by_slices",
    cases=ROUND_BY_LOOPS.cases,
    oracle=one_round,
    library=library_round,
    verify=require_no_pixel_loop,
    mistakes={
        **ROUND_MISTAKES,
        "pixel-loop": Mistake(
            "Your messages are right, but Python still visits the pixels one by one, which is too "
            "slow for the demos. Replace the loops over r and c by slices."
        ),
    },
    hints=[
        "Take your loop, and replace `[r, c]` by a slice that holds all the senders. Those that "
        "send to the right are `[:, :-1]`, and their recipients are `[:, 1:]`.",
        "`phi * m[LEFT] * m[ABOVE] * m[BELOW]` is what every pixel knows without its right-hand "
        "neighbour, and `@ psi` acts on the last axis of an array of any shape.",
        "With that product as `a`, one direction is `new[LEFT, :, 1:] = a[:, :-1] @ psi`. Start "
        "`new` as ones, write four such lines, and normalise everything at the end.",
    ],
)


def message_pairs(rng: np.random.Generator) -> Iterator[Case]:
    for shape in [(2,), (3,), (2, 3, 4), (4, 2, 3, 5)]:
        old = random_messages(rng, shape)
        new = from_logs(np.log(old * uneven(rng, shape)))
        yield {"old": old, "new": new}
        yield {"old": new, "new": old}


def residual(old: Array, new: Array) -> float:
    """The logarithm of the largest factor by which an entry has grown or shrunk."""
    return float(np.log(np.max([new / old, old / new])))


RESIDUAL = Exercise(
    "5.4",
    "The residual",
    "residual",
    cases=message_pairs,
    oracle=residual,
    mistakes={
        "probabilities": Mistake(
            "You subtract the messages themselves, which misses a change from 1e-9 to 1e-6. "
            "Subtract their logarithms.",
            like=lambda old, new: np.abs(new - old).max(),
        ),
        "rises-only": Mistake(
            "You notice only entries that rise. Take the absolute value before the maximum.",
            like=lambda old, new: np.log(new / old).max(),
        ),
        "falls-only": Mistake(
            "You notice only entries that fall. Take the absolute value before the maximum.",
            like=lambda old, new: np.log(old / new).max(),
        ),
        "mean": Mistake(
            "You average the changes, so one restless corner of a large image would go unnoticed. "
            "Take the largest.",
            like=lambda old, new: np.abs(np.log(new / old)).mean(),
        ),
        "sum": Mistake(
            "You add the changes up, so the result grows with the image. Take the largest.",
            like=lambda old, new: np.abs(np.log(new / old)).sum(),
        ),
    },
    hints=[
        "No loop is needed: `np.log(new) - np.log(old)` holds the change of every entry.",
        "Apply `np.abs`, and then `np.max` with no axis.",
    ],
)


def damp(old: Array, new: Array, damping: float) -> Array:
    return from_logs(np.average(np.log([old, new]), axis=0, weights=[damping, 1 - damping]))


DAMP = Exercise(
    "5.5",
    "Damping",
    "damp",
    cases=lambda rng: (
        pair | {"damping": damping}
        for pair, damping in zip(message_pairs(rng), itertools.cycle([0.25, 0.9, 0.0]))
    ),
    oracle=damp,
    mistakes={
        "reversed": Mistake(
            "The weights are swapped. damping is the weight of the old message, so 0 returns new.",
            change={"damping": lambda damping: 1 - damping},
        ),
        "always-half": Mistake(
            "You always go half way, whatever damping is.", change={"damping": lambda _: 0.5}
        ),
        "arithmetic": Mistake(
            "You average the messages themselves. That is another form of damping, but this "
            "course averages their logarithms: raise each to a power, and multiply.",
            like=lambda old, new, damping: damping * old + (1 - damping) * new,
        ),
        "not-normalised": NOT_NORMALISED,
    },
    hints=[
        "Check your formula at the ends: `damping = 0` gives `new`, and `damping = 1` gives `old`.",
        "Multiply `old ** damping` by the matching power of `new`. The product no longer adds up "
        "to 1, so normalise along `axis=-1`, with `keepdims=True`.",
    ],
)


def run_case(target: Array, slope: float, damping: float, tol: float, max_rounds: int) -> Case:
    """Return a run whose update multiplies the distance from its fixed point by `slope`."""
    return {
        "update": lambda m: from_logs(np.log(target) + slope * np.log(m)),
        "residual": residual,
        "damp": damp,
        "shape": target.shape,
        "damping": damping,
        "tol": tol,
        "max_rounds": max_rounds,
    }


def run_cases(rng: np.random.Generator) -> Iterator[Case]:
    for shape, slope, damping, tol, max_rounds in [
        ((1, 2), 0.5, 0.25, 1e-6, 1),
        ((1, 2), 0.2, 0.0, 0.01, 20),
        ((2, 3), -1.2, 0.0, 1e-3, 5),
        ((2, 3), -1.2, 0.25, 0.01, 20),
        ((4, 2, 3, 5), 0.5, 0.7, 1e-3, 99),
    ]:
        yield run_case(uneven(rng, shape), slope, damping, tol, max_rounds)


def whole_run(
    update: Callable[[Array], Array],
    residual: Callable[[Array, Array], float],
    damp: Callable[[Array, Array, float], Array],
    shape: tuple[int, ...],
    damping: float,
    tol: float,
    max_rounds: int,
    mistake: str = "",
) -> tuple[Array, Array]:
    """Read the history of (old messages, proposed, damped) up to where a run ends."""

    def after(step: tuple[Array, ...], _: int) -> tuple[Array, ...]:
        return step[-1], (proposed := update(step[-1])), damp(step[-1], proposed, damping)

    start: tuple[Array, ...] = (np.ones(shape) / (1 if mistake == "ones" else shape[-1]),)
    history = itertools.accumulate(range(max_rounds), after, initial=start)
    changes: list[float] = []
    for step in itertools.islice(history, 1, None):
        changes += [residual(step[0], step[2 if mistake == "late" else 1])]
        if changes[-1] <= tol:
            return step[0 if mistake == "short" else 2], np.array(changes)
    return step[2], np.array(changes)


RUN_BP = Exercise(
    "5.6",
    "Run until it settles",
    "run_bp",
    cases=run_cases,
    oracle=whole_run,
    mistakes={
        "zero-start": Mistake(
            "Your messages seem to start at zero, and a product with a zero stays zero. A message "
            "that says nothing is flat: 1/K for every label.",
            symptom=lambda got, *_, **__: not np.isfinite(got[0]).all(),
        ),
        "start-not-normalised": Mistake(
            "Your messages start at 1, which spoils the first residual. Start them at 1/K.",
            like=lambda **case: whole_run(**case, mistake="ones"),
        ),
        "damping-ignored": Mistake(
            "The messages are not damped.", change={"damping": lambda _: 0.0}
        ),
        "damping-reversed": Mistake(
            "The damping is reversed. damp takes the old messages first.",
            change={"damping": lambda damping: 1 - damping},
        ),
        "residual-after-damping": Mistake(
            "You measure the residual after damping. Heavy damping would then look like "
            "convergence. Compare the old messages with what update returns.",
            like=lambda **case: whole_run(**case, mistake="late"),
        ),
        "last-step-lost": Mistake(
            "When the run converges, you stop before that round's step. Damp first, then stop.",
            like=lambda **case: whole_run(**case, mistake="short"),
        ),
        "never-stops": Mistake(
            "You always run max_rounds rounds. Stop once the residual is at most tol.",
            change={"tol": lambda _: -1},
        ),
        "extra-round": Mistake(
            "You allow one round more than max_rounds.", change={"max_rounds": lambda n: n + 1}
        ),
        "strict": Mistake(
            "You carry on when the residual equals tol, so with tol = 0 you never stop. Use <=.",
            cases=lambda rng: [run_case(np.ones((1, 1)), 0.5, 0.0, 0.0, 3)],
        ),
    },
    hints=[
        "Start from `np.full(shape, 1 / shape[-1])` and an empty list. Then write steps 1 to 4 in "
        "a `for` loop of `max_rounds` turns.",
        "Keep `new = update(m)` apart from `m`: both `residual` and `damp` need the two of them, "
        "old first. End the loop's body with the test, and `break`.",
    ],
)

EXERCISES = [BELIEFS, ROUND_BY_LOOPS, ROUND_BY_SLICES, RESIDUAL, DAMP, RUN_BP]
