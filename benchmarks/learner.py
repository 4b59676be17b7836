"""What a learner waits for in each chapter: Run All, the slowest check and the slowest slider."""

import contextlib
import io
import os
import tempfile
import time
from functools import partial
from unittest import mock

import nbformat
from nbclient import NotebookClient

from mrflib import display as viz
from mrflib.checks import exercises
from mrflib.checks.judge import judge
from mrflib.display.panels import panels_html
from mrflib.paths import ROOT

from .harness import Case

STATISTICAL = ("2.2", "2.4")


def run_all(path):
    """Start a kernel that has compiled nothing, and run a notebook in it."""
    with tempfile.TemporaryDirectory() as empty:
        client = NotebookClient(nbformat.read(path, 4), timeout=600, extra_arguments=["--quiet"])
        client.execute(cwd=empty, env=os.environ | {"NUMBA_CACHE_DIR": empty})


def names_and_views(path):
    """Run a chapter here. Return what it defines, and each view with its controls."""
    names, views = {}, []
    keep = lambda view, alt, **controls: views.append((view, controls))
    with mock.patch.object(viz, "explore", keep), contextlib.redirect_stdout(io.StringIO()):
        for cell in nbformat.read(path, 4).cells:
            if cell.cell_type == "code":
                exec(cell.source, names)
    return names, views


def moves(view, controls):
    """Yield a redraw for each end of each slider, and for each entry of each menu."""
    start = {name: control.value for name, control in controls.items()}
    for name, control in controls.items():
        if hasattr(control, "options"):
            values = [x[1] if isinstance(x, tuple) else x for x in control.options]
        elif hasattr(control, "min"):
            values = [10**x if hasattr(control, "base") else x for x in (control.min, control.max)]
        else:
            values = [not control.value] if isinstance(control.value, bool) else []
        for value in values:
            redraw = lambda settings: panels_html(view(**settings), "")
            yield f"{control.description} = {value}", partial(redraw, start | {name: value})


def slowest(calls):
    def seconds(call):
        start = time.perf_counter()
        call[1]()
        return time.perf_counter() - start

    return max(calls, key=seconds)


def cases():
    for path in sorted((ROOT / "solutions").glob("*.ipynb")):
        number = int(path.name[:2])
        for state, folder in [("solved", "solutions"), ("untouched", "notebooks")]:
            work = f"Chapter {number}, {state}, Run All with nothing compiled"
            limit = 60 if number == 10 else 30
            yield Case(work, partial(run_all, ROOT / folder / path.name), target=limit, repeats=0)
        names, views = names_and_views(path)
        own = [e for e in exercises().values() if e.id.startswith(f"{number}.")]
        name, check = slowest((e.id, partial(judge, e, names[e.function])) for e in own)
        limit = 3 if name in STATISTICAL else 1
        yield Case(f"Chapter {number}, slowest check", check, target=limit, repeats=3, note=name)
        if views:
            name, move = slowest(move for view in views for move in moves(*view))
            yield Case(f"Chapter {number}, slowest slider", move, target=0.15, note=name)
