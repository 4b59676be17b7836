"""Long work shows a bar, in a terminal and in a notebook, and can be interrupted."""

import io
import os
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
    def bar():
        def draw(text, done):
            log.events += [done] if text in log.events else [text, done]

        try:
            yield draw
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
    monkeypatch.setattr(progress, "_watch", lambda finished: None)  # no bar for compiling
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


def drawn_by(cells, **environment):
    """Run cells in a new kernel, with no delay. Return what each drew, as text."""
    manager, client = start_new_kernel(env=os.environ | environment)
    start = (
        "import time, mrflib as mrf; from mrflib import display as viz, progress\n"
        "viz.use_course_style(); viz.use_course_style(); progress.REDRAW = 0.01\n"
    )
    drawn = []

    def note(message):
        if "display_data" in message["msg_type"]:
            drawn[-1].append(message["content"]["data"].get("text/html", ""))

    try:
        client.execute_interactive(start, timeout=300)
        for delay, cell in cells:
            client.execute_interactive(f"progress.DELAY = {delay}", silent=True, timeout=300)
            drawn.append([])
            client.execute_interactive(cell, output_hook=note, timeout=300)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    return drawn


def test_a_long_cell_says_why_it_is_running_and_leaves_nothing(tmp_path):
    solve = "mrf.gaussian_bp(mrf.gaussian_chain([0, 1], 1, 1))"
    cells = [(1000, "1 + 1"), (0, "time.sleep(0.5); 1 / 0"), (0, solve), (0, solve)]
    quick, failing, first, second = drawn_by(cells, NUMBA_CACHE_DIR=str(tmp_path))
    assert quick == []
    assert failing[1].startswith("Still running (0 s) <progress></progress>")
    assert failing.count("") == 2  # one bar, made and removed
    assert any(text.startswith("Compiling") for text in first)
    assert not any(text.startswith("Compiling") for text in second)
    assert failing[-1] == first[-1] == ""


def test_a_graded_cell_says_nothing():
    assert drawn_by([(0, "time.sleep(0.5)")], NBGRADER_EXECUTION="autograde") == [[]]
