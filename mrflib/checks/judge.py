"""Comparing an answer with the oracle, and finding the misconception that explains it."""

import zlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .exercise import Case, Exercise, Mistake, Wrong
from .running import Runner

_FATAL = ("not-attempted", "timeout", "library")


class _Trial(NamedTuple):
    """One call: `got` is None if it gave no numbers, and `fault` is None if it was right."""

    case: Case
    expected: Any
    got: Any
    fault: Wrong | None


def judge(exercise: Exercise, function: Callable[..., Any], seed: str = "") -> Wrong | None:
    """Return what is wrong with `function` on the inputs that `seed` draws, or None."""
    rng = np.random.default_rng([zlib.crc32(exercise.id.encode()), *seed.encode()])
    run = Runner(exercise, function)
    try:
        with run.guarded():
            trials = [_try(exercise, run, case) for case in exercise.cases(rng)]
            if any(trial.fault for trial in trials):
                raise _diagnose(exercise, trials)
            for key, mistake in exercise.mistakes.items():
                for case in mistake.cases(rng) if mistake.cases else ():
                    trial = _try(exercise, run, case)
                    if trial.fault and (mistake.symptom is None or _shows(mistake, trial)):
                        raise replace(trial.fault, mistake=key, message="")
                    if trial.fault:
                        raise trial.fault
            if exercise.verify:
                exercise.verify(run, rng)
    except Wrong as wrong:
        return _as_shown(exercise, wrong)
    return None


def _as_shown(exercise: Exercise, wrong: Wrong) -> Wrong:
    """Add the message, and hide differences of scale that the exercise allows."""
    wrong = replace(wrong, message=wrong.message or exercise.mistakes[wrong.mistake].message)
    if exercise.normalise and wrong.got is not None and wrong.expected is not None:
        expected, got = map(exercise.normalise, (wrong.expected, wrong.got))
        return replace(wrong, expected=expected, got=got, note="Both are shown normalised.")
    return wrong


def numbers(got: Any, example: Any, case: Case) -> Any:
    """Return `got` as floats, or raise `Wrong` unless they have the form of `example`."""
    got = _floats(got, example, case)
    for part, (yours, right) in enumerate(zip(_parts(got), _parts(example)), start=1):
        what = f"Value {part} of your answer" if isinstance(example, tuple) else "Your answer"
        if yours.shape != np.shape(right):
            message = f"{what} is {_form(yours)}, but it should be {_form(right)}."
            raise Wrong("shape", message, case)
        if np.isnan(yours).any():
            message = f"{what} contains NaN. Look for 0/0, inf - inf, or the log of a negative."
            raise Wrong("nan", message, case, example, got)
    return got


def _floats(got: Any, example: Any, case: Case) -> Any:
    if isinstance(example, tuple):
        sized = isinstance(got, tuple | list) or np.ndim(got) > 0
        if not sized or len(got) != len(example):
            message = f"Your function should return {len(example)} values, as its docstring says."
            raise Wrong("shape", message, case)
        return tuple(_floats(yours, right, case) for yours, right in zip(got, example))
    try:
        return np.asarray(got).astype(float, casting="same_kind")
    except (TypeError, ValueError):
        message = f"Your answer should be {_form(example)}, made of real numbers."
        raise Wrong("type", message, case, note=f"You returned {got!r:.200}") from None


def _parts(value: Any) -> tuple:
    return value if isinstance(value, tuple) else (value,)


def _form(value: Any) -> str:
    return f"an array of shape {np.shape(value)}" if np.ndim(value) else "a single number"


def _try(exercise: Exercise, run: Runner, case: Case) -> _Trial:
    assert exercise.oracle, "an exercise with cases needs an oracle"
    expected, got = exercise.oracle(**case), None
    try:
        got = _floats(run(**case), expected, case)
        numbers(got, expected, case)
        if not is_right(exercise, got, expected, case):
            raise Wrong("wrong", "Your answer is not the expected one.", case, expected, got)
    except Wrong as wrong:
        if wrong.mistake in _FATAL:
            raise
        return _Trial(case, expected, got, replace(wrong, printed=run.printed.getvalue()))
    return _Trial(case, expected, got, None)


def is_right(exercise: Exercise, got: Any, expected: Any, case: Case) -> bool:
    """Is `got` as good as the oracle's answer to this case?"""
    if exercise.accept:
        return bool(exercise.accept(got, expected, **case))
    return _same(exercise, got, expected)


def _same(exercise: Exercise, a: Any, b: Any) -> bool:
    if [np.shape(part) for part in _parts(a)] != [np.shape(part) for part in _parts(b)]:
        return False
    if exercise.normalise:
        a, b = exercise.normalise(a), exercise.normalise(b)
    pairs = zip(_parts(a), _parts(b))
    return all(np.allclose(x, y, exercise.rtol, exercise.atol, equal_nan=True) for x, y in pairs)


def _diagnose(exercise: Exercise, trials: list[_Trial]) -> Wrong:
    """Explain the smallest failure: by a known mistake if one fits, or else by a pattern."""
    first = next(trial for trial in trials if trial.fault)
    assert first.fault
    if first.got is None:
        return first.fault
    ordinary = {key: m for key, m in exercise.mistakes.items() if not m.cases}
    fitting = [key for key, m in ordinary.items() if _fits(exercise, m, first, trials)]
    fitting += [key for key, m in ordinary.items() if _shows(m, first)]
    if fitting:
        return replace(first.fault, mistake=fitting[0], message="")
    if all(trial.fault is None or trial.fault.mistake == "wrong" for trial in trials):
        return replace(first.fault, message=_pattern(trials) or first.fault.message)
    return first.fault


def _fits(exercise: Exercise, mistake: Mistake, first: _Trial, trials: list[_Trial]) -> bool:
    """Is the answer what this mistake gives, wherever both give numbers?"""
    imitate = mistake.like or exercise.oracle
    if not (mistake.like or mistake.change) or imitate is None:
        return False
    for case, expected, got, fault in trials:
        if got is None:
            continue
        changes = {name: f(case[name]) for name, f in (mistake.change or {}).items()}
        try:
            mistaken = imitate(**case | changes)
        except (ValueError, IndexError, ArithmeticError):  # the changed problem makes no sense
            if case is first.case:
                return False
            continue
        tied = fault is None and exercise.accept and is_right(exercise, mistaken, expected, case)
        if not (tied or _same(exercise, got, mistaken)):
            return False
    return True


def _shows(mistake: Mistake, trial: _Trial) -> bool:
    """Does this failure show the mistake's symptom? Only an answer of the right shape can."""
    if mistake.symptom is None or trial.fault is None or trial.got is None:
        return False
    return trial.fault.mistake != "shape" and bool(
        mistake.symptom(trial.got, trial.expected, **trial.case)
    )


def _pattern(trials: list[_Trial]) -> str:
    """Describe an error that is the same in every case."""
    yours = np.concatenate([part for t in trials for part in _parts(t.got)], axis=None)
    right = np.concatenate([part for t in trials for part in _parts(t.expected)], axis=None) + 0.0
    if not np.isfinite([yours, right]).all() or np.ptp(right) == 0:
        return ""
    if np.ptp(yours) == 0:
        return f"Your answer is {yours[0]:.4g} whatever the input."
    ratio, offset = yours @ right / (right @ right), np.mean(yours - right)
    if np.allclose(yours, -right):
        return "Your answer always has the right size and the wrong sign."
    if np.allclose(yours, ratio * right):
        return f"Your answer is always {ratio:.4g} times the expected one."
    if np.allclose(yours, right + offset):
        return f"Your answer always differs from the expected one by {offset:+.4g}."
    return ""
