"""Local relaxation of a Gaussian model: the methods that belief propagation is raced against.

A round reads each edge once from each end, as a round of belief propagation does. Split the model's
matrix into one diagonal block a node and the parts below and above, A = B + L + L^T. A round is

    x <- x - M^-1 (A x - b),

with M = I / step for gradient descent and M = B / omega + L for SOR. To solve with that triangular
M is to update the nodes in sequence, each from its neighbours' newest values.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.linalg import eigsh, splu

from .. import validate
from ..gaussian import GaussianMRF, block_diagonal, moments
from ..progress import track


class Trajectory(NamedTuple):
    """What the relaxation methods return."""

    states: np.ndarray
    """The start and the state after each kept round: ``(1 + rounds // keep_every,) + shape``."""
    energies: np.ndarray
    """E(x) of each of those states; ``inf`` once a diverging run has overflowed."""


def gradient_descent(
    model: GaussianMRF,
    rounds: int,
    step: float | None = None,
    init: ArrayLike | None = None,
    keep_every: int = 1,
) -> Trajectory:
    """Move all nodes at once against the gradient of E = J / 2.

    Parameters
    ----------
    model : GaussianMRF
    rounds : int
    step : float, optional
        A fixed step; above 2 / (the largest eigenvalue of A) it diverges. By default each round
        takes the step that lowers E most, which converges at least at the best fixed step's rate.
    init : array in the model's shape, optional
        The start. By default each node fits its own data and is 0 in directions that have none,
        which is where `gaussian_bp_rounds` starts.
    keep_every : int
        Keep the state after rounds 0, `keep_every`, 2 `keep_every`, and so on.

    Returns
    -------
    Trajectory
        With `states` and `energies`.
    """
    A, _ = validate.instance("model", model, GaussianMRF).linear_system()
    fixed = None if step is None else validate.positive("step", step)

    def move(gradient: np.ndarray, _: int) -> np.ndarray:
        if fixed or not gradient.any():
            return (fixed or 0) * gradient
        along = gradient / abs(gradient).max()  # so that its square cannot underflow
        return (along @ along) / (along @ (A @ along)) * gradient

    return _relax(model, rounds, move, init, keep_every)


def gauss_seidel(
    model: GaussianMRF, rounds: int, init: ArrayLike | None = None, keep_every: int = 1
) -> Trajectory:
    """Set each node in turn to its best value given its neighbours: `sor` with omega = 1."""
    return sor(model, rounds, 1.0, init, keep_every)


def sor(
    model: GaussianMRF,
    rounds: int,
    omega: float | None = None,
    init: ArrayLike | None = None,
    keep_every: int = 1,
) -> Trajectory:
    """Successive over-relaxation: move each node in turn `omega` times as far as its best value.

    A vector moves as a whole. The run converges for omega between 0 and 2, and the default is
    ``best_omega(model)``. The other parameters and the result are those of `gradient_descent`.
    """
    omega = best_omega(model) if omega is None else validate.positive("omega", omega)
    solve = _in_sequence(model, omega)
    return _relax(model, rounds, lambda gradient, _: solve(gradient), init, keep_every)


def best_omega(model: GaussianMRF) -> float:
    """Return 2 / (1 + sqrt(1 - rho^2)), where rho is the rate of updating all nodes at once.

    On an open chain or a grid no omega converges faster in the long run, and the error then
    shrinks by omega - 1 a round. On other graphs it is a good guess.
    """
    A, b = validate.instance("model", model, GaussianMRF).linear_system()
    if not model.smoothness.any():
        return 1.0
    start = np.random.default_rng(0).random(len(b))
    gap = eigsh(A, 1, block_diagonal(_blocks(model)), sigma=0, v0=start, tol=1e-4)[0][0]
    return float(2 / (1 + np.sqrt(max(0, gap * (2 - gap)))))  # rho = 1 - gap


def gaussian_annealing(
    model: GaussianMRF,
    rounds: int,
    temperature: ArrayLike,
    init: ArrayLike | None = None,
    keep_every: int = 1,
    rng: int | np.random.Generator | None = None,
) -> Trajectory:
    """Simulated annealing: draw each node in turn from exp(-E(x) / T), given its neighbours.

    That is a Gauss-Seidel update plus noise, of covariance T times the inverse of B_i.

    Parameters
    ----------
    model, rounds, init, keep_every
        As for `gradient_descent`.
    temperature : float or (rounds,) array
        T, 0 or more, for each round, such as ``np.geomspace(1, 1e-6, rounds)``. At a constant T
        this is a Gibbs sampler, whose samples have covariance T A^-1.
    rng : int or numpy.random.Generator, optional
        A seed or a generator.

    Returns
    -------
    Trajectory
        With `states` and `energies`.
    """
    solve = _in_sequence(model, 1.0)
    rounds = validate.count("rounds", rounds)
    T = np.full(rounds, validate.non_negative("temperature", temperature, (), (rounds,)))
    root = block_diagonal(np.linalg.cholesky(_blocks(model)))
    generator = np.random.default_rng(rng)

    def move(gradient: np.ndarray, n: int) -> np.ndarray:
        return solve(gradient + np.sqrt(T[n]) * (root @ generator.standard_normal(len(gradient))))

    return _relax(model, rounds, move, init, keep_every)


def _blocks(model: GaussianMRF) -> np.ndarray:
    """Return B as (N, D, D): each node's precision when its neighbours are held still."""
    N, D = model.information.shape
    stiffness = np.bincount(model.edges.ravel(), model.smoothness.repeat(2), N)
    return model.precision + stiffness[:, None, None] * np.eye(D)


def _in_sequence(model: GaussianMRF, omega: float) -> Callable[[np.ndarray], np.ndarray]:
    """Return the function that multiplies by the inverse of B / omega + L."""
    A, _ = validate.instance("model", model, GaussianMRF).linear_system()
    # An edge joins like components, which are D or more places apart; a block's are closer.
    below = sparse.tril(A, -model.information.shape[1])
    M = sparse.csc_array(block_diagonal(_blocks(model) / omega) + below)
    return splu(M, "NATURAL", 0.0, options={"SymmetricMode": True}).solve


def _relax(
    model: GaussianMRF,
    rounds: int,
    move: Callable[[np.ndarray, int], np.ndarray],
    init: ArrayLike | None,
    keep_every: int,
) -> Trajectory:
    """In round n, subtract ``move(gradient, n)`` from x."""
    rounds, every = validate.count("rounds", rounds), validate.count("keep_every", keep_every, 1)
    if init is None:
        x = moments(model.precision, model.information)[0].reshape(model.shape)
    else:
        x = validate.finite("init", init, model.shape)
    states = np.empty((1 + rounds // every, *model.shape))
    states[0] = x
    with np.errstate(over="ignore", invalid="ignore"):  # too long a step is allowed to diverge
        for n in track(range(rounds), "Relaxing"):
            x -= move(model.gradient(x).ravel(), n).reshape(model.shape)
            if (n + 1) % every == 0:
                states[(n + 1) // every] = x
        energies = [model.energy(x) if np.isfinite(x).all() else np.inf for x in states]
    return Trajectory(states, np.where(np.isnan(energies), np.inf, energies))
