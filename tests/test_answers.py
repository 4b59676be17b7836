"""Every check accepts right answers, and names the mistake in wrong ones."""

import importlib
import pkgutil

import answers
import numpy as np
import pytest

from mrflib.checks import exercises
from mrflib.checks.judge import is_right, judge, numbers

for module in pkgutil.iter_modules(answers.__path__):
    importlib.import_module(f"answers.{module.name}")

EXERCISES = exercises()
SEEDS = ["", "a class's seed"]


def label(value):
    return getattr(value, "__name__", value)


@pytest.mark.parametrize(("exercise", "function"), answers.RIGHT, ids=label)
def test_right_answer_is_accepted(exercise, function):
    for seed in SEEDS:
        assert judge(EXERCISES[exercise], function, seed) is None


@pytest.mark.parametrize(("exercise", "mistake", "function"), answers.WRONG, ids=label)
def test_wrong_answer_is_diagnosed(exercise, mistake, function):
    for seed in SEEDS:
        wrong = judge(EXERCISES[exercise], function, seed)
        assert wrong is not None
        assert wrong.mistake == mistake, wrong.message


@pytest.mark.parametrize("exercise", EXERCISES)
def test_exercise_has_hints_and_sample_answers(exercise):
    declared = EXERCISES[exercise]
    tried = {mistake for name, mistake, _ in answers.WRONG if name == exercise}
    assert len(declared.hints) in (2, 3)
    assert len(declared.mistakes) >= 3
    assert tried >= set(declared.mistakes), "each diagnosis needs a wrong answer that earns it"
    assert sum(name == exercise for name, _ in answers.RIGHT) >= 2


@pytest.mark.parametrize(
    "exercise", [key for key, e in EXERCISES.items() if e.library and e.oracle]
)
def test_stand_in_for_demos_agrees_with_the_oracle(exercise):
    declared = EXERCISES[exercise]
    for case in declared.cases(np.random.default_rng(0)):
        expected = declared.oracle(**case)
        got = numbers(declared.library(*case.values()), expected, case)
        assert is_right(declared, got, expected, case)
