"""A chapter as grading sees it: the students' version, and the full text of its tests."""

import re
from pathlib import Path
from typing import NamedTuple

import nbformat
from nbformat import NotebookNode
from nbgrader import utils

from . import sources


class Chapter(NamedTuple):
    """What submissions are compared with and graded by."""

    name: str
    notebook: NotebookNode
    """As handed out."""
    tests: dict[str, str]
    """The source of each test cell, hidden part included, by `key`."""


def key(cell: NotebookNode) -> str:
    """Return what a cell of the course is known by."""
    return cell.metadata.get("nbgrader", {}).get("grade_id") or cell.id


def is_test(cell: NotebookNode) -> bool:
    return cell.cell_type == "code" and utils.is_grade(cell) and not utils.is_solution(cell)


def is_marked_by_hand(cell: NotebookNode) -> bool:
    return (utils.is_grade(cell) and not is_test(cell)) or utils.is_task(cell)


def is_demo(cell: NotebookNode) -> bool:
    """Does grading skip this cell? It never skips an answer or a test."""
    graded = utils.is_solution(cell) or utils.is_grade(cell)
    return "demo" in cell.metadata.get("tags", []) and not graded


def label(cell_key: str) -> str:
    """Return "2.1" for the key "ex-2-1" or "ex-2-1-check", and any other key as it is."""
    return re.sub(r"^ex-(\d+)-(\w+)(-check)?$", r"\1.\2", cell_key)


def exercise_ids(notebook: NotebookNode) -> set[str]:
    """Return the ids of the exercises that a notebook of the course checks."""
    tests = filter(is_test, notebook.cells)
    return {found for cell in tests for found in sources.checked_exercises(cell.source)}


def title(chapter: Chapter, cell_key: str) -> str:
    """Return an exercise's number, and its title if the chapter has a heading for it."""
    name = label(cell_key)
    text = "\n".join(cell.source for cell in chapter.notebook.cells if cell.cell_type != "code")
    heading = re.search(rf"^#+ Exercise {re.escape(name)}\b[:.]?(.*)", text, re.MULTILINE)
    return f"{name} {heading[1].strip()}".strip() if heading else name


def public_chapter(path: Path) -> Chapter:
    """Read a student notebook, and repeat each check as a hidden one, as grading does."""
    notebook = nbformat.read(path, as_version=4)
    tests = {}
    for cell in filter(is_test, notebook.cells):
        calls = re.findall(r"^(check\(.*)\)$", cell.source, re.MULTILINE)
        tests[key(cell)] = "\n".join([cell.source, *(f"{call}, hidden=True)" for call in calls)])
    return Chapter(path.stem, notebook, tests)
