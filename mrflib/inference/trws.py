"""Sequential tree-reweighted message passing (TRW-S): a good labelling, and a bound on the best.

Split a grid into its rows and its columns, and give each of the two chains through a pixel half
of that pixel's costs. The chains' lowest energies add up to a lower bound on the grid's. Min-sum
messages in which a pixel passes on half of its belief shift costs between the chains so that the
bound never falls.
"""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from .. import validate
from ..models import NoLabellingError, PairwiseMRF
from ..progress import track
from . import pyramid, raster
from .feasible import feasible_labelling
from .tables import prepare

COARSEST = 16
"""A grid with a side as short as this starts from empty messages."""
COARSE_ROUNDS = 3


class TrwsResult(NamedTuple):
    """What `trws` returns."""

    labels: np.ndarray
    """The (H, W) labelling, which joins the best parts of every round's."""
    energy: float
    lower_bound: float
    """No labelling has a lower energy, apart from the rounding error of adding floats."""
    iterations: int
    energies: np.ndarray
    """(iterations,): the energy after each round. It never rises."""
    lower_bounds: np.ndarray
    """(iterations,): the bound after each round."""


def trws(model: PairwiseMRF, max_iter: int = 60, tol: float = 1e-9) -> TrwsResult:
    """Return a labelling of low energy for a grid, and a bound that says how good it is.

    Parameters
    ----------
    model : PairwiseMRF
        Made by `grid` or `ising`.
    max_iter : int
        The most rounds to run. A round visits the pixels in reading order and then in reverse.
    tol : float
        Stop once the energy is within this share of its size of the bound.

    Returns
    -------
    TrwsResult
        With `labels`, `energy`, `lower_bound`, `iterations`, `energies` and `lower_bounds`. If
        the energy meets the bound, the labelling is optimal. With loops a gap may remain.
    """
    if len(validate.instance("model", model, PairwiseMRF).shape) != 2:
        raise ValueError(
            f"model: expected a grid made by mrf.grid or mrf.ising, got {model}. "
            "For chains and other graphs, use mrf.max_product"
        )
    max_iter = validate.count("max_iter", max_iter, 1)
    tol = float(validate.non_negative("tol", tol, ()))
    unary, tables = model.unary.reshape(*model.shape, -1), prepare(model)
    messages = _first_messages(model)
    energies, bounds, best = [np.inf], [], np.zeros(model.shape, np.int64)
    for _ in track(range(max_iter), "TRW-S"):
        bounds.append(raster.send_round(unary, tables, messages).sum())
        if bounds[-1] == np.inf:
            raise NoLabellingError
        labels = raster.read_labels(unary, tables, messages)
        if energies[-1] == np.inf:
            best, energy = labels, model.energy(labels)
        else:
            best, gain = _fuse(model, best, labels)
            energy = energies[-1] - gain
        energies.append(energy)
        if np.isclose(bounds[-1], energies[-1], rtol=tol, atol=0):
            break
    if energies[-1] == np.inf:  # every round ran into a forbidden pair
        found = feasible_labelling(model, best, np.random.default_rng(0))
        best = found.astype(np.int64).reshape(model.shape)
    energies[-1] = model.energy(best)
    return TrwsResult(
        best,
        energies[-1],
        float(min(bounds[-1], energies[-1])),
        len(bounds),
        np.array(energies[1:]),
        np.array(bounds),
    )


def _fuse(model: PairwiseMRF, old: np.ndarray, new: np.ndarray) -> tuple[np.ndarray, float]:
    """Take `new` in each patch where it differs from `old` and costs less. Return the gain too.

    No edge joins two such patches, so each can be judged by itself.
    """
    patch, count = ndimage.label(old != new)
    a, b = patch.take(model.edges.T)
    nodes, edges = np.flatnonzero(patch), np.flatnonzero(a | b)
    owner = np.concatenate([patch.flat[nodes], np.maximum(a[edges], b[edges])])
    before, after = (np.concatenate(model.terms(x.ravel(), nodes, edges)) for x in (old, new))
    gains = np.bincount(owner, before - after, count + 1).clip(0)
    return np.where(gains[patch] > 0, new, old), float(gains.sum())


def _first_messages(model: PairwiseMRF) -> np.ndarray:
    """Any finite messages are a valid start. Those of a coarser grid have come a long way."""
    plain = model.pairwise.ndim == 2 and np.isfinite(model.pairwise).all()
    if min(model.shape) <= COARSEST or not plain or np.isinf(model.unary).any():
        return np.zeros((len(model.edges), model.n_labels))
    coarse = pyramid.coarsen(model)
    messages, tables = _first_messages(coarse), prepare(coarse)
    for _ in range(COARSE_ROUNDS):
        raster.send_round(coarse.unary.reshape(*coarse.shape, -1), tables, messages)
    return pyramid.refine(messages, *model.shape)
