"""Gaussian belief propagation beside scipy's direct solve, and the methods it is raced against."""

from functools import partial

import numpy as np
from scipy.sparse.linalg import spsolve

import mrflib as mrf

from .harness import Case

ROUNDS = 100


def interpolation(N):
    """Return a chain of numbers with data at one node in ten."""
    rng = np.random.default_rng(N)
    return mrf.gaussian_chain(rng.normal(size=N), np.arange(N) % 10 == 0, 5)


def motion(N, closed=False):
    """Return a wavy contour that sees only its normal velocity."""
    rng = np.random.default_rng(N)
    angles = 2 * np.sin(np.arange(N) / 10)
    normals = np.column_stack([np.cos(angles), np.sin(angles)])
    return mrf.gaussian_chain(normals @ [1, 0.5] + rng.normal(0, 0.1, N), 1, 5, normals, closed)


def surface(side):
    """Return a grid of numbers with data at about one node in five."""
    rng = np.random.default_rng(side)
    return mrf.gaussian_grid(rng.normal(size=(side, side)), rng.random((side, side)) < 0.2, 1)


def same_means(ours, theirs):
    return np.allclose(ours.means.ravel(), theirs, rtol=1e-8, atol=1e-8)


def beside_scipy(work, model, **fields):
    """BP gives variances too; scipy gives only the means, and is handed the matrix ready made."""
    return Case(
        f"Gaussian BP, {work}",
        partial(mrf.gaussian_bp, model),
        "scipy spsolve",
        partial(spsolve, *model.linear_system()),
        same_means,
        note=lambda result: f"rounds: {result.iterations}",
        **fields,
    )


def last_round(model, rounds):
    for result in mrf.gaussian_bp_rounds(model, rounds):
        means = result.means
    return means


def cases():
    yield beside_scipy("five nodes", interpolation(5), repeats=201)
    for N in (10_000, 100_000):
        yield beside_scipy(f"chain of numbers, N = {N:,}", interpolation(N), memory=True)
        yield beside_scipy(f"open contour, D = 2, N = {N:,}", motion(N), memory=True)
        yield beside_scipy(f"closed contour, D = 2, N = {N:,}", motion(N, True), memory=True)
    for side in (50, 158):
        yield beside_scipy(f"grid, {side}×{side}", surface(side), repeats=3, memory=True)

    rivals = {
        "parallel Gaussian BP": last_round,
        "gradient descent": mrf.gradient_descent,
        "Gauss–Seidel": mrf.gauss_seidel,
        "SOR": mrf.sor,
        "annealing": partial(mrf.gaussian_annealing, temperature=1, rng=0),
    }
    for N in (500, 5000):
        model = motion(N)
        for name, method in rivals.items():
            work = f"One round of {name}, D = 2, N = {N:,}"
            yield Case(work, partial(method, model, ROUNDS), per=(ROUNDS, 1), repeats=3)
