"""Checks of an argument's sign and type, with errors in the manner of `validate`."""

from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from . import validate

Kind = TypeVar("Kind")


def non_negative(name: str, value: ArrayLike, *shapes: tuple[int | str, ...]) -> np.ndarray:
    """Like `validate.finite`, for numbers of 0 or more."""
    result = validate.finite(name, value, *dict.fromkeys(shapes))
    validate.every(name, result, result >= 0, "numbers of 0 or more")
    return result


def instance(name: str, value: Kind, kind: type[Kind]) -> Kind:
    """Return `value`, which is a `kind`."""
    if not isinstance(value, kind):
        raise ValueError(f"{name}: expected a {kind.__name__}, got {type(value).__name__}")
    return value
