import math

import numpy as np
from scipy.special import expit

from . import right, wrong


def around(s):
    padded = np.pad(s, 1)
    return padded[:-2, 1:-1] + padded[2:, 1:-1] + padded[1:-1, :-2] + padded[1:-1, 2:]


# Slips in the formula, which exercises 2.1 and 2.3 share. n is the sum of the neighbours.
FORMULAS = {
    "edges-twice": lambda n, I, gamma, eta, T: expit((4 * gamma * n + 4 * eta * I) / T),
    "prior-halved": lambda n, I, gamma, eta, T: expit((gamma * n + 4 * eta * I) / T),
    "data-halved": lambda n, I, gamma, eta, T: expit((2 * gamma * n + 2 * eta * I) / T),
    "factor-2-lost": lambda n, I, gamma, eta, T: expit((gamma * n + 2 * eta * I) / T),
    "background": lambda n, I, gamma, eta, T: 1 / (1 + np.exp((2 * gamma * n + 4 * eta * I) / T)),
    "prior-sign": lambda n, I, gamma, eta, T: expit((-2 * gamma * n + 4 * eta * I) / T),
    "data-sign": lambda n, I, gamma, eta, T: expit((2 * gamma * n - 4 * eta * I) / T),
    "T-ignored": lambda n, I, gamma, eta, T: expit(2 * gamma * n + 4 * eta * I),
    "T-multiplied": lambda n, I, gamma, eta, T: expit((2 * gamma * n + 4 * eta * I) * T),
    "T-on-one-term": lambda n, I, gamma, eta, T: expit(2 * gamma * n + 4 * eta * I / T),
    "log-odds": lambda n, I, gamma, eta, T: (2 * gamma * n + 4 * eta * I) / T,
    "overflow": lambda n, I, gamma, eta, T: (
        (odds := np.exp((2 * gamma * n + 4 * eta * I) / T)) / (1 + odds)
    ),
}
for key, f in FORMULAS.items():
    wrong("2.1", key)(lambda neighbours, *rest, f=f: f(np.sum(neighbours), *rest))
    wrong("2.3", key)(lambda s, *rest, f=f: f(around(s), *rest))


@right("2.1")
def plain_sigmoid(neighbours, intensity, gamma, eta, T):
    return 1 / (1 + np.exp(-(2 * gamma * sum(neighbours) + 4 * eta * intensity) / T))


@right("2.1")
def two_energies(neighbours, intensity, gamma, eta, T):
    costs = [eta * (intensity - s) ** 2 - gamma * s * sum(neighbours) for s in (-1, 1)]
    weights = [math.exp((min(costs) - cost) / T) for cost in costs]
    return weights[1] / sum(weights)


@wrong("2.1", "zero-one")
def counts_foreground(neighbours, intensity, gamma, eta, T):
    return expit((2 * gamma * np.sum(neighbours == 1) + 4 * eta * intensity) / T)


@wrong("2.1", "overflow")
def math_exp(neighbours, intensity, gamma, eta, T):
    return 1 / (1 + math.exp(-(2 * gamma * sum(neighbours) + 4 * eta * intensity) / T))


def beside(s, r, c):
    places = [(r - 1, c), (r + 1, c), (r, c - 1), (r, c + 1)]
    return [s[a, b] for a, b in places if 0 <= a < s.shape[0] and 0 <= b < s.shape[1]]


@right("2.2")
def padded_raster(s, image, gamma, eta, T, rng, prob_foreground):
    padded, u = np.pad(s.astype(float), 1), rng.uniform(size=s.shape)
    for r, c in np.ndindex(s.shape):
        near = padded[[r, r + 2, r + 1, r + 1], [c + 1, c + 1, c, c + 2]]
        p = prob_foreground(near, image[r, c], gamma=gamma, eta=eta, T=T)
        padded[r + 1, c + 1] = -1 if u[r, c] < 1 - p else 1
    return padded[1:-1, 1:-1].tolist()


@right("2.2")
def binomial_raster(s, image, gamma, eta, T, rng, prob_foreground):
    s = s.copy()
    for r, c in np.ndindex(s.shape):
        p = prob_foreground(beside(s, r, c), image[r, c], gamma, eta, T)
        s[r, c] = 2 * rng.binomial(1, p) - 1
    return s


def raster(
    look=lambda new, old, r, c: beside(new, r, c),
    spin=lambda p, rng, u: 1 if rng.random() < p else -1,
    order=sorted,
    pass_on=lambda *parameters: parameters,
):
    def raster_sweep(s, image, gamma, eta, T, rng, prob_foreground):
        new, u = s.copy(), rng.random()
        for r, c in order(np.ndindex(s.shape)):
            p = prob_foreground(look(new, s, r, c), image[r, c], *pass_on(gamma, eta, T))
            new[r, c] = spin(p, rng, u)
        return new

    return raster_sweep


def wrapped(s, _, r, c):
    return [s[r - 1, c], s[r, c - 1], s[(r + 1) % len(s), c], s[r, (c + 1) % s.shape[1]]]


def half_wrapped(s, _, r, c):
    return [s[r - 1, c], s[r, c - 1], *s[r + 1 : r + 2, c], *s[r, c + 1 : c + 2]]


right("2.2")(raster())
wrong("2.2", "nothing-updated")(raster(order=lambda pixels: []))
wrong("2.2", "not-spins")(raster(spin=lambda p, rng, u: rng.random() < p))
wrong("2.2", "argmax")(raster(spin=lambda p, rng, u: 1 if p > 0.5 else -1))
wrong("2.2", "one-random-number")(raster(spin=lambda p, rng, u: 1 if u < p else -1))
wrong("2.2", "flipped")(raster(spin=lambda p, rng, u: 1 if rng.random() > p else -1))
wrong("2.2", "ignores-rng")(raster(spin=lambda p, *_: 1 if np.random.rand() < p else -1))  # noqa: NPY002
wrong("2.2", "T-ignored")(raster(pass_on=lambda gamma, eta, T: (gamma, eta, 1)))
wrong("2.2", "weights-swapped")(raster(pass_on=lambda gamma, eta, T: (eta, gamma, T)))
wrong("2.2", "all-at-once")(raster(look=lambda new, old, r, c: beside(old, r, c)))
wrong("2.2", "wraparound")(raster(look=wrapped))
wrong("2.2", "negative-index")(raster(look=half_wrapped))


def inner(pixels):
    H, W = np.max(list(pixels), axis=0) + 1
    return [(r, c) for r in range(1, H - 1) for c in range(1, W - 1)]


wrong("2.2", "border-skipped")(raster(order=inner))
# Column by column, each pixel sees the same new and old neighbours as in reading order.
right("2.2")(raster(order=lambda pixels: sorted(pixels, key=lambda p: p[::-1])))


@wrong("2.2", "not-random")
def reseeded(s, image, gamma, eta, T, rng, prob_foreground):
    return binomial_raster(s, image, gamma, eta, T, np.random.default_rng(3), prob_foreground)


@right("2.3")
def vectorised(s, image, gamma, eta, T):
    return expit((2 * gamma * around(s) + 4 * eta * image) / T)


@right("2.3")
def pixel_by_pixel(s, image, gamma, eta, T):
    return [
        [two_energies(beside(s, r, c), image[r, c], gamma, eta, T) for c in range(s.shape[1])]
        for r in range(s.shape[0])
    ]


@wrong("2.3", "zero-one")
def counts_foreground_pixels(s, image, gamma, eta, T):
    return expit((2 * gamma * around((s + 1) / 2) + 4 * eta * image) / T)


@wrong("2.3", "wraparound")
def rolled(s, image, gamma, eta, T):
    total = sum(np.roll(s, step, axis) for step in (1, -1) for axis in (0, 1))
    return expit((2 * gamma * total + 4 * eta * image) / T)


@wrong("2.3", "image-for-spins")
def sums_the_image(s, image, gamma, eta, T):
    return expit((2 * gamma * around(image) + 4 * eta * image) / T)


@right("2.4")
def odd_first_with_one_array_of_numbers(s, image, gamma, eta, T, rng, all_conditionals):
    s, u = s.copy(), rng.random(s.shape)
    for first in (1, 0):
        p = all_conditionals(s, image, gamma, eta, T)
        for r in range(len(s)):
            part = r, slice((r + first) % 2, None, 2)
            s[part] = 2 * (u[part] < p[part]) - 1
    return s


def checkerboard(
    colour=lambda r, c: (r + c) % 2,
    turns=(0, 1),
    spins=lambda p, rng: np.where(rng.random(p.shape) < p, 1, -1),
    stale=False,
    heat=None,
):
    def checkerboard_sweep(s, image, gamma, eta, T, rng, all_conditionals):
        new = s
        for turn in turns:
            p = all_conditionals(s if stale else new, image, gamma, eta, heat or T)
            new = np.where(colour(*np.indices(s.shape)) == turn, spins(p, rng), new)
        return new

    return checkerboard_sweep


right("2.4")(checkerboard())
wrong("2.4", "nothing-updated")(checkerboard(turns=()))
wrong("2.4", "one-colour")(checkerboard(turns=(1,)))
wrong("2.4", "all-at-once")(checkerboard(stale=True))
wrong("2.4", "T-ignored")(checkerboard(heat=1))
wrong("2.4", "stripes")(checkerboard(colour=lambda r, c: (r * c.shape[1] + c) % 2))
wrong("2.4", "not-spins")(checkerboard(spins=lambda p, rng: rng.random(p.shape) < p))
wrong("2.4", "argmax")(checkerboard(spins=lambda p, rng: np.where(p > 0.5, 1, -1)))
wrong("2.4", "flipped")(checkerboard(spins=lambda p, rng: np.sign(rng.random(p.shape) - p)))
wrong("2.4", "one-random-number")(checkerboard(spins=lambda p, rng: np.sign(p - rng.random())))


def history(sweep, s, length):
    states = [s.copy()]
    for _ in range(length):
        states.append(sweep(states[-1].copy()))
    return np.array(states)


@right("2.5")
def from_a_history(sweep, s, burn_in, n):
    return np.mean(history(sweep, s, burn_in + n)[-n:] == 1, axis=0)


@right("2.5")
def one_loop(sweep, s, burn_in, n):
    s, total = s + 0, 0
    for t in range(burn_in + n):
        s = sweep(s)
        total = total + s * (t >= burn_in)
    return (total / n + 1) / 2


@wrong("2.5", "burn-in-kept")
def keeps_everything(sweep, s, burn_in, n):
    return np.mean(history(sweep, s, burn_in + n)[1:] == 1, axis=0)


@wrong("2.5", "no-burn-in")
def starts_at_once(sweep, s, burn_in, n):
    return np.mean(history(sweep, s, n)[1:] == 1, axis=0)


@wrong("2.5", "too-few-sweeps")
def n_in_all(sweep, s, burn_in, n):
    return np.sum(history(sweep, s, n)[1 + burn_in :] == 1, axis=0) / n


@wrong("2.5", "one-early")
def counts_before_sweeping(sweep, s, burn_in, n):
    return np.mean(history(sweep, s, burn_in + n)[burn_in:-1] == 1, axis=0)


@wrong("2.5", "divided-by-all")
def divides_by_all(sweep, s, burn_in, n):
    return np.sum(history(sweep, s, burn_in + n)[-n:] == 1, axis=0) / (burn_in + n)


@wrong("2.5", "mean-spin")
def mean_spin(sweep, s, burn_in, n):
    return np.mean(history(sweep, s, burn_in + n)[-n:], axis=0)


@wrong("2.5", "chain-restarted")
def forgets_the_result(sweep, s, burn_in, n):
    return np.mean([sweep(s) == 1 for _ in range(burn_in + n)][burn_in:], axis=0)


@wrong("2.5", "aliased")
def keeps_one_array(sweep, s, burn_in, n):
    states = [s.copy()]
    for _ in range(burn_in + n):
        states.append(sweep(states[-1]))
    return np.mean(np.array(states[-n:]) == 1, axis=0)


@right("2.6")
def by_the_formula(traces):
    n = traces.shape[1]
    W, B = traces.var(axis=1, ddof=1).mean(), traces.mean(axis=1).var(ddof=1)
    return np.sqrt(((n - 1) / n * W + B) / W)


@right("2.6")
def by_sums(traces):
    M, n = len(traces), len(traces[0])
    means = [sum(chain) / n for chain in traces]
    W = sum((x - m) ** 2 for chain, m in zip(traces, means) for x in chain) / (M * (n - 1))
    B = sum((m - sum(means) / M) ** 2 for m in means) / (M - 1)
    return (1 - 1 / n + B / W) ** 0.5


def spoilt(within, between, n):
    return lambda x: np.sqrt(1 - 1 / n(x) + between(x.mean(axis=1)) / within(x).mean())


sample_variance = lambda x: np.var(x, axis=-1, ddof=1)
deviation = lambda x: np.std(x, axis=-1, ddof=1)
length = lambda x: x.shape[1]
wrong("2.6", "axes-swapped")(lambda traces: by_the_formula(traces.T))
wrong("2.6", "no-root")(lambda traces: by_sums(traces) ** 2)
wrong("2.6", "standard-deviations")(spoilt(deviation, deviation, length))
wrong("2.6", "factor-missing")(spoilt(sample_variance, sample_variance, lambda x: np.inf))
wrong("2.6", "n-is-chains")(spoilt(sample_variance, sample_variance, len))
wrong("2.6", "ddof")(spoilt(sample_variance, np.var, length))
wrong("2.6", "ddof")(spoilt(lambda x: x.var(axis=1), np.var, length))
