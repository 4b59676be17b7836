"""A progress bar that appears only once a loop has run for a while, and then removes itself."""

import html
import sys
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TypeVar

DELAY = 2.0
"""Seconds before the bar appears."""
REDRAW = 0.2
"""Seconds between redraws."""

Item = TypeVar("Item")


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
                draw = draw or cleanup.enter_context(_bar(description))
                draw(done / len(items))
                due = time.monotonic() + REDRAW
            yield item


@contextmanager
def _bar(description: str) -> Iterator[Callable[[float], object]]:
    """Give a function that draws the fraction done, in the notebook or the terminal."""
    ipython = sys.modules.get("IPython")
    if ipython and hasattr(ipython.get_ipython(), "kernel"):
        from IPython.display import publish_display_data

        # Plain HTML, as a widget would leave its state in the saved notebook.
        publish = partial(publish_display_data, transient={"display_id": uuid.uuid4().hex})
        label = html.escape(description)
        publish({})
        try:
            yield lambda done: publish(
                {"text/html": f'{label} <progress value="{done:.3f}"></progress> {done:.0%}'},
                update=True,
            )
        finally:
            publish({}, update=True)
    else:
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        console = Console(stderr=True)
        if not console.is_interactive:  # a log file
            yield lambda done: None
            return
        with Progress(console=console, transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(escape(description), total=1)
            yield lambda done: bar.update(task, completed=done)
