import numpy as np

from . import right, wrong
from .ch03 import mirrored, normalised


@right("4.1")
def nested_lists(readings, power, first=1, lost=1, size=abs):
    values = range(first, first + 5)
    return [[(5 - size(v - y)) ** power if y else lost for v in values] for y in readings]


@right("4.1")
def through_nan(readings, power):
    y = np.array(readings, dtype=float)[:, None]
    return np.nan_to_num((5 - abs(y - [1, 2, 3, 4, 5])) ** power, nan=1)


wrong("4.1", "labels-for-values")(lambda y, power: nested_lists(y, power, first=0))
wrong("4.1", "missing-is-zero")(lambda y, power: nested_lists(y, power, lost=0))
wrong("4.1", "no-absolute")(lambda y, power: nested_lists(y, power, size=int))
wrong("4.1", "power-ignored")(lambda y, power: nested_lists(y, 2))
wrong("4.1", "normalised")(lambda y, power: normalised(through_nan(y, power)))

right("4.2")(lambda t, K: [[t if a == b else 1 for b in range(K)] for a in range(K)])
right("4.2")(lambda t, K: t ** np.eye(K))
wrong("4.2", "zeros")(lambda t, K: t * np.eye(K))
wrong("4.2", "one-too-many")(lambda t, K: 1 + t * np.eye(K))
wrong("4.2", "inverted")(lambda t, K: np.where(np.eye(K), 1, t))


@wrong("4.2", "integers")
def integer_array(t, K):
    psi = np.full((K, K), 1)
    np.fill_diagonal(psi, t)
    return psi


@right("4.3")
def edge_by_edge(phi, psi, forward, backward, back_table=None, start=np.ones, scale=normalised):
    f, b = start((2, *phi.shape))
    for i in range(len(phi) - 1):
        f[i + 1] = scale(psi.T @ (phi[i] * forward[i]))
        b[i] = scale((psi if back_table is None else back_table) @ (phi[i + 1] * backward[i + 1]))
    f[0], b[-1] = f[0] / len(psi), b[-1] / len(psi)
    return f, b


@right("4.3")
def stacked(phi, psi, forward, backward):
    f = np.vstack([forward[:1], np.einsum("ia,ia,ab->ib", phi, forward, psi)[:-1]])
    b = np.vstack([np.einsum("ib,ib,ab->ia", phi, backward, psi)[1:], backward[-1:]])
    return normalised(np.array([f, b]))


wrong("4.3", "backward-transposed")(lambda phi, psi, f, b: edge_by_edge(phi, psi, f, b, psi.T))
wrong("4.3", "forward-transposed")(lambda phi, psi, f, b: edge_by_edge(phi, psi.T, f, b, psi))
wrong("4.3", "transposed")(lambda phi, psi, f, b: stacked(phi, psi.T, f, b))
wrong("4.3", "echo")(lambda phi, psi, f, b: edge_by_edge(phi, psi, f * b, f * b))
wrong("4.3", "no-unary")(lambda phi, psi, f, b: stacked(phi**0, psi, f, b))
wrong("4.3", "not-relayed")(lambda phi, psi, f, b: stacked(phi, psi, f**0, b**0))
wrong("4.3", "starts-at-zero")(lambda *arguments: edge_by_edge(*arguments, start=np.zeros))
wrong("4.3", "not-normalised")(lambda *arguments: edge_by_edge(*arguments, scale=np.array))
wrong("4.3", "sequential")(lambda phi, psi, f, b: normalised(np.array(mirrored(phi, psi))))


def with_means(beliefs, first=1):
    return beliefs, [sum(v * p for v, p in enumerate(row, first)) for row in beliefs]


right("4.4")(lambda phi, f, b: with_means(normalised(phi * f * b)))


@right("4.4")
def by_average(phi, f, b):
    weights = phi * f * b
    return normalised(weights), 1 + np.average(np.indices(phi.shape)[1], axis=1, weights=weights)


wrong("4.4", "labels-for-values")(lambda phi, f, b: with_means(normalised(phi * f * b), 0))
wrong("4.4", "modes")(lambda phi, f, b: (normalised(phi * f * b), (phi * f * b).argmax(1) + 1))
wrong("4.4", "no-unary")(lambda phi, f, b: with_means(normalised(f * b)))
wrong("4.4", "not-normalised")(lambda phi, f, b: with_means(phi * f * b))


@wrong("4.4", "divided-by-K")
def mean_of_terms(phi, f, b):
    beliefs = normalised(phi * f * b)
    return beliefs, np.mean(beliefs * (1 + np.arange(phi.shape[1])), axis=1)


@right("4.5")
def entry_by_entry(cost, K, T, first=1):
    return [[np.exp(-cost(a + first, b + first) / T) for b in range(K)] for a in range(K)]


right("4.5")(lambda cost, K, T: np.exp(-cost(*np.mgrid[1 : K + 1, 1 : K + 1])) ** (1 / T))
wrong("4.5", "sign")(lambda cost, K, T: entry_by_entry(cost, K, -T))
wrong("4.5", "T-ignored")(lambda cost, K, T: entry_by_entry(cost, K, 1))
wrong("4.5", "T-multiplied")(lambda cost, K, T: np.array(entry_by_entry(cost, K, 1)) ** T)
wrong("4.5", "transposed")(lambda cost, K, T: np.transpose(entry_by_entry(cost, K, T)))
wrong("4.5", "labels-for-values")(lambda cost, K, T: entry_by_entry(cost, K, T, first=0))

right("4.6")(lambda psi, T: T * np.log(psi.max() / psi))
right("4.6")(lambda psi, T: [[T * (np.log(psi.max()) - np.log(p)) for p in row] for row in psi])
wrong("4.6", "sign")(lambda psi, T: T * np.log(psi / psi.min()))
wrong("4.6", "T-ignored")(lambda psi, T: np.log(psi.max() / psi))
wrong("4.6", "T-divided")(lambda psi, T: np.log(psi.max() / psi) / T)
wrong("4.6", "each-row")(lambda psi, T: T * np.log(psi.max(axis=1)[:, None] / psi))
wrong("4.6", "not-shifted")(lambda psi, T: -T * np.log(psi))


@wrong("4.3", "recipient-unary")
def recipient_speaks(phi, psi, forward, backward):
    f, b = np.ones((2, *phi.shape))
    f[1:], b[:-1] = (phi[1:] * forward[:-1]) @ psi, (phi[:-1] * backward[1:]) @ psi.T
    return normalised(f), normalised(b)
