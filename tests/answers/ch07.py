import math

import numpy as np

from . import right, wrong


def headings(points):
    dx, dy = (np.roll(points, -1, axis=0) - points).T
    return np.arctan2(dy, dx)


@right("7.1")
def by_headings(points):
    turn = headings(points) - np.roll(headings(points), 1)
    return (turn + np.pi) % (2 * np.pi) - np.pi


@right("7.1")
def corner_by_corner(points, angle=math.atan2):
    steps = [points[(i + 1) % len(points)] - point for i, point in enumerate(points)]
    pairs = zip([steps[-1], *steps], steps)
    return np.array([angle(a[0] * b[1] - a[1] * b[0], a @ b) for a, b in pairs])


wrong("7.1", "sign")(lambda points: by_headings(points[:, ::-1]))
wrong("7.1", "unsigned")(lambda points: np.arccos(np.cos(by_headings(points))))
wrong("7.1", "next-point")(lambda points: by_headings(np.roll(points, -1, axis=0)))
wrong("7.1", "previous-point")(lambda points: by_headings(np.roll(points, 1, axis=0)))
wrong("7.1", "arctan")(lambda points: corner_by_corner(points, lambda y, x: np.arctan(y / x)))
wrong("7.1", "not-wrapped")(lambda points: headings(points) - np.roll(headings(points), 1))


@right("7.2")
def point_by_point(m, h, gamma, step, limit=1):
    moved = [x + step * (h[i] + gamma * (m[i - 1] + m[(i + 1) % len(m)])) for i, x in enumerate(m)]
    return [max(-limit, min(limit, x)) for x in moved]


@right("7.2")
def by_padding(m, h, gamma, step, mode="wrap"):
    padded = np.pad(m, 1, mode)
    return (m + step * h + step * gamma * (padded[2:] + padded[:-2])).clip(-1, 1)


wrong("7.2", "uphill")(lambda m, h, gamma, step: by_padding(m, h, gamma, -step))
wrong("7.2", "not-clipped")(lambda *arguments: point_by_point(*arguments, limit=np.inf))
wrong("7.2", "open")(lambda *arguments: by_padding(*arguments, mode="constant"))
wrong("7.2", "no-evidence")(lambda m, h, gamma, step: by_padding(m, 0, gamma, step))
wrong("7.2", "gamma-ignored")(lambda m, h, gamma, step: by_padding(m, h, 1, step))


@right("7.3")
def by_indices(h, forward, backward, gamma, hop=1):
    i = np.arange(len(h))
    before, after = (i - hop) % len(h), (i + hop) % len(h)
    return np.clip([(h + forward)[before], (h + backward)[after]], -gamma, gamma)


@right("7.3")
def by_absolute_values(h, forward, backward, gamma):
    cap = lambda a: (abs(a + gamma) - abs(a - gamma)) / 2
    f, b = list(cap(h + forward)), list(cap(h + backward))
    return f[-1:] + f[:-1], b[1:] + b[:1]


wrong("7.3", "not-delivered")(lambda *arguments: by_indices(*arguments, hop=0))
wrong("7.3", "wrong-way")(lambda *arguments: by_indices(*arguments, hop=-1))
wrong("7.3", "echo")(lambda h, f, b, gamma: by_indices(h, f + b, f + b, gamma))
wrong("7.3", "not-capped")(lambda h, f, b, gamma: by_indices(h, f, b, np.inf))


@wrong("7.3", "open")
def as_a_chain(h, forward, backward, gamma):
    return np.clip([[0, *(h + forward)[:-1]], [*(h + backward)[1:], 0]], -gamma, gamma)


@wrong("7.3", "recipient-evidence")
def rolls_only_the_messages(h, forward, backward, gamma):
    return np.clip([h + np.roll(forward, 1), h + np.roll(backward, -1)], -gamma, gamma)


@right("7.4")
def outer_products(g, I_t):
    return [np.outer(row, row) for row in g], [-t * row for t, row in zip(I_t, g)]


right("7.4")(lambda g, I_t: (np.einsum("ni,nj->nij", g, g), -(g.T * I_t).T))
wrong("7.4", "sign")(lambda g, I_t: outer_products(g, -I_t))
wrong("7.4", "normalised")(lambda g, I_t: outer_products(g / np.hypot(*g.T)[:, None], I_t))
wrong("7.4", "diagonal")(lambda g, I_t: ([np.diag(row**2) for row in g], -I_t[:, None] * g))

ONE = np.eye(2)
right("7.5")(lambda P, h, lam: [np.linalg.solve(P / lam + ONE, x) for x in (P, h)])


@right("7.5")
def by_schur(P, h, lam):
    inverse = np.linalg.inv(P + lam * ONE)
    return lam * ONE - lam**2 * inverse, lam * h @ inverse


wrong("7.5", "entry-by-entry")(
    lambda P, h, lam: (lam * P / (P + lam * ONE), by_schur(P, h, lam)[1])
)
wrong("7.5", "lambda-everywhere")(
    lambda P, h, lam: [lam * np.linalg.inv(P + lam) @ x for x in (P, h)]
)
wrong("7.5", "no-lambda")(lambda P, h, lam: [np.linalg.solve(P + lam * ONE, x) for x in (P, h)])


@wrong("7.5", "inverts-P")
def through_covariances(P, h, lam):
    new = np.linalg.inv(np.linalg.inv(P) + ONE / lam)
    return new, new @ np.linalg.solve(P, h)


@right("7.6")
def two_lists(P, h, lam, message, own=1, keep=1):
    def one_way(P, h):
        heard = [(np.zeros((2, 2)), np.zeros(2))]
        for a, b in zip(P[:-1], h):
            heard.append(message(a + keep * heard[-1][0], b + keep * heard[-1][1], lam))
        return [np.array(part) for part in zip(*heard)]

    (a, b), (c, d) = one_way(P, h), one_way(P[::-1], h[::-1])
    return np.linalg.solve(own * P + a + c[::-1], (own * h + b + d[::-1])[..., None])[..., 0]


@right("7.6")
def filter_then_substitute(P, h, lam, message):
    known = [(P[0], h[0])]
    for a, b in zip(P[1:], h[1:]):
        heard = message(*known[-1], lam)
        known.append((a + heard[0], b + heard[1]))
    v = [np.linalg.solve(*known.pop())]
    for a, b in reversed(known):
        v.append(np.linalg.solve(a + lam * ONE, b + lam * v[-1]))
    return v[::-1]


wrong("7.6", "own-twice")(lambda *arguments: two_lists(*arguments, own=2))
wrong("7.6", "no-own")(lambda *arguments: two_lists(*arguments, own=0))
wrong("7.6", "not-relayed")(lambda *arguments: two_lists(*arguments, keep=0))
