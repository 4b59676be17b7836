"""Gaussian belief propagation: exact on chains and trees; with loops, exact in its means.

A message or belief exp(-x.P.x / 2 + h.x) is held as its precision P and information h, side by
side in one (D, D + 1) array [P | h]. To multiply two is to add these, and to know nothing is zero.
If [P | h] is all that node i knows apart from what j told it, then over an edge of smoothness s

    message from i to j = s (P + s I)^-1 [P | h].

P itself is never inverted, so nodes without data and readings of rank one need no special care.
"""

import copy
import warnings
from collections.abc import Iterator
from typing import NamedTuple

import numba
import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import minimum_spanning_tree

from .. import validate
from ..gaussian import NEGLIGIBLE, GaussianMRF, as_variances, bare_graph, moments
from ..progress import track
from .belief_propagation import ConvergenceWarning
from .compiler import width_for
from .schedules import Route, crossing, plan_route

TOLERANCE = 1e-10


class GaussianBeliefs(NamedTuple):
    """What `gaussian_bp` returns."""

    means: np.ndarray
    """Of shape ``model.shape``. Along a direction of which no news has come yet, the mean is 0."""
    variances: np.ndarray
    """The variance of each entry of the means: ``inf`` until news of it has come."""
    covariances: np.ndarray
    """Each node's covariance matrix, ``model.nodes + (D, D)``, with D = 1 for numbers."""
    converged: bool
    iterations: int
    residuals: np.ndarray
    """(iterations,): each round's largest relative change of a belief's mean or precision."""
    message_precision: np.ndarray
    """(2, E) or, for vectors, (2, E, D, D): ``[side, e]`` is sent by node ``edges[e, side]``."""
    message_information: np.ndarray
    """(2, E) or, for vectors, (2, E, D), in the same order."""


def gaussian_bp(
    model: GaussianMRF,
    max_iter: int = 2000,
    tol: float = TOLERANCE,
    *,
    schedule: str = "sweep",
    warn: bool = True,
) -> GaussianBeliefs:
    """Return the mean and variance of every node, by belief propagation.

    On a chain, tree or forest of any size the default schedule is exact after one round. With
    loops the means converge to the exact ones, slowly if the data are weak, but evidence is
    counted again and the variances come out too small.

    Parameters
    ----------
    model : GaussianMRF
    max_iter : int
        The most rounds to run. A round sends every message once.
    tol : float
        The run has converged when a round changes no precision by more than this share of
        itself, and when both the last change and the estimated error of every mean are within
        this share of the size of the means or the data.
    schedule : "sweep" or "parallel"
        As for `sum_product`.
    warn : bool
        Whether to give a `ConvergenceWarning` if the run ends before it has converged.

    Returns
    -------
    GaussianBeliefs
        With `means`, `variances`, `covariances`, `converged`, `iterations`, `residuals`,
        `message_precision` and `message_information`.
    """
    route = _route(model, schedule)
    max_iter = validate.count("max_iter", max_iter, 1)
    tol = float(validate.non_negative("tol", tol, ()))
    if route.is_forest and schedule == "sweep":
        messages, beliefs = _start(model)
        _advance(model, route, schedule, messages, beliefs)
        return _result(model, messages, *_moments(beliefs, 0.0), True, [0.0])

    for result in _rounds(model, route, schedule, max_iter, tol):
        if result.converged:
            return result
    if warn:
        warnings.warn(
            f"Gaussian belief propagation did not converge in {max_iter} rounds: the last changed "
            f"a belief by {result.residuals[-1]:.2g}, and the means are not yet within tol = "
            f"{tol:g} of the answer. Try a larger max_iter, or direct_solve",
            ConvergenceWarning,
            stacklevel=2,
        )
    return result


def gaussian_bp_rounds(
    model: GaussianMRF, rounds: int, *, schedule: str = "parallel"
) -> Iterator[GaussianBeliefs]:
    """Yield the result of `gaussian_bp` at the start and after each of `rounds` rounds.

    At the start each node knows only its own data. After n parallel rounds on a forest, its
    belief is exact for the data within n edges of it. This never stops early and never warns.
    """
    route = _route(model, schedule)
    return _rounds(model, route, schedule, validate.count("rounds", rounds), TOLERANCE)


def _route(model: GaussianMRF, schedule: str) -> Route:
    validate.instance("model", model, GaussianMRF)
    if schedule not in ("sweep", "parallel"):
        raise ValueError(f'schedule: expected "sweep" or "parallel", got {schedule!r}')
    return plan_route(bare_graph(len(model.precision), model.edges))


def _start(model: GaussianMRF) -> tuple[np.ndarray, np.ndarray]:
    """Return 2 E empty messages, numbered as in `schedules`, and the N beliefs of data alone."""
    beliefs = np.concatenate([model.precision, model.information[..., None]], axis=2)
    return np.zeros((model.edges.size, *beliefs.shape[1:])), beliefs


def _advance(
    model: GaussianMRF, route: Route, schedule: str, messages: np.ndarray, beliefs: np.ndarray
) -> None:
    """Send every message once, changing `messages` and `beliefs` in place."""
    if schedule == "parallel":
        order, source = np.arange(len(messages), dtype=np.uint32), (messages.copy(), beliefs.copy())
    else:
        order, source = np.concatenate([route.forward, route.backward]), (messages, beliefs)
    width = width_for(len(model.edges), beliefs.shape[1])
    _send(order, model.edges.ravel(), model.smoothness, *source, messages, beliefs, width)


def _rounds(
    model: GaussianMRF, route: Route, schedule: str, rounds: int, tol: float
) -> Iterator[GaussianBeliefs]:
    messages, beliefs = _start(model)
    means, covariances = _moments(beliefs, NEGLIGIBLE)
    precision = _traces(beliefs)
    residuals: list[float] = []
    converged, tree = False, None
    yield _result(model, messages.copy(), means, covariances, converged, residuals)
    for _ in track(range(rounds), "Gaussian belief propagation"):
        old_means, old_precision = means, precision
        _advance(model, route, schedule, messages, beliefs)
        means, covariances = _moments(beliefs, NEGLIGIBLE)
        precision = _traces(beliefs)
        scale = max(abs(means).max(), model.scale) or 1.0
        growth = abs(precision - old_precision) / np.where(precision > 0, precision, 1)
        residuals.append(max(abs(means - old_means).max() / scale, growth.max()))
        if not converged and residuals[-1] <= tol and np.isfinite(covariances).all():
            tree = tree or _spanning_tree(model)
            converged = _error(model, *tree, means) <= tol * scale
        yield _result(model, messages.copy(), means, covariances, converged, residuals)


def _spanning_tree(model: GaussianMRF) -> tuple[GaussianMRF, Route]:
    """Return the model with only its stiffest spanning forest of edges, and the route over it."""
    links = sparse.triu(model.laplacian(), 1, format="coo")
    ends = tuple(end.astype(np.int32) for end in links.coords)  # older scipy takes no others
    kept = minimum_spanning_tree(sparse.csr_array((links.data, ends), links.shape)).tocoo()
    tree = copy.copy(model)
    tree.edges, tree.smoothness = np.column_stack(kept.coords).astype(np.int64), -kept.data
    tree.edges.flags.writeable = tree.smoothness.flags.writeable = False
    return tree, _route(tree, "sweep")


def _error(model: GaussianMRF, tree: GaussianMRF, route: Route, means: np.ndarray) -> float:
    """Estimate how far `means` are from the answer.

    Small changes prove little: with weak data, loops settle on a wrong value and then creep. So
    ask how far the forces that are left would move a spanning tree, which is softer than the model.
    """
    messages, beliefs = _start(tree)
    beliefs[..., -1] = model.gradient(means.reshape(model.shape)).reshape(means.shape)
    _advance(tree, route, "sweep", messages, beliefs)
    return float(abs(_moments(beliefs, 0.0)[0]).max())


def _traces(beliefs: np.ndarray) -> np.ndarray:
    return np.einsum("nii->n", beliefs[..., :-1])


def _moments(beliefs: np.ndarray, negligible: float) -> tuple[np.ndarray, np.ndarray]:
    return moments(beliefs[..., :-1], beliefs[..., -1], negligible)


def _result(
    model: GaussianMRF,
    messages: np.ndarray,
    means: np.ndarray,
    covariances: np.ndarray,
    converged: bool,
    residuals: list[float],
) -> GaussianBeliefs:
    D, E, state = means.shape[1], len(model.edges), model.shape[len(model.nodes) :]
    return GaussianBeliefs(
        means.reshape(model.shape).copy(),
        as_variances(model, covariances),
        covariances.reshape(*model.nodes, D, D),
        bool(converged),
        len(residuals),
        np.array(residuals),
        messages[..., :-1].reshape(E, 2, *state, *state).swapaxes(0, 1),
        messages[..., -1].reshape(E, 2, *state).swapaxes(0, 1),
    )


@numba.njit(cache=True)
def _send(
    order: np.ndarray,
    ends: np.ndarray,
    smoothness: np.ndarray,
    old_messages: np.ndarray,
    old_beliefs: np.ndarray,
    messages: np.ndarray,
    beliefs: np.ndarray,
    width: tuple,
) -> None:
    """Compute messages from the old arrays, which in a sweep are the new ones too."""
    D = len(width) or beliefs.shape[1]
    work = np.empty((D, 2 * D + 1))  # [P + s I | P | h]
    for d in order:
        e, _, sender, receiver = crossing(ends, d)
        s, reply = smoothness[e], np.uintp(d ^ 1)
        if s == 0:
            continue
        for r in range(D):
            for c in range(D + 1):
                work[r, D + c] = old_beliefs[sender, r, c] - old_messages[reply, r, c]
            for c in range(D):
                work[r, c] = work[r, D + c] + (s if r == c else 0.0)
        for pivot in range(D):  # Gauss-Jordan elimination, which leaves a diagonal on the left
            for r in range(D):
                if r != pivot:
                    factor = work[r, pivot] / work[pivot, pivot]
                    for c in range(2 * D + 1):
                        work[r, c] -= factor * work[pivot, c]
        for r in range(D):
            for c in range(D + 1):
                new = s / work[r, r] * work[r, D + c]
                beliefs[receiver, r, c] += new - messages[d, r, c]
                messages[d, r, c] = new
