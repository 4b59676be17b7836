"""Coarse to fine: a grid whose pixels are 2 x 2 blocks, and the way back from its messages."""

import numpy as np

from ..models import PairwiseMRF, grid


def coarsen(model: PairwiseMRF) -> PairwiseMRF:
    """Return the grid in which each block takes one label, for a model with one shared table."""
    H, W = model.shape
    pairs = lambda values, axis: np.add.reduceat(values, range(0, values.shape[axis], 2), axis)
    across, down = _by_direction(model.weights, H, W)
    unary = pairs(pairs(model.unary.reshape(H, W, -1), 0), 1)
    return grid(unary, model.pairwise, (pairs(across[:, 1::2], 0), pairs(down[1::2], 1)))


def refine(messages: np.ndarray, H: int, W: int) -> np.ndarray:
    """Return (E, K) messages for an H x W grid, from those of its coarse grid.

    An edge between blocks stands for two, so each gets half. So do the edges inside the block.
    """
    fine = []
    halves = _by_direction(messages / 2, (H + 1) // 2, (W + 1) // 2)
    for coarse, shape in zip(halves, [(H, W - 1), (H - 1, W)]):
        rows, columns = (np.minimum(np.arange(n) // 2, m - 1) for n, m in zip(shape, coarse.shape))
        fine.append(coarse[rows[:, None], columns].reshape(-1, messages.shape[1]))
    return np.concatenate(fine)


def _by_direction(values: np.ndarray, H: int, W: int) -> tuple[np.ndarray, np.ndarray]:
    """Split one value for each edge into the horizontal and the vertical ones."""
    across, down = np.split(values, [H * (W - 1)])
    return across.reshape(H, W - 1, *values.shape[1:]), down.reshape(H - 1, W, *values.shape[1:])
