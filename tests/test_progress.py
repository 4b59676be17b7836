"""Long work shows a bar, in a terminal and in a notebook, and can be interrupted."""

import io
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest
from jupyter_client.manager import start_new_kernel

import mrflib as mrf
from mrflib import progress
from mrflib.progress import track

HIDE_CURSOR, SHOW_CURSOR, ERASE_LINE = "\x1b[?25l", "\x1b[?25h", "\x1b[2K"


@pytest.fixture
def bars(monkeypatch):
    """Record what would be drawn, on a clock that the test moves."""
    log = SimpleNamespace(now=0, events=[])

    @contextmanager
    def bar(description):
        log.events.append(description)
        try:
            yield log.events.append
        finally:
            log.events.append("removed")

    monkeypatch.setattr(progress, "_bar", bar)
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: log.now))
    return log


def test_a_quick_or_empty_loop_shows_nothing(bars):
    assert list(track("abc", "Work")) == ["a", "b", "c"]
    assert list(track([], "Work")) == []
    assert bars.events == []


def test_the_bar_comes_after_two_seconds_and_goes_at_the_end(bars):
    for _ in track(range(5), "Work"):
        bars.now += 1
    assert bars.events == ["Work", 0.4, 0.6, 0.8, "removed"]


def test_the_bar_goes_when_the_loop_breaks(bars):
    for step in track(range(5), "Work"):
        bars.now += 1
        if step == 2:
            break
    assert bars.events == ["Work", 0.4, "removed"]


@pytest.mark.parametrize("solve", ["exact", "exact_map", "gibbs"])
def test_solvers_report_their_progress(bars, monkeypatch, solve):
    monkeypatch.setattr(progress, "DELAY", 0)
    monkeypatch.setattr(progress, "REDRAW", 0)
    getattr(mrf, solve)(mrf.chain(np.zeros((3000, 2)), np.eye(2)))
    assert max(event for event in bars.events if isinstance(event, float)) > 0.8
    assert bars.events[-1] == "removed"


@pytest.mark.parametrize("terminal", [True, False])
def test_a_terminal_gets_a_bar_that_is_erased_and_a_log_file_gets_nothing(monkeypatch, terminal):
    screen = io.StringIO()
    screen.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(progress, "DELAY", 0)
    monkeypatch.setenv("TERM", "xterm")
    for name in ("FORCE_COLOR", "TTY_COMPATIBLE", "TTY_INTERACTIVE"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(KeyboardInterrupt):
        for _ in track(range(4), "Work [/b]"):
            for _ in track(range(4), "Inner"):
                raise KeyboardInterrupt
    text = screen.getvalue()
    if terminal:
        assert "Work [/b]" in text
        assert text.rindex(SHOW_CURSOR) > text.rindex(HIDE_CURSOR)
        assert text.endswith(ERASE_LINE)
    else:
        assert text == ""


def test_a_notebook_gets_a_bar_and_its_stop_button_works():
    manager, client = start_new_kernel()
    shown = []

    def press_stop_at_the_first_bar(message):
        if message["msg_type"] in ("display_data", "update_display_data", "stream"):
            shown.append(message["content"])
            if len(shown) == 2:
                manager.interrupt_kernel()

    model = "mrf.ising(mrf.course_image('moon'), 1, 1)"
    try:
        client.execute_interactive(f"import mrflib as mrf; mrf.gibbs({model}, 1)", timeout=300)
        reply = client.execute_interactive(
            f"mrf.gibbs({model}, 10**7)", output_hook=press_stop_at_the_first_bar, timeout=300
        )
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    assert reply["content"]["ename"] == "KeyboardInterrupt"
    assert shown[1]["data"]["text/html"].startswith("Gibbs sampling <progress")
    assert shown[-1]["data"] == {}  # nothing stays in the saved notebook
    assert len({content["transient"]["display_id"] for content in shown}) == 1
