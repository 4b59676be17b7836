"""Belief propagation on a forest: in from the leaves to the roots, and out again.

Each message is right the first time that it is sent, so none needs a start, damping or a test for
convergence. Those on the way out are used once, and not kept.
"""

import numpy as np

from ..models import NoLabellingError
from . import rows
from .compiler import compiled, vector
from .messages import message
from .passes import absorb, count_in, leave_out, log_total
from .propagation import Propagation
from .schedules import crossing
from .tables import Potentials, Tables


def marginals(state: Propagation) -> tuple[np.ndarray, float]:
    """Return the (N, K) marginals and log Z. On a chain this is the forward-backward algorithm."""
    beliefs, floor = state.evidence()
    forward = state.route.forward
    messages = np.empty((len(forward), beliefs.shape[1]))
    taken_out = _walk(state, beliefs, messages, outwards=False)
    roots = state.route.nodes[len(forward) :]
    log_z = state.log_totals(beliefs[roots]).sum() + state.log_scale(taken_out) - floor
    _walk(state, beliefs, messages, outwards=True)
    normalise = rows.summing_to_one if state.scaled else rows.probabilities
    return normalise(beliefs), float(log_z)


def best_labelling(state: Propagation) -> tuple[np.ndarray, float]:
    """Return an optimum and its energy. On a chain this is Viterbi's algorithm."""
    beliefs = state.evidence().beliefs
    _walk(state, beliefs, np.empty((0, 0)), outwards=False)
    labels = state.decode(beliefs)
    del beliefs  # its memory can serve again, and fresh memory is slow
    energy = state.model.energy(labels)
    if energy == np.inf:
        raise NoLabellingError
    return labels, energy


def _walk(
    state: Propagation,
    beliefs: np.ndarray,
    messages: np.ndarray,
    outwards: bool,
) -> float:
    forward = state.route.forward
    return sum(
        _send(first, last, outwards, forward, *state.graph, beliefs, messages, state.width)
        for first, last in state.batches(len(forward))
    )


@compiled
def _send(
    first: int,
    last: int,
    outwards: bool,
    forward: np.ndarray,
    ends: np.ndarray,
    tables: Tables | None,
    potentials: Potentials | None,
    beliefs: np.ndarray,
    messages: np.ndarray,
    width: tuple,
) -> float:
    """Take some steps of the way in or out, adding each message to its receiver's belief.

    On the way in, sum-product keeps each step's message and returns the log of all that their
    normalisations took out.
    """
    K, scaled = len(width) or beliefs.shape[1], tables is None
    h, out, scratch = vector(width, K), vector(width, K), vector(width, K)
    tally = 0.0, 1.0
    for n in range(first, last):
        step = np.uintp(len(forward) - 1 - n if outwards else n)
        e, side, sender, receiver = crossing(ends, forward[step] ^ outwards)
        if outwards:
            leave_out(beliefs[sender], messages[step], h, scaled, K)
        else:
            for k in range(K):
                h[k] = beliefs[sender, k]
        scale = message(tables, potentials, e, side, h, out, scratch, K)
        absorb(beliefs[receiver], out, scaled, K)
        if potentials is not None and not outwards:
            tally = count_in(tally, scale, scaled)
            for k in range(K):
                messages[step, k] = out[k]
    return log_total(tally)
