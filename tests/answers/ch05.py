import itertools

import numpy as np

from . import right, wrong

LEFT, RIGHT, ABOVE, BELOW = range(4)
SIDES = [(LEFT, RIGHT, 0, -1), (RIGHT, LEFT, 0, 1), (ABOVE, BELOW, -1, 0), (BELOW, ABOVE, 1, 0)]


def normalised(x):
    return x / x.sum(axis=-1, keepdims=True)


def wrong_round(mistake):
    """Exercises 5.2 and 5.3 ask for the same messages, so they share their wrong answers."""
    return lambda function: wrong("5.2", mistake)(wrong("5.3", mistake)(function))


@right("5.1")
def written_out(phi, m):
    return normalised(phi * m[LEFT] * m[RIGHT] * m[ABOVE] * m[BELOW])


@right("5.1")
def pixel_by_pixel(phi, m):
    H, W, _ = phi.shape
    return [[normalised(phi[r, c] * m[:, r, c].prod(0)) for c in range(W)] for r in range(H)]


@wrong("5.1", "unary-omitted")
def messages_only(phi, m):
    return normalised(m.prod(0))


@wrong("5.1", "unary-twice")
def evidence_again(phi, m):
    return normalised(phi * written_out(phi, m))


@wrong("5.1", "messages-added")
def adds_messages(phi, m):
    return normalised(phi * m.sum(0))


@wrong("5.1", "three-sides")
def range_of_three(phi, m):
    return normalised(phi * m[:3].prod(0))


@wrong("5.1", "not-normalised")
def normalises_the_image(phi, m):
    return phi * m.prod(0) / (phi * m.prod(0)).sum()


@right("5.2")
@wrong("5.3", "pixel-loop")
def each_recipient(phi, psi, m, in_place=False):
    H, W, K = phi.shape
    new = m.copy()
    source = new if in_place else m
    for r, c, (side, back, dr, dc) in itertools.product(range(H), range(W), SIDES):
        if 0 <= r + dr < H and 0 <= c + dc < W:
            h = phi[r + dr, c + dc] * np.delete(source[:, r + dr, c + dc], back, axis=0).prod(0)
            new[side, r, c] = normalised(h @ psi if dr + dc < 0 else psi @ h)
    return new


def slices(h, forward, backward, fill=1.0, product=np.matmul):
    """Send h[side], which is what each pixel has to tell its neighbour on that side."""
    new = np.full(h.shape, fill)
    new[LEFT, :, 1:] = normalised(product(h[RIGHT, :, :-1], forward))
    new[RIGHT, :, :-1] = normalised(product(h[LEFT, :, 1:], backward))
    new[ABOVE, 1:] = normalised(product(h[BELOW, :-1], forward))
    new[BELOW, :-1] = normalised(product(h[ABOVE, 1:], backward))
    return new


@right("5.2")
@right("5.3")
def divides_the_belief(phi, psi, m):
    return slices(written_out(phi, m) / m, psi, psi.T, 1 / len(psi))


@wrong_round("wraparound")
def rolls(phi, psi, m):
    h = phi * m.prod(0) / m
    sent = [h[back] @ (psi if dr + dc < 0 else psi.T) for _, back, dr, dc in SIDES]
    moved = [np.roll(sent[side], (-dr, -dc), (0, 1)) for side, _, dr, dc in SIDES]
    return normalised(np.array(moved))


@right("5.3")
def rolls_and_mends_the_border(phi, psi, m):
    new = rolls(phi, psi, m)
    new[LEFT, :, 0] = new[RIGHT, :, -1] = new[ABOVE, 0] = new[BELOW, -1] = 1 / len(psi)
    return new.tolist()


@right("5.3")
def row_by_row(phi, psi, m):
    h, new = phi * m.prod(0) / m, np.ones(m.shape)
    for r in range(1, phi.shape[0]):
        new[ABOVE, r] = np.einsum("ck,kl->cl", h[BELOW, r - 1], psi)
        new[BELOW, r - 1] = np.einsum("cl,kl->ck", h[ABOVE, r], psi)
    for c in range(1, phi.shape[1]):
        new[LEFT, :, c] = np.einsum("rk,kl->rl", h[RIGHT, :, c - 1], psi)
        new[RIGHT, :, c - 1] = np.einsum("rl,kl->rk", h[LEFT, :, c], psi)
    return normalised(new)


@wrong_round("own-message")
def sends_the_belief(phi, psi, m):
    return normalised(slices(np.array([written_out(phi, m)] * 4), psi, psi.T))


@wrong_round("unary-omitted")
def relays_only(phi, psi, m):
    return normalised(slices(m.prod(0) / m, psi, psi.T))


@wrong_round("unary-twice")
def belief_times_evidence(phi, psi, m):
    return normalised(slices(phi * written_out(phi, m) / m, psi, psi.T))


@wrong_round("transposed")
def transposed(phi, psi, m):
    return divides_the_belief(phi, psi.T, m)


@wrong_round("never-transposed")
def table_on_the_right(phi, psi, m):
    return normalised(slices(phi * m.prod(0) / m, psi, psi))


@wrong_round("always-transposed")
def table_on_the_left(phi, psi, m):
    return normalised(slices(phi * m.prod(0) / m, psi.T, psi.T))


@wrong_round("max-product")
def maximises(phi, psi, m):
    best = lambda h, table: (h[..., None] * table).max(axis=-2)
    return normalised(slices(phi * m.prod(0) / m, psi, psi.T, product=best))


@wrong_round("border")
def zeros_at_the_border(phi, psi, m):
    return slices(phi * m.prod(0) / m, psi, psi.T, 0.0)


@wrong_round("not-normalised")
def normalises_over_sides(phi, psi, m):
    new = divides_the_belief(phi, psi, m)
    return new / new.sum()


@wrong_round("stored-at-sender")
def keeps_what_it_sends(phi, psi, m):
    h = phi * m.prod(0) / m
    return normalised(np.array([h[LEFT] @ psi.T, h[RIGHT] @ psi, h[ABOVE] @ psi.T, h[BELOW] @ psi]))


@wrong_round("not-parallel")
def reads_what_it_wrote(phi, psi, m):
    return each_recipient(phi, psi, m, in_place=True)


@right("5.4")
def by_ratio(old, new):
    return np.abs(np.log(new / old)).max()


@right("5.4")
def entry_by_entry(old, new):
    return max(abs(np.log(a) - np.log(b)) for a, b in zip(old.flat, new.flat))


@wrong("5.4", "probabilities")
def no_logarithm(old, new):
    return abs(old - new).max()


@wrong("5.4", "rises-only")
def absolute_value_last(old, new):
    return abs(np.max(np.log(new) - np.log(old)))


@wrong("5.4", "falls-only")
def no_absolute_value(old, new):
    return np.max(np.log(old) - np.log(new))


@wrong("5.4", "mean")
def mean_change(old, new):
    return abs(np.log(old / new)).mean()


@wrong("5.4", "sum")
def total_change(old, new):
    return abs(np.log(old / new)).sum()


@right("5.5")
def part_of_the_step(old, new, damping):
    return normalised(old * (new / old) ** (1 - damping))


@right("5.5")
def mixes_costs(old, new, damping):
    return normalised(np.exp(damping * np.log(old) + (1 - damping) * np.log(new))).tolist()


@wrong("5.5", "reversed")
def as_a_step_size(old, new, damping):
    return part_of_the_step(new, old, damping)


@wrong("5.5", "always-half")
def geometric_mean(old, new, damping):
    return normalised(np.sqrt(old * new))


@wrong("5.5", "arithmetic")
def mixes_probabilities(old, new, damping):
    return new + damping * (old - new)


@wrong("5.5", "not-normalised")
def powers_only(old, new, damping):
    return old**damping * new ** (1 - damping)


@right("5.6")
def while_loop(update, residual, damp, shape, damping, tol, max_rounds, start=None):
    m, changes = normalised(np.ones(shape)) if start is None else start, []
    while len(changes) < max_rounds and (not changes or changes[-1] > tol):
        new = update(m)
        changes.append(residual(m, new))
        m = damp(m, new, damping)
    return m, changes


@right("5.6")
def fills_an_array(update, residual, damp, shape, damping, tol, max_rounds):
    m, changes = np.ones(shape) / shape[-1], np.zeros(max_rounds)
    for n in range(max_rounds):
        changes[n], m = residual(update(m), m), damp(old=m, new=update(m), damping=damping)
        if changes[n] <= tol:
            return [m, changes[: n + 1]]
    return [m, changes]


@wrong("5.6", "zero-start")
def starts_at_zero(update, residual, damp, shape, *settings):
    return while_loop(update, residual, damp, shape, *settings, start=np.zeros(shape))


@wrong("5.6", "start-not-normalised")
def starts_at_one(update, residual, damp, shape, *settings):
    return while_loop(update, residual, damp, shape, *settings, start=np.ones(shape))


@wrong("5.6", "damping-ignored")
def undamped(update, residual, damp, *settings):
    return while_loop(update, residual, lambda old, new, _: new, *settings)


@wrong("5.6", "damping-reversed")
def new_first(update, residual, damp, *settings):
    return while_loop(update, residual, lambda old, new, d: damp(new, old, d), *settings)


@wrong("5.6", "residual-after-damping")
def measures_the_damped_step(update, residual, damp, shape, damping, *limits):
    damped = lambda m: damp(m, update(m), damping)
    return while_loop(damped, residual, damp, shape, 0, *limits)


@wrong("5.6", "last-step-lost")
def breaks_before_damping(update, residual, damp, shape, damping, tol, max_rounds):
    unless_done = lambda old, new, d: old if residual(old, new) <= tol else damp(old, new, d)
    return while_loop(update, residual, unless_done, shape, damping, tol, max_rounds)


@wrong("5.6", "never-stops")
def no_test(update, residual, damp, shape, damping, tol, max_rounds):
    return while_loop(update, residual, damp, shape, damping, -np.inf, max_rounds)


@wrong("5.6", "extra-round")
def counts_from_zero(update, residual, damp, shape, damping, tol, max_rounds):
    return while_loop(update, residual, damp, shape, damping, tol, max_rounds + 1)


@wrong("5.6", "strict")
def below_tol(update, residual, damp, shape, damping, tol, max_rounds):
    return while_loop(update, residual, damp, shape, damping, np.nextafter(tol, -1), max_rounds)


@wrong_round("wrong-side")
def divides_by_the_same_side(phi, psi, m):
    return slices(written_out(phi, m) / m[[RIGHT, LEFT, BELOW, ABOVE]], psi, psi.T, 1 / len(psi))
