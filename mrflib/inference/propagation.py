"""The state of a run of belief propagation, and one round of it under each schedule."""

import copy
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from .. import validate
from ..models import NoLabellingError, PairwiseMRF
from ..progress import track
from . import passes
from .repeats import merge_repeats
from .schedules import plan_route
from .tables import exponentiate, prepare
from .workspace import width_for

# exp(-cost) is an ordinary float, with digits to spare, for any cost up to this one.
SAFE_COST = 650.0
# Arithmetic steps between two chances to interrupt.
BATCH = 10**8


class Propagation:
    """Messages and beliefs: sum-product at `temperature`, or min-sum if that is None.

    A belief is the node's unary cost plus all the messages that come to it. Both are kept as
    costs, unless sum-product is sure not to underflow; they are then `scaled` probabilities,
    exp(-cost), and a round needs no exp or log.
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
        if self.one_sweep:
            start = None

        self.tables = prepare(model, temperature or 1.0)
        self.potentials, self.scaled, self.unary = None, False, model.unary
        if temperature is not None:
            self.potentials = exponentiate(self.tables)
            self.unary, lows = _lowered(model.unary)
            self.unary_floor = lows.sum() / temperature
            # No message spans more than a table does, and a belief holds `max_degree` of them.
            spread = max(self.potentials.spread, 0.0 if start is None else start.max(initial=0))
            self.scaled = spread * (self.route.max_degree + 1) <= SAFE_COST
            self.unary *= (-1 if self.scaled else 1) / temperature
            if self.scaled:
                np.exp(self.unary, out=self.unary)

        self.scales = np.empty((2, E))
        needed_again = temperature is None or not self.one_sweep
        self.beliefs = self.unary.copy() if needed_again else self.unary
        if start is None:
            self.messages = (np.ones if self.scaled else np.zeros)((2, E, K))
        else:
            self.messages = np.exp(-start) if self.scaled else start
            self.beliefs = self.collect(self.everything)
        self.spare: np.ndarray | None = None
        self.residuals: list[float] = []

    @cached_property
    def everything(self) -> np.ndarray:
        """The numbers of all the messages."""
        return np.arange(len(self.ends))

    def advance(self) -> None:
        """Send every message once, and note the largest change in `residuals`."""
        forward = self.route.forward
        if self.schedule == "parallel":
            source, old = self.beliefs, self.messages
            self.beliefs = self.unary.copy()
            self.messages = np.empty_like(old) if self.spare is None else self.spare
            self.spare = old
            change = self.send(self.everything, source, old)
        elif self.one_sweep and self.residuals:
            change = 0.0
        elif self.one_sweep:
            change = max(self.send(forward), self.send(self.route.backward))
        else:
            # Each half starts without the messages that it is about to replace.
            backward = self.route.backward
            self.beliefs = self.collect(backward)
            change = self.send(forward)
            self.beliefs = self.collect(forward)
            change = max(change, self.send(backward))
        self.residuals.append(change)

    def send(
        self, order: np.ndarray, source: np.ndarray | None = None, old: np.ndarray | None = None
    ) -> float:
        """Send the messages in `order`, from the newest values unless others are given."""
        K = self.model.n_labels
        size = max(1, BATCH // (K * (20 if self.tables.linear else K + 20)))
        change = 0.0
        for first in track(range(0, len(order), size), "Sending messages"):
            batch_change = passes.send(
                order[first : first + size],
                self.ends,
                None if self.scaled else self.tables,
                self.potentials,
                self.beliefs if source is None else source,
                self.beliefs,
                self.messages if old is None else old,
                self.messages,
                self.scales,
                self.damping,
                not self.one_sweep,
                self.width,
            )
            change = max(change, batch_change)
        return change

    def collect(self, order: np.ndarray) -> np.ndarray:
        """Return the beliefs that the unary costs and the messages in `order` add up to."""
        beliefs = self.unary.copy()
        passes.collect(order, self.ends, self.messages, beliefs, self.scaled)
        return beliefs

    def snapshot(self) -> "Propagation":
        """Return a copy that later rounds leave alone."""
        other = copy.copy(self)
        other.messages, other.beliefs = self.messages.copy(), self.beliefs.copy()
        other.scales, other.residuals, other.spare = self.scales.copy(), self.residuals[:], None
        return other

    def normalised(self, values: np.ndarray) -> np.ndarray:
        """Return beliefs or messages as probabilities, or for min-sum as costs with minimum 0."""
        if self.temperature is None:
            return _lowered(values)[0]
        return _summing_to_one(values if self.scaled else np.exp(-_lowered(values)[0]))

    def listed_messages(self) -> np.ndarray:
        """Return normalised messages for the user's edges; copies of one pair share theirs."""
        messages = self.normalised(self.messages)
        return messages if self.stands_for is None else messages[self.stands_for]

    def as_costs(self, values: np.ndarray) -> np.ndarray:
        """Return beliefs, messages or scales as costs, in units of the temperature."""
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
        joint = _summing_to_one(np.exp(-_lowered(pairs)[0])).reshape(costs.shape)
        return joint if self.stands_for is None else np.array([joint, joint.mT])[self.stands_for][0]

    def log_z(self) -> float:
        """Return the Bethe estimate of log Z, from what the normalisations took out.

        Let Z_i be the sum of node i's unnormalised belief and Z_e that of edge e's. Then
        log Z = sum_e log Z_e + sum_i (1 - degree_i) log Z_i. At a fixed point Z_e is the scale of
        e's forward message times Z_i of its receiver, so each Z_i is left with the exponent
        1 - (forward messages that i sends). On a forest that is 0, except at the roots.
        """
        assert self.potentials is not None
        sent = self.route.forward[: None if self.residuals else 0]
        exponent = 1 - np.bincount(self.ends[sent], minlength=len(self.beliefs))
        counted = np.flatnonzero(exponent)
        costs, lows = _lowered(self.as_costs(self.beliefs[counted]))
        nodes = (exponent[counted] * (np.log(_row_sums(np.exp(-costs))) - lows)).sum()
        edges = -self.as_costs(self.scales[sent & 1, sent >> 1]).sum()
        if self.scaled:
            edges -= self.potentials.lowest.mean() * len(sent)
        return float(nodes + edges - self.unary_floor)

    def decode(self, forward_beliefs: np.ndarray) -> np.ndarray:
        """Return a labelling, from beliefs that hold the forward messages alone."""
        labels, route = np.empty(len(self.beliefs), np.int64), self.route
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
    return _lowered(costs)[0]


def _lowered(costs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return `costs` less their minimum over the last axis, and the minima."""
    rows = costs.reshape(-1, costs.shape[-1]).copy()
    lows = np.empty(len(rows))
    passes.lower_rows(rows, lows)
    if lows.max(initial=0) == np.inf:
        raise NoLabellingError
    return rows.reshape(costs.shape), lows


def _row_sums(values: np.ndarray) -> np.ndarray:
    return values @ np.ones(values.shape[-1])  # many times quicker than sum() on short rows


def _summing_to_one(weights: np.ndarray) -> np.ndarray:
    return weights / _row_sums(weights)[..., None]
