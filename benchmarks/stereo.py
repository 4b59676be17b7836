"""Stereo: the time to come within 1% of the best energy, beside PyMaxflow's alpha-expansion."""

import itertools
from functools import partial
from pathlib import Path

import numpy as np
import skimage.data
from skimage.transform import downscale_local_mean

import mrflib as mrf
from mrflib.checks.chapters.ch10 import volume

from .harness import Case

TSUKUBA = Path(__file__).resolve().parents[2] / "shared/data/stereo/tsukuba_energy.npz"


def motorcycle(factor):
    """Return chapter 10's energy at another scale."""
    views = skimage.data.stereo_motorcycle()[:2]
    views = [downscale_local_mean(view[:498, :738], (factor, factor, 1)) for view in views]
    features = [np.dstack([view, 3 * np.gradient(view, axis=1)]) for view in views]
    d = np.arange(64 // factor)
    return volume(*features, len(d), 20), np.minimum(4.0 * abs(d - d[:, None]), 12)


def problems():
    yield "motorcycle, 166×246×21", *motorcycle(3)
    yield "motorcycle, 249×369×32", *motorcycle(2)
    if TSUKUBA.exists():  # PyMaxflow's solver takes no edge weights
        arrays = np.load(TSUKUBA)
        yield "Tsukuba, equal weights", 1.0 * arrays["unary"], 1.0 * arrays["pairwise"]


def race(name, unary, table):
    """Give each side the fewest rounds or cycles with which it gets there."""
    from maxflow.fastmin import aexpansion_grid

    model = mrf.grid(unary, table)
    long_run = mrf.trws(model)
    goal = 1.01 * long_run.energy
    rounds = int(np.argmax(long_run.energies <= goal)) + 1
    expand = partial(aexpansion_grid, unary, table)
    cycles = next(n for n in itertools.count(1) if n == 10 or model.energy(expand(n)) <= goal)
    return Case(
        f"Stereo to within 1%, {name}",
        lambda: mrf.trws(mrf.grid(unary, table), rounds),
        "PyMaxflow",
        partial(expand, cycles),
        lambda ours, theirs: max(ours.energy, model.energy(theirs)) <= goal,
        target=4,
        repeats=3,
        note=f"rounds: {rounds}; its cycles: {cycles}",
    )


def cases():
    return itertools.starmap(race, problems())
