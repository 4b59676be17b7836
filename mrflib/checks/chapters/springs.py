"""Oracles for Gaussian chains, by dense linear algebra. A node may hold a vector of D."""

import numpy as np


def laplacian(N: int, ring: bool = False) -> np.ndarray:
    """Return the matrix L for which x.L.x is the sum of the squared steps."""
    steps = np.diff(np.eye(N)[[*range(N), 0] if ring else range(N)], axis=0)
    return steps.T @ steps


def joint_precision(P: np.ndarray, lam: float) -> np.ndarray:
    """Return the (N D, N D) precision of a chain whose nodes have the (N, D, D) evidence P."""
    N, D, _ = P.shape
    own = np.einsum("ij,iab->iajb", np.eye(N), P).reshape(N * D, N * D)
    return own + lam * np.kron(laplacian(N), np.eye(D))


def beyond_the_end(P: np.ndarray, h: np.ndarray, lam: float) -> tuple[np.ndarray, np.ndarray]:
    """Return what a chain tells one more node on its right, as a Schur complement."""
    D = h.shape[1]
    A = joint_precision(np.concatenate([P, np.zeros((1, D, D))]), lam)
    weights = np.linalg.solve(A[:-D, :-D], A[:-D, -D:]).T
    return A[-D:, -D:] - weights @ A[:-D, -D:], -weights @ h.ravel()
