"""Belief propagation: exact on chains, trees and forests, and an approximation with loops.

Node i tells each neighbour j what the rest of the graph thinks of j's labels. As costs,

    m_ij(x_j) = min over x_i of [unary_i(x_i) + table(x_i, x_j) + sum_{k != j} m_ki(x_i)]
    belief_j(x_j) = unary_j(x_j) + sum_i m_ij(x_j).

That is max-product, or min-sum. Sum-product is the same with the soft minimum
-T log sum exp(-x / T) in place of min. A message takes O(K^2) steps, or O(K) where the table is
Potts or truncated linear.
"""

import warnings
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import validate
from ..models import PairwiseMRF
from ..progress import track
from . import trees
from .propagation import Propagation

TOLERANCE = 1e-8


class ConvergenceWarning(UserWarning):
    """Belief propagation stopped before it had found an answer to rely on."""


class SumProduct(NamedTuple):
    """What `sum_product` returns."""

    marginals: np.ndarray
    """(*model.shape, K): the belief of each node, as probabilities."""
    log_z: float
    """log Z on a forest; with loops its Bethe estimate. It means little until `converged`."""
    converged: bool
    iterations: int
    residuals: np.ndarray
    """(iterations,): each round's largest change of a message before damping, as a cost / T."""
    state: Propagation

    @property
    def edge_marginals(self) -> np.ndarray:
        """(E, K, K): the belief about each edge; the row is the label of ``edges[e, 0]``."""
        return _finished(self).edge_marginals()

    @property
    def messages(self) -> np.ndarray:
        """(2, E, K): ``[side, e]`` is what node ``edges[e, side]`` sends, as probabilities."""
        return _finished(self).listed_messages()


class MaxProduct(NamedTuple):
    """What `max_product` returns."""

    labels: np.ndarray
    """One label for each node, in the model's shape."""
    energy: float
    converged: bool
    iterations: int
    residuals: np.ndarray
    """(iterations,): each round's largest change of a message before damping."""
    state: Propagation

    @property
    def beliefs(self) -> np.ndarray:
        """(*model.shape, K): how much more the best labelling with each label is said to cost."""
        state = _finished(self)
        return state.normalised(state.beliefs).reshape(*state.model.shape, -1)

    @property
    def messages(self) -> np.ndarray:
        """(2, E, K): ``[side, e]`` is what node ``edges[e, side]`` sends, as costs from 0 up."""
        return _finished(self).listed_messages()


def sum_product(
    model: PairwiseMRF,
    temperature: float = 1.0,
    max_iter: int = 200,
    tol: float = TOLERANCE,
    damping: float = 0.0,
    *,
    schedule: str = "sweep",
    init: ArrayLike | None = None,
    warn: bool = True,
) -> SumProduct:
    """Return the marginals and log Z of P(x) = exp(-E(x) / T) / Z, by belief propagation.

    On a chain, tree or forest of any size the default schedule is exact after one round. With
    loops the beliefs are approximate, often overconfident, and may never settle.

    Parameters
    ----------
    model : PairwiseMRF
    temperature : float
    max_iter : int
        The most rounds to run. A round sends every message once.
    tol : float
        The run has converged when a round, before damping, would change no entry of any message
        by more than this, as a cost / T. For sum-product that is a relative change in probability.
    damping : float in [0, 1)
        The weight of the old message; 0 is no damping. Costs are mixed, so as probabilities the
        message becomes ``old ** damping * new ** (1 - damping)``. Try 0.5 if a run oscillates.
    schedule : "sweep" or "parallel"
        A sweep visits the nodes in order and then in reverse, always using the newest messages.
        Leaves come first, and the nodes among loops follow by number: on a grid, in reading
        order. A parallel round computes every message from those of the round before, so news
        travels one edge a round. A sweep of a forest needs no `damping` or `init`, and uses none.
    init : (2, E, K) array, optional
        The first messages, as in the `messages` of a result. By default they are flat.
    warn : bool
        Whether to give a `ConvergenceWarning` if the run ends before it has converged.

    Returns
    -------
    SumProduct
        With `marginals`, `log_z`, `converged`, `iterations` and `residuals`, and on demand
        `edge_marginals` and `messages`.

    Raises
    ------
    NoLabellingError
        If the messages show that every labelling is forbidden. On a forest they always do.
    """
    state = Propagation(
        model, validate.positive("temperature", temperature), damping, schedule, init
    )
    max_iter, tol = _limits(max_iter, tol)
    if state.one_sweep:
        marginals, log_z = trees.marginals(state)
        return SumProduct(marginals.reshape(*model.shape, -1), log_z, True, 1, np.zeros(1), state)

    _run(state, max_iter, tol)
    result = _marginals(state, tol)
    if warn and not result.converged:
        _warn_unsettled(state, tol)
    return result


def max_product(
    model: PairwiseMRF,
    max_iter: int = 200,
    tol: float = TOLERANCE,
    damping: float = 0.0,
    *,
    schedule: str = "sweep",
    init: ArrayLike | None = None,
    warn: bool = True,
) -> MaxProduct:
    """Return a labelling of low energy, by min-sum belief propagation.

    On a chain, tree or forest of any size the default schedule finds a true optimum, also among
    ties, because each label is chosen to suit those chosen before it. With loops there is no such
    promise, even after convergence. The parameters and errors are those of `sum_product`.

    Returns
    -------
    MaxProduct
        With `labels`, `energy`, `converged`, `iterations` and `residuals`, and on demand
        `beliefs` and `messages`.
    """
    state = Propagation(model, None, damping, schedule, init)
    max_iter, tol = _limits(max_iter, tol)
    if state.one_sweep:
        return MaxProduct(*trees.best_labelling(state), True, 1, np.zeros(1), state)

    _run(state, max_iter, tol)
    result = _labelling(state, tol)
    if warn and not result.converged:
        _warn_unsettled(state, tol)
    elif warn and result.energy == np.inf:
        message = (
            "belief propagation converged, but found no labelling of finite energy. "
            "With loops there may still be one: try exact_map"
        )
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return result


def sum_product_rounds(
    model: PairwiseMRF,
    rounds: int,
    temperature: float = 1.0,
    damping: float = 0.0,
    *,
    schedule: str = "parallel",
    init: ArrayLike | None = None,
) -> Iterator[SumProduct]:
    """Yield the result of `sum_product` at the start and after each of `rounds` rounds.

    At the start each node knows only its own evidence. After n undamped parallel rounds on a
    forest, its belief is exact for the part of the model within n edges of it. This never stops
    early and never warns.
    """
    state = Propagation(
        model, validate.positive("temperature", temperature), damping, schedule, init
    )
    return (_marginals(now, TOLERANCE) for now in _rounds(state, validate.count("rounds", rounds)))


def max_product_rounds(
    model: PairwiseMRF,
    rounds: int,
    damping: float = 0.0,
    *,
    schedule: str = "parallel",
    init: ArrayLike | None = None,
) -> Iterator[MaxProduct]:
    """Like `sum_product_rounds`, for `max_product`."""
    state = Propagation(model, None, damping, schedule, init)
    return (_labelling(now, TOLERANCE) for now in _rounds(state, validate.count("rounds", rounds)))


def _finished(result: SumProduct | MaxProduct) -> Propagation:
    """`trees` keeps no messages, so on a forest they are sent again if they are wanted."""
    if len(result.state.residuals) < result.iterations:
        result.state.advance()
    return result.state


def _limits(max_iter: int, tol: float) -> tuple[int, float]:
    return validate.count("max_iter", max_iter, 1), float(validate.non_negative("tol", tol, ()))


def _run(state: Propagation, max_iter: int, tol: float) -> None:
    for _ in track(range(max_iter), "Belief propagation"):
        state.advance()
        if _converged(state, tol):
            break


def _rounds(state: Propagation, rounds: int) -> Iterator[Propagation]:
    yield state.snapshot()
    for _ in track(range(rounds), "Belief propagation"):
        state.advance()
        yield state.snapshot()


def _converged(state: Propagation, tol: float) -> bool:
    return bool(state.residuals) and state.residuals[-1] <= tol


def _progress(state: Propagation, tol: float) -> tuple[bool, int, np.ndarray, Propagation]:
    return _converged(state, tol), len(state.residuals), np.array(state.residuals), state


def _marginals(state: Propagation, tol: float) -> SumProduct:
    marginals = state.normalised(state.beliefs).reshape(*state.model.shape, -1)
    return SumProduct(marginals, state.log_z(), *_progress(state, tol))


def _labelling(state: Propagation, tol: float) -> MaxProduct:
    labels = state.decode(state.collect(state.route.forward))
    energy = state.model.energy(labels)
    if energy == np.inf:
        state.normalised(state.beliefs)  # raises if some node has no label left
    return MaxProduct(labels, energy, *_progress(state, tol))


def _warn_unsettled(state: Propagation, tol: float) -> None:
    remedy = 'schedule="sweep"' if state.route.is_forest else "more damping (such as 0.5)"
    warnings.warn(
        f"belief propagation did not converge in {len(state.residuals)} rounds: a message still "
        f"changes by {state.residuals[-1]:.2g}, and tol is {tol:g}. Try a larger max_iter or "
        f"{remedy}, and look at the result's residuals",
        ConvergenceWarning,
        stacklevel=3,
    )
