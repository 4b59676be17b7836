"""Oracles for images of spins: the energy by its definition, and every labelling of a grid."""

import functools

import numpy as np


@functools.cache
def pairs(shape: tuple[int, ...], wrap: bool = False) -> np.ndarray:
    """Return the (2, E) flat indices of neighbouring pixels, each edge once."""
    H, W = shape
    steps = [(r, c, r + dr, c + dc) for r, c in np.ndindex(H, W) for dr, dc in [(0, 1), (1, 0)]]
    edges = [(r * W + c, a % H * W + b % W) for r, c, a, b in steps if wrap or (a < H and b < W)]
    return np.array(edges, dtype=int).reshape(-1, 2).T


def energy(
    s: np.ndarray, image: np.ndarray | float, gamma: float, eta: float, wrap: bool = False
) -> np.ndarray:
    """Return the energy of one (H, W) labelling, or of each in a stack."""
    flat = s.reshape(*s.shape[:-2], -1)
    i, j = pairs(s.shape[-2:], wrap)
    misfit = np.square(image - s).sum(axis=(-2, -1))
    return eta * misfit - gamma * (flat[..., i] * flat[..., j]).sum(axis=-1)


def labellings(shape: tuple[int, ...]) -> np.ndarray:
    """Return all labellings of a grid, in the order that `number` counts them."""
    return 2 * np.array(list(np.ndindex(*[2] * np.prod(shape)))).reshape(-1, *shape) - 1


def number(s: np.ndarray) -> np.ndarray:
    """Read each labelling of a stack as a binary number."""
    bits = (s > 0).reshape(len(s), -1)
    return bits @ 2 ** np.arange(bits.shape[1])[::-1]


def share(first: np.ndarray | float, second: np.ndarray | float) -> np.ndarray:
    """Return the probability of the first of two states, from their energies at T = 1."""
    return np.exp(-np.logaddexp(0, first - second))


def conditionals(
    s: np.ndarray, image: np.ndarray, gamma: float, eta: float, T: float, wrap: bool = False
) -> np.ndarray:
    """Return P(pixel = +1 | the rest) for each pixel, from the energies of whole images."""
    only = np.eye(s.size, dtype=bool).reshape(-1, *s.shape)
    up, down = (energy(np.where(only, x, s), image, gamma, eta, wrap) / T for x in (1, -1))
    return share(up, down).reshape(s.shape)


def random_spins(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    return rng.choice([-1, 1], shape)


def random_image(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """Return intensities with one decimal, none of them 0 or ±1."""
    return random_spins(rng, shape) * rng.integers(1, 10, shape) / 10
