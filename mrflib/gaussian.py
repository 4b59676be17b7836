"""Gaussian Markov random fields: noisy readings of real values that neighbours tend to share."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from . import validate
from .models import PairwiseMRF, grid

NEGLIGIBLE = 1e-12
"""A direction with less than this share of the largest precision counts as unobserved."""


class NoUniqueAnswerError(ValueError):
    """The data leave some nodes of a Gaussian model free to move together at no cost."""


class GaussianMRF:
    """A model with energy E(x) = J(x) / 2, where each x_i is a number or a vector of D.

    The cost is::

        J(x) = sum_i weights_i |x_i - data_i|^2 + sum_e smoothness_e |x_a - x_b|^2.

    P(x) is proportional to exp(-E(x)). The half makes each weight a precision, 1 / variance.

    Parameters
    ----------
    data : (N,), (N, D) or, with `directions`, (N,) or (N, M) array
        The readings. One of weight 0 is ignored, and may be NaN.
    weights : float, (N,) array, or array shaped like `data`
        The precision of each reading: 0 where there is none.
    edges : (E, 2) array of int
        Pairs of different nodes. A pair that is listed twice counts twice.
    smoothness : float or (E,) array
        The precision of the difference across each edge. An edge with 0 has no effect.
    directions : (N, D) or (N, M, D) array, optional
        Makes x_i a vector of which only one component is read, or M: a data term becomes
        ``weights_i (directions_i . x_i - data_i)^2``. They need not have length 1.

    Attributes
    ----------
    edges, smoothness : (E, 2) and (E,) arrays
    precision, information : (N, D, D) and (N, D) arrays, with D = 1 for numbers
        Node i's own data give it the energy x.precision_i.x / 2 - information_i.x + constant.
    shape : tuple
        The shape of x: `nodes`, followed by D for vectors.
    nodes : tuple
        ``(N,)``, or ``(H, W)`` for a model made by `gaussian_grid`.

    Raises
    ------
    NoUniqueAnswerError
        If some connected part of the graph has no data, or none along some direction.
    """

    def __init__(
        self,
        data: ArrayLike,
        weights: ArrayLike,
        edges: ArrayLike,
        smoothness: ArrayLike,
        directions: ArrayLike | None = None,
    ):
        y = validate.array("data", data, ("N",), ("N", "D"))
        N = len(y)
        w = validate.non_negative("weights", weights, (), (N,), y.shape)
        w = np.broadcast_to(w.T, y.T.shape).T
        validate.every("data", y, np.isfinite(y) | (w == 0), "finite numbers where weights > 0")
        self._data, self._weights = np.where(w > 0, y, 0).reshape(N, -1), w.reshape(N, -1)
        M = self._data.shape[1]
        if directions is None:
            self._state, self._directions = y.shape[1:], np.broadcast_to(np.eye(M), (N, M, M))
        else:
            along = validate.finite("directions", directions, (*y.shape, "D"))
            self._state, self._directions = along.shape[-1:], along.reshape(N, M, -1)
        self.nodes: tuple[int, ...] = (N,)

        self.edges = bare_graph(N, edges).edges
        E = len(self.edges)
        self.smoothness = np.full(E, validate.non_negative("smoothness", smoothness, (), (E,)))
        weighted = self._weights[..., None] * self._directions
        self.precision = np.einsum("nmi,nmj->nij", weighted, self._directions, order="C")
        self.information = np.einsum("nmi,nm->ni", weighted, self._data, order="C")
        for values in (self.edges, self.smoothness, self.precision, self.information):
            values.flags.writeable = False
        # Row e takes x to x_a - x_b.
        self._differences = sparse.csr_array(
            (np.tile([1.0, -1.0], E), self.edges.ravel(), 2 * np.arange(E + 1)), (E, N), copy=True
        )
        self._sums = self._differences.T
        self._require_unique_answer()

    @property
    def shape(self) -> tuple[int, ...]:
        return self.nodes + self._state

    @cached_property
    def scale(self) -> float:
        """The size of the x that the data call for, against which errors are judged."""
        return float(abs(self.information).sum() / np.einsum("nii", self.precision).sum())

    def energy(self, x: ArrayLike) -> float:
        """Return E(x) = J(x) / 2, for x in the model's shape."""
        misfits, steps = self._strains(validate.finite("x", x, self.shape))
        return float((self._weights * misfits**2).sum() + (self.smoothness @ steps**2).sum()) / 2

    def gradient(self, x: ArrayLike) -> np.ndarray:
        """Return the gradient of E at x, A x - b, in the model's shape."""
        misfits, steps = self._strains(validate.array("x", x, self.shape))
        pulls = np.einsum("nm,nmi->ni", self._weights * misfits, self._directions)
        return (pulls + self._sums @ (self.smoothness[:, None] * steps)).reshape(self.shape)

    def linear_system(self) -> tuple[sparse.csr_array, np.ndarray]:
        """Return the sparse precision matrix A and the vector b: the means solve A x = b.

        Both are laid out for ``x.ravel()``, and E(x) = x.A.x / 2 - b.x + constant.
        """
        springs = sparse.kron(self.laplacian(), sparse.eye_array(self.information.shape[1]), "csr")
        return sparse.csr_array(
            block_diagonal(self.precision) + springs
        ), self.information.flatten()

    def laplacian(self) -> sparse.csr_array:
        """Return the (N, N) matrix L of the smoothness term, which is x.L.x for numbers."""
        return sparse.csr_array(self._sums @ (self._differences * self.smoothness[:, None]))

    def _strains(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the (N, M) errors of the readings and the (E, D) differences across edges."""
        x = x.reshape(self.information.shape)
        return np.einsum("nmi,ni->nm", self._directions, x) - self._data, self._differences @ x

    def _require_unique_answer(self) -> None:
        """Smoothness cannot see a shift of a whole connected part, so its data must."""
        N, D = self.information.shape
        a, b = self.edges[self.smoothness > 0].T
        links = sparse.coo_array((np.ones(len(a)), (a, b)), (N, N))
        n_parts, part = connected_components(links, directed=False)
        totals = np.zeros((n_parts, D, D))
        np.add.at(totals, part, self.precision)
        strengths, axes = np.linalg.eigh(totals)
        for loose in np.flatnonzero(strengths[:, 0] <= NEGLIGIBLE * strengths[:, -1])[:1]:
            members = np.flatnonzero(part == loose)
            where = f"the connected part that holds node {members[0]} ({len(members)} of {N} nodes)"
            cause = "has no data. Give some node in it a weight above 0"
            if strengths[loose, -1] > 0:
                free = (axes[loose, :, 0].round(3) + 0.0).tolist()
                cause = (
                    f"has no data along {free}, as when all its directions are parallel (the "
                    "aperture problem). Add a reading in another direction"
                )
            raise NoUniqueAnswerError(
                f"no unique answer: {'the model' if n_parts == 1 else where} {cause}"
            )

    def __repr__(self) -> str:
        return f"<GaussianMRF: shape {self.shape}, {len(self.edges)} edges>"


def gaussian_chain(
    data: ArrayLike,
    weights: ArrayLike,
    smoothness: ArrayLike,
    directions: ArrayLike | None = None,
    closed: bool = False,
) -> GaussianMRF:
    """Return the `GaussianMRF` on the chain 0 - 1 - ... - (N-1). Edge k joins k to k + 1.

    If `closed`, one more edge joins N-1 to 0. The other parameters are those of `GaussianMRF`.
    """
    N = len(validate.array("data", data, ("N",), ("N", "D")))
    edges = (np.arange(N if closed and N > 1 else N - 1)[:, None] + [0, 1]) % N
    return GaussianMRF(data, weights, edges, smoothness, directions)


def gaussian_grid(
    data: ArrayLike, weights: ArrayLike, smoothness: ArrayLike, directions: ArrayLike | None = None
) -> GaussianMRF:
    """Return the `GaussianMRF` on a 4-connected grid, with nodes and edges ordered as by `grid`.

    The parameters are those of `GaussianMRF`, with the two axes (H, W) in place of N.
    """
    y = validate.array("data", data, ("H", "W"), ("H", "W", "D"))
    H, W = y.shape[:2]
    w = validate.non_negative("weights", weights, (), (H, W), y.shape)
    if directions is not None:
        directions = np.concatenate(validate.finite("directions", directions, (*y.shape, "D")))
    w = np.concatenate(w) if w.ndim else w
    edges = grid(np.zeros((H, W, 1)), [[0]]).edges
    model = GaussianMRF(np.concatenate(y), w, edges, smoothness, directions)
    model.nodes = (H, W)
    return model


def bare_graph(n_nodes: int, edges: ArrayLike) -> PairwiseMRF:
    """Return a discrete model that is nothing but its edges, which are checked on the way."""
    return PairwiseMRF(np.zeros((n_nodes, 1)), edges, [[0]])


def moments(
    precision: np.ndarray, information: np.ndarray, negligible: float = NEGLIGIBLE
) -> tuple[np.ndarray, np.ndarray]:
    """Return (N, D) means and (N, D, D) covariances: 0 and inf where there is no precision."""
    inverse, sound = _inverses(precision.transpose(1, 2, 0))
    means = np.einsum("ijn,nj->ni", inverse, information, order="C")
    covariances = inverse.transpose(2, 0, 1).copy()
    if not sound.all():
        rest = np.flatnonzero(~sound)
        means[rest], covariances[rest] = _along_axes(precision[rest], information[rest], negligible)
    return means, covariances


@np.errstate(all="ignore")
def _inverses(matrices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Invert symmetric (D, D, N) `matrices` all at once, and say which were far from singular.

    For small D this elimination is many times quicker than a LAPACK call for each.
    """
    work, sound = matrices.copy(), np.True_
    for p in range(len(work)):
        row, reciprocal = work[p].copy(), 1 / work[p, p]
        sound = sound & (reciprocal > 0)
        work -= row[:, None] * (row * reciprocal)
        work[p] = work[:, p] = row * reciprocal
        work[p, p] = -reciprocal
    condition = -np.einsum("iin->n", matrices) * np.einsum("iin->n", work)  # an upper bound
    return -work, sound & (condition < 1e8)


def _along_axes(
    precision: np.ndarray, information: np.ndarray, negligible: float
) -> tuple[np.ndarray, np.ndarray]:
    """Like `moments`, direction by direction, so that some may be unobserved."""
    strengths, axes = np.linalg.eigh(precision)
    known = strengths > negligible * strengths[:, -1:]
    spreads = 1 / np.where(known, strengths, np.inf)
    covariances = (axes * spreads[:, None]) @ axes.mT
    means = np.einsum("nij,nj->ni", covariances, information)
    if not known.all():
        free = (axes * ~known[:, None]) @ axes.mT
        covariances = np.where(abs(free) > NEGLIGIBLE, np.copysign(np.inf, free), covariances)
    return means, covariances


def block_diagonal(blocks: np.ndarray) -> sparse.csr_array:
    """Return the sparse (N D, N D) matrix with the (N, D, D) `blocks` along its diagonal."""
    N = len(blocks)
    return sparse.bsr_array((blocks, np.arange(N), np.arange(N + 1))).tocsr()


def as_variances(model: GaussianMRF, covariances: np.ndarray) -> np.ndarray:
    """Return the diagonals of (N, D, D) covariances, in the model's shape."""
    return covariances.diagonal(axis1=1, axis2=2).reshape(model.shape).copy()
