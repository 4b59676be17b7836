"""Mean field: fit independent nodes, q(x) = prod_i q_i(x_i), to P(x) = exp(-E(x) / T) / Z.

The fit lowers the free energy

    F(q) = (the mean of E under q) - T (the entropy of q) = -T log Z + T KL(q || P).

A KL divergence is never negative, so every q gives a bound: F(q) / T >= -log Z.
"""

import warnings
from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from .. import validate
from ..models import NoLabellingError, PairwiseMRF
from ..progress import track
from .belief_propagation import TOLERANCE, ConvergenceWarning
from .feasible import feasible_labelling
from .neighbours import Neighbours, neighbours


class MeanFieldResult(NamedTuple):
    """What `mean_field` returns."""

    marginals: np.ndarray
    """q, of shape ``model.shape + (K,)``. It is usually overconfident."""
    free_energy: float
    """F(q), which is at least -T log Z, whether or not the run has converged."""
    log_z_bound: float
    """-F(q) / T, which is at most log Z."""
    converged: bool
    iterations: int
    free_energies: np.ndarray
    """F after each sweep, of shape (iterations,). It never rises."""

    @property
    def labels(self) -> np.ndarray:
        """Each node's likeliest label under q, of shape ``model.shape``."""
        return self.marginals.argmax(axis=-1)


def mean_field(
    model: PairwiseMRF,
    temperature: float = 1.0,
    max_iter: int = 1000,
    tol: float = TOLERANCE,
    init: ArrayLike | None = None,
    *,
    warn: bool = True,
) -> MeanFieldResult:
    """Return approximate marginals, and a bound on log Z.

    A sweep visits the nodes in order (reading order on a grid) and makes q_i(k) proportional to
    exp(-(unary[i, k] + sum_j sum_l q_j(l) table_ij[k, l]) / T).

    Parameters
    ----------
    model : PairwiseMRF
    temperature : float
    max_iter : int
        The most sweeps to run.
    tol : float
        The run has converged when a sweep changes no probability by more than this.
    init : array of shape ``model.shape + (K,)``, optional
        The first q, in any normalisation. By default each node follows its unary costs alone. If
        it gives a chance to a forbidden pair, one permitted labelling is the start instead.
    warn : bool
        Whether to give a `ConvergenceWarning` if the run ends before it has converged.

    Returns
    -------
    MeanFieldResult
        With `marginals`, `labels`, `free_energy`, `log_z_bound`, `converged`, `iterations` and
        `free_energies`.

    Notes
    -----
    The answer depends on the start. If nothing in the model favours a label, the default start is
    uniform and stays so, even where an uneven q has a lower F: pass an uneven `init`.
    """
    graph = neighbours(validate.instance("model", model, PairwiseMRF))
    T = validate.positive("temperature", temperature)
    max_iter = validate.count("max_iter", max_iter, 1)
    tol = float(validate.non_negative("tol", tol, ()))
    q = _start(model, graph, T, init)
    history = []
    for _ in track(range(max_iter), "Mean field"):
        change, F = _sweep(model.unary, graph, q, T)
        history.append(F)
        if change <= tol:
            break
    if warn and change > tol:
        message = (
            f"mean field did not converge in {max_iter} sweeps: a probability still changes by "
            f"{change:.2g}, and tol is {tol:g}. Try a larger max_iter"
        )
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    marginals = q.reshape(*model.shape, -1)
    return MeanFieldResult(marginals, F, -F / T, change <= tol, len(history), np.array(history))


def _start(model: PairwiseMRF, graph: Neighbours, T: float, init: ArrayLike | None) -> np.ndarray:
    """Return an (N, K) q from which one sweep reaches a finite free energy."""
    N, K = model.unary.shape
    forbidden = np.isinf(model.unary)
    if forbidden.all(axis=1).any():
        raise NoLabellingError
    if init is None:
        q = softmax(-model.unary / T, axis=1)
    else:
        q = validate.non_negative("init", init, (*model.shape, K)).reshape(N, K)
        totals = q.sum(axis=1)
        validate.every("init", totals, totals > 0, "a total above 0 at each node")
        q /= totals[:, None]
    if np.isinf(model.pairwise).any():
        a, b = (q > 0)[model.edges.T]
        if q[forbidden].any() or np.isinf(model.edge_tables()[a[:, :, None] & b[:, None]]).any():
            wish = q.argmax(axis=1).reshape(model.shape)
            return np.eye(K)[feasible_labelling(model, graph, wish, np.random.default_rng(0))]
    return q


@numba.njit(cache=True)
def _sweep(unary: np.ndarray, graph: Neighbours, q: np.ndarray, T: float) -> tuple[float, float]:
    """Update q in place. Return the largest change, and the new free energy."""
    N, K = unary.shape
    # The mean cost of each label, in two parts. Those of the node itself and of its edges to
    # earlier nodes are final, and count towards F. Later nodes will count the other edges.
    settled, cost, chance = np.empty(K), np.empty(K), np.empty(K)
    change = F = 0.0
    for i in range(N):
        lowest = np.inf
        for k in range(K):
            earlier, later = unary[i, k], 0.0
            for n in range(graph.start[i], graph.start[i + 1]):
                j, mean = graph.node[n], 0.0
                for l in range(K):
                    if q[j, l] > 0:  # as 0 * inf is NaN
                        mean += q[j, l] * graph.tables[graph.table[n], l, k]
                if j < i:
                    earlier += graph.weight[n] * mean
                else:
                    later += graph.weight[n] * mean
            settled[k], cost[k] = earlier, earlier + later
            lowest = min(lowest, cost[k])
        total = 0.0
        for k in range(K):
            chance[k] = np.exp((lowest - cost[k]) / T)
            total += chance[k]
        F -= T * np.log(total)  # T log q_i(k) is this, plus lowest - cost[k]
        for k in range(K):
            new = chance[k] / total
            change = max(change, abs(new - q[i, k]))
            q[i, k] = new
            if new > 0:
                F += new * (settled[k] + (lowest - cost[k]))
    return change, F
