"""Gibbs sampling: redraw one node at a time, given its neighbours."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import validate
from ..models import PairwiseMRF
from ..progress import track
from . import flips
from .feasible import feasible_labelling
from .neighbours import neighbours
from .sweeps import redraw

_BATCH = 2**20  # labels weighed between chances to interrupt


class GibbsResult(NamedTuple):
    """What `gibbs` returns."""

    marginals: np.ndarray
    """The share of sweeps after burn-in that each label was held: ``model.shape + (K,)``."""
    labels: np.ndarray
    """The last state, of shape ``model.shape``."""
    energies: np.ndarray
    """E(x) after each sweep that follows burn-in, of shape (sweeps,)."""
    samples: np.ndarray | None
    """The kept states, of shape ``(sweeps // keep_every,) + model.shape``, or None."""


def gibbs(
    model: PairwiseMRF,
    sweeps: int | None = None,
    burn_in: int | None = None,
    temperature: ArrayLike = 1,
    init: ArrayLike | None = None,
    keep_every: int | None = None,
    rng: int | np.random.Generator | None = None,
) -> GibbsResult:
    """Sample from P(x), proportional to exp(-E(x) / T).

    A sweep visits the nodes in order (reading order on a grid) and draws each from
    P(x_i = k | the rest), proportional to exp(-(unary[i, k] + sum_j table_ij[k, x_j]) / T).

    Parameters
    ----------
    model : PairwiseMRF
    sweeps : int, optional
        How many sweeps to record after burn-in. By default 1000, or the rest of a schedule.
    burn_in : int, optional
        How many sweeps to discard first. By default 100, or none with a schedule.
    temperature : float or (burn_in + sweeps,) array
        T, above 0, or a schedule with one value for each sweep, for annealing.
    init : array of int in the model's shape, optional
        The start. By default a random labelling. Labels in it that the model forbids are
        changed first, so every state has a finite energy.
    keep_every : int, optional
        Keep the state after recorded sweeps `keep_every`, 2 `keep_every`, and so on.
    rng : int or numpy.random.Generator, optional
        A seed or a generator.

    Returns
    -------
    GibbsResult
        With `marginals`, `labels`, `energies` and `samples`.

    Notes
    -----
    The chain changes one node at a time. Where strong couplings or forbidden pairs wall one
    likely labelling off from another it stays on one side, and the marginals describe that
    side alone. Runs from different starts then disagree.
    """
    temperatures, burn_in = _schedule(temperature, sweeps, burn_in)
    total = len(temperatures)
    sweeps = total - burn_in
    every = sweeps + 1 if keep_every is None else validate.count("keep_every", keep_every, 1)
    generator = np.random.default_rng(rng)
    x = feasible_labelling(validate.instance("model", model, PairwiseMRF), init, generator)

    N, K = model.unary.shape
    if flips.suits(model, temperatures.min()):
        x = x.astype(float)
        energy = np.array([model.energy(x.reshape(model.shape))])
        run = partial(flips.flip, flips.quadratic(model), energy, x)
    else:
        run = partial(redraw, neighbours(model), model.unary, np.empty((2, K)), x)

    counts = np.zeros((K, N))
    energies = np.empty(sweeps)
    samples = np.empty((sweeps // every, N), dtype=np.int64)
    for first, uniforms in _uniforms(generator, total, N, K):
        T = temperatures[first : first + len(uniforms)]
        run(T, uniforms, first - burn_in, (every, counts, energies, samples))
    counts[0] = sweeps - counts[1:].sum(axis=0)
    return GibbsResult(
        np.divide(counts.T, sweeps, order="C").reshape(*model.shape, K),
        x.astype(np.int64).reshape(model.shape),
        energies,
        None if keep_every is None else samples.reshape(-1, *model.shape),
    )


def _uniforms(
    generator: np.random.Generator, total: int, N: int, K: int
) -> Iterator[tuple[int, np.ndarray]]:
    """Yield the number of each batch's first sweep, and its (sweeps, N) random numbers.

    They cost as much as a binary sweep does, so a second thread draws the next batch meanwhile.
    """
    batch = min(total, max(1, _BATCH // (N * K)))
    now, spare = np.empty((2, batch, N))
    generator.random(out=now)
    with ThreadPoolExecutor(1) as helper:
        for first in track(range(0, total, batch), "Gibbs sampling"):
            left = total - first - len(now)
            coming = helper.submit(generator.random, out=spare[:left]) if left else None
            yield first, now
            if coming:
                now, spare = coming.result(), now


def _schedule(
    temperature: ArrayLike, sweeps: int | None, burn_in: int | None
) -> tuple[np.ndarray, int]:
    """Return the temperature of every sweep, and how many of them are burn-in."""
    T = validate.finite("temperature", temperature, (), ("burn_in + sweeps",))
    validate.every("temperature", T, T > 0, "a number above 0")
    if burn_in is None:
        burn_in = 0 if T.ndim else 100
    burn_in = validate.count("burn_in", burn_in)
    if sweeps is None:
        sweeps = max(1, len(T) - burn_in) if T.ndim else 1000
    total = burn_in + validate.count("sweeps", sweeps, 1)
    if T.ndim and len(T) != total:
        raise ValueError(
            f"temperature: expected one value for each of the burn_in + sweeps = {total} sweeps, "
            f"got {len(T)}"
        )
    return np.full(total, T), burn_in
