import numpy as np

from . import right, wrong

LEFT, RIGHT, ABOVE, BELOW = range(4)


@right("10.1")
def by_rolling(left, right, K, cap, way=1, pool=np.mean, outside=None, wrap=False):
    layers, columns = [], np.arange(left.shape[1])
    for d in range(K):
        cost = np.minimum(pool(abs(left - np.roll(right, way * d, axis=1)), axis=-1), cap)
        inside = wrap | np.isin(columns - way * d, columns)
        layers.append(np.where(inside, cost, cap if outside is None else outside))
    return np.dstack(layers)


@right("10.1")
def entry_by_entry(left, right, K, cap, kind=float, limit=min):
    U = np.full((*left.shape[:2], K), kind(cap))
    for r, c, d in np.ndindex(U.shape):
        if c >= d:
            U[r, c, d] = limit(abs(left[r, c] - right[r, c - d]).mean(), cap)
    return U


wrong("10.1", "wrong-way")(lambda *arguments: by_rolling(*arguments, way=-1))
wrong("10.1", "wraparound")(lambda *arguments: by_rolling(*arguments, wrap=True))
wrong("10.1", "summed")(lambda *arguments: by_rolling(*arguments, pool=np.sum))
wrong("10.1", "not-capped")(lambda *arguments: entry_by_entry(*arguments, limit=lambda x, _: x))
wrong("10.1", "free-border")(lambda *arguments: by_rolling(*arguments, outside=0))
wrong("10.1", "integers")(lambda *arguments: entry_by_entry(*arguments, kind=lambda cap: cap))

right("10.2")(lambda d, t, tol: ((abs(d - t) > tol) & (t != np.inf)).sum() / (t != np.inf).sum())
right("10.2")(lambda d, t, tol: (abs(d - np.ma.masked_invalid(t)) > tol).mean())
wrong("10.2", "unknown-is-bad")(lambda d, t, tol: np.mean(abs(d - t)[~np.isnan(t)] > tol))
wrong("10.2", "unknown-is-good")(lambda d, t, tol: np.mean((abs(d - t) > tol) & np.isfinite(t)))
wrong("10.2", "boundary")(lambda d, t, tol: np.mean(abs(d - t)[np.isfinite(t)] >= tol))
wrong("10.2", "signed")(lambda d, t, tol: np.mean((d - t)[np.isfinite(t)] > tol))


def walk(a, lam):
    rows = list(np.moveaxis(a, -1, 0))
    for d in range(1, len(rows)):
        rows[d] = np.minimum(rows[d], rows[d - 1] + lam)
    return np.stack(rows, axis=-1)


def both_walks(a, lam):
    return np.flip(walk(np.flip(walk(a, lam), -1), lam), -1)


right("10.3")(lambda a, lam, tau: np.minimum(both_walks(a, lam), a.min(-1)[..., None] + tau))


@right("10.3")
def in_plain_python(a, lam, tau):
    rows = a.reshape(-1, a.shape[-1]).tolist()
    for row in rows:
        ceiling = min(row) + tau
        for _ in range(2):
            for d in range(len(row)):
                row[d] = min(row[d], ceiling, row[d - 1] + lam if d else ceiling)
            row.reverse()
    return np.reshape(rows, a.shape)


wrong("10.3", "one-walk")(lambda a, lam, tau: np.minimum(walk(a, lam), a.min(-1)[..., None] + tau))
wrong("10.3", "not-capped")(lambda a, lam, tau: both_walks(a, lam))
wrong("10.3", "cap-from-zero")(lambda a, lam, tau: np.minimum(both_walks(a, lam), tau))
wrong("10.3", "one-minimum")(lambda a, lam, tau: np.minimum(both_walks(a, lam), a.min() + tau))


@wrong("10.3", "one-step")
def by_slices(a, lam, tau):
    M = a.copy()
    M[..., 1:] = np.minimum(M[..., 1:], M[..., :-1] + lam)
    M[..., :-1] = np.minimum(M[..., :-1], M[..., 1:] + lam)
    return np.minimum(M, a.min(-1)[..., None] + tau)


@wrong("10.3", "quadratic")
def with_a_table(a, lam, tau):
    d = np.arange(a.shape[-1])
    return (a[..., None] + np.minimum(lam * abs(d - d[:, None]), tau)).min(axis=-2)


def heard(U, send):
    M = np.zeros(U.shape)
    for c in range(1, U.shape[1]):
        M[:, c] = send(U[:, c - 1] + M[:, c - 1])
    return M


@right("10.4")
def from_the_right(U, V, send):
    future = U + heard(U[:, ::-1], send)[:, ::-1]
    columns = [future[:, 0].argmin(axis=1)]
    for c in range(1, U.shape[1]):
        columns.append((future[:, c] + V[:, columns[-1]].T).argmin(axis=1))
    return np.column_stack(columns)


@right("10.4")
def row_by_row(U, V, send):
    result = []
    for row in U:
        known = [row[0]]
        for costs in row[1:]:
            known.append(costs + send(known[-1]))
        labels = [known.pop().argmin()]
        while known:
            labels.insert(0, (known.pop() + V[labels[0]]).argmin())
        result.append(labels)
    return result


wrong("10.4", "no-smoothness")(lambda U, V, send: U.argmin(axis=2))
wrong("10.4", "no-backtracking")(lambda U, V, send: (U + heard(U, send)).argmin(axis=2))
wrong("10.4", "ties")(lambda U, V, f: (U + heard(U, f) + heard(U[:, ::-1], f)[:, ::-1]).argmin(2))


@wrong("10.5", "pixel-loop")
def pixel_by_pixel(U, M, send, skip=(RIGHT, LEFT, BELOW, ABOVE), wrap=False, lower=1):
    new, (H, W, _) = np.zeros_like(M), U.shape
    for side, r, c in np.ndindex(4, H, W):
        a, b = [(r, c - 1), (r, c + 1), (r - 1, c), (r + 1, c)][side]
        if wrap or (0 <= a < H and 0 <= b < W):
            others = sum(M[k, a % H, b % W] for k in range(4) if k != skip[side])
            m = send(U[a % H, b % W] + others)
            new[side, r, c] = m - lower * m.min()
    return new


@right("10.5")
def sliced_before_sending(U, M, send):
    out, new = U + M.sum(0) - M, 0 * M
    new[LEFT][:, 1:], new[RIGHT][:, :-1] = send(out[RIGHT][:, :-1]), send(out[LEFT][:, 1:])
    new[ABOVE][1:], new[BELOW][:-1] = send(out[BELOW][:-1]), send(out[ABOVE][1:])
    return new - new.min(axis=3)[..., None]


@right("10.5")
def turned_four_ways(U, M, send):
    new = np.zeros(M.shape)
    turns = [np.asarray, np.fliplr, lambda x: x.swapaxes(0, 1), lambda x: x[::-1].swapaxes(0, 1)]
    for side, turn in enumerate(turns):
        for row, known in zip(turn(new[side]), turn(U + M.sum(axis=0) - M[side ^ 1])):
            sent = send(known[:-1])
            row[1:] = sent - sent.min(axis=1, keepdims=True)
    return new


wrong("10.5", "echo")(lambda *arguments: pixel_by_pixel(*arguments, skip=[None] * 4))
wrong("10.5", "wrong-side")(lambda *arguments: pixel_by_pixel(*arguments, skip=range(4)))
wrong("10.5", "no-unary")(lambda U, M, send: pixel_by_pixel(0 * U, M, send))
wrong("10.5", "wraparound")(lambda *arguments: pixel_by_pixel(*arguments, wrap=True))
wrong("10.5", "not-normalised")(lambda *arguments: pixel_by_pixel(*arguments, lower=0))


@right("10.6")
def block_by_block(U, pool=np.sum):
    rows, columns = (range(0, n, 2) for n in U.shape[:2])
    return [[pool(U[r : r + 2, c : c + 2], axis=(0, 1)) for c in columns] for r in rows]


@right("10.6")
def by_reduceat(U):
    U = np.add.reduceat(U, range(0, U.shape[0], 2), axis=0)
    return np.add.reduceat(U, range(0, U.shape[1], 2), axis=1)


wrong("10.6", "mean")(lambda U: block_by_block(U, np.mean))
wrong("10.6", "subsampled")(lambda U: U[::2, ::2])
wrong("10.6", "odd-size")(lambda U: U.reshape(len(U) // 2, 2, -1, 2, U.shape[2]).sum(axis=(1, 3)))


def enlarged(M):
    return np.kron(M, np.ones((1, 2, 2, 1)))


@right("10.7")
def recursively(U, levels, rounds, coarsen, update, enlarge=enlarged):
    M = np.zeros((4, *U.shape))
    if levels > 1:
        coarse = recursively(coarsen(U), levels - 1, rounds, coarsen, update, enlarge)
        M += enlarge(coarse)[:, : U.shape[0], : U.shape[1]]
    for _ in range(rounds):
        M = update(U, M)
    return M


@right("10.7")
def level_by_level(U, levels, rounds, coarsen, update):
    M = None
    for level in reversed(range(levels)):
        costs = U
        for _ in range(level):
            costs = coarsen(costs)
        r, c = np.indices(costs.shape[:2]) // 2
        M = np.zeros((4, *costs.shape)) if M is None else M[:, r, c]
        for _ in range(rounds):
            M = update(costs, M)
    return M


wrong("10.7", "not-inherited")(lambda *all: recursively(*all, enlarge=lambda M: 0 * enlarged(M)))
wrong("10.7", "level-too-many")(lambda U, levels, *rest: recursively(U, levels + 1, *rest))
wrong("10.7", "tiled")(lambda *all: recursively(*all, enlarge=lambda M: np.tile(M, (1, 2, 2, 1))))


wrong("10.2", "unknown-on-top")(lambda d, t, tol: (abs(d - t) > tol).sum() / np.isfinite(t).sum())
