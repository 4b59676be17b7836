"""Iterated conditional modes, against enumeration."""

from functools import partial

import numpy as np
import pytest
from brute_force import all_energies, random_graph, random_grid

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


def test_failures_are_reported():
    noisy = mrf.ising(np.random.default_rng(0).normal(size=(9, 9)), 1, 0.3)
    with pytest.warns(mrf.ConvergenceWarning, match="did not converge in 1 sweeps"):
        assert not mrf.icm(noisy, max_iter=1).converged
    for unary in ([[0, np.inf], [np.inf, 0]], [[np.inf, np.inf], [0, 0]]):
        with pytest.raises(ValueError, match="no labelling is possible"):
            mrf.icm(mrf.chain(unary, [[0, np.inf], [np.inf, 0]]))


@pytest.mark.parametrize(
    "name, value",
    [
        ("model", np.zeros((2, 2))),
        ("max_iter", 0),
        ("init", [[-1, 1]]),
    ],
)
def test_bad_input(name, value):
    with pytest.raises(ValueError, match=f"^{name}: expected"):
        mrf.icm(**{"model": mrf.ising([[0, 1]], 1, 1), name: value})
