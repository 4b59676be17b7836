import math

import numpy as np
import scipy

from . import right, wrong


@right("0.1")
def padded(image):
    p = np.pad(image, 1)
    return p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:]


@right("0.1")
def nested_lists(image):
    H, W = image.shape
    around = lambda r, c: [(r - 1, c), (r + 1, c), (r, c - 1), (r, c + 1)]
    total = lambda r, c: sum(image[p] for p in around(r, c) if 0 <= p[0] < H and 0 <= p[1] < W)
    return [[total(r, c) for c in range(W)] for r in range(H)]


@wrong("0.1", "wraparound")
def rolled(image):
    return sum(np.roll(image, shift, axis) for shift in (1, -1) for axis in (0, 1))


@wrong("0.1", "negative-index")
def guards_only_the_far_side(image):
    total = np.zeros(image.shape)
    for r, c in np.ndindex(image.shape):
        for a, b in [(r - 1, c), (r + 1, c), (r, c - 1), (r, c + 1)]:
            if a < image.shape[0] and b < image.shape[1]:
                total[r, c] += image[a, b]
    return total


@wrong("0.1", "self-included")
def starts_from_a_copy(image):
    return image + padded(image)


@wrong("0.1", "diagonals")
def eight(image):
    return scipy.ndimage.convolve(image, np.ones((3, 3)), mode="constant") - image


@wrong("0.1", "directions")
def right_and_below(image):
    p = np.pad(image, 1)
    return p[2:, 1:-1] + p[1:-1, 2:]


@right("0.2")
def pure_python(a):
    return max(a) + math.log(sum(math.exp(x - max(a)) for x in a))


@right("0.2")
def pairwise(a):
    return np.logaddexp.reduce(a)


@wrong("0.2", "overflow")
def naive(a):
    return np.log(np.exp(a).sum())


@wrong("0.2", "overflow")
def shifts_by_the_smallest(a):
    return min(a) + math.log(sum(math.exp(x - min(a)) for x in a))


@wrong("0.2", "shift-lost")
def forgets_to_add_back(a):
    return np.log(np.exp(a - a.max()).sum())


@wrong("0.2", "shift-twice")
def forgets_to_subtract(a):
    return a.max() + np.log(np.exp(a).sum())


@wrong("0.2", "no-log")
def plain_sum(a):
    return np.exp(a).sum()


@wrong("0.2", "library")
def from_scipy(a):
    return scipy.special.logsumexp(a)
