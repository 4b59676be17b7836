"""The state of a run of belief propagation, and one round of it under each schedule."""

import copy
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import validate
from ..models import PairwiseMRF
from ..progress import track
from . import passes, rows
from .compiler import width_for
from .repeats import merge_repeats
from .schedules import plan_route
from .tables import exponentiate, prepare

# exp(-cost) is an ordinary float, with digits to spare, for any cost up to this one.
SAFE_COST = 650.0
# Arithmetic steps between two chances to interrupt.
BATCH = 10**8


class Evidence(NamedTuple):
    """What each node believes before it has heard from any other."""

    beliefs: np.ndarray  # (N, K)
    floor: float  # the cost / T that was taken out of them


class Propagation:
    """Messages and beliefs: sum-product at `temperature`, or min-sum if that is None.

    A belief is the node's unary cost plus all the messages that come to it. Both are kept as
    costs, unless sum-product is sure not to underflow; they are then `scaled` probabilities,
    exp(-cost), and a round needs no exp or log. `graph` holds what every compiled pass needs to
    know of the model.
    """

    def __init__(
        self,
        model: PairwiseMRF,
        temperature: float | None,
        damping: float,
        schedule: str,
        init: ArrayLike | None,
    ):
        validate.instance("model", model, PairwiseMRF)
        if schedule not in ("sweep", "parallel"):
            raise ValueError(f'schedule: expected "sweep" or "parallel", got {schedule!r}')
        weight = validate.finite("damping", damping, ())
        validate.every("damping", weight, (weight >= 0) & (weight < 1), "a number in [0, 1)")
        K, E = model.n_labels, len(model.edges)
        start = None if init is None else _initial_costs(init, (2, E, K), temperature is not None)

        self.route, self.stands_for = plan_route(model), None
        if not self.route.is_forest and (merged := merge_repeats(model)):
            model, self.stands_for = merged
            self.route, E = plan_route(model), len(model.edges)
            if start is not None:
                copies, start = start, np.empty((2, E, K))
                start[self.stands_for] = copies

        self.model, self.temperature, self.schedule = model, temperature, schedule
        self.ends = model.edges.ravel()
        self.width = width_for(E, K)
        self.one_sweep = self.route.is_forest and schedule == "sweep"  # which is then exact
        self.damping = 0.0 if self.one_sweep else float(weight)
        self.residuals: list[float] = []
        if self.one_sweep:
            start = None

        self.tables = prepare(model, temperature or 1.0)
        self.potentials, self.scaled = None, False
        if temperature is not None:
            self.potentials = exponentiate(self.tables)
            # No message spans more than a table does, and a belief holds `max_degree` of them.
            spread = max(self.potentials.spread, 0.0 if start is None else start.max(initial=0))
            self.scaled = bool(spread * (self.route.max_degree + 1) <= SAFE_COST)
        self.graph = self.ends, None if self.scaled else self.tables, self.potentials
        if start is not None:
            self.messages = np.exp(start[..., :1] - start) if self.scaled else start
            self.beliefs = self.collect(np.arange(2 * E, dtype=np.uint32))

    def evidence(self) -> Evidence:
        """Return the unary costs as a new array of beliefs."""
        if self.temperature is None:
            return Evidence(self.model.unary.copy(), 0.0)
        costs, lows = rows.lowered(self.model.unary, self.temperature)
        return Evidence(rows.exponentiated(costs) if self.scaled else costs, lows.sum())

    # These arrays are made when they are first wanted, as `trees` does without them.

    @cached_property
    def unary(self) -> Evidence:
        """The `evidence`, which must not be changed."""
        return Evidence(self.model.unary, 0.0) if self.temperature is None else self.evidence()

    @cached_property
    def beliefs(self) -> np.ndarray:
        """(N, K), not normalised."""
        return self.unary.beliefs.copy()

    @cached_property
    def messages(self) -> np.ndarray:
        """(2, E, K): ``[side, e]`` is what node ``edges[e, side]`` sends."""
        shape = 2, len(self.model.edges), self.model.n_labels
        return np.ones(shape) if self.scaled else np.zeros(shape)

    def advance(self) -> None:
        """Send every message once, and note the largest change in `residuals`."""
        if self.one_sweep and self.residuals:
            change = 0.0
        elif self.schedule == "parallel":
            old, self.beliefs = self.beliefs, self.unary.beliefs.copy()
            change, self.taken_out = self._send(passes.send_at_once, old)
        else:
            # Each half starts without the messages that it is about to replace.
            forward, backward = self.route.forward, self.route.backward
            self.beliefs = self.collect(backward)
            change, self.taken_out = self._send(passes.send_in_turn, forward)
            self.beliefs = self.collect(forward)
            change = max(change, self._send(passes.send_in_turn, backward)[0])
        self.residuals.append(0.0 if self.one_sweep else change)

    def _send(
        self, send: Callable[..., tuple[float, float]], given: np.ndarray
    ) -> tuple[float, float]:
        """Run one of the `passes` over all the edges, in batches."""
        rest = given, *self.graph, self.beliefs, self.messages, self.damping, self.width
        change = taken_out = 0.0
        for first, last in self.batches(len(self.model.edges)):
            part = send(first, last, *rest)
            change, taken_out = max(change, part[0]), taken_out + part[1]
        return change, taken_out

    def batches(self, total: int) -> Iterator[tuple[int, int]]:
        """Split ``range(total)`` into runs of messages, between which one can interrupt."""
        K = self.model.n_labels
        size = max(1, BATCH // (K * (20 if self.tables.linear else K + 20)))
        for first in track(range(0, total, size), "Sending messages"):
            yield first, min(first + size, total)

    def collect(self, order: np.ndarray) -> np.ndarray:
        """Return the beliefs that the unary costs and the messages in `order` add up to."""
        beliefs = self.unary.beliefs.copy()
        passes.collect(order, self.ends, self.messages, beliefs, self.scaled, self.width)
        return beliefs

    def snapshot(self) -> "Propagation":
        """Return a copy that later rounds leave alone."""
        messages, beliefs = self.messages.copy(), self.beliefs.copy()
        other = copy.copy(self)
        other.messages, other.beliefs, other.residuals = messages, beliefs, self.residuals[:]
        return other

    def normalised(self, values: np.ndarray) -> np.ndarray:
        """Return beliefs or messages as probabilities, or for min-sum as costs with minimum 0."""
        if self.temperature is None:
            return rows.lowered(values)[0]
        return rows.summing_to_one(values.copy()) if self.scaled else rows.probabilities(values)

    def listed_messages(self) -> np.ndarray:
        """Return normalised messages for the user's edges; copies of one pair share theirs."""
        messages = self.normalised(self.messages)
        return messages if self.stands_for is None else messages[self.stands_for]

    def as_costs(self, values: np.ndarray) -> np.ndarray:
        """Return beliefs or messages as costs, in units of the temperature."""
        with np.errstate(divide="ignore"):
            return -np.log(values) if self.scaled else values

    def edge_marginals(self) -> np.ndarray:
        """Return the (E, K, K) beliefs about pairs: each end without the other, times the table."""
        assert self.temperature is not None
        replies = self.as_costs(self.messages[::-1])
        ends = self.as_costs(self.beliefs)[self.model.edges.T]
        first, second = ends - np.where(replies < np.inf, replies, 0.0)
        costs = first[:, :, None] + self.model.edge_tables() / self.temperature + second[:, None, :]
        pairs = costs.reshape(-1, self.model.n_labels**2)
        joint = rows.probabilities(pairs).reshape(costs.shape)
        return joint if self.stands_for is None else np.array([joint, joint.mT])[self.stands_for][0]

    def log_totals(self, beliefs: np.ndarray) -> np.ndarray:
        """Return the log of each belief's sum, as probabilities."""
        weights, lows = beliefs, np.zeros(1)
        if not self.scaled:
            costs, lows = rows.lowered(beliefs)
            weights = rows.exponentiated(costs)
        return np.log(weights @ np.ones(beliefs.shape[1])) - lows

    def log_scale(self, taken_out: float) -> float:
        """Return the log of the edges' factor in Z, given the tally of one message on each."""
        assert self.potentials is not None
        lowest = float(self.potentials.lowest.mean()) if self.scaled else 0.0
        return taken_out - lowest * len(self.model.edges)

    def log_z(self) -> float:
        """Return the Bethe estimate of log Z, from what the normalisations took out.

        Let Z_i be the sum of node i's unnormalised belief and Z_e that of edge e's. Then
        log Z = sum_e log Z_e + sum_i (1 - degree_i) log Z_i. Pick one message on each edge. At a
        fixed point Z_e is its scale times Z_i of its receiver, so each Z_i is left with the
        exponent 1 - (picked messages that i sends).
        """
        exponent, edges = np.ones(len(self.beliefs)), 0.0
        if self.residuals:
            picked = slice(0, None, 2) if self.schedule == "parallel" else self.route.forward
            exponent -= np.bincount(self.ends[picked], minlength=len(exponent))
            edges = self.log_scale(self.taken_out)
        return float((exponent * self.log_totals(self.beliefs)).sum() + edges - self.unary.floor)

    def decode(self, forward_beliefs: np.ndarray) -> np.ndarray:
        """Return a labelling, from beliefs that hold the forward messages alone."""
        labels, route = np.empty(len(forward_beliefs), np.int64), self.route
        passes.backtrack(
            route.nodes, route.forward, self.ends, self.tables, forward_beliefs, labels, self.width
        )
        return labels.reshape(self.model.shape)


def _initial_costs(init: ArrayLike, shape: tuple[int, ...], probabilities: bool) -> np.ndarray:
    """Turn first messages into costs. They are a guess, so none may forbid a label for good."""
    if probabilities:
        values = validate.finite("init", init, shape)
        validate.every("init", values, values >= 0, "probabilities of 0 or more")
        costs = -np.log(np.maximum(values, np.finfo(float).tiny))
    else:
        costs = validate.costs("init", init, shape)
        if (forbidden := np.isinf(costs)).any():
            costs[forbidden] = costs[~forbidden].max(initial=0) + SAFE_COST
    return rows.lowered(costs)[0]
