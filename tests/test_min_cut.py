"""The minimum cut, against elimination, exact fractions and Bishop's denoising experiment."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from brute_force import all_energies, random_graph

import mrflib as mrf

pytestmark = pytest.mark.filterwarnings("error")
INF = np.inf


def attractive(model):
    """Swap the columns of each table that favours disagreement."""
    V = model.pairwise
    repels = V[..., 0, 0] + V[..., 1, 1] > V[..., 0, 1] + V[..., 1, 0]
    tables = np.where(repels[..., None, None], V[..., ::-1], V)
    return mrf.PairwiseMRF(model.unary, model.edges, tables)


@pytest.mark.parametrize(
    "costs",
    [{}, {"shared": True}, {"ties": True}, {"forbid": 0.15}, {"forbid": 0.4}]
    + [{"scale": scale} for scale in (3e9, 1e-200, 1e200)],
)
def test_equals_exact_map(costs):
    for seed in range(40):
        model = attractive(random_graph(seed, 9, 2, 14, **costs))
        if all_energies(model)[1].min() == INF:
            with pytest.raises(ValueError, match="no labelling is possible"):
                mrf.min_cut(model)
            continue
        result = mrf.min_cut(model)
        assert result.energy == model.energy(result.labels)
        assert result.energy == pytest.approx(mrf.exact_map(model).energy, rel=1e-12, abs=0)


@pytest.mark.parametrize("seed", range(10))
def test_weighted_grids(seed):
    rng = np.random.default_rng(seed)
    weights = rng.integers(3, size=(7, 11)), rng.random((6, 12))
    model = mrf.grid(rng.normal(size=(7, 12, 2)), [[0.1, 0.9], [0.4, -0.2]], weights)
    assert (mrf.min_cut(model).labels == mrf.exact_map(model).labels).all()


@pytest.mark.parametrize("seed", range(30))
def test_small_costs_count_beside_huge_ones(seed):
    """Three parts of very different sizes are each solved as if they were alone."""
    parts = [attractive(random_graph([seed, k], 6, 2, 9)) for k in range(3)]
    model = mrf.PairwiseMRF(
        np.concatenate([part.unary * scale for part, scale in zip(parts, (1e30, 1, 1e-30))]),
        np.concatenate([part.edges + 6 * k for k, part in enumerate(parts)]),
        np.concatenate([part.pairwise * scale for part, scale in zip(parts, (1e30, 1, 1e-30))]),
    )
    expected = np.concatenate([mrf.exact_map(part).labels for part in parts])
    assert (mrf.min_cut(model).labels == expected).all()


@pytest.mark.parametrize("seed", range(30))
def test_sizes_mixed_within_one_graph(seed):
    rng = np.random.default_rng(seed)
    edges = random_graph(seed, 7, 2, 12).edges
    unary, tables = (10 ** rng.uniform(-12, 18, shape) for shape in ((7, 2), (12, 2, 2)))
    model = mrf.PairwiseMRF(unary, edges, tables * (1 - np.eye(2)))

    def energy(x):
        pairs = [V[x[a], x[b]] for (a, b), V in zip(edges, model.pairwise)]
        return sum(map(Fraction, [*unary[np.arange(7), x], *pairs]))

    lowest = min(map(energy, product((0, 1), repeat=7)))
    assert energy(mrf.min_cut(model).labels) - lowest <= lowest / 10**14


@pytest.mark.parametrize(
    "unary, table, labels",
    [
        ([[1, 0]], [[0, 1], [1, 0]], [1]),
        ([[0, INF], [0, 0]], [[0, INF], [INF, 0]], [0, 0]),
        ([[0, 1], [1 + 1e-13, 0]], [[0, 1e18], [1e18, 0]], [1, 1]),
        ([[0, 0], [0, 0]], [[1e18, 1e18], [0.7, 0.3]], [1, 1]),
        ([[0, 0], [0, 0]], [[INF, INF], [0.3, 0.7]], [1, 0]),
        ([[0, 0], [0, 0]], np.add.outer([0.1, 0.7], [0.2, 0.1]), [0, 1]),
        ([[0, 0], [0, 0]], np.add.outer([0.1, 0.7], [0.1, 0.2]), [0, 0]),
    ],
)
def test_corner_cases(unary, table, labels):
    assert mrf.min_cut(mrf.chain(unary, table)).labels.tolist() == labels


def test_no_costs_at_all():
    assert mrf.min_cut(mrf.ising(np.zeros((2, 3)), 0, 0)).energy == 0


@pytest.mark.parametrize(
    "table",
    [np.eye(2), [[1e-30, 0], [0, 0]], [[INF, 0], [0, 0]], [[INF, 0], [0, INF]]]
    + [[[1e18, 1e18], [0.3, 0.7]], [[1, 1], [1, 1 + 1e-9]]],
)
def test_refuses_a_table_that_repels(table):
    with pytest.raises(ValueError, match=r"attractive.*edge 1, between nodes \[1, 2\]"):
        mrf.min_cut(mrf.chain(np.zeros((3, 2)), [1 - np.eye(2), table]))


@pytest.mark.parametrize(
    "model, message",
    [
        (mrf.PairwiseMRF(np.zeros((2, 2)), [[0, 1]], 1 - np.eye(2), [-1]), "attractive"),
        (mrf.chain(np.zeros((2, 3)), 1 - np.eye(3)), "needs 2 labels, got 3"),
        (mrf.chain([[0, INF], [INF, 0]], [[0, INF], [0, 0]]), "no labelling is possible"),
        (mrf.chain([[0, 1e308], [1e308, 0]], 1 - np.eye(2)), r"or \+inf"),
        (np.zeros((2, 2)), "expected a PairwiseMRF"),
    ],
)
def test_other_refusals(model, message):
    with pytest.raises(ValueError, match=message):
        mrf.min_cut(model)


def test_bishops_denoising_experiment():
    """Bishop's -eta x y is, up to a constant, (eta / 2) (x - y)^2."""
    horse = mrf.course_image("horse") > 0
    noisy = horse ^ (np.random.default_rng(0).random(horse.shape) < 0.1)
    model = mrf.ising(2.0 * noisy - 1, gamma=1, eta=2.1 / 2)
    greedy, best = mrf.icm(model), mrf.min_cut(model)
    assert horse.shape == (328, 400) and best.energy < greedy.energy
    assert (greedy.labels == horse).mean() == pytest.approx(0.963, abs=0.003)
    assert (best.labels == horse).mean() == pytest.approx(0.996, abs=0.001)
