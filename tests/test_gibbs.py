"""The Gibbs sampler, against enumeration, exact inference and the torus's closed form."""

import numpy as np
import pytest
from brute_force import all_energies, brute_force, random_forest, random_graph, random_grid
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax

import mrflib as mrf
from mrflib.inference import feasible

inf = np.inf
SMALL = random_grid(0, n_labels=2)
both_kernels = pytest.mark.parametrize("K", [2, 3])


def with_a_spare_label(model):
    """Return the same distribution, with one more label that no node may take."""
    unary = np.pad(model.unary, [(0, 0), (0, 1)], constant_values=inf)
    tables = np.pad(model.edge_tables(), [(0, 0), (0, 1), (0, 1)])
    return mrf.PairwiseMRF(unary, model.edges, tables)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("make", [random_forest, random_graph, random_grid])
def test_marginals_match_enumeration(make, seed):
    model, T = make(seed, n_labels=2 + seed % 3, scale=0.6, shared=seed % 2), 0.8 + 0.3 * seed
    result = mrf.gibbs(model, 100_000, temperature=T, rng=seed)
    assert_allclose(result.marginals, brute_force(model, T).marginals, atol=0.01, strict=True)


@pytest.mark.parametrize(
    "model",
    [
        random_graph(1, n_nodes=4, n_labels=2, n_edges=6, scale=0.7),
        random_graph(2, n_nodes=3, n_labels=3, n_edges=4, scale=0.7),
        mrf.chain([[0, 1], [0, inf], [0.5, 0], [0, 0]], [[0, 1], [0.3, -1]]),
        mrf.grid(np.full((2, 2, 2), [0.5, 0]), [[0, 0.2], [0, inf]]),
    ],
    ids=["binary", "three labels", "a forbidden label", "a forbidden pair"],
)
def test_the_joint_distribution_is_right(model):
    N, K = model.unary.shape
    samples = mrf.gibbs(model, 400_000, temperature=1.3, keep_every=2, rng=0).samples
    index = np.ravel_multi_index(samples.reshape(-1, N).T, (K,) * N)
    shares = np.bincount(index, minlength=K**N) / len(index)
    truth = softmax(-all_energies(model)[1] / 1.3)
    assert_allclose(shares, truth, atol=0.005)
    assert not shares[truth == 0].any()


def test_a_picture_matches_exact_inference():
    model = mrf.ising(mrf.course_image("moon", 10), gamma=0.4, eta=0.3)
    result = mrf.gibbs(model, 100_000, rng=0)
    assert_allclose(result.marginals, mrf.exact(model).marginals, atol=0.015)


def test_many_labels():
    model = random_forest(0, n_nodes=3, n_labels=300, connect=1, scale=0.5)
    result = mrf.gibbs(model, 30_000, rng=0)
    assert_allclose(result.marginals, mrf.exact(model).marginals, atol=0.003)


@pytest.mark.parametrize(("L", "energy"), [(16, -1.131318), (20, -1.117834)])
def test_the_torus_has_kaufmans_energy_per_site(L, energy):
    node = np.arange(L * L).reshape(L, L)
    edges = np.stack([[node, node], [np.roll(node, 1, 0), np.roll(node, 1, 1)]], -1).reshape(-1, 2)
    model = mrf.PairwiseMRF(np.zeros((L * L, 2)), edges, [[-1, 1], [1, -1]])
    energies = mrf.gibbs(model, 200_000, 1000, temperature=2.5, rng=0).energies / L**2
    error = energies.reshape(50, -1).mean(axis=1).std(ddof=1) / 50**0.5
    assert error < 0.0025  # small enough to tell the two sizes apart
    assert energies.mean() == pytest.approx(energy, abs=4 * error)


@pytest.mark.parametrize("seed", range(8))
def test_a_binary_model_gets_the_same_draws_as_any_other(seed):
    model = random_graph(seed, 40, 2, 70, scale=10.0 ** (seed - 2), shared=seed % 2)
    options = {"temperature": np.geomspace(30, 0.1, 2000), "init": np.zeros(40), "keep_every": 1}
    binary = mrf.gibbs(model, rng=seed, **options)
    general = mrf.gibbs(with_a_spare_label(model), rng=seed, **options)
    assert_array_equal(binary.samples, general.samples)
    assert_allclose(binary.energies, general.energies, rtol=1e-11, atol=1e-9)


@both_kernels
@pytest.mark.parametrize("forbid", [0, 0.2])
def test_energies_marginals_and_labels_describe_the_samples(K, forbid):
    model = random_grid(1, 3, 4, K, forbid=forbid)
    result = mrf.gibbs(model, 50, 7, keep_every=1, rng=0)
    assert_allclose(result.energies, [model.energy(x) for x in result.samples], atol=1e-10)
    assert_allclose(result.marginals, np.eye(K)[result.samples].mean(axis=0))
    assert_array_equal(result.labels, result.samples[-1], strict=True)


@both_kernels
def test_burn_in_and_keep_every_choose_among_the_same_sweeps(K):
    model = random_grid(1, 200, 200, K)  # large enough to take several batches
    whole = mrf.gibbs(model, 30, 0, keep_every=1, rng=0)
    part = mrf.gibbs(model, 22, 8, keep_every=5, rng=0)
    assert_array_equal(part.samples, whole.samples[12::5])
    assert_allclose(part.energies, whole.energies[8:])
    assert mrf.gibbs(model, 1, 0).samples is None
    assert mrf.gibbs(model, 1, 0, keep_every=2).samples.shape == (0, 200, 200)


def test_a_seed_repeats_and_a_generator_moves_on():
    run = lambda rng: mrf.gibbs(SMALL, 100, rng=rng).energies.tolist()
    generator = np.random.default_rng(5)
    assert run(5) == run(5) == run(generator) != run(generator)


@pytest.mark.parametrize("label", [0, 1])
def test_a_frozen_chain_stays_at_its_start_which_is_not_changed(label):
    init = np.full((4, 5), label, np.uint32)
    cold = mrf.gibbs(mrf.ising(np.zeros((4, 5)), 20, 1), 5, temperature=0.01, init=init, rng=0)
    assert (cold.labels == label).all()
    mrf.gibbs(mrf.ising(np.zeros((4, 5)), 0, 1), 5, init=init, rng=0)
    assert (init == label).all()


@pytest.mark.parametrize(("eta", "T"), [(800, 1), (1, 1e-300), (1e300, 1)])
def test_overwhelming_data_do_not_overflow(eta, T):
    image = np.random.default_rng(0).choice([-1.0, 1.0], (5, 6))
    result = mrf.gibbs(mrf.ising(image, 0.3, eta), 20, temperature=T, rng=0)
    assert_array_equal(result.marginals[..., 1], image > 0)


def test_a_huge_cost_at_the_start_leaves_no_trace():
    model = mrf.chain([[0, 0.3]] * 4, [[0, 0.1], [0.2, 1e30]])
    result = mrf.gibbs(model, 50_000, init=[1] * 4, rng=0)
    assert_allclose(result.marginals, brute_force(model).marginals, atol=0.01)
    assert result.energies[-1] == pytest.approx(model.energy(result.labels))


@both_kernels
def test_annealing_finds_the_optimum(K):
    model = random_graph(3, n_labels=K)
    result = mrf.gibbs(model, temperature=np.geomspace(5, 0.01, 20_000), rng=0)
    assert len(result.energies) == 20_000
    assert result.energies[-1] == pytest.approx(brute_force(model).energy)


def test_a_possible_start_is_found_exactly_when_there_is_one():
    rng = np.random.default_rng(0)
    outcomes = set()
    for _ in range(200):
        graph = random_graph(rng, n_edges=10)
        tables = np.where(rng.random((10, 3, 3)) < 0.4, inf, graph.pairwise)
        model = mrf.PairwiseMRF(graph.unary, graph.edges, tables)
        outcomes.add(possible := all_energies(model)[1].min() < inf)
        if possible:
            assert np.isfinite(mrf.gibbs(model, 5, 0, rng=rng).energies).all()
        else:
            with pytest.raises(ValueError, match="no labelling is possible"):
                mrf.gibbs(model, rng=rng)
    assert outcomes == {True, False}


def test_a_hopeless_search_gives_up_and_asks_for_a_start(monkeypatch):
    monkeypatch.setattr(feasible, "_PATIENCE", 1000)
    edges = np.column_stack(np.triu_indices(13, 1))
    pigeons = mrf.PairwiseMRF(np.zeros((13, 12)), edges, np.diag([inf] * 12))
    with pytest.raises(ValueError, match="init: .*gave up"):
        mrf.gibbs(pigeons, rng=0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sweeps": 0}, "sweeps: expected an integer of at least 1, got 0"),
        ({"sweeps": 2.5}, "sweeps: .*got 2.5"),
        ({"burn_in": -1}, "burn_in: .*got -1"),
        ({"keep_every": 0}, "keep_every: .*got 0"),
        ({"init": -np.ones((2, 3))}, "init: expected whole numbers from 0 to 1, got -1"),
        ({"init": np.ones((3, 2))}, r"init: expected shape \(2, 3\), got \(3, 2\)"),
        ({"temperature": [2, 1], "sweeps": 3}, "temperature: .* 3 sweeps, got 2"),
        ({"temperature": [1, 0]}, r"temperature: .*above 0, got 0 at index \[1\]"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        mrf.gibbs(SMALL, **options)
