"""No class's seed fails a right answer, or passes a wrong one."""

import model_answers
import pytest
from model_answers import EXERCISES
from test_answers import answers

from mrflib.checks.judge import judge

pytestmark = [pytest.mark.slow, pytest.mark.seeds]


@pytest.mark.parametrize("exercise", EXERCISES)
def test_model_answer_passes_under_200_seeds(exercise, record_property):
    answer = model_answers.function(exercise)
    findings = {seed: judge(EXERCISES[exercise], answer, str(seed)) for seed in range(200)}
    record_property("runs of model answers", len(findings))
    assert not {seed: wrong.message for seed, wrong in findings.items() if wrong}


@pytest.mark.parametrize("exercise", EXERCISES)
def test_sample_answers_keep_their_verdicts_under_10_seeds(exercise, record_property):
    samples = [(f, False) for name, f in answers.RIGHT if name == exercise]
    samples += [(f, True) for name, _, f in answers.WRONG if name == exercise]
    record_property("runs of sample answers", 10 * len(samples))
    for function, is_wrong in samples:
        for seed in range(10):
            wrong = judge(EXERCISES[exercise], function, str(seed))
            assert (wrong is not None) == is_wrong, (function, seed, wrong)
