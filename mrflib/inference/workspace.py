"""Working space for compiled loops, which for a few labels can live in registers."""

from typing import Any

import numba
import numpy as np
from numba.core import cgutils, types
from numba.extending import intrinsic, overload

# A model of this many edges repays compiling the kernels for its own number of labels, if few.
MANY_EDGES = 20_000
FEW_LABELS = 8


def width_for(n_edges: int, K: int) -> tuple:
    """Return an empty tuple, or one of length K.

    The length of a tuple is part of its type, so in the second case numba compiles a version of
    a kernel for that K alone, with its loops unrolled.
    """
    return (0,) * K if n_edges >= MANY_EDGES and K <= FEW_LABELS else ()


def vector(width: tuple, K: int) -> np.ndarray:
    """Return an unfilled (K,) array, which must not outlive the function that asks for it."""
    return np.empty(K)


@overload(vector, inline="always", strict=False)
def _compiled_vector(width: Any, K: Any) -> Any:
    if len(width):
        return lambda width, K: numba.carray(_stack_space(width), len(width))
    return lambda width, K: np.empty(K)


def _on_stack(_: Any, width: Any) -> Any:
    def allocate(context: Any, builder: Any, *_: Any) -> Any:
        return cgutils.alloca_once(builder, context.get_data_type(types.float64), len(width))

    return types.CPointer(types.float64)(width), allocate


_stack_space: Any = intrinsic(_on_stack)
