"""The two coordinate descents on discrete models, against enumeration."""

from functools import partial

import numpy as np
import pytest
from brute_force import all_energies, brute_force, random_graph, random_grid
from scipy.optimize import brentq
from scipy.special import softmax, xlogy

import mrflib as mrf

pytestmark = pytest.mark.filterwarnings("error")
close = partial(np.testing.assert_allclose, rtol=1e-9, atol=1e-9)
MODELS = [
    make(seed, **costs)
    for make in (random_graph, random_grid)
    for costs in ({}, {"forbid": 0.3}, {"ties": True}, {"shared": True}, {"scale": 1e4})
    for seed in range(4)
]


@pytest.mark.parametrize("model", MODELS)
def test_icm_descends_to_a_local_minimum(model):
    result = mrf.icm(model)
    states, energies = all_energies(model)
    one_change = (states != result.labels.ravel()).sum(axis=1) <= 1
    assert result.converged and result.energy == model.energy(result.labels) < np.inf
    close(result.energy, energies[one_change].min())
    assert len(result.energies) == result.iterations + 1 and (np.diff(result.energies) <= 0).all()


def test_icm_goes_in_order_keeps_ties_and_leaves_its_start_alone():
    model, start = mrf.chain(np.zeros((3, 2)), 1 - np.eye(2)), np.array([0, 1, 0])
    result = mrf.icm(model, init=start)
    assert result.labels.tolist() == [1, 1, 1] and result.energies.tolist() == [2, 0, 0]
    assert start.tolist() == [0, 1, 0]


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("T", [0.4, 2.5])
@pytest.mark.parametrize("sweeps", [1, 1000])
def test_the_free_energy_is_that_of_q_and_bounds_log_z(model, T, sweeps):
    result = mrf.mean_field(model, T, sweeps, warn=False)
    q = result.marginals.reshape(model.unary.shape)
    states, energies = all_energies(model)
    chance = q[np.arange(len(q)), states].prod(axis=1)
    close(q.sum(axis=1), 1)
    F = chance[chance > 0] @ energies[chance > 0] + T * xlogy(chance, chance).sum()
    close([result.free_energy, result.log_z_bound], [F, -F / T])
    assert -np.inf < result.log_z_bound <= brute_force(model, T).log_z + 1e-9
    assert (np.diff(result.free_energies) <= 1e-9).all()


@pytest.mark.parametrize("seed", range(5))
def test_mean_field_ends_at_a_fixed_point(seed):
    model = random_graph(seed)
    result = mrf.mean_field(model, 1.7, tol=1e-12)
    q, costs = result.marginals, model.unary.copy()
    for (a, b), table in zip(model.edges, model.pairwise):
        costs[a] += table @ q[b]
        costs[b] += q[a] @ table
    assert result.converged
    close(q, softmax(-costs / 1.7, axis=1))
    assert (result.labels == costs.argmin(axis=1)).all()


def test_mean_field_is_exact_without_edges():
    model = mrf.PairwiseMRF([[0, 1, np.inf], [800, 802, 801]], [], np.zeros((3, 3)))
    result, truth = mrf.mean_field(model, 0.5), brute_force(model, 0.5)
    close(result.marginals, truth.marginals)
    close(result.log_z_bound, truth.log_z)


def test_a_ring_magnetises_as_curie_and_weiss_say():
    ring = mrf.PairwiseMRF(np.zeros((6, 2)), (np.c_[:6] + [0, 1]) % 6, [[-1, 1], [1, -1]])
    q = mrf.mean_field(ring, 1.5, tol=1e-13, init=np.tile([2, 3], (6, 1))).marginals
    close(q @ [-1, 1], brentq(lambda m: np.tanh(2 * m / 1.5) - m, 0.1, 1))


def test_mean_field_can_be_continued_and_repairs_a_forbidden_start():
    model = random_grid(0)
    first = mrf.mean_field(model, max_iter=1, warn=False).marginals
    second = mrf.mean_field(model, max_iter=1, init=first, warn=False).marginals
    close(second, mrf.mean_field(model, max_iter=2, warn=False).marginals)
    tied = mrf.chain([[np.inf, 0], [0, 2]], [[0, np.inf], [np.inf, 0]])
    close(mrf.mean_field(tied, init=[[1, 0], [1, 0]]).free_energy, 2)


@pytest.mark.parametrize("method", [mrf.icm, mrf.mean_field])
def test_failures_are_reported(method):
    noisy = mrf.ising(np.random.default_rng(0).normal(size=(9, 9)), 1, 0.3)
    with pytest.warns(mrf.ConvergenceWarning, match="did not converge in 1 sweeps"):
        assert not method(noisy, max_iter=1).converged
    for unary in ([[0, np.inf], [np.inf, 0]], [[np.inf, np.inf], [0, 0]]):
        with pytest.raises(ValueError, match="no labelling is possible"):
            method(mrf.chain(unary, [[0, np.inf], [np.inf, 0]]))


@pytest.mark.parametrize(
    "method, name, value",
    [
        (mrf.icm, "model", np.zeros((2, 2))),
        (mrf.icm, "max_iter", 0),
        (mrf.icm, "init", [[-1, 1]]),
        (mrf.mean_field, "model", None),
        (mrf.mean_field, "temperature", 0),
        (mrf.mean_field, "tol", -1),
        (mrf.mean_field, "init", [[0, 1]]),
        (mrf.mean_field, "init", [[[0, 0], [1, 1]]]),
    ],
)
def test_bad_input(method, name, value):
    with pytest.raises(ValueError, match=f"^{name}: expected"):
        method(**{"model": mrf.ising([[0, 1]], 1, 1), name: value})
