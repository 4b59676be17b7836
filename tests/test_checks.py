"""What every check does by itself: accidents, verdicts, hints, and the choice for demos."""

import warnings

import numpy as np
import pytest
from scipy.stats import binom

import mrflib as mrf
from mrflib import checks
from mrflib.checks import CheckFailed, Exercise, Mistake, check, hint, pick, running, sampling
from mrflib.checks.chapters import spins
from mrflib.checks.judge import judge

DOUBLE = Exercise(
    "99.1",
    "Doubling",
    "double",
    cases=lambda rng: ({"x": rng.integers(2, 99, n)} for n in (2, 3, 5)),
    oracle=lambda x: x + x,
    forbid=("cumsum",),
    mistakes={"square": Mistake("You square it.", like=lambda x: x**2)},
    hints=["First.", "Second."],
)


@pytest.fixture
def shown(monkeypatch):
    """Collect (text, metadata) of what is displayed."""
    outputs = []
    collect = lambda data, metadata=None, **_: outputs.append((data["text/plain"], metadata))
    monkeypatch.setattr(checks, "display", collect)
    monkeypatch.setattr(checks.verdict, "draw", lambda wrong: None)
    monkeypatch.setattr(checks, "_checked", {})
    for name in ("NBGRADER_EXECUTION", "MRF_STRICT", "MRF_CLASS_SEED"):
        monkeypatch.delenv(name, raising=False)
    return outputs


def blank(x):
    raise NotImplementedError()


def in_place(x):
    x *= 2
    return x


def stubborn(x):
    while True:
        try:  # noqa: SIM105
            x = x + 0
        except Exception:
            pass


def borrows(x):
    mrf.exact(mrf.chain(np.zeros((2, 2)), np.zeros((2, 2))))
    return 2 * x


def noisy(x):
    print("thinking")
    warnings.warn("hmm", stacklevel=1)
    return [2.0 * value for value in x]


@pytest.mark.parametrize(
    ("function", "mistake", "words"),
    [
        (blank, "not-attempted", "Not attempted"),
        (lambda x: None, "none", "return statement"),
        (lambda x: print(2 * x), "none", "Printing a result"),
        (lambda x: 4, "shape", "a single number, but it should be an array of shape (2,)"),
        (lambda x: 2 * x[:, None], "shape", "(2, 1)"),
        (lambda x: x * np.nan, "nan", "NaN"),
        (lambda x: "four", "type", "real numbers"),
        (lambda x: 2j * x, "type", "real numbers"),
        (lambda x: x[99], "error", "at this line: (lambda x: x[99]"),
        (lambda: 1, "error", "Keep the def line"),
        (lambda x: input(), "error", "nobody to ask"),
        (lambda x: __import__("sys").exit(), "error", "SystemExit"),
        (in_place, "changed-input", "new = x.copy()"),
        (borrows, "library", "mrflib's exact"),
        (lambda x: np.cumsum([x, x], axis=0)[1], "library", "numpy's cumsum"),
        (lambda x: 4 * x * spins.share(0, 0), "library", "mrflib's share"),
        (lambda x: x * x, "square", "You square it."),
        (lambda x: -2 * x, "wrong", "wrong sign"),
        (lambda x: 6 * x, "wrong", "3 times"),
        (lambda x: 2 * x + 1, "wrong", "by +1"),
    ],
)
def test_accident_is_named(function, mistake, words):
    wrong = judge(DOUBLE, function)
    assert wrong.mistake == mistake
    assert words in wrong.message


def test_endless_loop_is_stopped(monkeypatch):
    monkeypatch.setattr(running, "CPU_SECONDS", 0.1)
    assert judge(DOUBLE, stubborn).mistake == "timeout"
    assert judge(DOUBLE, lambda x: 2 * x) is None


@pytest.mark.filterwarnings("ignore:hmm")
def test_printing_and_warning_cost_nothing(capsys):
    assert judge(DOUBLE, noisy) is None
    assert capsys.readouterr() == ("", "")


def test_verdict_shows_the_diagnosis_and_the_smallest_case(shown):
    check("2.1", lambda n, I, gamma, eta, T: 1 / (1 + np.exp(-4 * (gamma * sum(n) + eta * I) / T)))
    assert shown[0][0].splitlines() == [
        "✗ 2.1 Probability of foreground",
        "  Your answer is what you would get with each edge counted twice.",
        "  Smallest case that differs: neighbours = [1, 1], intensity = 0.2, γ = 1, η = 1, T = 1",
        "  expected 0.9918, yours 0.9998",
        '  For a nudge: hint("2.1")',
    ]


@pytest.mark.parametrize("variable", ["NBGRADER_EXECUTION", "MRF_STRICT"])
def test_failure_raises_only_when_grading(shown, monkeypatch, variable):
    check(DOUBLE, blank)
    monkeypatch.setenv(variable, "1")
    check(DOUBLE, lambda x: 2 * x)
    with pytest.raises(CheckFailed):
        check(DOUBLE, blank)
    assert [text[0] for text, _ in shown] == ["○", "✓", "○"]


def test_memorised_outputs_fail_the_hidden_check_which_shows_no_input(shown, monkeypatch):
    seen = {}
    monkeypatch.setenv("MRF_CLASS_SEED", "secret")
    check(DOUBLE, lambda x: seen.setdefault(tuple(x.tolist()), 2 * x))
    remembered = lambda x: seen[tuple(x.tolist())]
    check(DOUBLE, remembered)
    check(DOUBLE, remembered, hidden=True)
    assert [record["mrf"]["passed"] for _, record in shown] == [True, True, False]
    text, record = shown[-1]
    assert not any(c.isdigit() for c in text.replace("99.1", "") + record["mrf"]["message"])


def test_hints_climb_a_ladder(shown):
    for _ in range(3):
        hint(DOUBLE)
    assert ["Second." in text for text, _ in shown] == [False, True, True]
    with pytest.raises(ValueError, match="like \"2.1\", got '2.A'"):
        hint("2.A")


def test_demo_gets_the_students_function_only_once_it_is_right(shown, capsys):
    calls = []
    assert pick(DOUBLE, blank) is DOUBLE.oracle
    yours = pick(DOUBLE, lambda x: calls.append(x) or [2.0 * value for value in x])
    calls.clear()
    assert yours(np.array([1, 2])).tolist() == [2, 4] and len(calls) == 1
    first, second = capsys.readouterr().out.splitlines()
    assert "the library's double" in first and "your double" in second


@pytest.mark.parametrize(("n", "p"), [(50, 0.5), (3000, 0.3), (3000, 1e-4), (400, 0.99)])
def test_right_sampler_fails_less_often_than_the_stated_risk(n, p):
    refused = [
        not sampling.plausible(np.array([k, n - k]), np.array([p, 1 - p])) for k in range(n + 1)
    ]
    assert 0 < binom.pmf(np.flatnonzero(refused), n, p).sum() < sampling.RISK
