"""Variable elimination, against enumeration, closed forms and a competition's answers."""

import numpy as np
import pytest
from brute_force import brute_force, random_forest, random_graph, random_grid
from numpy.testing import assert_allclose

import mrflib as mrf

COSTS = {
    "plain": {},
    "shared": {"shared": True},
    "forbidden": {"forbid": 0.3},
    "ties": {"ties": True, "forbid": 0.1},
    "extreme": {"scale": 1e4, "forbid": 0.1},
}


@pytest.mark.parametrize("costs", COSTS)
@pytest.mark.parametrize("make", [random_forest, random_graph, random_grid])
def test_agrees_with_enumeration(make, costs):
    for seed in range(20):
        model, T = make(seed, n_labels=2 + seed % 3, **COSTS[costs]), (0.3, 1, 4, 1)[seed % 4]
        truth, result, best = brute_force(model, T), mrf.exact(model, T), mrf.exact_map(model)
        assert_allclose(result.marginals, truth.marginals, atol=1e-9, strict=True)
        assert_allclose(result.edge_marginals, truth.edge_marginals, atol=1e-9, strict=True)
        assert result.log_z == pytest.approx(truth.log_z, rel=1e-12, abs=1e-12)
        assert best.energy == model.energy(best.labels) == pytest.approx(truth.energy)


def test_a_dense_graph_agrees_with_enumeration():
    model = random_graph(0, n_nodes=14, n_labels=2, n_edges=70)
    truth, result = brute_force(model), mrf.exact(model)
    assert_allclose(result.edge_marginals, truth.edge_marginals, atol=1e-12)
    assert mrf.exact_map(model).energy == pytest.approx(truth.energy)


def test_a_long_ring_has_its_closed_form():
    N, gamma = 4000, 0.8
    edges = np.column_stack([np.arange(N), (np.arange(N) + 1) % N])
    result = mrf.exact(mrf.PairwiseMRF(np.zeros((N, 2)), edges, gamma * (1 - 2 * np.eye(2))))
    assert result.log_z == pytest.approx(N * np.log(2 * np.cosh(gamma)), rel=1e-13)
    assert_allclose(result.edge_marginals[:, 0, 0], (1 + np.tanh(gamma)) / 4, atol=1e-12)


def test_a_star_is_narrow_however_many_leaves_it_has():
    edges = [(0, leaf) for leaf in range(1, 2001)]
    result = mrf.exact(mrf.PairwiseMRF(np.zeros((2001, 2)), edges, [[0, 1], [1, 0]]))
    assert result.log_z == pytest.approx(np.log(2) + 2000 * np.log1p(np.exp(-1)))


def test_observed_nodes_add_no_width():
    unary = np.zeros((40, 40, 2))
    unary[::3, :, 0] = np.inf
    labels = mrf.exact_map(mrf.grid(unary, [[0, np.inf], [1, 0]])).labels
    assert labels.shape == (40, 40) and labels.all()


def read_uai(path):
    """Return a model in the UAI format, whose tables hold potentials."""
    words = iter(path.read_text().split()[1:])
    take = lambda kind: [kind(next(words)) for _ in range(int(next(words)))]
    sizes = take(int)
    scopes = [take(int) for _ in range(int(next(words)))]
    K = max(sizes)
    unary = np.where(np.arange(K) < np.array(sizes)[:, None], 0, np.inf)
    edges, tables = [], []
    for scope in scopes:
        with np.errstate(divide="ignore"):
            costs = -np.log(take(float)).reshape([sizes[i] for i in scope])
        costs = np.pad(costs, [(0, K - n) for n in costs.shape])
        if len(scope) == 1:
            unary[scope[0]] += costs
        else:
            edges.append(scope)
            tables.append(costs)
    return mrf.PairwiseMRF(unary, edges, tables)


@pytest.mark.parametrize(
    ("name", "log10_z", "log10_best"),
    [
        ("Grids_12", 303.08596, 302.19290),
        ("Segmentation_11", -23.99609, -24.33647),
        pytest.param("Grids_13", 333.32134, 332.90768, marks=pytest.mark.slow),
        pytest.param("CSP_11", 13.56300, -1.60442, marks=pytest.mark.slow),
    ],
)
def test_models_of_the_uai_2014_competition(shared_data, name, log10_z, log10_best):
    model = read_uai(shared_data / "uai" / f"{name}.uai")
    result = mrf.exact(model)
    assert result.log_z / np.log(10) == pytest.approx(log10_z, abs=1e-5)
    assert -mrf.exact_map(model).energy / np.log(10) == pytest.approx(log10_best, abs=1e-5)
    words = iter((shared_data / "uai" / f"{name}.uai.MAR").read_text().split()[2:])
    for marginal in result.marginals:
        published = [float(next(words)) for _ in range(int(next(words)))]
        assert_allclose(marginal[: len(published)], published, atol=1e-6)
        assert not marginal[len(published) :].any()
