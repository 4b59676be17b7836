import numpy as np
from scipy.special import log_expit

from . import right, wrong
from .ch08 import around


def total(s):
    return np.sum(s * around(s)) / 2


right("9.1")(lambda s: total(s) / (2 * s.size - sum(s.shape)))
right("9.1")(lambda s: 1 - 2 * np.mean(np.append(np.diff(s, axis=0), np.diff(s, axis=1)) != 0))
wrong("9.1", "share")(lambda s: np.mean(np.append(np.diff(s, axis=0), np.diff(s, axis=1)) == 0))
wrong("9.1", "total")(lambda s: total(s))
wrong("9.1", "two-edges-a-pixel")(lambda s: total(s) / (2 * s.size))
wrong("9.1", "mean-of-means")(
    lambda s: np.mean([p.mean() for p in (s[1:] * s[:-1], s[:, 1:] * s[:, :-1]) if p.size])
)


@right("9.2")
def edge_by_edge(x, K, extra=1, signs=(1, -1), number=int):
    counts = np.full(2 * K - 1, extra)
    for line in [*x, *x.T]:
        for a, b in zip(line, line[1:]):
            for sign in signs:
                counts[K - 1 + sign * int(number(b) - number(a))] += 1
    return counts / counts.sum()


@right("9.2")
def by_comparison(x, K):
    d = np.append(*(np.diff(1.0 * x, axis=axis) for axis in (0, 1)))
    counts = [1 + np.sum(d == k) + np.sum(d == -k) for k in range(1 - K, K)]
    return [count / sum(counts) for count in counts]


wrong("9.2", "one-way")(lambda x, K: edge_by_edge(x, K, signs=[1]))
wrong("9.2", "no-extra-count")(lambda x, K: edge_by_edge(x, K, extra=0))
wrong("9.2", "extra-twice")(lambda x, K: edge_by_edge(x, K, extra=2))
wrong("9.2", "unsigned")(lambda x, K: edge_by_edge(x, K, number=x.dtype.type))

right("9.3")(lambda s, gamma: log_expit(2 * gamma * s * around(s)).sum())


@right("9.3")
def shifted_by_hand(s, gamma):
    a = gamma * around(s)
    return sum((a * s - abs(a) - np.log1p(np.exp(-2 * abs(a)))).flat)


wrong("9.3", "doubled")(lambda s, gamma: shifted_by_hand(s, 2 * gamma))
wrong("9.3", "mean")(lambda s, gamma: log_expit(2 * gamma * s * around(s)).mean())
wrong("9.3", "always-up")(lambda s, gamma: log_expit(2 * gamma * around(s)).sum())
wrong("9.3", "no-two")(lambda s, g: np.sum(g * around(s) * s - np.log(np.cosh(g * around(s)))))
wrong("9.3", "overflow")(
    lambda s, g: np.sum(g * around(s) * s - np.log(2 * np.cosh(g * around(s))))
)

right("9.4")(lambda s, gamma: 2 * total(s) - np.sum(around(s) * np.tanh(gamma * around(s))))
right("9.4")(lambda s, g: sum(n * (x - np.tanh(g * n)) for n, x in zip(around(s).flat, s.flat)))
wrong("9.4", "doubled")(lambda s, gamma: np.sum(around(s) * (s - np.tanh(2 * gamma * around(s)))))
wrong("9.4", "sign")(lambda s, gamma: np.sum(around(s) * (np.tanh(gamma * around(s)) - s)))
wrong("9.4", "no-chain-rule")(lambda s, gamma: np.sum(s - np.tanh(gamma * around(s))))


@right("9.5")
def in_a_copy(data, advance, agreement, gamma, rate, steps, restart=False, pool=np.mean):
    runs, path = [s.copy() for s in data], np.zeros(steps)
    for step in range(steps):
        for k in reversed(range(len(runs))):
            runs[k] = advance(data[k] if restart else runs[k], gamma)
        gamma += rate * pool([agreement(a) - agreement(b) for a, b in zip(data, runs)])
        path[step] = gamma
    return path


@right("9.5")
def with_a_stack(data, advance, agreement, gamma, rate, steps):
    runs, path = np.stack(data), [gamma]
    while len(path) <= steps:
        runs = np.stack([advance(s, path[-1]) for s in runs])
        gap = sum(map(agreement, data)) - sum(map(agreement, runs))
        path.append(path[-1] + rate * gap / len(data))
    return path[1:]


wrong("9.5", "sign")(lambda data, f, a, gamma, rate, n: in_a_copy(data, f, a, gamma, -rate, n))
wrong("9.5", "restarted")(lambda *arguments: in_a_copy(*arguments, restart=True))
wrong("9.5", "summed")(lambda *arguments: in_a_copy(*arguments, pool=sum))


@wrong("9.5", "stale-gamma")
def keeps_the_first_gamma(data, advance, agreement, gamma, rate, steps):
    return in_a_copy(data, lambda s, _: advance(s, gamma), agreement, gamma, rate, steps)


right("9.6")(lambda means, E, n: 1 / (E * np.std(means, ddof=1) * n**0.5))
right("9.6")(lambda means, E, n: (n * E**2 * np.cov(means)) ** -0.5)
wrong("9.6", "mean-for-total")(lambda means, E, n: (n * np.cov(means)) ** -0.5)
wrong("9.6", "edges-once")(lambda means, E, n: (n * E * np.cov(means)) ** -0.5)
wrong("9.6", "samples-for-pictures")(lambda means, E, n: (len(means) * np.cov(E * means)) ** -0.5)
wrong("9.6", "ddof")(lambda means, E, n: (n * np.var(E * means)) ** -0.5)
