import numpy as np

from . import right, wrong


@right("6.1")
def two_loops(x, y, w, lam):
    misfit = sum(w[i] * (x[i] - y[i]) ** 2 for i in range(len(x)))
    return misfit + sum(lam * (x[i] - x[i - 1]) ** 2 for i in range(1, len(x)))


right("6.1")(lambda x, y, w, lam: w @ np.square(x - y) + lam * np.diff(x) @ np.diff(x))
wrong("6.1", "doubled")(lambda x, y, w, lam: two_loops(x, y, w, 2 * lam))
wrong("6.1", "halved")(lambda x, y, w, lam: two_loops(x, y, w, lam) / 2)
wrong("6.1", "no-weights")(lambda x, y, w, lam: sum((x - y) ** 2) + lam * sum(np.diff(x) ** 2))
wrong("6.1", "weights-as-flags")(lambda x, y, w, lam: two_loops(x, y, w > 0, lam))
wrong("6.1", "weights-squared")(lambda x, y, w, lam: two_loops(x, y, w * w, lam))
wrong("6.1", "wraparound")(
    lambda x, y, w, lam: sum(w * (x - y) ** 2 + lam * (x - np.roll(x, 1)) ** 2)
)


@right("6.2")
def padded(x, y, w, lam, omega, old=False, two=False, margin=0):
    new = [0, *x, 0]
    source = list(new) if old else new
    for i in range(margin, len(x) - margin):
        n = 2 if two or 0 < i < len(x) - 1 else 1
        best = (w[i] * y[i] + lam * (source[i] + source[i + 2])) / (w[i] + lam * n)
        new[i + 1] = (1 - omega) * x[i] + omega * best
    return np.array(new[1:-1])


@right("6.2")
def down_the_gradient(x, y, w, lam, omega):
    x = list(x)
    for i in range(len(x)):
        near = x[max(i - 1, 0) : i + 2]
        slope = w[i] * (x[i] - y[i]) + lam * sum(x[i] - other for other in near)
        x[i] -= omega * slope / (w[i] + lam * (len(near) - 1))
    return x


wrong("6.2", "all-at-once")(lambda *arguments: padded(*arguments, old=True))
wrong("6.2", "omega-ignored")(lambda x, y, w, lam, omega: padded(x, y, w, lam, 1))
wrong("6.2", "omega-afterwards")(lambda x, y, w, lam, o: (1 - o) * x + o * padded(x, y, w, lam, 1))
wrong("6.2", "end-degree")(lambda *arguments: padded(*arguments, two=True))
wrong("6.2", "ends-fixed")(lambda *arguments: padded(*arguments, margin=1))
wrong("6.2", "weights-as-flags")(lambda x, y, w, lam, omega: padded(x, y, w > 0, lam, omega))


@right("6.3")
def entry_by_entry(w, lam, end=1):
    N = len(w)
    n = [end, *[2] * (N - 2), end]
    return np.array(
        [[lam * (abs(i - j) == 1) / (w[i] + lam * n[i]) for j in range(N)] for i in range(N)]
    )


@right("6.3")
def by_diagonals(w, lam):
    share = lam / (w + lam * np.r_[1, np.full(len(w) - 2, 2), 1])
    return np.diag(share[:-1], 1) + np.diag(share[1:], -1)


wrong("6.3", "transposed")(lambda w, lam: by_diagonals(w, lam).T)
wrong("6.3", "end-degree")(lambda w, lam: entry_by_entry(w, lam, end=2))
wrong("6.3", "no-lambda")(lambda w, lam: by_diagonals(w, lam) / lam)
wrong("6.3", "diagonal")(lambda w, lam: by_diagonals(w, lam) + np.diag(w / (w + 2 * lam)))

right("6.4")(lambda P, h, lam: [lam - lam**2 / (P + lam), lam * h / (P + lam)])
right("6.4")(lambda P, h, lam: np.array([P, h]) / (1 + P / lam))
wrong("6.4", "h-unchanged")(lambda P, h, lam: (lam * P / (P + lam), h))
wrong("6.4", "precisions-added")(lambda P, h, lam: (P + lam, h))
wrong("6.4", "mean-returned")(lambda P, h, lam: (lam * P / (P + lam), h / P))
wrong("6.4", "divides-by-P")(lambda P, h, lam: (1 / (1 / P + 1 / lam), h / P / (1 / P + 1 / lam)))


@right("6.5")
def appended(y, w, lam, message, keep=1, weighted=True):
    rows = [(0, 0)]
    for reading, weight in zip(y[:-1], w):
        P, h = keep * np.array(rows[-1])
        rows.append(message(P + weight, h + (weight if weighted else 1) * reading, lam))
    return np.transpose(rows)


@right("6.5")
def without_the_helper(y, w, lam, message):
    P, h = [0], [0]
    for i in range(len(y) - 1):
        share = lam / (lam + P[i] + w[i])
        P, h = [*P, share * (P[i] + w[i])], [*h, share * (h[i] + w[i] * y[i])]
    return P, h


wrong("6.5", "own-reading")(lambda y, w, lam, m: appended(y, w, lam, m) + [w, w * y])
wrong("6.5", "recipient-reading")(lambda y, w, lam, m: appended([*y[1:], 0], w[1:], lam, m))
wrong("6.5", "not-relayed")(lambda *arguments: appended(*arguments, keep=0))
wrong("6.5", "reading-as-h")(lambda *arguments: appended(*arguments, weighted=False))


@right("6.6")
def stacked(y, w, lam, from_left, turn=np.fliplr, own=1):
    backward = turn(np.array(from_left(np.flip(y), np.flip(w), lam)))
    P, h = np.array(from_left(y, w, lam)) + backward + own * np.array([w, w * y])
    return h / P, 1 / P


@right("6.6")
def node_by_node(y, w, lam, from_left):
    (a, b), (c, d) = from_left(y, w, lam), from_left(y[::-1], w[::-1], lam)
    variances = [1 / (a[i] + c[-1 - i] + w[i]) for i in range(len(y))]
    return [v * (b[i] + d[-1 - i] + w[i] * y[i]) for i, v in enumerate(variances)], variances


wrong("6.6", "not-turned-back")(lambda *arguments: stacked(*arguments, turn=np.array))
wrong("6.6", "forward-only")(lambda *arguments: stacked(*arguments, turn=np.zeros_like))
wrong("6.6", "no-reading")(lambda *arguments: stacked(*arguments, own=0))
wrong("6.6", "precisions")(lambda *arguments: (stacked(*arguments)[0], 1 / stacked(*arguments)[1]))


@wrong("6.4", "overwritten")
def one_after_the_other(P, h, lam):
    P = lam / (P + lam) * P
    return P, lam / (P + lam) * h
