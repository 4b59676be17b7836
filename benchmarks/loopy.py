"""Loopy belief propagation, beside PGMax. A time per round includes a share of mrflib's set-up."""

from functools import cache, partial

import numpy as np
from scipy.special import softmax

import mrflib as mrf

from .harness import Case


def pgmax_solver(model, temperature, rounds):
    """Return a function of the damping that gives PGMax's beliefs, as costs from 0 up."""

    @cache
    def build():  # slow, so it waits for the first call, which is not timed
        import jax
        import jax.extend

        jax.lib.xla_bridge = jax.extend.backend
        from pgmax import fgraph, fgroup, infer, vgroup

        nodes = vgroup.NDVarArray(num_states=model.n_labels, shape=(len(model.unary),))
        graph = fgraph.FactorGraph(variable_groups=nodes)
        pairs = [[nodes[a], nodes[b]] for a, b in model.edges.tolist()]
        graph.add_factors(fgroup.PairwiseFactorGroup(pairs, log_potential_matrix=-model.pairwise))
        bp = infer.build_inferer(graph.bp_state, backend="bp")

        @jax.jit
        def run(arrays, damping):
            arrays = bp.run(arrays, num_iters=rounds, damping=damping, temperature=temperature)
            return bp.get_beliefs(arrays)[nodes]

        return partial(run, bp.init(evidence_updates={nodes: -model.unary}))

    def solve(damping):
        scores = np.asarray(build()(damping)).reshape(*model.shape, -1)
        return scores.max(axis=-1, keepdims=True) - scores

    return solve


def same_marginals(ours, theirs):
    return np.allclose(ours.marginals, softmax(-theirs, axis=-1), atol=1e-3)  # PGMax is float32


def same_beliefs(ours, theirs):
    return np.allclose(ours.beliefs, theirs, atol=1e-2)


def rounds_of(solver, work, model, rounds, schedule="parallel", damping=0.0, **fields):
    """Return the case that runs exactly `rounds` rounds, and gives the time of one."""

    def run():
        result = solver(
            model, max_iter=rounds, tol=0, damping=damping, schedule=schedule, warn=False
        )
        assert result.iterations == rounds
        return result

    name = "sum-product" if solver is mrf.sum_product else "min-sum"
    manner = f"{schedule}, damping {damping}" if damping else schedule
    return Case(f"Loopy {name}, {work}, {manner}, per round", run, per=(rounds, rounds), **fields)


def cases():
    rng = np.random.default_rng(0)
    binary = mrf.ising(rng.normal(size=(256, 256)), 0.4, 0.2)
    peer = pgmax_solver(binary, 1.0, rounds=30)
    for damping in (0.0, 0.5):
        case = rounds_of(mrf.sum_product, "binary 256²", binary, 30, damping=damping, memory=True)
        yield case._replace(
            peer="PGMax", theirs=partial(peer, damping), agree=same_marginals, target=10
        )

    distance = abs(np.arange(16)[:, None] - np.arange(16))
    stereo = mrf.grid(60 * rng.random((288, 384, 16)), 10 * np.minimum(distance, 4))
    work = "288×384×16, truncated linear"
    yield rounds_of(mrf.max_product, work, stereo, 10, memory=True, repeats=1)._replace(
        peer="PGMax",
        theirs=partial(pgmax_solver(stereo, 0.0, rounds=10), 0.0),
        agree=same_beliefs,
        target=20,
    )

    alone = partial(rounds_of, repeats=3, memory=True)
    yield alone(mrf.max_product, work, stereo, 10, "sweep")
    yield alone(mrf.sum_product, work, stereo, 10, "sweep")
    yield alone(mrf.sum_product, "binary 256²", binary, 30, "sweep")
    yield alone(mrf.sum_product, "binary 256²", binary, 30, damping=0.3)
    frozen = mrf.ising(rng.normal(size=(256, 256)), 200, 100)
    yield alone(mrf.sum_product, "binary 256², costs of hundreds", frozen, 10)
    yield alone(
        mrf.sum_product, "binary 810²", mrf.ising(rng.normal(size=(810, 810)), 0.4, 0.2), 30
    )
    for N in (10_000, 100_000):
        first = rng.integers(N, size=3 * N)
        edges = np.column_stack([first, (first + rng.integers(1, N, size=3 * N)) % N])
        model = mrf.PairwiseMRF(rng.normal(size=(N, 4)), edges, rng.normal(size=(3 * N, 4, 4)))
        work = f"random graph, N = {N:,}, K = 4, a table for each edge"
        yield alone(mrf.sum_product, work, model, 10, "sweep")
    ring = mrf.PairwiseMRF(
        rng.normal(size=(5, 5)), [(i, (i + 1) % 5) for i in range(5)], -np.eye(5)
    )
    yield Case(
        "Loopy sum-product, five nodes, to convergence", partial(mrf.sum_product, ring), repeats=201
    )
