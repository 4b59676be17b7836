"""Progress bars that appear only once work has gone on for a while, and then remove themselves."""

import contextvars
import html
import os
import sys
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from typing import Any, TypeVar

DELAY = 2.0
"""Seconds before a bar appears."""
REDRAW = 0.2
"""Seconds between redraws."""

Item = TypeVar("Item")

_reasons: list[str] = []  # of every `busy` that is under way, innermost last
_counting: list[str] = []  # the bars of `track` that are on show


def track(items: Sequence[Item], description: str) -> Iterator[Item]:
    """Yield `items`, showing progress if the loop lasts more than `DELAY` seconds.

    The bar goes away when the loop ends, breaks or is interrupted. Compiled code cannot be
    interrupted, so give it its work in batches: ``track(range(0, total, batch), "Sampling")``.
    """
    due = time.monotonic() + DELAY
    with ExitStack() as cleanup:
        draw = None
        for done, item in enumerate(items):
            if time.monotonic() >= due:
                if draw is None:
                    draw = cleanup.enter_context(_bar())
                    _counting.append(description)
                    cleanup.callback(_counting.pop)
                draw(description, done / len(items))
                due = time.monotonic() + REDRAW
            yield item


@contextmanager
def busy(description: str) -> Iterator[None]:
    """Like `track`, for work that cannot count its steps: the bar shows the time that has passed.

    Nested calls share one bar, which gives the innermost description, and makes way for `track`.
    """
    with ExitStack() as cleanup:
        _reasons.append(description)
        cleanup.callback(_reasons.pop)
        if len(_reasons) == 1:
            finished = threading.Event()
            context = contextvars.copy_context()  # it tells a kernel which cell is speaking
            watcher = threading.Thread(target=context.run, args=(_watch, finished), daemon=True)
            watcher.start()
            cleanup.callback(watcher.join)
            cleanup.callback(finished.set)
        yield


def _watch(finished: threading.Event) -> None:
    began = time.monotonic()
    if finished.wait(DELAY):
        return
    with _bar() as draw:
        shown = None
        while not finished.is_set():
            text = "" if _counting else f"{_reasons[-1]} ({time.monotonic() - began:.0f} s)"
            if text != shown:
                draw(shown := text, None)
            finished.wait(REDRAW)


@cache
def watch_cells() -> None:
    """From now on, let every long cell of this notebook say that it is still running."""
    shell = _notebook()
    if shell is not None and not os.environ.get("NBGRADER_EXECUTION"):
        cell = ExitStack()
        begin = lambda _: cell.enter_context(busy("Still running"))
        shell.events.register("pre_run_cell", begin)
        shell.events.register("post_run_cell", lambda _: cell.close())


def _notebook() -> Any:
    """Return the IPython shell, if it is a notebook's."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return shell if hasattr(shell, "kernel") else None


@contextmanager
def _bar() -> Iterator[Callable[[str, float | None], object]]:
    """Give a function that draws a text and the fraction done, in the notebook or the terminal.

    The fraction is None if it is not known. Without a text nothing shows.
    """
    if _notebook():
        from IPython.display import publish_display_data

        # Plain HTML, as a widget would leave its state in the saved notebook.
        publish = partial(publish_display_data, transient={"display_id": uuid.uuid4().hex})
        publish({})
        try:
            yield lambda text, done: publish(_as_html(text, done) if text else {}, update=True)
        finally:
            publish({}, update=True)
    else:
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        console = Console(stderr=True)
        if not console.is_interactive:  # a log file
            yield lambda text, done: None
            return
        with Progress(console=console, transient=True, redirect_stdout=False) as bar:
            task = bar.add_task("", total=None)
            yield lambda text, done: bar.update(
                task,
                description=escape(text),
                visible=bool(text),
                completed=done,
                total=None if done is None else 1,
            )


def _as_html(text: str, done: float | None) -> dict[str, str]:
    value, share = ("", "") if done is None else (f' value="{done:.3f}"', f" {done:.0%}")
    return {"text/html": f"{html.escape(text)} <progress{value}></progress>{share}"}
