"""Exact inference: its overhead on five nodes, its growth along a chain, and wide grids."""

from functools import partial

import numpy as np

import mrflib as mrf

from .harness import Case


def cases():
    rng = np.random.default_rng(0)
    for solve in (mrf.exact, mrf.exact_map):
        name = f"`{solve.__name__}`"
        five = mrf.chain(rng.normal(size=(5, 5)), -np.eye(5))
        yield Case(f"{name}, five nodes", partial(solve, five), repeats=200)
        for N in (2_000, 20_000):
            model = mrf.chain(rng.normal(size=(N, 5)), rng.normal(size=(N - 1, 5, 5)))
            work = f"{name}, chain, N = {N:,}, K = 5, per node"
            yield Case(work, partial(solve, model), per=(N, N), repeats=2, memory=True)
        for side in (12, 18):
            model = mrf.ising(rng.uniform(-1, 1, (side, side)), 0.5, 1)
            yield Case(f"{name}, binary {side}²", partial(solve, model), repeats=2, memory=True)
