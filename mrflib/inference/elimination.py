"""Exact inference by variable elimination.

Take the nodes one at a time. Add up the cost tables that mention the node, remove the node by
a (soft) minimum over its labels, and pass the remaining table on. What each step leaves behind
says how the node depends on those that went later, so one pass back gives every marginal, or
a best labelling.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from .. import validate
from ..models import NoLabellingError, PairwiseMRF
from ..progress import track
from .ordering import elimination_plan


class ExactResult(NamedTuple):
    """What `exact` returns."""

    marginals: np.ndarray
    """P(x_i = k), of shape ``model.shape + (K,)``."""
    edge_marginals: np.ndarray
    """P(x_a = k, x_b = l) for ``a, b = model.edges[e]``, of shape (E, K, K)."""
    log_z: float
    """The natural log of Z = sum_x exp(-E(x) / T)."""


class MapResult(NamedTuple):
    """What `exact_map` returns."""

    labels: np.ndarray
    """A labelling of lowest energy, of shape ``model.shape``."""
    energy: float
    """Its energy."""


class _Step(NamedTuple):
    """The elimination of one node."""

    scope: list[int]  # the node, then its remaining neighbours in order: one axis each
    rule: np.ndarray  # the node's distribution, or its best label, given those neighbours
    edges: list[int]  # the edges whose tables were used up here
    children: list[int]  # the nodes whose messages were used up here


def exact(model: PairwiseMRF, temperature: float = 1) -> ExactResult:
    """Return the exact marginals and log Z of P(x) = exp(-E(x) / T) / Z.

    Time is linear in the length of a chain or tree, and exponential in the width of a graph
    with loops. A binary grid can be about 20 x 20.

    Parameters
    ----------
    model : PairwiseMRF
    temperature : float
        T, above 0.

    Returns
    -------
    ExactResult
        With `marginals`, `edge_marginals` and `log_z`.

    Raises
    ------
    ValueError
        If no labelling is possible, or if the tables would pass 2^28 entries in all.
    """
    temperature = validate.positive("temperature", temperature)
    steps, free_energy = _eliminate(model, partial(_sum_out, temperature=temperature))

    K = model.n_labels
    allowed = model.unary < np.inf
    ends = model.edges.tolist()
    marginals = np.zeros(allowed.shape)
    edge_marginals = np.zeros((len(ends), K, K))
    context: dict[int, np.ndarray] = {}  # the joint distribution of a node's later neighbours
    for node in track(list(reversed(steps)), "Exact inference, pass 2 of 2"):
        scope, joint, edges, children = steps[node]
        joint *= context.pop(node, 1.0)
        for child in children:
            context[child] = _marginal(joint, scope, steps[child].scope)
        near = [i for i in scope if i == node or any(i in ends[e] for e in edges)]
        joint = _marginal(joint, scope, near)
        marginals[node, allowed[node]] = _marginal(joint, near, [node])
        for e in edges:
            a, b = ends[e]
            pair = _marginal(joint, near, ends[e])
            edge_marginals[e, allowed[a, :, None] & allowed[b]] = (
                pair if a == node else pair.T
            ).ravel()
    return ExactResult(
        marginals.reshape(*model.shape, K), edge_marginals, -free_energy / temperature
    )


def exact_map(model: PairwiseMRF) -> MapResult:
    """Return a labelling of lowest energy: one of them, if several tie.

    The cost and the errors are those of `exact`.

    Parameters
    ----------
    model : PairwiseMRF

    Returns
    -------
    MapResult
        With `labels` and `energy`.
    """
    steps, _ = _eliminate(model, lambda costs: (costs.min(axis=0), costs.argmin(axis=0)))
    choice = [0] * len(steps)  # counted among each node's allowed labels
    for node, step in reversed(steps.items()):
        choice[node] = step.rule[tuple(choice[other] for other in step.scope[1:])]
    rank = np.cumsum(model.unary < np.inf, axis=1) - 1
    labels = (rank == np.array(choice)[:, None]).argmax(axis=1).reshape(model.shape)
    return MapResult(labels, model.energy(labels))


@np.errstate(divide="ignore", over="ignore")
def _eliminate(
    model: PairwiseMRF, remove: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
) -> tuple[dict[int, _Step], float]:
    """Eliminate every node. Return the steps in order, and the cost that is left at the end.

    `remove` takes a table of costs and returns it without its first axis, and a `_Step.rule`.
    Tables hold only the labels that the unary costs allow.
    """
    allowed = model.unary < np.inf
    counts = allowed.sum(axis=1)
    if not counts.all():
        raise NoLabellingError
    plan = elimination_plan(counts, model.edges)
    position = {node: i for i, node in enumerate(plan)}.__getitem__
    sizes, ends, tables = counts.tolist(), model.edges.tolist(), model.edge_tables()

    edges: dict[int, list[int]] = {node: [] for node in plan}
    children: dict[int, list[int]] = {node: [] for node in plan}
    for e, pair in enumerate(ends):
        edges[min(pair, key=position)].append(e)

    steps: dict[int, _Step] = {}
    messages: dict[int, np.ndarray] = {}
    offsets = []
    for node in track(list(plan), "Exact inference, pass 1 of 2"):
        scope = [node, *sorted(plan[node], key=position)]
        terms = [([node], model.unary[node, allowed[node]])]
        for e in edges[node]:
            a, b = ends[e]
            table = tables[e].compress(allowed[a], axis=0).compress(allowed[b], axis=1)
            terms.append((ends[e], table if a == node else table.T))
        terms += [(steps[child].scope, messages.pop(child)) for child in children[node]]

        costs = np.zeros(())
        for nodes, table in sorted(terms, key=lambda term: term[1].size):
            costs = costs + table.reshape([sizes[i] if i in nodes else 1 for i in scope])
        message, rule = remove(costs)

        # Keeping the lowest cost of each message at 0 preserves precision on long chains.
        offsets.append(message.min())
        if offsets[-1] == np.inf:
            raise NoLabellingError
        if len(scope) > 1:
            messages[node] = message - offsets[-1]
            children[scope[1]].append(node)
        steps[node] = _Step(scope, rule, edges[node], children[node])
    return steps, math.fsum(offsets)


def _sum_out(costs: np.ndarray, temperature: float) -> tuple[np.ndarray, np.ndarray]:
    """Return -T log sum exp(-costs / T) over the first axis, and the distribution along it.

    Overwrites `costs`, which may be large.
    """
    lowest = np.minimum(costs.min(axis=0), np.finfo(float).max)  # avoids inf - inf
    costs -= lowest
    costs /= -temperature
    weights = np.exp(costs, out=costs)
    total = weights.sum(axis=0)  # at least 1, or 0 where every label is forbidden
    weights /= np.maximum(total, 1.0)
    return lowest - temperature * np.log(total), weights


def _marginal(joint: np.ndarray, scope: list[int], keep: list[int]) -> np.ndarray:
    """Sum a table over `scope` down to the nodes in `keep`."""
    # One axis at a time is much quicker than all at once when there are many short axes.
    axis = 0
    for node in scope:
        if node in keep:
            axis += 1
        else:
            joint = joint.sum(axis=axis)
    return joint
