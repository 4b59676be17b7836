"""Inputs on which inference libraries have gone wrong, given to every solver."""

import numpy as np
import pytest
from brute_force import brute_force
from numpy.testing import assert_allclose, assert_array_equal

import mrflib as mrf

inf, nan = np.inf, np.nan
TABLE = np.array([[0.0, 1.5], [0.4, -0.7]])
UNARY = np.array([[0.3, -0.2], [0.0, 0.9], [-0.5, 0.1]])
EQUAL = np.array([[0, inf], [inf, 0]])


def gibbs(model, temperature=1):
    return mrf.gibbs(model, 40_000, temperature=temperature, rng=0)


summing = pytest.mark.parametrize("solve", [mrf.exact, mrf.sum_product])
minimising = pytest.mark.parametrize("solve", [mrf.exact_map, mrf.max_product])
SOLVERS = [mrf.exact, mrf.sum_product, gibbs, mrf.exact_map, mrf.max_product]
every_solver = pytest.mark.parametrize("solve", SOLVERS)

MODELS = {
    "one node": mrf.PairwiseMRF(UNARY[:1], [], TABLE),
    "a chain of one": mrf.chain(UNARY[:1], TABLE),
    "no edges": mrf.PairwiseMRF(UNARY, np.empty((0, 2), int), TABLE),
    "no edges and no tables": mrf.PairwiseMRF(UNARY, [], np.empty((0, 2, 2))),
    "an isolated node beside an edge": mrf.PairwiseMRF(UNARY, [[0, 2]], TABLE),
    "1 x N": mrf.grid(UNARY[None], TABLE),
    "N x 1": mrf.grid(UNARY[:, None], TABLE),
    "1 x N with weights": mrf.grid(UNARY[None], TABLE, ([[2, -1]], np.empty((0, 3)))),
    "1 x 1": mrf.ising([[0.2]], 1, 1),
    "one label": mrf.chain(UNARY[:, :1], [[2.0]]),
    "one label, with loops": mrf.grid(np.ones((2, 3, 1)), [[2.0]]),
    "identical tables": mrf.PairwiseMRF(UNARY, [[0, 1], [1, 2]], [TABLE, TABLE]),
    "an edge from high to low": mrf.PairwiseMRF(UNARY, [[1, 0], [1, 2]], TABLE),
    "the same pair twice": mrf.PairwiseMRF(UNARY, [[0, 1], [0, 1], [1, 2]], TABLE),
    "the same pair both ways": mrf.PairwiseMRF(UNARY[:2], [[0, 1], [1, 0]], [TABLE, 2 * TABLE]),
    "a forbidden label": mrf.chain([[0, inf], [0.5, 0], [inf, 0]], TABLE),
    "a label forced by a neighbour": mrf.chain([[0, inf], [9, 0], [9, 0]], EQUAL),
    "costs of 1e4": mrf.chain([[0, 1e4], [3e4, 0]], [[0, 2e4], [2e4, 0]]),
    "costs of -1e4": mrf.chain(UNARY - 1e4, TABLE - 1e4),
    "1e30 in place of inf": mrf.chain([[0, 1e30], [0.5, 0], [1e30, 0]], TABLE),
    "log Z of -241": mrf.chain(UNARY + 81, TABLE),
    "log Z above 710": mrf.chain(UNARY - 300, TABLE),
}
small_models = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)


@small_models
@summing
@pytest.mark.parametrize("T", [1, 0.3])
def test_marginals_and_log_z_are_exact(solve, model, T):
    truth, result = brute_force(model, T), solve(model, T)
    assert_allclose(result.marginals, truth.marginals, atol=1e-9, strict=True)
    assert_allclose(result.edge_marginals, truth.edge_marginals, atol=1e-9, strict=True)
    assert result.log_z == pytest.approx(truth.log_z, rel=1e-12)


@small_models
@minimising
def test_the_labelling_is_optimal(solve, model):
    result = solve(model)
    assert model.energy(result.labels) == pytest.approx(brute_force(model).energy)
    assert result.energy == pytest.approx(model.energy(result.labels))


@small_models
def test_sampling_matches_and_never_takes_a_forbidden_label(model):
    truth, result = brute_force(model), gibbs(model)
    assert_allclose(result.marginals, truth.marginals, atol=0.02, strict=True)
    assert not result.marginals[truth.marginals == 0].any()
    assert result.energies[-1] == pytest.approx(model.energy(result.labels), abs=1e-8)


@every_solver
@pytest.mark.parametrize("sharpness", [50, 1e4])
def test_sparse_transitions_with_sharp_evidence_over_100_steps(solve, sharpness):
    # The label must step round a cycle, so the first decides all: there are four labellings.
    paths = (np.arange(4)[:, None] + np.arange(100)) % 4
    seen = np.random.default_rng(0).integers(4, size=100)
    unary = sharpness * (np.arange(4) != seen[:, None])
    model = mrf.chain(unary, np.where(np.roll(np.eye(4), 1, axis=1), 0, inf))
    energies = sharpness * (paths != seen).sum(axis=1)
    weights = np.exp(energies.min() - energies)
    result = solve(model)
    if solve is gibbs:  # no single node can move, so it stays on a possible path
        assert result.labels.tolist() in paths.tolist()
        assert (result.energies == model.energy(result.labels)).all()
    elif hasattr(result, "labels"):
        assert model.energy(result.labels) == result.energy == energies.min()
    else:
        expected = np.tensordot(weights / weights.sum(), np.eye(4)[paths], 1)
        assert_allclose(result.marginals, expected, atol=1e-9)
        assert result.log_z == pytest.approx(np.log(weights.sum()) - energies.min(), rel=1e-12)


@every_solver
@pytest.mark.parametrize(
    "model",
    [
        mrf.chain([[0, inf], [0, 0], [inf, 0]], EQUAL),
        mrf.PairwiseMRF([[0, 0], [0, inf], [0, 0], [inf, 0]], [[0, 1], [2, 0], [0, 3]], EQUAL),
        mrf.chain([[0, 0], [inf, inf]], TABLE),
        mrf.PairwiseMRF([[inf, inf]], [], TABLE),
        mrf.chain(UNARY, np.full((2, 2), inf)),
    ],
    ids=["chain", "star", "a node with no label", "one node", "an edge with no pair"],
)
def test_contradictory_evidence_is_an_error(solve, model):
    with pytest.raises(ValueError, match="no labelling is possible"):
        solve(model)


@pytest.mark.parametrize("solve", [mrf.exact, mrf.exact_map, gibbs])
def test_a_triangle_cannot_take_two_colours(solve):
    with pytest.raises(ValueError, match="no labelling is possible"):
        solve(mrf.PairwiseMRF(UNARY, [[0, 1], [1, 2], [2, 0]], EQUAL[::-1]))


@minimising
@pytest.mark.parametrize("cost", [1, inf])
@pytest.mark.parametrize("shape", [(1, 2), (1, 7), (6, 1)])
def test_tied_optima_give_one_optimum_and_not_a_mixture(solve, cost, shape):
    model = mrf.grid(np.zeros((*shape, 2)), [[cost, 0], [0, cost]])
    assert model.energy(solve(model).labels) == 0


@every_solver
@pytest.mark.parametrize("kind", [np.uint8, np.int8, bool, np.float16, list])
def test_any_type_of_array_is_as_floats(solve, kind):
    top = {np.uint8: 250, bool: 1}.get(kind, 125)
    cast = lambda values: values.tolist() if kind is list else values.astype(kind)
    unary, table = top * np.array([[[1, 0], [1, 1], [0, 1]]]), top * np.array([[1, 1], [0, 1]])
    weights = top * np.array([[1, 1]]), np.empty((0, 3))
    typed = mrf.grid(cast(unary), cast(table), (cast(weights[0]), weights[1]))
    floats = mrf.grid(1.0 * unary, 1.0 * table, weights)
    assert typed.energy(cast(np.array([[0, 0, 1]]))) == 3 * top + 2 * top**2
    assert_array_equal(solve(typed)[0], solve(floats)[0])


def test_small_integer_images_and_edges_do_not_wrap_around():
    assert mrf.ising(np.uint8([[0, 255]]), np.uint8(2), np.uint8(1)).energy([[1, 0]]) == 3 + 256**2
    model = mrf.PairwiseMRF(np.zeros((256, 2)), np.uint8([[254, 255]]), TABLE)
    assert_allclose(gibbs(model).marginals[254:], mrf.exact(model).marginals[254:], atol=0.02)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"unary": [[0, 0], [0, nan], [0, 0]]}, r"unary: expected .*, got nan at index \[1, 1\]"),
        ({"pairwise": [[0, nan], [0, 0]]}, r"pairwise: expected .*, got nan at index \[0, 1\]"),
        ({"weights": [nan]}, "weights: expected finite numbers, got nan"),
        ({"edges": [[0, 1], [2, 2]]}, r"edges: expected .*self-loop, got 2 at index \[1\]"),
        ({"edges": [[0, 3]]}, "edges: expected whole numbers from 0 to 2, got 3"),
        ({"edges": [[0, -1]]}, "edges: expected whole numbers from 0 to 2, got -1"),
        ({"edges": [[0, 1.5]]}, "edges: expected whole numbers from 0 to 2, got 1.5"),
        ({"edges": [[0, 1, 2]]}, r"edges: expected shape \(E, 2\), got \(1, 3\)"),
        ({"unary": [0, 1, 2]}, r"unary: expected shape \(N, K\), got \(3,\)"),
        ({"pairwise": np.eye(3)}, r"pairwise: expected shape \(2, 2\) or \(1, 2, 2\), got \(3, 3"),
        ({"pairwise": [TABLE] * 2}, r"pairwise: expected shape .*, got \(2, 2, 2\)"),
    ],
)
def test_a_bad_argument_is_named_with_what_was_expected_and_what_came(change, message):
    with pytest.raises(ValueError, match=message):
        mrf.PairwiseMRF(**{"unary": UNARY, "edges": [[0, 1]], "pairwise": TABLE} | change)


@pytest.mark.parametrize("solve", [mrf.exact, mrf.sum_product, gibbs])
@pytest.mark.parametrize("T", [0, -1, nan, inf])
def test_a_bad_temperature_is_named(solve, T):
    with pytest.raises(ValueError, match=f"temperature: expected .*, got {T}"):
        solve(mrf.chain(UNARY, TABLE), T)


@pytest.mark.parametrize("solve", [mrf.exact, mrf.exact_map])
@pytest.mark.parametrize("shape", [(30, 30, 2), (512, 512, 2), (8, 8, 16)])
def test_a_model_too_wide_is_refused_with_the_limit_and_what_to_use(solve, shape):
    with pytest.raises(ValueError, match=r"too wide.*limit of 2\^28.*sum_product.*max_product"):
        solve(mrf.grid(np.zeros(shape), -np.eye(shape[2])))
