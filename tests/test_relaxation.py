"""Gradient descent, Gauss-Seidel, SOR and annealing, against loops, matrices and closed forms."""

from functools import partial

import numpy as np
import pytest
from gaussian_truth import KINDS, random_problem

import mrflib as mrf

pytestmark = pytest.mark.filterwarnings("error")
close = partial(np.testing.assert_allclose, rtol=1e-9, atol=1e-9)
every_kind = pytest.mark.parametrize("kind", KINDS)
METHODS = [
    mrf.gradient_descent,
    mrf.gauss_seidel,
    mrf.sor,
    partial(mrf.gaussian_annealing, temperature=0),
]


def spectral_radius(method, model):
    """Read the iteration matrix off one round from each unit vector."""
    size = np.prod(model.shape)
    starts = np.eye(size + 1, size).reshape(-1, *model.shape)
    ends = np.array([method(model, 1, init=x).states[1].ravel() for x in starts])
    return abs(np.linalg.eigvals(ends[:-1] - ends[-1])).max()


@every_kind
@pytest.mark.parametrize("omega", [0.6, 1, 1.7])
def test_sor_updates_whole_nodes_in_sequence(kind, omega):
    problem = random_problem(0, kind, "loops")
    (A, b), D = problem.system(), problem.dimension
    states = mrf.sor(problem.model, 3, omega).states
    x = states[0].flatten()
    for state in states[1:]:
        for node in np.arange(len(x)).reshape(-1, D):
            x[node] += omega * np.linalg.solve(A[np.ix_(node, node)], b[node] - A[node] @ x)
        close(state.ravel(), x)


@every_kind
def test_gradient_descent(kind):
    problem = random_problem(1, kind, "loops")
    model, (A, b) = problem.model, problem.system()
    states = mrf.gradient_descent(model, 5, step=0.02).states.reshape(6, -1)
    close(states[1:], states[:-1] @ (np.eye(len(b)) - 0.02 * A) + 0.02 * b)

    # The default is a line search, so it meets Kantorovich's bound, the best fixed step's rate.
    run = mrf.gradient_descent(model, 10)
    gradients = run.states.reshape(11, -1) @ A - b
    close((gradients[1:] * gradients[:-1]).sum(axis=1), 0)
    excess = run.energies - model.energy(np.linalg.solve(A, b).reshape(model.shape))
    rate = (np.linalg.cond(A) - 1) / (np.linalg.cond(A) + 1)
    assert (excess[1:] <= rate**2 * excess[:-1]).all()


def test_spectral_radii_of_a_chain_held_at_both_ends():
    N = 20  # A is the second difference matrix, with 2 all along its diagonal
    model = mrf.gaussian_chain(np.arange(N), np.isin(np.arange(N), [0, N - 1]), 1)
    angle = np.pi / (N + 1)
    close(spectral_radius(partial(mrf.gradient_descent, step=0.5), model), np.cos(angle))
    close(spectral_radius(mrf.gauss_seidel, model), np.cos(angle) ** 2)
    close(mrf.best_omega(model), 2 / (1 + np.sin(angle)))
    close(spectral_radius(mrf.sor, model), 2 / (1 + np.sin(angle)) - 1, atol=1e-5)


@every_kind
def test_no_omega_beats_the_default_on_a_chain(kind):
    model = random_problem(2, kind, "chain", N=8).model
    omega = mrf.best_omega(model)
    best, *others = (
        spectral_radius(partial(mrf.sor, omega=omega + change), model)
        for change in (0, -0.01, 0.01)
    )
    assert best < min(others)


@every_kind
@pytest.mark.parametrize("method", METHODS)
def test_all_start_where_bp_does_and_reach_the_answer(kind, method):
    problem = random_problem(4, kind, "loops")
    model = problem.model
    run = method(model, 1500, keep_every=500)
    assert run.states.shape == (4, *model.shape)
    close(run.states[0], next(mrf.gaussian_bp_rounds(model, 0)).means)
    close(run.states[-1].ravel(), problem.posterior()[0].ravel())
    close(run.energies, [model.energy(x) for x in run.states])
    close(method(model, 7, keep_every=3).states, method(model, 7).states[::3])


@pytest.mark.parametrize("method", METHODS)
def test_one_node_a_grid_and_an_untouched_start(method):
    close(method(mrf.gaussian_chain([3], 2, 1), 2, init=[0]).states, [[0], [3], [3]])
    start = np.zeros((2, 3))
    close(method(mrf.gaussian_grid(start + 4, 1, 1), 100, init=start).states[-1], start + 4)
    assert not start.any()


@pytest.mark.parametrize("kind", ["numbers", "rank one"])
def test_annealing_at_one_temperature_samples_the_gaussian(kind):
    problem = random_problem(5, kind, "loops", N=7)
    problem = problem._replace(smoothness=problem.smoothness / 8)
    (A, b), T, n = problem.system(), 0.3, 4000
    samples = mrf.gaussian_annealing(problem.model, 5 * n, T, keep_every=5, rng=0).states[1:]
    white = (samples.reshape(n, -1) - np.linalg.solve(A, b)) @ np.linalg.cholesky(A / T)
    close(white.mean(axis=0), 0, atol=6 / n**0.5)
    close(np.cov(white.T), np.eye(len(b)), atol=6 * (2 / n) ** 0.5)


def test_annealing_follows_its_schedule_and_its_seed():
    model = random_problem(0, "numbers", "chain").model
    run = partial(mrf.gaussian_annealing, model, 300, np.geomspace(10, 1e-12, 300))
    states = run(rng=1).states
    assert abs(states[1] - mrf.gauss_seidel(model, 1).states[1]).max() > 1
    close(states[-1], mrf.direct_solve(model).means, atol=1e-4)
    assert (states == run(rng=1).states).all() and (states != run(rng=2).states).any()


def test_divergence_is_shown_as_infinite_energy():
    model = random_problem(0, "numbers", "chain").model
    assert mrf.gradient_descent(model, 500, step=10).energies[-1] == np.inf
    assert (np.diff(mrf.sor(model, 20, omega=2.1).energies) > 0).all()


@pytest.mark.parametrize(
    "method, name, value",
    [
        *[(method, "model", mrf.ising([[0]], 1, 1)) for method in METHODS],
        *[(method, "rounds", -1) for method in METHODS],
        (mrf.gradient_descent, "step", 0),
        (mrf.sor, "omega", np.nan),
        (mrf.sor, "init", [1, 2, 3]),
        (mrf.sor, "keep_every", 0),
        (mrf.gaussian_annealing, "temperature", [1, 1]),
        (mrf.gaussian_annealing, "temperature", -1),
    ],
)
def test_bad_input(method, name, value):
    with pytest.raises(ValueError, match=f"^{name}: expected"):
        method(**{"model": mrf.gaussian_chain([1, 2], 1, 1), "rounds": 3, name: value})
