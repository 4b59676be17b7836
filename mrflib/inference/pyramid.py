"""Coarse to fine: a grid whose pixels are 2 x 2 blocks, and the way back from its messages."""

import numpy as np

from ..models import PairwiseMRF, grid


def coarsen(model: PairwiseMRF) -> PairwiseMRF:
    """Return the grid in which each block takes one label, for a model with one shared table."""
    H, W = model.shape
    across, down = _by_direction(model.weights, H, W)
    unary = _pairs(_pairs(model.unary.reshape(H, W, -1), 0), 1)
    return grid(unary, model.pairwise, (_pairs(across[:, 1::2], 0), _pairs(down[1::2], 1)))


def refine(messages: np.ndarray, H: int, W: int) -> np.ndarray:
    """Return (E, K) messages for an H x W grid, from those of its coarse grid.

    An edge between blocks stands for two, so each gets half. So do the edges inside the block.
    """
    h, w = (H + 1) // 2, (W + 1) // 2
    sources = []
    for coarse, shape in zip(
        _by_direction(np.arange(len(messages)), h, w), [(H, W - 1), (H - 1, W)]
    ):
        rows, columns = (np.minimum(np.arange(n) // 2, m - 1) for n, m in zip(shape, coarse.shape))
        sources.append(coarse[rows][:, columns])
    return (messages / 2).take(np.concatenate(sources, axis=None), axis=0)


def _pairs(values: np.ndarray, axis: int) -> np.ndarray:
    """Add up the entries along an axis two by two. An odd one out stays as it is."""
    along = values.swapaxes(0, axis)
    sums = along[::2].copy(order="K")
    sums[: len(along) // 2] += along[1::2]
    return sums.swapaxes(0, axis)


def _by_direction(values: np.ndarray, H: int, W: int) -> tuple[np.ndarray, np.ndarray]:
    """Split one value for each edge into the horizontal and the vertical ones."""
    across, down = np.split(values, [H * (W - 1)])
    return across.reshape(H, W - 1, *values.shape[1:]), down.reshape(H - 1, W, *values.shape[1:])
