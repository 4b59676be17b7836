"""Sum-product and max-product against enumeration, hmmlearn and the course's fixed figures."""

import warnings

import numpy as np
import pytest
from brute_force import all_energies, brute_force, random_costs, random_forest, random_graph
from hmmlearn.hmm import CategoricalHMM
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import mrflib as mrf
from mrflib.inference import compiler, tables

SPINS = np.array([-1, 1])
ISING = -np.outer(SPINS, SPINS)
DISTANCE = abs(np.arange(9)[:, None] - np.arange(9))
seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)
forests = st.builds(
    random_forest,
    st.integers(0, 10**6),
    n_nodes=st.integers(1, 6),
    n_labels=st.integers(1, 5),
    scale=st.sampled_from([0.1, 1, 30, 1e4]),
    forbid=st.sampled_from([0, 0.3, 0.7]),
    ties=st.booleans(),
    shared=st.booleans(),
)


def assert_exact(result, truth):
    assert result.converged
    assert_allclose(result.marginals, truth.marginals, rtol=0, atol=1e-9)
    assert_allclose(result.edge_marginals, truth.edge_marginals, rtol=0, atol=1e-9)
    assert result.log_z == pytest.approx(truth.log_z, abs=1e-9, rel=1e-12)


@seeded
@given(forests, st.sampled_from([1, 0.4]), st.sampled_from(["sweep", "parallel"]))
def test_sum_product_is_exact_on_forests(model, T, schedule):
    assert_exact(mrf.sum_product(model, T, schedule=schedule), brute_force(model, T))


@seeded
@given(forests, st.sampled_from(["sweep", "parallel"]))
def test_max_product_finds_an_optimum_and_the_best_energy_with_each_label(model, schedule):
    result, (states, energies) = mrf.max_product(model, schedule=schedule), all_energies(model)
    assert model.energy(result.labels) == result.energy == pytest.approx(energies.min(), abs=1e-9)
    best = [[energies[x == k].min() for k in range(model.n_labels)] for x in states.T]
    assert_allclose(result.beliefs, best - energies.min(), atol=1e-8)


@pytest.mark.parametrize(
    "table",
    [
        2.0 * (DISTANCE > 0),
        -2.0 * (DISTANCE > 0),
        0.7 * DISTANCE,
        np.minimum(0.7 * DISTANCE, 2) + 5,
        np.minimum(400 * DISTANCE, 1e3),
        np.where(DISTANCE > 0, np.inf, 0),
    ],
    ids=["Potts", "repulsive", "linear", "truncated", "steep", "equal"],
)
@pytest.mark.parametrize("scale", [1, 500])
def test_plain_tables_of_a_special_form_take_the_short_way_and_stay_exact(table, scale):
    unary = scale * np.random.default_rng(0).normal(size=(4, 9))
    model = mrf.PairwiseMRF(unary, [[0, 1], [2, 1], [1, 3]], table, [1, 0.5, 2])
    assert tables.prepare(model).linear
    assert_exact(mrf.sum_product(model), brute_force(model))
    assert mrf.max_product(model).energy == pytest.approx(brute_force(model).energy)


@pytest.mark.parametrize("K", [5, 12])
def test_a_long_chain_agrees_with_hmmlearn(K):
    rng = np.random.default_rng(K)
    hmm = CategoricalHMM(K, implementation="scaling")
    hmm.startprob_, *hmm.transmat_ = rng.dirichlet(np.ones(K), size=K + 1)
    hmm.emissionprob_ = rng.dirichlet(np.ones(7), size=K)
    observed = rng.integers(7, size=(compiler.MANY_EDGES + 1, 1))
    unary = -np.log(hmm.emissionprob_.T)[observed[:, 0]]
    unary[0] -= np.log(hmm.startprob_)
    model = mrf.chain(unary, -np.log(hmm.transmat_))
    log_z, marginals = hmm.score_samples(observed)
    result = mrf.sum_product(model)
    assert result.converged and result.log_z == pytest.approx(log_z, rel=1e-12)
    assert_allclose(result.marginals, marginals, atol=1e-9)
    assert mrf.max_product(model).energy == pytest.approx(-hmm.decode(observed)[0], rel=1e-12)


@pytest.mark.parametrize(
    ("power", "t", "Z", "means", "optima"),
    [
        (2, 2, 11_721_228, [1.917, 2.831, 3, 3.169, 4.083], 4),
        (2, 4, 36_301_548, [1.954, 2.672, 3, 3.328, 4.046], 1),
        (4, 6, 409_594_817_900, [1.582, 2.479, 3, 3.521, 4.418], 4),
    ],
)
def test_the_interpolation_table(power, t, Z, means, optima):
    values, phi = np.arange(1, 6), np.ones((5, 5))
    phi[::2] = (5 - abs(values - values[::2, None])) ** power
    model = mrf.chain(-np.log(phi), -np.log(t) * np.eye(5))
    result, best = mrf.sum_product(model), mrf.max_product(model)
    assert np.exp(result.log_z) == pytest.approx(Z, rel=1e-12)
    assert_allclose(result.marginals @ values, means, atol=5e-4)
    energies = all_energies(model)[1]
    assert np.isclose(energies, best.energy).sum() == optima
    assert best.energy == pytest.approx(energies.min())


def test_after_n_parallel_rounds_a_belief_is_exact_for_the_chain_within_n_edges():
    model = random_costs(np.random.default_rng(0), [[i, i + 1] for i in range(5)], 6, 3)
    rounds = list(mrf.sum_product_rounds(model, 5))
    for n, now in enumerate(rounds):
        near = mrf.chain(model.unary[: n + 1], model.pairwise[:n])
        assert_allclose(now.marginals[0], brute_force(near).marginals[0])
    assert list(mrf.max_product_rounds(model, 5))[-1].energy == pytest.approx(
        brute_force(model).energy
    )


@pytest.mark.parametrize("schedule", ["sweep", "parallel"])
@pytest.mark.parametrize("damping", [0, 0.3, 0.5])
@pytest.mark.parametrize("seed", range(4))
def test_with_loops_it_ends_at_a_stationary_point_with_the_bethe_log_z(seed, damping, schedule):
    edges = [(0, 1), (2, 1), (2, 0), (2, 3), (3, 0), (4, 3)]
    model = random_costs(np.random.default_rng(seed), edges, 5, 3, scale=0.5, forbid=seed / 20)
    result = mrf.sum_product(model, tol=1e-12, damping=damping, schedule=schedule)
    b, pairs, (first, second) = result.marginals, result.edge_marginals, model.edges.T
    assert_allclose(pairs.sum(axis=2), b[first], atol=1e-10)
    assert_allclose(pairs.sum(axis=1), b[second], atol=1e-10)
    with np.errstate(all="ignore"):
        apart = b[first, :, None] * b[second, None]
        nodes = b * (model.unary + np.log(b))
        links = pairs * (model.edge_tables() + np.log(pairs / apart))
    assert result.log_z == pytest.approx(-np.nansum(nodes) - np.nansum(links), abs=1e-9)


@pytest.mark.parametrize(("gamma", "magnetised"), [(0.34, False), (0.353, True)])
def test_on_a_graph_of_degree_four_it_magnetises_at_atanh_one_third(gamma, magnetised):
    edges = [(i, (i + step) % 9) for i in range(9) for step in (1, 3)]
    model = mrf.PairwiseMRF(np.zeros((9, 2)), edges, gamma * ISING)
    nudged = np.broadcast_to([0.49, 0.51], (2, 18, 2))
    result = mrf.sum_product(model, max_iter=5000, init=nudged)
    assert (result.marginals[0] @ SPINS > 0.01) == magnetised


def test_an_oscillation_is_reported_and_damping_cures_it():
    edges = [(i, j) for i in range(4) for j in range(i)]
    model = mrf.PairwiseMRF(np.tile([0, 0.1], (4, 1)), edges, -ISING)
    with pytest.warns(mrf.ConvergenceWarning, match="did not converge.*damping"):
        assert not mrf.sum_product(model, schedule="parallel").converged
    assert not mrf.sum_product(model, damping=0.999999999, warn=False).converged
    with pytest.warns(mrf.ConvergenceWarning):
        assert not mrf.max_product(model, schedule="parallel").converged
    with warnings.catch_warnings(action="error"):
        assert mrf.sum_product(model, schedule="parallel", damping=0.5).converged


@pytest.mark.parametrize("seed", range(10))
def test_a_run_can_go_on_from_its_own_messages(seed):
    model = random_graph(seed, n_nodes=5, n_edges=12, scale=0.5)  # some pairs repeat
    run = lambda n, init=None: mrf.sum_product(
        model, max_iter=n, tol=0, schedule="parallel", init=init, warn=False
    )
    assert_allclose(run(2, run(1).messages).marginals, run(3).marginals)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"damping": 1}, r"damping: expected a number in \[0, 1\), got 1"),
        ({"max_iter": 0}, "max_iter: expected an integer of at least 1, got 0"),
        ({"tol": -1}, "tol: expected numbers of 0 or more, got -1"),
        ({"schedule": "random"}, "schedule: expected .*, got 'random'"),
        ({"init": [1, 1]}, r"init: expected shape \(2, 1, 2\), got \(2,\)"),
    ],
)
@pytest.mark.parametrize("solve", [mrf.sum_product, mrf.max_product])
def test_a_bad_option_is_named(solve, options, message):
    with pytest.raises(ValueError, match=message):
        solve(mrf.chain(np.zeros((2, 2)), ISING), **options)


@pytest.mark.parametrize("schedule", ["sweep", "parallel"])
@pytest.mark.parametrize("K", [3, 9, 20])
def test_damping_keeps_a_forbidden_label_forbidden(K, schedule):
    """Mixing +inf with +inf must give +inf. Rearranged as a + d (b - a), it gives NaN."""
    rng = np.random.default_rng(K)
    distance = abs(np.arange(K)[:, None] - np.arange(K))
    unary = rng.random((4, K))
    unary[0, 1:] = np.inf  # which cuts the ring, so that BP is exact
    ring = [(0, 1), (1, 2), (2, 3), (3, 0)]
    model = mrf.PairwiseMRF(unary, ring, np.where(distance > 1, np.inf, 0.3 * distance))
    truth, options = brute_force(model), {"damping": 0.3, "schedule": schedule}
    assert_allclose(mrf.sum_product(model, **options).marginals, truth.marginals, atol=1e-7)
    best = mrf.max_product(model, **options)
    assert best.converged and best.energy == pytest.approx(truth.energy)
    assert (best.beliefs[1, 2:] == np.inf).all()
