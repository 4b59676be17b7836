"""Oracles for chains given as potentials: phi is (N, K), and psi's row is the left node."""

import numpy as np
from scipy.special import softmax

from ...inference.elimination import exact
from ...models import chain


def costs(potentials: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return -np.log(np.asarray(potentials, dtype=float))


def proportions(rows: np.ndarray) -> np.ndarray:
    """Remove each row's scale, but not its sign."""
    with np.errstate(all="ignore"):
        return rows / np.abs(rows).sum(axis=-1, keepdims=True)


def random_potentials(rng: np.random.Generator, *shape: int) -> np.ndarray:
    """Short positive numbers. They differ within a small table, so it is never symmetric."""
    size = int(np.prod(shape))
    return rng.choice(np.arange(2, 50) / 10, shape, replace=size > 48)


def marginals(phi: np.ndarray, psi: np.ndarray) -> np.ndarray:
    return exact(chain(costs(phi), costs(psi))).marginals


def pooled(*opinions: np.ndarray) -> np.ndarray:
    """Return the marginals of nodes without edges that have several unary potentials each."""
    return softmax(-costs(np.array(opinions)).sum(axis=0), axis=1)


def summed_out(psi: np.ndarray, *factors: np.ndarray) -> np.ndarray:
    """Contract the row of a table with factors of that one variable."""
    return np.einsum("ij" + ",i" * len(factors) + "->j", psi, *factors)


def settled_messages(phi: np.ndarray, psi: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Recover what each node hears from its left and its right, for a positive psi.

    An edge's marginal over psi is an outer product of what its two ends know without each
    other. What is left of a node's marginal must have come along the edge.
    """
    result = exact(chain(costs(phi), costs(psi)))
    apart, flat = result.edge_marginals / psi, np.ones((1, len(psi)))
    from_left = np.vstack([flat, result.marginals[1:] / apart.sum(axis=1)])
    from_right = np.vstack([result.marginals[:-1] / apart.sum(axis=2), flat])
    return proportions(from_left), proportions(from_right)
