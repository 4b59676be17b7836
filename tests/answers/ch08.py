import numpy as np
from scipy.special import xlogy

from . import right, wrong

STEPS = [(0, 1), (1, 0), (0, -1), (-1, 0)]


def around(m):
    p = np.pad(m, 1)
    return p[2:, 1:-1] + p[:-2, 1:-1] + p[1:-1, 2:] + p[1:-1, :-2]


@right("8.1")
def with_bounds(s, image, gamma, eta, wrap=False, tie=None):
    s, (H, W) = s.copy(), s.shape
    for r in range(H):
        for c in range(W):
            near = [(r + a, c + b) for a, b in STEPS]
            total = sum(s[a % H, b % W] for a, b in near if wrap or (0 <= a < H and 0 <= b < W))
            s[r, c] = np.sign(gamma * total + 2 * eta * image[r, c]) or tie or s[r, c]
    return s


@right("8.1")
def flips_if_opposed(s, image, gamma, eta):
    s = s.astype(float)
    for pixel in np.ndindex(s.shape):
        if s[pixel] * (gamma * around(s) + 2 * eta * image)[pixel] < 0:
            s[pixel] *= -1
    return s


wrong("8.1", "all-at-once")(lambda s, I, gamma, eta: np.sign(gamma * around(s) + 2 * eta * I))
wrong("8.1", "half-data")(lambda s, image, gamma, eta: with_bounds(s, image, gamma, eta / 2))
wrong("8.1", "wraparound")(lambda *arguments: with_bounds(*arguments, wrap=True))
wrong("8.1", "ties")(lambda *arguments: with_bounds(*arguments, tie=-1))

right("8.2")(lambda start, end, n: np.geomspace(start, end, n))
right("8.2")(
    lambda start, end, n: [start * ((end / start) ** (1 / (n - 1))) ** k for k in range(n)]
)
wrong("8.2", "linear")(lambda start, end, n: start + (end - start) * np.arange(n) / (n - 1))
wrong("8.2", "stops-short")(lambda start, end, n: start * (end / start) ** (np.arange(n) / n))
wrong("8.2", "heats")(lambda start, end, n: np.geomspace(end, start, n))


@right("8.3")
def by_slices(m, image, gamma, eta, T, square=1, plogp=xlogy):
    prior = np.sum(m[1:] * m[:-1]) + np.sum(m[:, 1:] * m[:, :-1])
    doubt = sum(plogp(p, p).sum() for p in ((1 + m) / 2, (1 - m) / 2))
    return eta * np.sum(image**2 - 2 * image * m + square) - gamma * prior + T * doubt


@right("8.3")
def by_expectation(m, image, gamma, eta, T):
    total = -gamma / 2 * np.sum(m * around(m))
    for s in (-1, 1):
        q = (1 + s * m) / 2
        total += np.sum(q * (eta * (image - s) ** 2 + T * np.log(q + 1e-12)))
    return total


wrong("8.3", "doubled")(lambda m, image, gamma, eta, T: by_slices(m, image, 2 * gamma, eta, T))
wrong("8.3", "entropy-sign")(lambda m, image, gamma, eta, T: by_slices(m, image, gamma, eta, -T))
wrong("8.3", "T-ignored")(lambda m, image, gamma, eta, T: by_slices(m, image, gamma, eta, 1))
wrong("8.3", "energy-of-the-mean")(lambda m, *rest: by_slices(m, *rest, square=m**2))
wrong("8.3", "log-of-zero")(lambda *all: by_slices(*all, plogp=lambda p, q: p * np.log(q)))


@right("8.4")
def through_the_sigmoid(m, image, gamma, eta, T):
    return 2 / (1 + np.exp(-(2 * gamma * around(m) + 4 * eta * image) / T)) - 1


right("8.4")(lambda m, image, gamma, eta, T: np.tanh(gamma / T * around(m) + 2 * eta / T * image))
wrong("8.4", "half-data")(lambda m, I, gamma, eta, T: np.tanh((gamma * around(m) + eta * I) / T))
wrong("8.4", "T-ignored")(lambda m, I, gamma, eta, T: np.tanh(gamma * around(m) + 2 * eta * I))
wrong("8.4", "log-odds")(
    lambda m, I, gamma, eta, T: through_the_sigmoid(m, I, 2 * gamma, 2 * eta, T)
)
wrong("8.4", "probability")(lambda *arguments: (1 + through_the_sigmoid(*arguments)) / 2)


@right("8.5")
def one_shift_for_all(unary, edges, penalty, shift=True, back=1):
    C = np.zeros((len(unary) + 2,) * 2)
    C[:-2, -1], C[-2, :-2] = (unary - shift * unary.min()).T
    C[edges[:, 0], edges[:, 1]] += penalty
    C[edges[:, 1], edges[:, 0]] += penalty * back
    return C


@right("8.5")
def one_arc_for_each_node(unary, edges, penalty):
    N = len(unary)
    C = [[0] * (N + 2) for _ in range(N + 2)]
    for i, (zero, one) in enumerate(unary):
        a, b = (N, i) if one > zero else (i, N + 1)
        C[a][b] = abs(one - zero)
    for i, j in edges:
        C[i][j] = C[j][i] = penalty
    return C


wrong("8.5", "labels-swapped")(lambda unary, *rest: one_shift_for_all(unary[:, ::-1], *rest))
wrong("8.5", "one-way")(lambda *arguments: one_shift_for_all(*arguments, back=0))
wrong("8.5", "shared")(lambda unary, edges, penalty: one_shift_for_all(unary, edges, penalty / 2))
wrong("8.5", "negative")(lambda *arguments: one_shift_for_all(*arguments, shift=False))


def spread(steps, source, rounds):
    reached = np.arange(len(steps)) == source
    for _ in range(rounds):
        reached = reached | steps[reached].any(axis=0)
    return reached


right("8.6")(lambda C, flow, source: spread(flow < C, source, len(C)))


@right("8.6")
def with_a_set(C, flow, source):
    seen = [source]
    for a in seen:
        seen += [b for b in range(len(C)) if C[a][b] > flow[a][b] and b not in seen]
    return [int(node in seen) for node in range(len(C))]


wrong("8.6", "one-step")(lambda C, flow, source: spread(flow < C, source, 1))
wrong("8.6", "flow-ignored")(lambda C, flow, source: spread(C > 0, source, len(C)))
wrong("8.6", "arcs-only")(lambda C, flow, source: spread((C > 0) & (flow < C), source, len(C)))
wrong("8.6", "backwards")(lambda C, flow, source: spread((flow < C).T, source, len(C)))


wrong("8.5", "clipped")(lambda unary, *rest: one_shift_for_all(unary.clip(0), *rest, shift=False))
