"""What a chapter calls: `check` an answer, ask for a `hint`, `pick` a function for a demo."""

import functools
import importlib
import os
import pkgutil
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
from IPython.display import display

from ..paths import ROOT
from . import chapters, verdict
from .exercise import Exercise, Mistake, Wrong
from .judge import judge

__all__ = ["CheckFailed", "Exercise", "Mistake", "Wrong", "check", "exercises", "hint", "pick"]

_checked: dict[str, tuple[Callable[..., Any], bool]] = {}
_hints_given: Counter[str] = Counter()


class CheckFailed(AssertionError):
    """Raised by a failing check during grading."""


def exercises() -> dict[str, Exercise]:
    """Return every code exercise of the course, by its id."""
    names = sorted(module.name for module in pkgutil.iter_modules(chapters.__path__))
    return {e.id: e for name in names if name[2:].isdigit() for e in _chapter(name)}


def _chapter(name: str) -> list[Exercise]:
    return importlib.import_module(f"{chapters.__name__}.{name}").EXERCISES


def _find(exercise: str | Exercise) -> Exercise:
    if isinstance(exercise, Exercise):
        return exercise
    name = f"ch{str(exercise).partition('.')[0]:0>2}"
    known = name in (module.name for module in pkgutil.iter_modules(chapters.__path__))
    for candidate in _chapter(name) if known else ():
        if candidate.id == str(exercise):
            return candidate
    raise ValueError(f'exercise: expected the id of a code exercise, like "2.1", got {exercise!r}')


def check(exercise: str | Exercise, function: Callable[..., Any], hidden: bool = False) -> None:
    """Test an answer and show the verdict, with a diagnosis if it is wrong.

    A failure raises `CheckFailed` only under nbgrader or if ``MRF_STRICT`` is set, so that
    "Run All" reaches the end of an unfinished chapter.

    Parameters
    ----------
    exercise : str or Exercise
        An id such as ``"2.1"``, or the declaration of an exercise of your own.
    function : callable
        The answer.
    hidden : bool
        Draw other inputs, from the seed in ``MRF_CLASS_SEED``, and do not show them.
    """
    exercise = _find(exercise)
    wrong = judge(exercise, function, os.environ.get("MRF_CLASS_SEED", "public") if hidden else "")
    _checked[exercise.id] = function, wrong is None
    text = verdict.describe(exercise, wrong, hidden)
    record = {
        "exercise": exercise.id,
        "passed": wrong is None,
        "hidden": hidden,
        "mistake": wrong.mistake if wrong else None,
        "message": (verdict.public_message(wrong) if hidden else wrong.message) if wrong else "",
    }
    bundle = {"text/plain": text, "text/html": verdict.as_html(text)}
    display(bundle, raw=True, metadata={"mrf": record})
    if wrong and (os.environ.get("NBGRADER_EXECUTION") or os.environ.get("MRF_STRICT")):
        raise CheckFailed(text)
    if wrong and not hidden:
        verdict.draw(wrong)


def hint(exercise: str | Exercise, number: int | None = None) -> None:
    """Show the next hint for an exercise, along with the earlier ones.

    Parameters
    ----------
    exercise : str or Exercise
        An id such as ``"2.1"``.
    number : int, optional
        Show the hints up to this one instead.
    """
    exercise = _find(exercise)
    total = len(exercise.hints)
    _hints_given[exercise.id] += 1
    shown = min(max(_hints_given[exercise.id] if number is None else number, 1), total)
    lines = [f"**Hint {k + 1} of {total}.** {exercise.hints[k]}" for k in range(shown)]
    if shown < total:
        lines.append(f'Still stuck? Run `hint("{exercise.id}")` again.')
    elif (ROOT / "solutions").is_dir():
        lines.append("That was the last hint. The course's `solutions` folder has a worked answer.")
    else:
        lines.append("That was the last hint. Try the check's smallest case with pen and paper.")
    text = "\n\n".join(lines)
    display({"text/plain": text, "text/markdown": text}, raw=True)


def pick(exercise: str | Exercise, function: Callable[..., Any]) -> Callable[..., Any]:
    """Return `function` if it passes its check and the library's if not, and say which.

    Demos call this, so that they work from the start and run your code once it is right.
    """
    exercise = _find(exercise)
    latest, passed = _checked.get(exercise.id, (None, False))
    if latest is not function:
        passed = judge(exercise, function) is None
        _checked[exercise.id] = function, passed
    if not passed:
        print(
            f"Running the library's {exercise.function}. "
            f"Once check {exercise.id} passes, run this cell again to use yours."
        )
        stand_in = exercise.library or exercise.oracle
        assert stand_in, "an exercise without an oracle needs a library function for its demos"
        return stand_in

    print(f"Running your {exercise.function}.")
    case = next(iter(exercise.cases(np.random.default_rng(0))), None)
    example = exercise.oracle(**case) if exercise.oracle and case else None

    @functools.wraps(function)
    def yours(*arguments: Any, **named: Any) -> Any:
        with np.errstate(all="ignore"):
            return _like(function(*arguments, **named), example)

    return yours


def _like(value: Any, example: Any) -> Any:
    """Give a right answer the oracle's types: a check accepts lists, and labels as floats."""
    if isinstance(example, tuple):
        return tuple(_like(*pair) for pair in zip(value, example))
    array = np.asarray(value)
    if example is None:
        return array[()]
    whole = np.asarray(example).dtype.kind in "biu" and np.array_equal(array, array.astype(int))
    return array.astype(np.asarray(example).dtype if whole else float, copy=False)[()]
