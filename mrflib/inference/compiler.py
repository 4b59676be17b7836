"""How the kernels are compiled, and what lets numba make them fast.

No algorithm lives here. To read the kernels, take `vector` as ``np.empty(K)``, `fixed` as doing
nothing, and `least` and `most` as `min` and `max`.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, overload
from numpy.lib.stride_tricks import as_strided

from .caching import look_after_cache

look_after_cache()

_OPTIONS: dict[str, Any] = {
    "cache": True,
    "error_model": "numpy",
    "fastmath": {"contract", "nsz", "nnan"},  # lets minima be vectorised, and keeps +inf as it is
    "no_cfunc_wrapper": True,
    "nogil": True,
}
compiled = numba.njit(**_OPTIONS)
# Kernels allocate nothing, so they can do without reference counts, which would double their time.
_INLINED: dict[str, Any] = _OPTIONS | {"forceinline": True, "_nrt": False}
inlined: Any = numba.njit(**_INLINED)
# To vectorise a sum is to rearrange it. That can turn costs of +inf into NaN, so keep it from them.
_REARRANGED: dict[str, Any] = _INLINED | {"fastmath": _OPTIONS["fastmath"] | {"reassoc"}}
inlined_finite: Any = numba.njit(**_REARRANGED)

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
    if len(width):  # on the stack, from where it can move into registers
        return lambda width, K: numba.carray(_stack_space(width), len(width))
    return lambda width, K: np.empty(K)


def fixed(rows: np.ndarray, width: tuple) -> np.ndarray:
    """Return the same C-ordered (n, K) floats, with the step between rows a constant if K is."""
    return rows


@overload(fixed, strict=False, jit_options={"forceinline": True})
def _compiled_fixed(rows: Any, width: Any) -> Any:
    if K := len(width):
        return lambda rows, width: as_strided(rows, (len(rows), K), (8 * K, 8))
    return lambda rows, width: rows


def _on_stack(_: Any, width: Any) -> Any:
    def allocate(context: Any, builder: Any, *_: Any) -> Any:
        return cgutils.alloca_once(builder, context.get_data_type(types.float64), len(width))

    return types.CPointer(types.float64)(width), allocate


def _instruction(name: str) -> Any:
    """Return an LLVM operation on two floats, as a function for compiled code."""

    def typed(_: Any, a: Any, b: Any) -> Any:
        def call(context: Any, builder: Any, signature: Any, pair: Any) -> Any:
            real = pair[0].type
            kind = ir.FunctionType(real, [real, real])
            return builder.call(builder.module.declare_intrinsic(name, [real], kind), pair)

        return types.float64(types.float64, types.float64), call

    return intrinsic(typed)


_stack_space: Any = intrinsic(_on_stack)
# numba's own min and max are a comparison and a choice, and a running one is never vectorised.
least, most = _instruction("llvm.minnum"), _instruction("llvm.maxnum")
