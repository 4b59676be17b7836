"""Pairwise Markov random fields, written as costs."""

import numpy as np
from numpy.typing import ArrayLike

from . import validate

Index = np.ndarray | slice


class NoLabellingError(ValueError):
    """Every labelling of a model has infinite energy."""

    def __init__(self, message: str = "no labelling is possible: each one has a cost of +inf"):
        super().__init__(message)


class PairwiseMRF:
    """A model with energy E(x) = sum_i unary[i, x_i] + sum_e table_e[x_a, x_b].

    Edge e joins nodes ``a, b = edges[e]`` and counts once. P(x) is proportional to
    exp(-E(x) / T), so a cost of ``+inf`` forbids.

    Parameters
    ----------
    unary : (N, K) array
        The cost of each label at each node. Nodes with fewer labels pad with ``+inf``.
    edges : (E, 2) array of int
        Pairs of different nodes. A pair that is listed twice counts twice.
    pairwise : (K, K) or (E, K, K) array
        One table for all edges, or one each. The row is the label of ``edges[e, 0]``.
    weights : (E,) array, optional
        Scales each edge's table. A weight of 0 removes the edge, forbidden pairs included.

    Attributes
    ----------
    unary, edges, pairwise, weights
        Read-only copies of the arguments; `weights` is all ones if none were given.
    shape : tuple
        The shape of a labelling: ``(N,)``, or ``(H, W)`` for a model made by `grid`.
    """

    def __init__(
        self,
        unary: ArrayLike,
        edges: ArrayLike,
        pairwise: ArrayLike,
        weights: ArrayLike | None = None,
    ):
        self.unary = validate.costs("unary", unary, ("N", "K"))
        N, K = self.unary.shape
        self.shape: tuple[int, ...] = (N,)

        ends = edges if isinstance(edges, np.ndarray) else validate.array("edges", edges)
        self.edges = np.empty((0, 2), np.int64)
        if ends.size:
            self.edges = validate.indices("edges", ends, N, ("E", 2))
        a, b = self.edges.T
        validate.every("edges", a, a != b, "two different nodes on each edge, not a self-loop")
        E = len(self.edges)

        self.pairwise = validate.costs("pairwise", pairwise, (K, K), (E, K, K))
        self.weights = np.ones(E) if weights is None else validate.finite("weights", weights, (E,))
        if weights is not None:
            forbids = np.isinf(self.pairwise).any(axis=(-2, -1))
            allowed = (self.weights >= 0) | ~forbids
            validate.every("weights", self.weights, allowed, "0 or more where a table has +inf")

        for values in (self.unary, self.edges, self.pairwise, self.weights):
            values.flags.writeable = False

    @property
    def n_labels(self) -> int:
        """K, the number of labels."""
        return self.unary.shape[1]

    def edge_tables(self) -> np.ndarray:
        """Return the (E, K, K) cost tables, one for each edge, with the weights applied."""
        return _scale(self.weights[:, None, None], self.pairwise)

    def energy(self, labels: ArrayLike) -> float:
        """Return E(labels), for labels in 0 ... K-1 laid out in the model's shape."""
        x = validate.indices("labels", labels, self.n_labels, self.shape).ravel()
        return float(sum(costs.sum() for costs in self.terms(x)))

    def terms(
        self, x: np.ndarray, nodes: Index = slice(None), edges: Index = slice(None)
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return what some nodes and some edges, by default all, cost under (N,) labels `x`."""
        N, K = self.unary.shape
        pair = K * x[self.edges[edges, 0]] + x[self.edges[edges, 1]]
        if self.pairwise.ndim == 3:
            pair += K * K * np.arange(len(self.edges))[edges]
        own = self.unary.take(np.arange(0, N * K, K)[nodes] + x[nodes])
        return own, _scale(self.weights[edges], self.pairwise.take(pair))

    def __repr__(self) -> str:
        return f"<PairwiseMRF: shape {self.shape}, {self.n_labels} labels, {len(self.edges)} edges>"


def _scale(weights: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """Multiply, with 0 * inf = 0."""
    return weights * (costs if weights.all() else np.where(weights == 0, 0.0, costs))


def chain(unary: ArrayLike, pairwise: ArrayLike) -> PairwiseMRF:
    """Return the chain 0 - 1 - ... - (N-1).

    Parameters
    ----------
    unary : (N, K) array
    pairwise : (K, K) or (N-1, K, K) array
        The row is the label of the left node.
    """
    unary = validate.array("unary", unary, ("N", "K"))
    return PairwiseMRF(unary, np.arange(len(unary) - 1)[:, None] + [0, 1], pairwise)


def grid(
    unary: ArrayLike, pairwise: ArrayLike, weights: tuple[ArrayLike, ArrayLike] | None = None
) -> PairwiseMRF:
    """Return a 4-connected grid.

    Pixel (r, c) is node ``r * W + c``. The horizontal edges come first, then the vertical
    ones, each in reading order.

    Parameters
    ----------
    unary : (H, W, K) array
    pairwise : (K, K) or (E, K, K) array
        The row is the label of the left or upper pixel.
    weights : ((H, W-1) array, (H-1, W) array), optional
        Scale the table on the horizontal and on the vertical edges.
    """
    unary = validate.costs("unary", unary, ("H", "W", "K"))
    H, W, K = unary.shape
    node = np.arange(H * W).reshape(H, W)
    first = np.concatenate([node[:, :-1], node[:-1]], axis=None)
    second = np.concatenate([node[:, 1:], node[1:]], axis=None)
    scales = None
    if weights is not None:
        if not isinstance(weights, tuple | list) or len(weights) != 2:
            raise ValueError(f"weights: expected a pair (horizontal, vertical), got {weights!r}")
        horizontal = validate.finite("weights[0]", weights[0], (H, W - 1))
        vertical = validate.finite("weights[1]", weights[1], (H - 1, W))
        scales = np.concatenate([horizontal, vertical], axis=None)
    model = PairwiseMRF(unary.reshape(-1, K), np.column_stack([first, second]), pairwise, scales)
    model.shape = (H, W)
    return model


def ising(data: ArrayLike, gamma: float, eta: float) -> PairwiseMRF:
    """Return the grid with E = -gamma sum_edges s_i s_j + eta sum_i (data_i - s_i)^2.

    Labels 0 and 1 stand for the spins -1 and +1, so ``s = 2 * labels - 1``.

    Parameters
    ----------
    data : (H, W) array
        The image, usually scaled to [-1, 1].
    gamma, eta : float
        The weights of the prior and of the data.
    """
    image = validate.finite("data", data, ("H", "W"))
    spins = np.array([-1.0, 1.0])
    unary = validate.finite("eta", eta, ()) * (image[..., None] - spins) ** 2
    return grid(unary, -validate.finite("gamma", gamma, ()) * np.outer(spins, spins))
