"""The exact answer to a Gaussian model, by sparse elimination."""

from typing import NamedTuple

import numpy as np
from scipy.sparse.linalg import splu

from .. import validate
from ..gaussian import GaussianMRF, as_variances
from ..progress import track

_BATCH = 2**18  # entries of the inverse that are held at once
_ILL_CONDITIONED = (
    "the data are so much weaker than the smoothness that rounding loses them in the matrix. "
    "On a chain or tree, use gaussian_bp"
)


class DirectSolution(NamedTuple):
    """What `direct_solve` returns."""

    means: np.ndarray
    """The posterior means, which also minimise the energy, of shape ``model.shape``."""
    variances: np.ndarray | None
    """The variance of each entry of the means, if asked for."""
    covariances: np.ndarray | None
    """Each node's covariance matrix, ``model.nodes + (D, D)``, if variances were asked for."""


def direct_solve(model: GaussianMRF, variances: bool = False) -> DirectSolution:
    """Solve A x = b, for ``A, b = model.linear_system()``, on any graph.

    Parameters
    ----------
    model : GaussianMRF
    variances : bool
        Whether to find the diagonal blocks of the inverse of A too. That takes one more solve for
        each unknown, so the time grows at least as N^2.

    Returns
    -------
    DirectSolution
        With `means`, `variances` and `covariances`.
    """
    validate.instance("model", model, GaussianMRF)
    A, b = model.linear_system()
    try:  # A is symmetric and positive definite, so it needs no pivoting
        factors = splu(A.T, "MMD_AT_PLUS_A", 0.0, options={"SymmetricMode": True})
    except RuntimeError:
        raise ValueError(_ILL_CONDITIONED) from None

    # A's diagonal adds weak data to strong smoothness and rounds. The gradient keeps them apart,
    # so solving again for what is left over restores the lost digits.
    means = np.zeros(model.shape)
    for _ in range(20):
        step = factors.solve(model.gradient(means).ravel()).reshape(model.shape)
        means -= step
        if abs(step).max() <= 1e-11 * max(abs(means).max(), model.scale):
            break
    else:
        raise ValueError(_ILL_CONDITIONED)
    if not variances:
        return DirectSolution(means, None, None)

    N, D = model.information.shape
    covariances = np.empty((N, D, D))
    batch = max(1, _BATCH // (N * D * D))
    for first in track(range(0, N, batch), "Finding variances"):
        n = min(batch, N - first)
        columns = factors.solve(np.eye(N * D, n * D, -first * D)).reshape(N, D, n, D)
        covariances[first : first + n] = np.einsum("ninj->nij", columns[first : first + n])
    return DirectSolution(
        means, as_variances(model, covariances), covariances.reshape(*model.nodes, D, D)
    )
