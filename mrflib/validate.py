"""Argument checks. Each error names the argument, what was expected and what came."""

import numbers
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

Kind = TypeVar("Kind")


def array(name: str, value: ArrayLike, *shapes: tuple[int | str, ...]) -> np.ndarray:
    """Return a float copy of `value`, which has one of `shapes`. A letter is any length."""
    try:
        if value is None or np.iscomplexobj(value):
            raise TypeError("it is None" if value is None else "it is complex")
        result = np.array(value, dtype=float, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name}: expected an array of real numbers, but {error}") from None
    if shapes and not any(_fits(result.shape, shape) for shape in shapes):
        if shapes == ((),):
            raise ValueError(f"{name}: expected a single number, got shape {result.shape}")
        expected = " or ".join(str(shape).replace("'", "") for shape in shapes)
        raise ValueError(f"{name}: expected shape {expected}, got {result.shape}")
    return result


def _fits(actual: tuple[int, ...], shape: tuple[int | str, ...]) -> bool:
    return len(actual) == len(shape) and all(
        n > 0 if isinstance(wanted, str) else n == wanted for n, wanted in zip(actual, shape)
    )


def every(name: str, values: np.ndarray, good: np.ndarray, expected: str) -> None:
    """Raise unless `good` holds everywhere, pointing to the first entry where it does not."""
    if not good.all():
        where = np.argwhere(~good)[0].tolist()
        place = f" at index {where}" if where else ""
        raise ValueError(f"{name}: expected {expected}, got {values[tuple(where)]:g}{place}")


def costs(name: str, value: ArrayLike, *shapes: tuple[int | str, ...]) -> np.ndarray:
    """Like `array`, for costs: numbers or +inf."""
    result = array(name, value, *shapes)
    every(name, result, result > -np.inf, "costs that are finite or +inf")
    return result


def finite(name: str, value: ArrayLike, *shapes: tuple[int | str, ...]) -> np.ndarray:
    """Like `array`, for finite numbers."""
    result = array(name, value, *shapes)
    every(name, result, np.isfinite(result), "finite numbers")
    return result


def indices(name: str, value: ArrayLike, n: int, *shapes: tuple[int | str, ...]) -> np.ndarray:
    """Like `array`, for whole numbers in 0 ... n-1."""
    if isinstance(value, np.ndarray) and value.dtype.kind in "iu" and value.size:
        fits = not shapes or any(_fits(value.shape, shape) for shape in shapes)
        if fits and value.min() >= 0 and value.max() < n:  # the usual case, and much quicker
            return np.array(value, dtype=np.int64, order="C")
    result = array(name, value, *shapes)
    good = (result >= 0) & (result < n) & (result == np.floor(result))
    every(name, result, good, f"whole numbers from 0 to {n - 1}")
    return result.astype(np.int64)


def positive(name: str, value: float) -> float:
    """Return `value`, a finite number above zero, as a float."""
    number = finite(name, value, ())
    every(name, number, number > 0, "a number above 0")
    return float(number)


def count(name: str, value: int, least: int = 0) -> int:
    """Return `value`, an integer no smaller than `least`."""
    if not isinstance(value, numbers.Integral) or value < least:
        raise ValueError(f"{name}: expected an integer of at least {least}, got {value!r}")
    return int(value)


def non_negative(name: str, value: ArrayLike, *shapes: tuple[int | str, ...]) -> np.ndarray:
    """Like `finite`, for numbers of 0 or more."""
    result = finite(name, value, *dict.fromkeys(shapes))
    every(name, result, result >= 0, "numbers of 0 or more")
    return result


def instance(name: str, value: Kind, kind: type[Kind]) -> Kind:
    """Return `value`, which is a `kind`."""
    if not isinstance(value, kind):
        raise ValueError(f"{name}: expected a {kind.__name__}, got {type(value).__name__}")
    return value
