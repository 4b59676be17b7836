"""Finding a labelling of finite energy, for a sampler to start from."""

from typing import Any

import numba
import numpy as np
from numpy.typing import ArrayLike

from .. import validate
from ..models import NoLabellingError, PairwiseMRF
from .neighbours import Neighbours, neighbours

_PATIENCE = 10**7  # labels that may be struck out and put back before the search gives up
_FOUND, _IMPOSSIBLE, _GAVE_UP = range(3)


def feasible_labelling(
    model: PairwiseMRF, init: ArrayLike | None, rng: np.random.Generator
) -> np.ndarray:
    """Return (N,) labels of finite energy: `init` or random ones, changed where forbidden.

    On a chain or tree this always succeeds if it can. With loops and forbidden pairs the
    problem is NP-complete, and the search may give up with a ValueError.
    """
    N, K = model.unary.shape
    allowed = model.unary < np.inf
    if init is None:
        x = rng.integers(K, size=(N,))
    else:
        x = validate.indices("init", init, K, model.shape).ravel()
    if not allowed.all():
        if not allowed.any(axis=1).all():
            raise NoLabellingError
        bad = np.flatnonzero(~allowed[np.arange(N), x])
        x[bad] = np.where(allowed[bad], rng.random((len(bad), K)), -1).argmax(axis=1)

    if np.isinf(model.pairwise).any() and model.energy(x.reshape(model.shape)) == np.inf:
        outcome = _search(neighbours(model), allowed, x, _PATIENCE)
        if outcome == _IMPOSSIBLE:
            raise NoLabellingError
        if outcome == _GAVE_UP:
            raise ValueError(
                "init: expected a labelling of finite energy to start from, as the search for "
                "one gave up. There may be none. On a small model, exact_map(model) will tell."
            )
        x = allowed.argmax(axis=1)
    return x.astype(np.uint32)


@numba.njit(cache=True)
def _search(graph: Neighbours, allowed: np.ndarray, wish: np.ndarray, patience: int) -> int:
    """Narrow `allowed` (N, K) to one label a node by backtracking, trying `wish` first."""
    N, K = allowed.shape
    struck = np.empty(N * K, np.int64)  # labels struck out so far, as node * K + label
    mark = np.empty(N, np.int64)  # how many had been struck before each node chose
    tries = np.zeros(N + 1, np.int64)
    count: Any = np.int64(0)  # a bare 0 has a type of its own, and would compile twice
    for node in range(N):
        count = _propagate(graph, allowed, node, struck, count)
        if count < 0:
            return _IMPOSSIBLE
    node = 0 * count
    while 0 <= node < N and patience > 0:
        if tries[node] == 0:
            mark[node] = count
        while count > mark[node]:
            count -= 1
            patience -= 1
            allowed[struck[count] // K, struck[count] % K] = True
        if tries[node] == K:
            tries[node] = 0
            node -= 1
            continue
        label = (wish[node] + tries[node]) % K
        tries[node] += 1
        if allowed[node, label]:
            for k in range(K):
                if k != label and allowed[node, k]:
                    allowed[node, k] = False
                    struck[count] = node * K + k
                    count += 1
            count = _propagate(graph, allowed, node, struck, count)
            if count < 0:
                count = -count
            else:
                node += 1
    return _FOUND if node == N else _IMPOSSIBLE if node < 0 else _GAVE_UP


@numba.njit(cache=True)
def _propagate(
    graph: Neighbours, allowed: np.ndarray, node: int, struck: np.ndarray, count: int
) -> int:
    """Strike out labels that no label of a neighbour permits, spreading out from `node`.

    Return the new length of `struck`, negated if some node has lost all its labels.
    """
    K = allowed.shape[1]
    done = count
    while True:
        for n in range(graph.start[node], graph.start[node + 1]):
            other = graph.node[n]
            alive = False
            for l in range(K):
                if allowed[other, l]:
                    for k in range(K):
                        if allowed[node, k] and graph.tables[graph.table[n], l, k] < np.inf:
                            alive = True
                            break
                    else:
                        allowed[other, l] = False
                        struck[count] = other * K + l
                        count += 1
            if not alive:
                return -count
        if done == count:
            return count
        node = struck[done] // K
        while done < count and struck[done] // K == node:
            done += 1
