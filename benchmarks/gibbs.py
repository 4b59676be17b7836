"""Gibbs sampling, beside thrml and a loop over the pixels. Times are for one node's update."""

from functools import cache

import numpy as np

import mrflib as mrf

from .harness import Case

GAMMA = 1.0
# Few pixels flip in a sweep of the first, and about three in ten in a sweep of the second.
SETTINGS = {"segmentation": (1.0, 1.0), "prior alone": (0.0, 3.0)}  # eta, T
BURN_IN = 10


def picture(side):
    """Return the course's moon, tiled or shrunk to the given side."""
    moon = mrf.course_image("moon", side)
    return np.tile(moon, (side // len(moon) + 1,) * 2)[:side, :side]


def thrml_sampler(image, eta, T, sweeps):
    """Return a compiled function that gives thrml's marginals and its last state."""
    import jax
    import jax.numpy as jnp
    from thrml import Block, SamplingSchedule, SpinNode, sample_states
    from thrml.models import IsingEBM, IsingSamplingProgram

    nodes = [SpinNode() for _ in range(image.size)]
    edges = [(nodes[a], nodes[b]) for a, b in mrf.ising(image, GAMMA, eta).edges.tolist()]
    biases, couplings = jnp.array(2 * eta * image.ravel()), jnp.full(len(edges), GAMMA)
    model = IsingEBM(nodes, edges, biases, couplings, jnp.array(1 / T))
    colour = np.indices(image.shape).sum(axis=0).ravel() % 2
    blocks = [Block([nodes[i] for i in np.flatnonzero(colour == c)]) for c in (0, 1)]
    program = IsingSamplingProgram(model, blocks, clamped_blocks=[])
    schedule = SamplingSchedule(n_warmup=BURN_IN + 1, n_samples=sweeps, steps_per_sample=1)

    @jax.jit
    def sample(key):
        key, *starts = jax.random.split(key, 3)
        init = [jax.random.bernoulli(k, shape=(len(b),)) for k, b in zip(starts, blocks)]
        (states,) = sample_states(key, program, schedule, init, [], [Block(nodes)])
        return states.mean(axis=0), states[-1]

    return lambda: [np.asarray(a).reshape(image.shape) for a in sample(jax.random.key(0))]


def pixel_loop(image, eta, T, sweeps, init):
    """Sample as a first attempt at chapter 02 would, and return the last labels."""
    rng = np.random.default_rng(0)
    H, W = image.shape
    s = 2 * init - 1
    for _ in range(sweeps):
        for r in range(H):
            for c in range(W):
                total = 0
                for i, j in ((r - 1, c), (r + 1, c), (r, c - 1), (r, c + 1)):
                    if 0 <= i < H and 0 <= j < W:
                        total += s[i, j]
                p_dark = 1 / (1 + np.exp((2 * GAMMA * total + 4 * eta * image[r, c]) / T))
                s[r, c] = -1 if rng.random() < p_dark else 1
    return (s + 1) // 2


def sampling(work, model, sweeps, T=1.0, **fields):
    """Return the case that times `gibbs` on a model, with its set-up."""
    updates = len(model.unary) * (BURN_IN + sweeps)
    run = lambda: mrf.gibbs(model, sweeps, BURN_IN, T, rng=0)
    return Case(f"Gibbs, {work}, per update", run, **{"per": (updates, updates), **fields})


def beside_peers(side, sweeps, name, eta, T):
    """Yield the cases that time one binary picture beside each peer."""
    image = picture(side)
    model = mrf.ising(image, GAMMA, eta)
    case = sampling(f"binary {side}², {name}", model, sweeps, T)

    def same_distribution(ours, theirs):
        marginals, last = theirs
        same_energy = abs(model.energy(last) - ours.energies.mean()) < 0.1 * last.size
        return same_energy and (eta == 0 or abs(marginals - ours.marginals[..., 1]).mean() < 0.02)

    thrml = cache(lambda: thrml_sampler(image, eta, T, sweeps))  # built in the untimed first call
    yield case._replace(peer="thrml", theirs=lambda: thrml()(), agree=same_distribution, target=3)

    few = max(1, 50_000 // image.size)
    init = np.random.default_rng(1).integers(2, size=image.shape)
    yield case._replace(
        peer="a Python loop",
        theirs=lambda: pixel_loop(image, eta, T, few, init),
        agree=lambda _, last: (last == mrf.gibbs(model, few, 0, T, init, rng=0).labels).all(),
        per=(case.per[0], image.size * few),
        target=500,
        repeats=3,
    )


def cases():
    for side, sweeps in ((64, 1000), (512, 300)):
        for name, (eta, T) in SETTINGS.items():
            yield from beside_peers(side, sweeps, name, eta, T)

    rng = np.random.default_rng(0)
    for side in (512, 1620):
        model = mrf.ising(picture(side), GAMMA, 1)
        yield sampling(f"binary {side}², 30 sweeps", model, 20, repeats=2, memory=True)
    for K in (4, 16, 64):
        yield sampling(f"128², K = {K}", mrf.grid(rng.normal(size=(128, 128, K)), -np.eye(K)), 30)
    for N in (10_000, 100_000):
        first = rng.integers(N, size=3 * N)
        edges = np.column_stack([first, (first + rng.integers(1, N, size=3 * N)) % N])
        model = mrf.PairwiseMRF(rng.normal(size=(N, 4)), edges, rng.normal(size=(3 * N, 4, 4)))
        work = f"random graph, N = {N:,}, K = 4, a table for each edge"
        yield sampling(work, model, 30, repeats=2, memory=True)
    five = mrf.chain(rng.normal(size=(5, 5)), -np.eye(5))
    yield Case("Gibbs, five nodes, one sweep", lambda: mrf.gibbs(five, 1, 0, rng=0), repeats=200)
