"""The answers in solutions/, as functions."""

import functools

import nbformat

from mrflib.checks import exercises
from mrflib.paths import ROOT

EXERCISES = exercises()


@functools.cache
def chapter(number):
    """Return a chapter's cells by id, and the names that its graded code defines."""
    [path] = (ROOT / "solutions").glob(f"{number:0>2}_*.ipynb")
    cells, namespace = nbformat.read(path, 4).cells, {"__name__": "__main__"}
    for cell in cells:
        skipped = "demo" in cell.metadata.get("tags", []) or cell.id.endswith("-check")
        if cell.cell_type == "code" and not skipped:
            exec(cell.source, namespace)
    return {cell.id: cell.source for cell in cells}, namespace


def source(exercise):
    return chapter(exercise.split(".")[0])[0][f"ex-{exercise.replace('.', '-')}"]


def function(exercise, code=None):
    """Return the model answer, or what `code` defines in its place."""
    namespace = dict(chapter(exercise.split(".")[0])[1])
    exec(code or source(exercise), namespace)
    return namespace[EXERCISES[exercise].function]
