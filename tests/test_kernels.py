"""Every way in which a message can be computed, against its definition in plain numpy."""

import os
import subprocess
import sys

import numpy as np
import pytest
from brute_force import brute_force
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp, softmax

import mrflib as mrf
from mrflib.gaussian import moments
from mrflib.inference import compiler, propagation, rows
from mrflib.inference.caching import discard_stale

LOOPS = np.array([(0, 1), (2, 1), (2, 0), (2, 3), (3, 0), (4, 3)])


def table_of(form, K, rng):
    distance = abs(np.arange(K)[:, None] - np.arange(K))
    return {
        "shared": rng.normal(size=(K, K)),
        "one each": rng.normal(size=(len(LOOPS), K, K)),
        "truncated": np.minimum(0.7 * distance, 2) - 1,
        "repulsive": 1.5 * np.eye(K),
        "colouring": np.diag([np.inf] * K),
    }[form]


def plain_beliefs(model, T, rounds, damping):
    """Run parallel rounds on costs: sum-product at T, or min-sum if that is None."""
    tables = model.edge_tables()
    tables, (senders, receivers) = np.array([tables, tables.mT]), (LOOPS.T, LOOPS.T[::-1])
    messages = np.zeros(tables.shape[:-1])
    for n in range(rounds + 1):
        beliefs = model.unary.copy()
        np.add.at(beliefs, receivers, messages)
        if n == rounds:
            return beliefs - beliefs.min(axis=1, keepdims=True)
        costs = (beliefs[senders] - messages[::-1])[..., None] + tables
        new = costs.min(axis=2) if T is None else -T * logsumexp(-costs / T, axis=2)
        messages = damping * messages + (1 - damping) * (new - new.min(axis=2, keepdims=True))


def assert_rounds_agree(form, K, scale, damping):
    rng = np.random.default_rng(K)
    weights = rng.uniform(0.5, 2, len(LOOPS)) if damping else None
    unary, table = scale * rng.normal(size=(5, K)), scale * table_of(form, K, rng)
    model = mrf.PairwiseMRF(unary, LOOPS, table, weights)
    *_, soft = mrf.sum_product_rounds(model, 4, 0.8, damping)
    *_, hard = mrf.max_product_rounds(model, 4, damping)
    truth = softmax(-plain_beliefs(model, 0.8, 4, damping) / 0.8, axis=1)
    assert_allclose(soft.marginals, truth, rtol=1e-8, atol=1e-25)
    assert_allclose(hard.beliefs, plain_beliefs(model, None, 4, damping), atol=1e-11 * scale)


@pytest.mark.parametrize("form", ["shared", "one each", "truncated", "repulsive", "colouring"])
@pytest.mark.parametrize("K", [2, 3, 4, 7, 16, 37])
@pytest.mark.parametrize("scale", [1, 20, 1000])
@pytest.mark.parametrize("damping", [0, 0.3, 0.5])
def test_parallel_rounds(form, K, scale, damping):
    assert_rounds_agree(form, K, scale, damping)


@pytest.mark.parametrize(("form", "K"), [("one each", 2), ("truncated", 7)])
def test_kernels_compiled_for_one_number_of_labels(monkeypatch, form, K):
    monkeypatch.setattr(compiler, "MANY_EDGES", 1)
    for damping in (0, 0.5):
        assert_rounds_agree(form, K, 1, damping)


@pytest.mark.parametrize("schedule", ["sweep", "parallel"])
@pytest.mark.parametrize("gap", [161, 163])
@pytest.mark.parametrize("favourite", [0, 1, 2])
def test_a_star_is_exact_on_both_sides_of_the_switch_to_costs(favourite, gap, schedule):
    """Three leaves pull the hub one way with all their strength, and its evidence pulls back."""
    others = 1 - np.eye(3)[favourite]
    unary = [(3 * gap + 1) * (1 - others), *[2000 * others] * 3]
    model = mrf.PairwiseMRF(unary, [(0, 1), (2, 0), (0, 3)], gap * (1 - np.eye(3)))
    result, truth = mrf.sum_product(model, schedule=schedule), brute_force(model)
    assert result.state.scaled == (gap == 161)
    assert_allclose(result.marginals, truth.marginals, atol=1e-12)
    assert_allclose(result.edge_marginals, truth.edge_marginals, atol=1e-12)
    assert result.log_z == pytest.approx(truth.log_z, rel=1e-13)


@pytest.mark.parametrize("schedule", ["sweep", "parallel"])
@pytest.mark.parametrize("n_edges", [5, 6], ids=["chain", "ring"])
def test_batches_change_nothing(monkeypatch, n_edges, schedule):
    rng = np.random.default_rng(0)
    edges = [(i, (i + 1) % 6) for i in range(n_edges)]
    model = mrf.PairwiseMRF(rng.normal(size=(6, 3)), edges, rng.normal(size=(n_edges, 3, 3)))
    whole = mrf.sum_product(model, schedule=schedule)
    monkeypatch.setattr(propagation, "BATCH", 150)  # two messages
    parts = mrf.sum_product(model, schedule=schedule)
    assert_array_equal(parts.marginals, whole.marginals)
    assert_array_equal(parts.residuals, whole.residuals)
    assert parts.log_z == pytest.approx(whole.log_z, rel=1e-13)


def test_changing_the_marginals_leaves_the_rest_of_a_result_right():
    model = mrf.chain([[0, 1], [2, 0], [0, 0.5]], [[0, 1], [0.3, 0]])
    result = mrf.sum_product(model)
    result.marginals[:] = 0
    assert_allclose(result.edge_marginals, brute_force(model).edge_marginals)


def test_the_vectorised_exponential_is_numpys_to_the_last_bit_or_two():
    costs = np.concatenate([np.linspace(0, 708, 100_001), np.geomspace(1e-300, 1, 1000)])
    assert_allclose(rows.exponentiated(costs.copy()), np.exp(-costs), rtol=5e-16, atol=0)
    assert rows.exponentiated(np.array([0, 709, 1e300, np.inf])).tolist() == [1, 0, 0, 0]


@pytest.mark.parametrize("D", [1, 2, 3, 5])
def test_moments_of_sound_and_singular_precisions_side_by_side(D):
    rng = np.random.default_rng(D)
    axes = np.linalg.qr(rng.normal(size=(60, D, D))).Q
    strengths = rng.uniform(1, 2, (60, D))
    strengths[:, 0] *= np.tile([1, 1e-4, 1e-9, 0], 15)
    precision = (axes * strengths[:, None]) @ axes.mT
    inverse = np.linalg.pinv(precision, rcond=1e-12)
    information = rng.normal(size=(60, D))
    means, covariances = moments(precision, information)
    known = strengths[:, 0] > 0
    assert_allclose(means, np.einsum("nij,nj->ni", inverse, information), rtol=1e-4)
    assert_allclose(covariances[known], inverse[known], rtol=1e-4)
    assert_allclose(covariances[::4], inverse[::4], atol=1e-13)
    assert np.isinf(covariances[~known]).all()


def test_a_change_to_a_called_kernel_reaches_its_cached_caller(tmp_path):
    header = "import numba\n@numba.njit(cache=True)\n"
    (tmp_path / "caller.py").write_text(f"from kernel import f\n{header}def g(): return f()")
    environment = {name: value for name, value in os.environ.items() if "NUMBA" not in name}

    def answer(source):
        (tmp_path / "kernel.py").write_text(f"{header}def f(): return {source}")
        discard_stale(tmp_path)
        command = [sys.executable, "-c", "import caller; print(caller.g())"]
        return int(subprocess.check_output(command, cwd=tmp_path, env=environment))

    assert [answer("1"), answer("22")] == [1, 22]
    cached = set(tmp_path.glob("__pycache__/*.nbi"))
    discard_stale(tmp_path)
    assert len(cached) == 2 and all(index.exists() for index in cached)
