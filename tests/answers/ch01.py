import math

import numpy as np

import mrflib as mrf

from . import right, wrong
from .ch00 import padded, rolled


@right("1.1")
def every_pixel_then_halve(s, gamma):
    return -gamma * (s * padded(s)).sum() / 2


@right("1.1")
def loops(s, gamma):
    total = 0
    for r, c in np.ndindex(s.shape):
        total += s[r, c] * s[r + 1, c] if r + 1 < len(s) else 0
        total += s[r, c] * s[r, c + 1] if c + 1 < len(s[0]) else 0
    return -gamma * total


@wrong("1.1", "edges-twice")
def every_pixel(s, gamma):
    return -gamma * (s * padded(s)).sum()


@wrong("1.1", "edges-halved")
def halves_needlessly(s, gamma):
    return loops(s, gamma) / 2


@wrong("1.1", "sign")
def no_minus(s, gamma):
    return -loops(s, gamma)


@wrong("1.1", "gamma-ignored")
def no_gamma(s, gamma):
    return loops(s, 1)


@wrong("1.1", "wraparound")
def rolls(s, gamma):
    return -gamma * (s * rolled(s)).sum() / 2


@wrong("1.1", "horizontal-only")
def rows_only(s, gamma):
    return -gamma * (s[:, 1:] * s[:, :-1]).sum()


@wrong("1.1", "vertical-only")
def columns_only(s, gamma):
    return -gamma * (s[1:] * s[:-1]).sum()


@wrong("1.1", "last-row-and-column")
def stops_short(s, gamma):
    return -gamma * (s[:-1, :-1] * (s[1:, :-1] + s[:-1, 1:])).sum()


@wrong("1.1", "agreements-only")
def counts_equal(s, gamma):
    return -gamma * ((s[1:] == s[:-1]).sum() + (s[:, 1:] == s[:, :-1]).sum())


@wrong("1.1", "library")
def asks_the_model(s, gamma):
    return mrf.ising(np.zeros(s.shape), gamma, 0).energy((s + 1) // 2)


@right("1.2")
def by_norm(s, image, eta):
    return eta * np.linalg.norm(image - s) ** 2


@right("1.2")
def by_pixel(s, image, eta):
    return sum(eta * (a - b) ** 2 for a, b in zip(image.flat, s.flat))


@wrong("1.2", "eta-ignored")
def no_eta(s, image, eta):
    return ((image - s) ** 2).sum()


@wrong("1.2", "sign")
def minus_as_in_the_prior(s, image, eta):
    return -eta * ((image - s) ** 2).sum()


@wrong("1.2", "mean")
def mean_square(s, image, eta):
    return eta * ((image - s) ** 2).mean()


@wrong("1.2", "square-of-sum")
def misplaced_bracket(s, image, eta):
    return eta * np.sum(image - s) ** 2


@wrong("1.2", "absolute")
def absolute(s, image, eta):
    return eta * abs(image - s).sum()


@right("1.3")
def through_log_z(energies, T):
    return np.exp(-energies / T - np.logaddexp.reduce(-energies / T))


@right("1.3")
def as_a_list(energies, T):
    weights = [math.exp((min(energies) - e) / T) for e in energies]
    return [w / sum(weights) for w in weights]


@wrong("1.3", "sign")
def softmax_of_energy(energies, T):
    return through_log_z(-energies, T)


@wrong("1.3", "T-ignored")
def no_temperature(energies, T):
    return through_log_z(energies, 1)


@wrong("1.3", "T-multiplied")
def as_inverse_temperature(energies, T):
    return through_log_z(energies * T, 1)


@wrong("1.3", "not-normalised")
def weights_only(energies, T):
    return np.exp(-energies / T)


@wrong("1.3", "overflow")
def unshifted(energies, T):
    return np.exp(-energies / T) / np.exp(-energies / T).sum()


@wrong("1.3", "overflow")
def shifted_by_the_highest(energies, T):
    return unshifted(energies - energies.max(), T)


@right("1.4")
def contracted(labellings, probabilities):
    return np.einsum("m,mhw->hw", probabilities, labellings == 1)


@right("1.4")
def pixel_by_pixel(labellings, probabilities):
    _, H, W = labellings.shape
    return [[probabilities[labellings[:, r, c] > 0].sum() for c in range(W)] for r in range(H)]


@wrong("1.4", "mean-spin")
def weighted_spins(labellings, probabilities):
    return np.tensordot(probabilities, labellings, 1)


@wrong("1.4", "background")
def background(labellings, probabilities):
    return np.tensordot(probabilities, labellings < 0, 1)


@wrong("1.4", "unweighted")
def counts(labellings, probabilities):
    return (labellings == 1).mean(axis=0)


@wrong("1.4", "mean")
def mean_for_sum(labellings, probabilities):
    return ((labellings == 1) * probabilities[:, None, None]).mean(axis=0)


@right("1.5")
def along_the_axis(joint, i):
    return np.apply_along_axis(lambda row: row / row.sum(), i, joint)


@right("1.5")
def axis_to_the_front(joint, i):
    moved = np.moveaxis(joint, i, 0)
    return np.moveaxis(moved / sum(moved), 0, i)


@wrong("1.5", "reversed")
def sums_the_rest(joint, i):
    return joint / joint.sum(axis=tuple(set(range(joint.ndim)) - {i}), keepdims=True)


@wrong("1.5", "axes-misaligned")
def no_keepdims(joint, i):
    return joint / np.sum(joint, axis=i)


@wrong("1.5", "first-axis")
def first_axis(joint, i):
    return joint / (joint[0] + joint[1])


@wrong("1.5", "last-axis")
def last_axis(joint, i):
    return joint / joint.sum(axis=-1, keepdims=True)


@wrong("1.5", "joint")
def sums_everything(joint, i):
    return joint / joint.sum()


@right("1.6")
def broadcast(image, gamma, eta):
    spins = np.array([-1, 1])
    return eta * (image[:, :, None] - spins) ** 2, -gamma * np.outer(spins, spins)


@right("1.6")
def written_out(image, gamma, eta):
    unary = [[[eta * (x + 1) ** 2, eta * (x - 1) ** 2] for x in row] for row in image]
    return [unary, [[-gamma, gamma], [gamma, -gamma]]]


@wrong("1.6", "labels-swapped")
def foreground_first(image, gamma, eta):
    return eta * (image[:, :, None] - [1, -1]) ** 2, broadcast(image, gamma, eta)[1]


@wrong("1.6", "labels-for-spins")
def zero_and_one(image, gamma, eta):
    return eta * (image[:, :, None] - [0, 1]) ** 2, -gamma * np.outer([0, 1], [0, 1])


@wrong("1.6", "sign")
def agreement_costs(image, gamma, eta):
    return broadcast(image, gamma, eta)[0], gamma * (2 * np.eye(2) - 1)


@wrong("1.6", "eta-ignored")
def unweighted_data(image, gamma, eta):
    return broadcast(image, gamma, 1)


@wrong("1.6", "potentials")
def exponentiated(image, gamma, eta):
    unary, pairwise = broadcast(image, gamma, eta)
    return np.exp(-unary), np.exp(-pairwise)


@wrong("1.6", "shifted")
def potts(image, gamma, eta):
    return broadcast(image, gamma, eta)[0], 2 * gamma * (1 - np.eye(2))


@wrong("1.6", "half-gap")
def potts_table(image, gamma, eta):
    return eta * (image[..., None] - [-1, 1]) ** 2, gamma * (1 - np.eye(2))
