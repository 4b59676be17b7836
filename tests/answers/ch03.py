import itertools

import numpy as np

from . import right, wrong


def normalised(x):
    return x / np.sum(x, axis=-1, keepdims=True)


@right("3.1")
def joint_table(phi, psi):
    joint = phi[0]
    for row in phi[1:]:
        joint = joint[..., None] * psi * row
    axes = set(range(len(phi)))
    return [joint.sum(axis=tuple(axes - {i})) / joint.sum() for i in range(len(phi))]


@right("3.1")
def listed(phi, psi, nodes=slice(None), ring=False, scale=normalised):
    N, K = phi.shape
    totals = np.zeros((N, K))
    for x in itertools.product(range(K), repeat=N):
        edges = [psi[x[i - 1], x[i]] for i in range(0 if ring else 1, N)]
        totals[range(N), x] += np.prod(phi[range(N), x][nodes]) * np.prod(edges)
    return scale(totals)


wrong("3.1", "transposed")(lambda phi, psi: listed(phi, psi.T))
wrong("3.1", "no-pairwise")(lambda phi, psi: normalised(phi))
wrong("3.1", "no-unary")(lambda phi, psi: listed(phi, psi, nodes=slice(0)))
wrong("3.1", "last-unary")(lambda phi, psi: listed(phi, psi, nodes=slice(-1)))
wrong("3.1", "first-unary")(lambda phi, psi: listed(phi, psi, nodes=slice(1, None)))
wrong("3.1", "wraparound")(lambda phi, psi: listed(phi, psi, ring=True))
wrong("3.1", "not-normalised")(lambda phi, psi: listed(phi, psi, scale=lambda t: t / t.sum()))


def others(inbox, j):
    return np.prod([m for k, m in inbox.items() if k != j], axis=0)


@right("3.2")
def by_product(phi_i, psi, inbox, j):
    return psi.T.dot(phi_i * others(inbox, j))


@right("3.2")
def term_by_term(phi_i, psi, inbox, j):
    labels = range(len(phi_i))
    heard = [np.prod([inbox[k][a] for k in inbox if k != j]) for a in labels]
    return [sum(phi_i[a] * psi[a][b] * heard[a] for a in labels) for b in labels]


wrong("3.2", "echo")(lambda phi_i, psi, inbox, j: (phi_i * others(inbox, None)) @ psi)
wrong("3.2", "transposed")(lambda phi_i, psi, inbox, j: psi @ (phi_i * others(inbox, j)))
wrong("3.2", "no-unary")(lambda phi_i, psi, inbox, j: (psi.T * others(inbox, j)).sum(1))
wrong("3.2", "unary-twice")(lambda phi_i, psi, inbox, j: by_product(phi_i**2, psi, inbox, j))
wrong("3.2", "inbox-ignored")(lambda phi_i, psi, inbox, j: phi_i @ psi)
wrong("3.2", "maximum")(lambda phi_i, psi, inbox, j: (psi.T * phi_i * others(inbox, j)).max(1))
wrong("3.2", "rescaled")(lambda *arguments: normalised(by_product(*arguments)))


@wrong("3.2", "divides")
def divides_the_belief(phi_i, psi, inbox, j):
    return (phi_i * others(inbox, None) / inbox.get(j, 1)) @ psi


@wrong("3.2", "changed-inbox")
def pops(phi_i, psi, inbox, j):
    inbox.pop(j, None)
    return by_product(phi_i, psi, inbox, j)


def one_way(phi, psi, scale=normalised):
    rows = [np.ones(len(psi))]
    for row in phi[:-1]:
        rows.append(scale((row * rows[-1]) @ psi))
    return np.array(rows)


@right("3.3")
def mirrored(phi, psi, message=None, scale=normalised):
    return one_way(phi, psi, scale), one_way(phi[::-1], psi.T, scale)[::-1]


@right("3.3")
def with_inboxes(phi, psi, message):
    N, K = phi.shape
    inbox = [{i - 1: np.ones(K), i + 1: np.ones(K)} for i in range(N)]
    for i, j in [*itertools.pairwise(range(N)), *itertools.pairwise(range(N)[::-1])]:
        m = message(phi[i], psi if i < j else psi.T, inbox[i], j)
        inbox[j][i] = m / max(m)
    return [[inbox[i][i + step] for i in range(N)] for step in (-1, 1)]


wrong("3.3", "transposed")(lambda phi, psi, message: mirrored(phi, psi.T))
wrong("3.3", "swapped")(lambda phi, psi, message: mirrored(phi, psi)[::-1])
wrong("3.3", "not-normalised")(lambda phi, psi, message: mirrored(phi, psi, scale=np.array))


@wrong("3.3", "backward-transposed")
def one_table(phi, psi, message):
    return one_way(phi, psi), one_way(phi[::-1], psi)[::-1]


@wrong("3.3", "backward-reversed")
def appends(phi, psi, message):
    return one_way(phi, psi), one_way(phi[::-1], psi.T)


@wrong("3.3", "recipient-unary")
def recipient_speaks(phi, psi, message):
    forward, backward = np.ones((2, *phi.shape))
    for i in range(1, len(phi)):
        forward[i] = normalised((phi[i] * forward[i - 1]) @ psi)
        backward[-i - 1] = normalised(psi @ (phi[-i - 1] * backward[-i]))
    return forward, backward


@wrong("3.3", "starts-at-zero")
def zeros_at_the_ends(phi, psi, message):
    forward, backward = mirrored(phi, psi)
    forward[0] = backward[-1] = 0
    return forward, backward


@wrong("3.3", "echo")
def backward_hears_forward(phi, psi, message):
    forward = one_way(phi, psi)
    return forward, one_way((phi * forward)[::-1], psi.T)[::-1]


right("3.4")(lambda phi, f, b: [normalised(x * y * z) for x, y, z in zip(phi, f, b)])
right("3.4")(lambda *three: normalised(np.exp(np.log(three).sum(axis=0))))
wrong("3.4", "no-unary")(lambda phi, f, b: normalised(f * b))
wrong("3.4", "unary-twice")(lambda phi, f, b: normalised((phi * f) * (phi * b)))
wrong("3.4", "forward-only")(lambda phi, f, b: normalised(phi * f))
wrong("3.4", "backward-only")(lambda phi, f, b: normalised(phi * b))
wrong("3.4", "added")(lambda phi, f, b: normalised(phi * (f + b)))
wrong("3.4", "wrong-axis")(lambda phi, f, b: phi * f * b / (phi * f * b).sum(axis=0))
wrong("3.4", "not-normalised")(lambda phi, f, b: phi * f * b)


def cheapest_past(U, V):
    rows = [np.zeros(len(V))]
    for row in U[:-1]:
        rows.append((V.T + row + rows[-1]).min(axis=1))
    return np.array(rows)


@right("3.5")
def from_the_right(U, V):
    future = U + cheapest_past(U[::-1], V.T)[::-1]
    labels = [int(future[0].argmin())]
    for row in future[1:]:
        labels.append(int((V[labels[-1]] + row).argmin()))
    return labels


@right("3.5")
def survivors(U, V):
    paths = [(cost, [k]) for k, cost in enumerate(U[0])]
    for row in U[1:]:
        paths = [
            min((cost + V[path[-1], k] + row[k], [*path, k]) for cost, path in paths)
            for k in range(len(V))
        ]
    return min(paths)[1]


wrong("3.5", "modes")(lambda U, V: np.argmax(joint_table(np.exp(-U), np.exp(-V)), axis=1))
wrong("3.5", "no-backtracking")(lambda U, V: (U + cheapest_past(U, V)).argmin(axis=1))
wrong("3.5", "transposed")(lambda U, V: from_the_right(U, V.T))
wrong("3.5", "reversed")(lambda U, V: from_the_right(U, V)[::-1])
wrong("3.5", "last-unary")(lambda U, V: from_the_right(np.vstack([U[:-1], 0 * U[-1]]), V))


@wrong("3.5", "greedy")
def step_by_step(U, V):
    step = lambda k, row: np.argmin(V[k] + row)
    return list(itertools.accumulate(U[1:], step, initial=U[0].argmin()))


@wrong("3.5", "ties")
def each_node_alone(U, V):
    return (U + cheapest_past(U, V) + cheapest_past(U[::-1], V.T)[::-1]).argmin(axis=1)


@wrong("3.5", "underflow")
def with_potentials(U, V):
    best, pointers = np.exp(-U[0]), []
    for row in U[1:]:
        table = best[:, None] * np.exp(-V - row)
        best, pointers = table.max(axis=0), [table.argmax(axis=0), *pointers]
    return list(itertools.accumulate(pointers, lambda k, p: p[k], initial=best.argmax()))[::-1]


wrong("3.4", "epsilon")(lambda phi, f, b: phi * f * b / ((phi * f * b).sum(1)[:, None] + 1e-12))


@wrong("3.3", "stops-early")
def never_reaches_node_0(phi, psi, message):
    forward, backward = mirrored(phi, psi)
    backward[0] = 1
    return forward, backward
