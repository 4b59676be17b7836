"""Models: their conventions, their energies, and what they refuse."""

import itertools

import numpy as np
import pytest
from brute_force import all_energies, random_graph, random_grid

import mrflib as mrf

inf, nan = np.inf, np.nan
TABLE = np.array([[0.0, 1.0], [10.0, 100.0]])


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("make", [random_graph, random_grid])
def test_energy_is_the_sum_of_the_costs(make, seed):
    model = make(seed, n_labels=2, forbid=0.1, shared=seed % 2)
    states, energies = all_energies(model)
    assert [model.energy(x.reshape(model.shape)) for x in states] == pytest.approx(energies)


def test_the_row_is_the_label_of_the_first_left_or_upper_node():
    zeros = np.zeros((2, 2))
    assert mrf.PairwiseMRF(zeros, [[1, 0]], TABLE).energy([0, 1]) == 10
    assert mrf.chain(zeros, TABLE).energy([0, 1]) == 1
    assert mrf.grid(zeros[None], TABLE).energy([[0, 1]]) == 1
    assert mrf.grid(zeros[:, None], TABLE).energy([[0], [1]]) == 1


def test_grid_weights_scale_the_right_edges():
    rng = np.random.default_rng(0)
    unary, table = rng.normal(size=(3, 4, 3)), rng.normal(size=(3, 3))
    horizontal, vertical = rng.normal(size=(3, 3)), rng.normal(size=(2, 4))
    x = rng.integers(3, size=(3, 4))
    expected = (
        np.take_along_axis(unary, x[..., None], 2).sum()
        + (horizontal * table[x[:, :-1], x[:, 1:]]).sum()
        + (vertical * table[x[:-1], x[1:]]).sum()
    )
    assert mrf.grid(unary, table, (horizontal, vertical)).energy(x) == pytest.approx(expected)


def test_a_weight_of_zero_removes_an_edge_that_forbids():
    model = mrf.PairwiseMRF(np.zeros((2, 2)), [[0, 1]], [[0, inf], [inf, 0]], weights=[0])
    assert model.energy([0, 1]) == 0
    assert not model.edge_tables().any()


def test_ising_follows_its_formula():
    image = np.random.default_rng(0).uniform(-1, 1, (2, 3))
    model = mrf.ising(image, gamma=0.7, eta=1.9)
    for labels in itertools.product((0, 1), repeat=6):
        x = np.reshape(labels, (2, 3))
        s = 2 * x - 1
        pairs = (s[1:] * s[:-1]).sum() + (s[:, 1:] * s[:, :-1]).sum()
        assert model.energy(x) == pytest.approx(-0.7 * pairs + 1.9 * ((image - s) ** 2).sum())


def test_each_edge_counts_once():
    assert mrf.ising(np.zeros((3, 3)), 1, 0).energy(np.ones((3, 3))) == -12


def test_a_model_cannot_be_changed_behind_its_back():
    unary = np.zeros((2, 2))
    model = mrf.chain(unary, TABLE)
    unary[0, 0] = 5
    assert model.energy([0, 0]) == 0
    with pytest.raises(ValueError, match="read-only"):
        model.unary[0, 0] = nan


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([[1, -1]], r"labels: expected whole numbers from 0 to 1, got -1 at index \[0, 1\]"),
        ([[2, 0]], "got 2"),
        ([[0.5, 0]], "got 0.5"),
        ([[nan, 0]], "got nan"),
        ([[0], [1]], r"labels: expected shape \(1, 2\), got \(2, 1\)"),
    ],
)
def test_energy_refuses_what_is_not_a_labelling(labels, message):
    with pytest.raises(ValueError, match=message):
        mrf.ising([[0, 0]], 1, 1).energy(labels)


@pytest.mark.parametrize(
    ("make", "arguments", "message"),
    [
        (mrf.chain, ([[0, 1], [0]], TABLE), "unary: expected an array of real numbers"),
        (mrf.chain, ("costs", TABLE), "unary: expected an array of real numbers"),
        (mrf.chain, ([[1j, 0]], TABLE), "unary: .*complex"),
        (mrf.chain, (np.zeros((0, 2)), TABLE), r"unary: expected shape \(N, K\), got \(0, 2\)"),
        (mrf.chain, ([[0, -inf]], TABLE), r"unary: .*finite or \+inf, got -inf"),
        (mrf.chain, (TABLE, None), r"pairwise: expected an array of real numbers, but .*None"),
        (mrf.grid, (TABLE, TABLE), r"unary: expected shape \(H, W, K\), got \(2, 2\)"),
        (mrf.grid, (np.zeros((2, 3, 2)), TABLE, 2.0), "weights: expected a pair"),
        (
            mrf.grid,
            (np.zeros((2, 3, 2)), TABLE, (np.ones((1, 3)), np.ones((2, 2)))),
            r"weights\[0\]: expected shape \(2, 2\), got \(1, 3\)",
        ),
        (mrf.PairwiseMRF, (TABLE, [[0, 1]], [[0, inf], [0, 0]], [-1]), "weights: .*got -1"),
        (mrf.ising, (np.zeros((4, 4, 3)), 1, 1), r"data: expected shape \(H, W\), got \(4, 4, 3\)"),
        (mrf.ising, ([[0, nan]], 1, 1), r"data: expected finite numbers, got nan at index \[0, 1"),
        (mrf.ising, (TABLE, inf, 1), "gamma: expected finite numbers, got inf"),
        (mrf.ising, (TABLE, 1, [1, 2]), r"eta: expected a single number, got shape \(2,\)"),
    ],
)
def test_a_bad_model_is_refused_with_the_cause(make, arguments, message):
    with pytest.raises(ValueError, match=message):
        make(*arguments)
