"""Every mutant of a model answer loses its points, unless it is listed as still right."""

import inspect
import tomllib
from pathlib import Path

import model_answers
import numpy as np
import pytest
from model_answers import EXERCISES
from mutate import mutants

from mrflib.checks import running
from mrflib.checks.judge import judge

pytestmark = [pytest.mark.slow, pytest.mark.mutation, pytest.mark.filterwarnings("ignore")]
CLASS_SEEDS = ["one class", "another", "a third"]


def still_right(exercise):
    path = Path(__file__).with_name("still_right") / f"ch{exercise.split('.')[0]:0>2}.toml"
    return tomllib.loads(path.read_text("utf-8")).get(exercise, {}) if path.exists() else {}


def matrices(exercise):
    """Return the names of the arguments that have two axes or more."""
    answer, names = model_answers.function(exercise), set()

    def spy(*arguments):
        named = zip(inspect.signature(answer).parameters, arguments)
        names.update(name for name, x in named if isinstance(x, np.ndarray) and x.ndim > 1)
        return answer(*arguments)

    assert judge(EXERCISES[exercise], spy) is None
    return names


@pytest.mark.parametrize("exercise", EXERCISES)
def test_mutants_lose_their_points(exercise, monkeypatch, record_property):
    every = mutants(model_answers.source(exercise), matrices(exercise))
    monkeypatch.setattr(running, "CPU_SECONDS", 5)
    survivors = set()
    for line, code in every.items():
        mutant = model_answers.function(exercise, code)
        passes = lambda seed, f=mutant: judge(EXERCISES[exercise], f, seed) is None
        if passes("") and any(map(passes, CLASS_SEEDS)):
            survivors.add(line)
    record_property("mutants killed", len(every) - len(survivors))
    record_property("mutants that are still right", len(survivors))
    listed = set(still_right(exercise))
    assert len(every) > len(survivors)
    assert not survivors - listed, "these pass:\n" + "\n".join(sorted(survivors - listed))
    assert not listed - survivors, "listed as right, but gone or rejected"
