"""Iterated conditional modes: give one node at a time its best label, given its neighbours."""

import warnings
from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import ArrayLike

from .. import validate
from ..models import PairwiseMRF
from ..progress import track
from .belief_propagation import ConvergenceWarning
from .feasible import feasible_labelling
from .neighbours import Neighbours, neighbours


class IcmResult(NamedTuple):
    """What `icm` returns."""

    labels: np.ndarray
    """The last state, of shape ``model.shape``."""
    energy: float
    converged: bool
    """Whether the last sweep changed nothing, so that no change of one label lowers the energy."""
    iterations: int
    energies: np.ndarray
    """E(x) at the start and after each sweep, of shape (iterations + 1,). It never rises."""


def icm(
    model: PairwiseMRF, max_iter: int = 1000, init: ArrayLike | None = None, *, warn: bool = True
) -> IcmResult:
    """Descend to a local minimum of the energy, which may be far above the lowest.

    A sweep visits the nodes in order (reading order on a grid). A node keeps its label unless
    another is strictly better, and then takes the first of the best.

    Parameters
    ----------
    model : PairwiseMRF
    max_iter : int
        The most sweeps to run.
    init : array of int in the model's shape, optional
        The start. By default each node has the label of lowest unary cost. Labels that the model
        forbids are changed first, so every state has a finite energy.
    warn : bool
        Whether to give a `ConvergenceWarning` if labels are still changing at the end.

    Returns
    -------
    IcmResult
        With `labels`, `energy`, `converged`, `iterations` and `energies`.
    """
    graph = neighbours(validate.instance("model", model, PairwiseMRF))
    max_iter = validate.count("max_iter", max_iter, 1)
    if init is None:
        init = model.unary.argmin(axis=1).reshape(model.shape)
    x = feasible_labelling(model, init, np.random.default_rng(0))
    labels = x.reshape(model.shape)  # a view of x
    energies = [model.energy(labels)]
    for _ in track(range(max_iter), "Iterated conditional modes"):
        changes = _sweep(model.unary, graph, x)
        energies.append(model.energy(labels))
        if not changes:
            break
    if warn and changes:
        message = (
            f"icm did not converge in {max_iter} sweeps: the last changed {changes} labels. "
            "Try a larger max_iter"
        )
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return IcmResult(
        labels.astype(np.int64), energies[-1], not changes, len(energies) - 1, np.array(energies)
    )


@numba.njit(cache=True)
def _sweep(unary: np.ndarray, graph: Neighbours, x: np.ndarray) -> int:
    """Update x in place, and return how many labels changed."""
    N, K = unary.shape
    changes = 0
    for i in range(N):
        best, lowest = 0, np.inf
        for k in range(K):
            cost = unary[i, k]
            for n in range(graph.start[i], graph.start[i + 1]):
                cost += graph.weight[n] * graph.tables[graph.table[n], x[graph.node[n]], k]
            if cost < lowest or (cost == lowest and k == x[i]):
                best, lowest = k, cost
        changes += best != x[i]
        x[i] = best
    return changes
