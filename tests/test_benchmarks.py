"""The benchmark harness takes turns, does its sums, and times nothing that disagrees."""

import operator

import pytest
from click.testing import CliRunner

from benchmarks import __main__ as command
from benchmarks import exact, gibbs
from benchmarks.harness import Case, duration, run


@pytest.mark.parametrize(("target", "verdict"), [(3, "3×, met"), (5, "5×, MISSED")])
def test_the_sides_take_turns_and_the_first_calls_are_not_counted(target, verdict):
    calls = []
    ours, theirs = iter([50, 2, 9, 1]), iter([70, 80, 80, 80])
    case = Case(
        "Work",
        lambda: calls.append(next(ours)),
        "Peer",
        lambda: calls.append(next(theirs)),
        operator.eq,
        target,
        per=(1, 10),
        repeats=3,
    )
    assert run(case, lambda: sum(calls)) == f"| Work | 2 s | Peer | 8 s | 4.0× | {verdict} |  |"
    assert calls == [50, 70, 2, 80, 9, 80, 1, 80]


@pytest.mark.parametrize("agree", [operator.eq, None])
def test_a_peer_must_be_shown_to_agree(agree):
    with pytest.raises(AssertionError, match="not shown to agree"):
        run(Case("Work", lambda: 1, "Peer", lambda: 2, agree))


def test_durations_have_three_figures():
    times = [5.678e-9, 9.996e-4, 0.25, 61.04]
    assert [duration(t) for t in times] == ["5.68 ns", "1 ms", "250 ms", "61 s"]


def test_one_failure_fails_the_command_but_spares_the_other_benchmarks(monkeypatch):
    monkeypatch.setattr(exact, "cases", lambda: [Case("Broken", lambda: 1 / 0)])
    monkeypatch.setattr(gibbs, "cases", lambda: [Case("Sound", lambda: 1)])
    result = CliRunner().invoke(command.main, ["exact", "gibbs"])
    assert result.exit_code == 1
    assert "| Sound |" in result.output and "exact failed" in result.output


def test_the_python_loop_makes_the_same_draws_as_gibbs():
    _, case = gibbs.beside_peers(32, 1, "small", eta=0.5, T=2)
    assert case.agree(None, case.theirs())
