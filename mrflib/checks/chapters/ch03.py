"""Checks for 03_chain_belief_propagation."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from ...inference.elimination import exact_map
from ...models import chain
from ..exercise import Case, Exercise, Mistake, Wrong
from .chains import (
    costs,
    marginals,
    pooled,
    proportions,
    random_potentials,
    settled_messages,
    summed_out,
)

SIZES = [(2, 2), (3, 2), (3, 3), (1, 3), (4, 3), (5, 2), (3, 4), (6, 2)]
Inbox = Mapping[int, np.ndarray]


def chain_cases(rng: np.random.Generator) -> Iterator[Case]:
    for N, K in SIZES:
        yield {"phi": random_potentials(rng, N, K), "psi": random_potentials(rng, K, K)}


def ring_marginals(phi: np.ndarray, psi: np.ndarray) -> np.ndarray:
    """Return the marginals with one more edge, from the last node to the first."""
    every = np.indices((len(psi),) * len(phi)).reshape(len(phi), -1).T
    weights = (phi[range(len(phi)), every] * psi[every, np.roll(every, -1, 1)]).prod(axis=1)
    return proportions(np.array([np.bincount(labels, weights) for labels in every.T]))


NOT_NORMALISED = Mistake(
    "The ratios within each row are right, but the rows do not add up to 1. Divide each row "
    "by its own sum.",
    symptom=lambda got, expected, **_: np.allclose(proportions(got), expected),
)

BRUTE_FORCE = Exercise(
    "3.1",
    "Marginals by brute force",
    "brute_force",
    cases=chain_cases,
    oracle=marginals,
    mistakes={
        "transposed": Mistake(
            "The pairwise table is transposed. Its row is the label of the left node.",
            change={"psi": np.transpose},
        ),
        "no-pairwise": Mistake(
            "The weights leave out the pairwise potentials.", change={"psi": np.ones_like}
        ),
        "no-unary": Mistake(
            "The weights leave out the unary potentials.", change={"phi": np.ones_like}
        ),
        "last-unary": Mistake(
            "The last node's unary potential is missing. There are N nodes but N - 1 edges.",
            change={"phi": lambda phi: np.vstack([phi[:-1], np.ones_like(phi[:1])])},
        ),
        "first-unary": Mistake(
            "The first node's unary potential is missing. There are N nodes but N - 1 edges.",
            change={"phi": lambda phi: np.vstack([np.ones_like(phi[:1]), phi[1:]])},
        ),
        "wraparound": Mistake(
            "Your chain is a ring: the last node is joined to the first. In Python, x[-1] is "
            "the last label.",
            like=ring_marginals,
        ),
        "not-normalised": NOT_NORMALISED,
    },
    hints=[
        "`for x in itertools.product(range(K), repeat=N)` visits every labelling. Its weight "
        "is a product of $N$ entries of `phi` and $N - 1$ entries of `psi`.",
        "Keep an `(N, K)` array of totals. A labelling `x` adds its weight to `totals[i, x[i]]` "
        "for every node `i`. At the end, each row adds up to $Z$.",
    ],
)


def message(phi_i: np.ndarray, psi: np.ndarray, inbox: Inbox, j: int) -> np.ndarray:
    """Also handed to the student's passes, so it explains a call that makes no sense."""
    if not isinstance(inbox, Mapping):
        raise TypeError("the inbox should be a dict of messages by sender, like {0: m}")
    if any(np.shape(row) != (len(psi),) for row in (phi_i, *inbox.values())):
        raise ValueError(f"phi_i and each message in the inbox should have shape ({len(psi)},)")
    return summed_out(psi, phi_i, *(inbox[k] for k in inbox.keys() - {j}))


def message_cases(rng: np.random.Generator) -> Iterator[Case]:
    for K, senders, j in [
        (2, [], 1),
        (2, [0], 2),
        (2, [0, 2], 2),
        (3, [0, 2], 0),
        (3, [4], 4),
        (4, [7, 1, 3, 5], 3),
    ]:
        phi_i, *heard = random_potentials(rng, 1 + len(senders), K)
        psi = random_potentials(rng, K, K)
        yield {"phi_i": phi_i, "psi": psi, "inbox": dict(zip(senders, heard)), "j": j}


def zero_cases(rng: np.random.Generator) -> Iterator[Case]:
    phi_i, heard = random_potentials(rng, 2, 2)
    inbox = {0: heard, 2: np.array([0.0, 1.0])}
    yield {"phi_i": phi_i, "psi": random_potentials(rng, 2, 2), "inbox": inbox, "j": 2}


def keeps_the_inbox(run: Callable[..., Any], rng: np.random.Generator) -> None:
    for case in message_cases(rng):
        before, after = case["inbox"], {k: m.copy() for k, m in case["inbox"].items()}
        run(**case | {"inbox": after})
        if before.keys() != after.keys() or any(np.any(before[k] != after[k]) for k in before):
            raise Wrong("changed-inbox", case=case)


MESSAGE = Exercise(
    "3.2",
    "One message",
    "message",
    cases=message_cases,
    oracle=message,
    verify=keeps_the_inbox,
    mistakes={
        "echo": Mistake(
            "You include the message that came from j, so j would hear its own evidence again. "
            "Leave that one out.",
            change={"j": lambda _: -1},
        ),
        "transposed": Mistake(
            "The table is transposed. Its row is the sender's label, and that is what you sum "
            "over.",
            change={"psi": np.transpose},
        ),
        "no-unary": Mistake(
            "The sender's own evidence, phi_i, is left out.", change={"phi_i": np.ones_like}
        ),
        "unary-twice": Mistake(
            "The sender's own evidence, phi_i, is used twice.", change={"phi_i": np.square}
        ),
        "inbox-ignored": Mistake(
            "The sender passes on nothing that it has heard. Multiply in the messages from its "
            "other neighbours.",
            change={"inbox": lambda _: {}},
        ),
        "maximum": Mistake(
            "You take the largest term. This message adds the terms up.",
            like=lambda phi_i, psi, inbox, j: np.max(
                [message(part, psi, inbox, j) for part in np.diag(phi_i)], axis=0
            ),
        ),
        "rescaled": Mistake(
            "The ratios are right, but the scale is not. Return the sum as it stands, without "
            "normalising it.",
            symptom=lambda got, expected, **_: np.allclose(proportions(got), proportions(expected)),
        ),
        "divides": Mistake(
            "This fails when j's own message holds a zero. Do not multiply it in and divide it "
            "out again: skip it.",
            cases=zero_cases,
        ),
        "changed-inbox": Mistake(
            "Your function changes the inbox, which the node needs for its other messages. Skip "
            "j's entry without removing it, and multiply into a new array."
        ),
    },
    hints=[
        "First gather all that the sender knows into one `(K,)` array: `phi_i` times each "
        "message in `inbox.items()` whose sender is not `j`.",
        "Call that array `known`. Entry `b` of the message is the sum over `a` of "
        "`known[a] * psi[a, b]`, which is a vector times a matrix.",
    ],
)

Passes = tuple[np.ndarray, np.ndarray]


def passes(phi: np.ndarray, psi: np.ndarray, message: Any = None) -> Passes:
    return settled_messages(phi, psi)


def library_passes(phi: np.ndarray, psi: np.ndarray, message: Any) -> Passes:
    from ...inference.belief_propagation import sum_product  # only demos wait for its compilation

    rightwards, leftwards = sum_product(chain(costs(phi), costs(psi))).messages
    flat = np.ones((1, len(psi)))
    return np.vstack([flat, rightwards]), np.vstack([leftwards, flat])


def survives_a_long_chain(run: Callable[..., Any], rng: np.random.Generator) -> None:
    """Compare the last message of each pass with that of a short piece of the chain.

    Entries of psi differ by a factor of 3 at most, so each edge at least halves the influence
    of what lies behind it (Birkhoff's contraction), and 50 nodes decide a message.
    """
    phi, psi = random_potentials(rng, 5000, 2) / 100, rng.uniform(1, 3, (2, 2))
    expected = passes(phi[-50:], psi)[0][-1], passes(phi[:50], psi)[1][0]
    case: Case = {"phi": phi, "psi": psi, "message": message}
    forward, backward = both = proportions(np.array(run(**case), dtype=float))
    if not (np.isfinite(both).all() and np.allclose([forward[-1], backward[0]], expected)):
        raise Wrong("not-normalised", case=case)


def echoed(got: Passes, expected: Passes, phi: np.ndarray, psi: np.ndarray, **_: Any) -> bool:
    """Was the last node's message computed from its whole belief?"""
    heard = summed_out(psi.T, phi[-1], expected[0][-1])
    return len(phi) > 1 and np.allclose(proportions(got[1][-2]), proportions(heard))


PASSES = Exercise(
    "3.3",
    "Forward and backward",
    "two_passes",
    cases=lambda rng: (case | {"message": message} for case in chain_cases(rng)),
    oracle=passes,
    library=library_passes,
    verify=survives_a_long_chain,
    normalise=lambda both: tuple(map(proportions, both)),
    mistakes={
        "backward-transposed": Mistake(
            "The forward pass is right, but the backward pass reads the table the wrong way "
            "round. Its sender is the right-hand node, which is psi's column.",
            like=lambda phi, psi, message: (passes(phi, psi)[0], passes(phi, psi.T)[1]),
        ),
        "transposed": Mistake(
            "The table is transposed in both passes. Its row is the left node's label.",
            change={"psi": np.transpose},
        ),
        "swapped": Mistake(
            "You return (backward, forward). Return them the other way round.",
            like=lambda phi, psi, message: passes(phi, psi)[::-1],
        ),
        "backward-reversed": Mistake(
            "The rows of backward are in reverse order. Row i is what node i receives.",
            like=lambda phi, psi, message: (passes(phi, psi)[0], passes(phi, psi)[1][::-1]),
        ),
        "recipient-unary": Mistake(
            "Each message uses the recipient's evidence. It should use the sender's.",
            like=lambda phi, psi, message: (
                passes(np.roll(phi, -1, axis=0), psi)[0],
                passes(np.roll(phi, 1, axis=0), psi)[1],
            ),
        ),
        "starts-at-zero": Mistake(
            "An end node hears zeros from its missing neighbour, and a zero forbids a label. "
            "No news is a row of ones.",
            symptom=lambda got, *_, **__: not (got[0][0] > 0).any() or not (got[1][-1] > 0).any(),
        ),
        "echo": Mistake(
            "The backward pass multiplies in the forward messages, so nodes hear their own "
            "evidence again. The two passes do not use each other.",
            symptom=echoed,
        ),
        "not-normalised": Mistake(
            "Your passes are right on short chains, but on this one of 5,000 nodes the numbers "
            "underflow. In both passes, normalise each message before it is used for the next.",
        ),
        "stops-early": Mistake(
            "A pass stops one node early: forward[N - 1] or backward[0] is still flat.",
            symptom=lambda got, *_, **__: np.ptp(got[0][-1]) == 0 or np.ptp(got[1][0]) == 0,
        ),
    },
    hints=[
        "Start both arrays as ones. Fill `forward` from row 1 upwards, and `backward` from row "
        "`N - 2` downwards. Divide each new row by its sum at once.",
        "`forward[i + 1]` is sent by node `i`, whose evidence is `phi[i]` and whose inbox is "
        "`{i - 1: forward[i]}`.",
        "`backward[i - 1]` is sent by node `i` too, but `message` wants the sender's label as "
        "the row of the table, so give it `psi.T`.",
    ],
)

BELIEFS = Exercise(
    "3.4",
    "Beliefs",
    "beliefs",
    cases=lambda rng: (
        dict(zip(["phi", "forward", "backward"], random_potentials(rng, 3, N, K)))
        for N, K in [(2, 2), (3, 2), (1, 3), (3, 3), (4, 3)]
    ),
    oracle=lambda phi, forward, backward: pooled(phi, forward, backward),
    mistakes={
        "no-unary": Mistake(
            "The node's own evidence is left out. The messages bring only that of the others.",
            change={"phi": np.ones_like},
        ),
        "unary-twice": Mistake("The node's own evidence is used twice.", change={"phi": np.square}),
        "forward-only": Mistake(
            "The message from the right is left out.", change={"backward": np.ones_like}
        ),
        "backward-only": Mistake(
            "The message from the left is left out.", change={"forward": np.ones_like}
        ),
        "added": Mistake(
            "You add the two messages. Independent evidence multiplies.",
            like=lambda phi, forward, backward: pooled(phi, forward + backward),
        ),
        "wrong-axis": Mistake(
            "Your columns add up to 1, but a belief is a row. Sum over the labels, axis 1.",
            like=lambda **case: pooled(*(table.T for table in case.values())).T,
        ),
        "not-normalised": NOT_NORMALISED,
        "epsilon": Mistake(
            "This fails when the messages are tiny, and they may have any scale. Divide by the "
            "sum itself, with nothing added to it.",
            cases=lambda rng: [
                dict(zip(["phi", "forward", "backward"], 1e-30 * random_potentials(rng, 3, 2, 2)))
            ],
        ),
    },
    hints=[
        "Row `i` of each of the three arrays is about node `i`, so no shifting is needed.",
        "Multiply them entry by entry, and divide by the sum with `axis=1, keepdims=True`.",
    ],
)


def best_labels(U: np.ndarray, V: np.ndarray) -> np.ndarray:
    return exact_map(chain(U, V)).labels


def is_optimal(got: np.ndarray, expected: np.ndarray, U: np.ndarray, V: np.ndarray) -> bool:
    if not np.isin(got, range(len(V))).all():
        return False
    model = chain(U, V)
    return model.energy(np.asarray(got, dtype=int)) <= model.energy(expected) + 1e-7


def greedy(U: np.ndarray, V: np.ndarray) -> np.ndarray:
    labels = [U[0].argmin()]
    for row in U[1:]:
        labels.append((row + V[labels[-1]]).argmin())
    return np.array(labels)


def viterbi_cases(rng: np.random.Generator) -> Iterator[Case]:
    """Fixed cases, on which each shortcut fails whatever the seed, and then random ones."""
    yield {"U": np.zeros((2, 2)), "V": costs(np.array([[0, 3], [2, 2]]))}
    yield {"U": np.array([[0.0, 1], [5, 0]]), "V": np.array([[0.0, 3], [2.5, 0.25]])}
    for N, K in SIZES + [(5, 3), (6, 3), (4, 4), (7, 2), (5, 4)] * 6:
        yield {"U": rng.uniform(-1, 2, (N, K)), "V": rng.uniform(-1, 2, (K, K))}


def tied_cases(rng: np.random.Generator) -> Iterator[Case]:
    for N, K in [(2, 2), (3, 2), (4, 3)]:
        yield {"U": np.zeros((N, K)), "V": np.eye(K) * rng.integers(1, 5)}


VITERBI = Exercise(
    "3.5",
    "The Viterbi algorithm",
    "viterbi",
    cases=viterbi_cases,
    oracle=best_labels,
    accept=is_optimal,
    mistakes={
        "modes": Mistake(
            "You return the most probable label of each node. Together they need not be the most "
            "probable labelling: minimise where you summed, and backtrack.",
            like=lambda U, V: marginals(np.exp(-U), np.exp(-V)).argmax(axis=1),
        ),
        "no-backtracking": Mistake(
            "You choose each label during the forward pass, before the nodes to its right have "
            "been heard. Choose only the last one, and follow the pointers back from there.",
            like=lambda U, V: np.array([best_labels(U[: i + 1], V)[-1] for i in range(len(U))]),
        ),
        "greedy": Mistake(
            "You commit to one label at a time, from the left. Keep the best cost for every "
            "label until you reach the end.",
            like=greedy,
        ),
        "transposed": Mistake(
            "The pairwise table is transposed. Its row is the label of the left node.",
            change={"V": np.transpose},
        ),
        "reversed": Mistake(
            "Your labels run from the last node to the first. Reverse them.",
            like=lambda U, V: best_labels(U, V)[::-1],
        ),
        "last-unary": Mistake(
            "The last node's own cost is left out when you choose its label.",
            change={"U": lambda U: np.vstack([U[:-1], np.zeros_like(U[:1])])},
        ),
        "ties": Mistake(
            "Several labellings tie here, and you return a mixture of them that is worse than "
            "any. Choose each label to suit the one chosen after it.",
            cases=tied_cases,
        ),
        "underflow": Mistake(
            "Your answer is right on short chains but fails on this long one. Add costs "
            "throughout, since a product of potentials underflows.",
            cases=lambda rng: [{"U": rng.uniform(5, 8, (500, 3)), "V": rng.uniform(0, 3, (3, 3))}],
        ),
    },
    hints=[
        "Keep `M`, the message into the current node, which starts as zeros. Make a `(K, K)` "
        "table of the bracket in equation (3.11), with the sender's label as the row.",
        "That table is `(U[i] + M)[:, None] + V`. Its `min(axis=0)` is the next message, and "
        "its `argmin(axis=0)` holds the pointers. Keep them all in a list.",
        "The last label is `argmin(U[-1] + M)`. Then go through the pointers in reverse: each "
        "array, indexed by the label that you have just found, gives the label to its left.",
    ],
)

EXERCISES = [BRUTE_FORCE, MESSAGE, PASSES, BELIEFS, VITERBI]
