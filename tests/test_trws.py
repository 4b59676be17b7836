"""TRW-S against exact optima, and on the Middlebury stereo energies."""

import numpy as np
import pytest
from brute_force import random_grid

import mrflib as mrf
from mrflib.inference import pyramid


def benchmark(shared_data, name):
    arrays = np.load(shared_data / "stereo" / f"{name}_energy.npz")
    return mrf.grid(arrays["unary"], arrays["pairwise"], (arrays["w_h"], arrays["w_v"]))


@pytest.mark.parametrize("seed", range(60))
def test_the_optimum_lies_between_the_bound_and_the_energy(seed):
    options = {"forbid": seed % 3 / 5, "ties": seed % 2, "shared": seed % 4 == 0}
    model = random_grid(seed, 3, 4, scale=[1, 1e4][seed % 5 == 0], **options)
    result, optimum = mrf.trws(model), mrf.exact_map(model).energy
    assert result.energy == model.energy(result.labels) < np.inf
    assert result.lower_bounds.max() - 1e-8 <= optimum <= result.energy + 1e-8
    assert (np.diff(result.lower_bounds) > -1e-8).all()
    assert (result.energies[1:] <= result.energies[:-1] + 1e-8).all()


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1)])
def test_it_is_exact_on_a_row_or_a_column(shape):
    model = random_grid(0, *shape, ties=True)
    result = mrf.trws(model)
    assert result.iterations == 1
    assert result.energy == result.lower_bound == mrf.exact_map(model).energy


def test_on_an_attractive_binary_model_it_meets_the_minimum_cut():
    model = mrf.ising(np.random.default_rng(0).normal(size=(37, 70)), 0.7, 0.5)
    result = mrf.trws(model, 500)
    assert result.iterations < 500
    assert [result.energy, result.lower_bound] == pytest.approx([mrf.min_cut(model).energy] * 2)


@pytest.mark.parametrize("shape", [(4, 6), (5, 7)])
def test_a_coarse_labelling_costs_what_its_enlargement_does(shape):
    rng, (H, W) = np.random.default_rng(0), shape
    table = rng.random((3, 3)) * (1 - np.eye(3))
    model = mrf.grid(rng.random((H, W, 3)), table, (rng.random((H, W - 1)), rng.random((H - 1, W))))
    coarse = pyramid.coarsen(model)
    labels = rng.integers(3, size=coarse.shape)
    assert coarse.energy(labels) == pytest.approx(
        model.energy(labels.repeat(2, 0).repeat(2, 1)[:H, :W])
    )


def test_what_it_cannot_solve_is_refused():
    with pytest.raises(ValueError, match="expected a grid.*max_product"):
        mrf.trws(mrf.chain(np.zeros((3, 2)), np.eye(2)))
    unary = np.zeros((2, 2, 2))
    unary[0, 0, 0] = unary[1, 1, 1] = np.inf
    with pytest.raises(ValueError, match="no labelling is possible"):
        mrf.trws(mrf.grid(unary, np.where(np.eye(2), 0, np.inf)))


def test_tsukuba_reaches_its_proven_optimum(shared_data):
    result = mrf.trws(benchmark(shared_data, "tsukuba"), 250)
    assert result.energy == 369_218
    assert 369_217 < result.lower_bound <= result.lower_bounds.max() <= 369_218


@pytest.mark.parametrize(("name", "best"), [("tsukuba", 369_218), ("venus", 3_048_223)])
def test_default_arguments_end_within_half_a_percent(shared_data, name, best):
    result = mrf.trws(benchmark(shared_data, name))
    assert result.lower_bound <= best and result.energy < 1.005 * best


@pytest.mark.slow
def test_venus_comes_within_a_twentieth_of_a_percent_of_its_bound(shared_data):
    result = mrf.trws(benchmark(shared_data, "venus"), 200)
    assert result.energy < 1.0005 * result.lower_bound
