"""Gaussian models, their direct solve, and Gaussian belief propagation."""

from functools import partial

import numpy as np
import pytest
from gaussian_truth import KINDS, kalman_smoother, random_problem

import mrflib as mrf

pytestmark = pytest.mark.filterwarnings("error")
close = partial(np.testing.assert_allclose, rtol=1e-9, atol=1e-9)
every_kind = pytest.mark.parametrize("kind", KINDS)


def assert_posterior(result, means, covariances):
    close(result.means.reshape(means.shape), means)
    close(result.covariances, covariances)
    close(result.variances.reshape(means.shape), np.einsum("nii->ni", covariances))


@every_kind
def test_model_is_half_the_least_squares_cost(kind):
    problem = random_problem(0, kind, "loops")
    model, (R, t) = problem.model, problem.least_squares()
    x = np.random.default_rng(1).normal(size=model.shape)
    close(model.energy(x), ((R @ x.ravel() - t) ** 2).sum() / 2)
    close(model.gradient(x).ravel(), R.T @ (R @ x.ravel() - t))
    A, b = model.linear_system()
    close(A.toarray(), R.T @ R)
    close(b, R.T @ t)


@every_kind
@pytest.mark.parametrize("graph", ["chain", "tree"])
@pytest.mark.parametrize("seed", range(5))
def test_exact_on_trees(kind, graph, seed):
    problem = random_problem(seed, kind, graph)
    model, truth = problem.model, problem.posterior()
    result = mrf.gaussian_bp(model)
    assert result.converged and result.iterations == 1 and result.means.shape == model.shape
    assert_posterior(result, *truth)
    assert_posterior(mrf.gaussian_bp(model, schedule="parallel"), *truth)
    assert_posterior(mrf.direct_solve(model, variances=True), *truth)


@every_kind
@pytest.mark.parametrize("seed", range(2))
def test_equals_the_kalman_smoother_and_forward_messages_the_filter(kind, seed):
    problem = random_problem(seed, kind, "chain", N=9)
    model, D = problem.model, problem.dimension
    (means, covariances), smoothed = kalman_smoother(problem)
    result = mrf.gaussian_bp(model)
    assert_posterior(result, *smoothed)
    precision = (model.precision[1:] + result.message_precision[0].reshape(-1, D, D))[-3:]
    information = (model.information[1:] + result.message_information[0].reshape(-1, D))[-3:]
    close(np.linalg.inv(precision), covariances[-3:])
    close(np.linalg.solve(precision, information[..., None])[..., 0], means[-3:])


def test_a_long_gap_is_a_straight_line_and_a_brownian_bridge():
    N = 100_001
    data, weights = np.zeros(N), np.zeros(N)
    data[-1], weights[[0, -1]] = 1, 1
    model = mrf.gaussian_chain(data, weights, 1)
    result, left = mrf.gaussian_bp(model), np.arange(N) + 1  # variances add along a path
    close(result.means, left / (N + 1))
    close(result.variances, 1 / (1 / left + 1 / left[::-1]))
    close(mrf.direct_solve(model).means, left / (N + 1))


@pytest.mark.parametrize("solve", [mrf.gaussian_bp, mrf.direct_solve])
@pytest.mark.parametrize("weight, smoothness", [(1e-6, 1e6), (1e12, 1e-12), (1e-100, 1e-100)])
def test_extreme_weights(solve, weight, smoothness):
    model = mrf.gaussian_chain([1, 0, 3], [weight, 0, weight], smoothness)
    lean = weight / (weight + smoothness)
    close(solve(model).means, [2 - lean, 2, 2 + lean])


def test_direct_solve_refuses_what_rounding_has_lost():
    model = mrf.gaussian_chain([1, 0, 3], [1, 0, 1], 1e20)
    close(mrf.gaussian_bp(model).means, 2)
    with pytest.raises(ValueError, match="rounding"):
        mrf.direct_solve(model)


def test_direct_variances_in_several_batches():
    model = random_problem(0, "rank one", "chain", N=400).model
    close(mrf.direct_solve(model, variances=True).covariances, mrf.gaussian_bp(model).covariances)


def test_one_node_forests_and_cut_edges():
    for solve in (mrf.gaussian_bp, partial(mrf.direct_solve, variances=True)):
        one = solve(mrf.gaussian_chain([3], 4, 1))
        close([one.means, one.variances], [[3], [0.25]])
        cut = solve(mrf.gaussian_chain([1, 0, 0, 5], [1, 0, 0, 1], [1, 0, 2]))
        close([cut.means, cut.variances], [[1, 1, 5, 5], [1, 2, 1.5, 1]])
        small = solve(mrf.GaussianMRF(np.uint8([200, 0, 7]), [True, False, True], [[1, 0]], 2))
        close(small.means, [200, 200, 7])


@every_kind
def test_after_n_rounds_a_belief_is_exact_for_the_data_within_n_edges(kind):
    problem = random_problem(3, kind, "chain")
    rounds = list(mrf.gaussian_bp_rounds(problem.model, 12))
    assert [now.iterations for now in rounds] == list(range(13))
    assert rounds[-1].converged and not rounds[4].converged
    for n in (3, 4, 5):
        weights = problem.weights.copy()
        weights[abs(np.arange(12) - 5) > n] = 0
        means, covariances = problem._replace(weights=weights).posterior()
        close(rounds[n].means[5], means[5])
        close(rounds[n].covariances[5], covariances[5])


def test_what_is_not_yet_known_has_mean_zero_and_infinite_variance():
    start, first = mrf.gaussian_bp_rounds(mrf.gaussian_chain([2, 0, 0], [1, 0, 0], 1), 1)
    close([start.means, start.variances], [[2, 0, 0], [1, np.inf, np.inf]])
    close([first.means, first.variances], [[2, 2, 0], [1, 2, np.inf]])

    angles = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    normals = np.column_stack([np.cos(angles), np.sin(angles)])
    speeds = normals @ [2, -1]
    circle = mrf.gaussian_chain(speeds, 1, 10, normals, closed=True)
    start, first = mrf.gaussian_bp_rounds(circle, 1)
    close(start.means, speeds[:, None] * normals)
    close(start.variances[:2], [[1, np.inf], [np.inf, np.inf]])
    close(first.means, np.tile([2, -1], (40, 1)))


@every_kind
@pytest.mark.parametrize("schedule", ["sweep", "parallel"])
@pytest.mark.parametrize("seed", range(3))
def test_with_loops_means_are_exact_and_variances_too_small(kind, schedule, seed):
    problem = random_problem(seed, kind, "loops")
    means, covariances = problem.posterior()
    result = mrf.gaussian_bp(problem.model, schedule=schedule)
    assert result.converged and len(result.residuals) == result.iterations > 1
    close(result.means.reshape(means.shape), means)
    assert (result.variances.reshape(means.shape) < 0.999 * np.einsum("nii->ni", covariances)).all()
    assert_posterior(mrf.direct_solve(problem.model, variances=True), means, covariances)


@pytest.mark.parametrize("state, along", [((), None), ((2,), None), ((), (2,))])
def test_grid(state, along):
    rng = np.random.default_rng(0)
    data, weights = rng.normal(size=(3, 4, *state)), rng.random((3, 4))
    directions = along and rng.normal(size=(3, 4, *along))
    model = mrf.gaussian_grid(data, weights, 2, directions)
    x = rng.normal(size=model.shape)
    errors = ((x * directions).sum(axis=2) if along else x) - data
    steps = sum((np.diff(x, axis=axis) ** 2).sum() for axis in (0, 1))
    close(2 * model.energy(x), (weights.T * errors.T**2).sum() + 2 * steps)
    result = mrf.gaussian_bp(model)
    assert result.variances.shape == model.shape == (3, 4, *(along or state))
    close(result.means, mrf.direct_solve(model).means)


def test_a_run_that_is_cut_short_says_so():
    model = random_problem(0, "numbers", "loops").model
    with pytest.warns(mrf.ConvergenceWarning, match="did not converge in 2 rounds") as caught:
        assert not mrf.gaussian_bp(model, max_iter=2).converged
    assert caught[0].filename == __file__
    assert not mrf.gaussian_bp(model, max_iter=2, warn=False).converged


def test_creeping_is_not_taken_for_convergence():
    data, weights = np.zeros((5, 5)), np.zeros((5, 5))
    data[0, 0], weights[0, 0], weights[2, 2] = 1, 1e-13, 1e-13
    with pytest.warns(mrf.ConvergenceWarning):
        result = mrf.gaussian_bp(mrf.gaussian_grid(data, weights, 1), max_iter=300)
    assert result.residuals[-1] < 1e-10 and abs(result.means - 0.5).max() > 0.01


@pytest.mark.parametrize("data", [[0, 0, 0, 0], [1, -1, 1, -1]])
def test_answers_at_zero_converge(data):
    model = mrf.gaussian_chain(data, 1, 3, closed=True)
    close(mrf.gaussian_bp(model).means, np.array(data) / 13)
    close(mrf.direct_solve(model).means, np.array(data) / 13)


@pytest.mark.parametrize(
    "arguments, message",
    [
        (([1, 2], 0, [[0, 1]], 1), "the model has no data"),
        (([1, 2, 3], [1, 0, 0], [[1, 2]], 1), r"node 1 \(2 of 3 nodes\) has no data"),
        (([1, 2], [1, 0], [[0, 1]], 0), "node 1 .* has no data"),
        (([[1, 2]], [[1, 0]], [], 1), r"along \[0.0, 1.0\]"),
        (([1, 2], 1, [[0, 1]], 1, [[0.6, 0.8], [-1.8, -2.4]]), "parallel.*aperture"),
        (([1, 2], 1, [[0, 1]], 1, [[np.cos(np.pi / 2), 1], [0, 1]]), "aperture"),
    ],
)
def test_no_unique_answer(arguments, message):
    with pytest.raises(mrf.NoUniqueAnswerError, match=f"no unique answer: .*{message}"):
        mrf.GaussianMRF(*arguments)


@pytest.mark.parametrize(
    "name, value",
    [
        *[("data", bad) for bad in ([1, np.nan], [1, np.inf], [], 3, "text", [1j, 2])],
        *[("weights", bad) for bad in (-1, np.nan, np.inf, [1, 1, 1])],
        *[("edges", bad) for bad in ([[0, 0]], [[0, 2]], [[0, -1]], [0, 1])],
        *[("smoothness", bad) for bad in (-1, np.inf, [1, 1])],
        *[("directions", bad) for bad in ([1, 0], [[1, 0]], [[1, 0], [0, np.nan]])],
    ],
)
def test_bad_models(name, value):
    good = {"data": [1, 2], "weights": 1, "edges": [[0, 1]], "smoothness": 1}
    with pytest.raises(ValueError, match=f"^{name}: expected"):
        mrf.GaussianMRF(**good | {name: value})


@pytest.mark.parametrize(
    "name, value",
    [("model", mrf.ising([[0]], 1, 1)), ("max_iter", 0), ("tol", -1), ("schedule", "random")],
)
def test_bad_options(name, value):
    with pytest.raises(ValueError, match=f"^{name}: expected"):
        mrf.gaussian_bp(**{"model": mrf.gaussian_chain([1, 2], 1, 1), name: value})
