"""Gaussian problems, and their answers by dense algebra and by a textbook Kalman smoother."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

import mrflib as mrf


class Problem(NamedTuple):
    """The arguments of `GaussianMRF`."""

    data: np.ndarray
    weights: np.ndarray
    edges: np.ndarray
    smoothness: np.ndarray
    directions: np.ndarray | None

    @property
    def model(self):
        return mrf.GaussianMRF(*self)

    def readings(self):
        """Yield each node's (row, value, weight) triples, leaving out those of weight 0."""
        for i, (values, weights) in enumerate(zip(self.data, self.weights)):
            values, weights = np.atleast_1d(values, weights)
            rows = np.eye(len(values)) if self.directions is None else self.directions[i]
            yield [r for r in zip(np.atleast_2d(rows), values, weights) if r[2] > 0]

    def least_squares(self):
        """Return R and t with J(x) = |R x - t|^2, one row for each term."""
        N, D = len(self.data), self.dimension
        node, rows, targets = np.eye(N), [], []
        for i, readings in enumerate(self.readings()):
            for row, value, weight in readings:
                rows.append(weight**0.5 * np.kron(node[i], row))
                targets.append(weight**0.5 * value)
        for (a, b), smoothness in zip(self.edges, self.smoothness):
            rows.extend(smoothness**0.5 * np.kron(node[a] - node[b], np.eye(D)))
            targets.extend([0] * D)
        return np.array(rows), np.array(targets)

    @property
    def dimension(self):
        return self.data[0].size if self.directions is None else self.directions.shape[-1]

    def system(self):
        R, t = self.least_squares()
        return R.T @ R, R.T @ t

    def posterior(self):
        """Return (N, D) means and (N, D, D) covariances."""
        A, b = self.system()
        N, D = len(self.data), self.dimension
        blocks = np.linalg.inv(A).reshape(N, D, N, D)
        return np.linalg.solve(A, b).reshape(N, D), np.einsum("ninj->nij", blocks)


KINDS = {  # the shape of a node's data, and of its directions
    "numbers": ((), None),
    "vectors": ((3,), None),
    "rank one": ((), (2,)),
    "rank two of three": ((2,), (2, 3)),
}


def random_problem(seed, kind, graph, N=12):
    """Return a problem on a "chain", "tree" or "loops", with no data at nodes 0, 1 and N - 1."""
    rng = np.random.default_rng(seed)
    reading, direction = KINDS[kind]
    data, weights = rng.normal(size=(N, *reading)), rng.uniform(0.5, 3, (N, *reading))
    missing = [0, 1, N - 1, *rng.integers(N, size=N // 4)]
    data[missing], weights[missing] = np.nan, 0
    edges = np.array([(k - 1 if graph == "chain" else rng.integers(k), k) for k in range(1, N)])
    if graph == "loops":
        edges = np.vstack([edges, edges[:1], [rng.choice(N, 2, replace=False) for _ in range(N)]])
    if graph != "chain":
        edges = rng.permuted(rng.permutation(N)[rng.permutation(edges)], axis=1)
    directions = direction and rng.normal(size=(N, *direction))
    return Problem(data, weights, edges, rng.uniform(0.3, 4, len(edges)), directions)


def kalman_smoother(problem):
    """Return the filtered and the smoothed (means, covariances) of a chain's random walk.

    This is the covariance form, with a gain and the Rauch-Tung-Striebel pass. It cannot start from
    no knowledge, so it starts from a variance of 1e30 and works in exact fractions.
    """
    exact = np.vectorize(lambda value: Fraction(float(value)), otypes=[object])
    identity = exact(np.eye(problem.dimension))
    mean, covariance, filtered = 0 * identity[0], 10**30 * identity, []
    noises = [identity / Fraction(s) for s in problem.smoothness]
    for readings, noise in zip(problem.readings(), [0, *noises]):
        covariance = covariance + noise
        for row, value, weight in readings:
            row = exact(row)
            gain = covariance @ row / (row @ covariance @ row + 1 / Fraction(weight))
            mean = mean + gain * (Fraction(value) - row @ mean)
            covariance = covariance - np.outer(gain, row @ covariance)
        filtered.append((mean, covariance))
    smoothed = [filtered[-1]]
    for (mean, covariance), noise in zip(filtered[-2::-1], noises[::-1]):
        next_mean, next_covariance = smoothed[0]
        gain = covariance @ _inverse(covariance + noise, identity)
        correction = gain @ (next_covariance - covariance - noise) @ gain.T
        smoothed.insert(0, (mean + gain @ (next_mean - mean), covariance + correction))
    return [[np.array(part, float) for part in zip(*run)] for run in (filtered, smoothed)]


def _inverse(matrix, identity):
    """Invert in fractions, by the Faddeev-LeVerrier recursion."""
    adjugate, coefficient = 0 * identity, 1
    for k in range(1, len(matrix) + 1):
        adjugate = matrix @ adjugate + coefficient * identity
        coefficient = -np.trace(matrix @ adjugate) / k
    return -adjugate / coefficient
