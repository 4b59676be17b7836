"""What an exercise declares: its inputs, its oracle, the mistakes it can name, and hints."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

Case = dict[str, Any]
"""The arguments of one call by name, in the order of the function's signature."""

Cases = Callable[[np.random.Generator], Iterable[Case]]


@dataclass(frozen=True)
class Mistake:
    """A misconception, and how to recognise it.

    With none of the optional fields, the exercise's `verify` names it by raising `Wrong`.

    Attributes
    ----------
    message : str
        What the student is told.
    change : dict, optional
        The mistake gives the right answer to a changed problem. Maps the name of an argument
        to a function of its value: ``{"gamma": lambda gamma: 2 * gamma}``.
    like : callable, optional
        ``like(**case)`` is what the mistake returns.
    symptom : callable, optional
        ``symptom(got, expected, **case)`` is true of the first case that fails. Symptoms are
        tried after every `change` and `like`, which have to fit all the cases.
    cases : callable, optional
        ``cases(rng)`` yields inputs, such as extreme ones, on which only this mistake fails.
        They are tried once the ordinary cases have passed.
    """

    message: str
    change: Mapping[str, Callable[[Any], Any]] | None = None
    like: Callable[..., Any] | None = None
    symptom: Callable[..., Any] | None = None
    cases: Cases | None = None


@dataclass(frozen=True)
class Exercise:
    """One code exercise.

    Attributes
    ----------
    id, title, function : str
        For example ``"2.1"``, ``"Probability of foreground"``, ``"prob_foreground"``.
    hints : list of str
        Two or three, in Markdown, from a nudge to nearly the answer.
    mistakes : dict
        Each `Mistake` under a short key that class reports count.
    cases : callable, optional
        ``cases(rng)`` yields inputs, smallest first.
    oracle : callable, optional
        ``oracle(**case)`` is a right answer: a number, an array, or a tuple of them.
    accept : callable, optional
        ``accept(got, expected, **case)`` replaces equality where several answers are right.
    normalise : callable, optional
        Is applied to each answer before comparing, for those defined up to a constant.
    verify : callable, optional
        ``verify(run, rng)`` tests a property or a distribution and raises `Wrong`.
        ``run(**case)`` calls the student's function.
    library : callable, optional
        Stands in for the student's function in demos. The default is the oracle.
    forbid : tuple of str
        Names of library functions that would do the work. mrflib's solvers always are.
    rtol, atol : float
        The tolerances of the comparison.
    """

    id: str
    title: str
    function: str
    hints: Sequence[str]
    mistakes: Mapping[str, Mistake]
    cases: Cases = lambda rng: ()
    oracle: Callable[..., Any] | None = None
    accept: Callable[..., Any] | None = None
    normalise: Callable[[Any], Any] | None = None
    verify: Callable[[Callable[..., Any], np.random.Generator], None] | None = None
    library: Callable[..., Any] | None = None
    forbid: tuple[str, ...] = ()
    rtol: float = 1e-6
    atol: float = 1e-9


@dataclass
class Wrong(Exception):
    """The finding that an answer is wrong.

    Attributes
    ----------
    mistake : str
        A key of the exercise's `mistakes`, or a general one such as ``"shape"``.
    message : str
        What the student is told. The default is the message of that mistake.
    case, expected, got
        The call that shows it.
    note : str
        What `expected` and `got` are, if they are not simply the return value.
    printed : str
        What the function printed during that call.
    """

    mistake: str
    message: str = ""
    case: Case | None = None
    expected: Any = None
    got: Any = None
    note: str = ""
    printed: str = ""
