"""Find the course's cells, and the answers that count, among a student's cells."""

import re
from collections import defaultdict

from nbformat import NotebookNode
from nbgrader.utils import is_solution

from . import sources
from .chapter import Chapter, is_test, key
from .recognise import Cell


def same(a: str, b: str) -> bool:
    """Are two sources alike, but for blank lines and spaces at the ends of lines?"""
    return _squeezed(a) == _squeezed(b)


def _squeezed(source: str) -> str:
    return re.sub(r"\s*\n", "\n", source.strip())


def identify(chapter: Chapter, cells: list[Cell]) -> list[NotebookNode | None]:
    """Return the course's cell that each of the student's was made from, by id or by its text."""
    course = chapter.notebook.cells
    by_key = {name: cell for cell in course for name in (cell.id, key(cell))}
    by_text = defaultdict(list)
    for position, cell in enumerate(course):
        by_text[_squeezed(cell.source)].append(position)
    found, last = [], -1
    for cell in cells:
        origin = next((by_key[name] for name in cell.keys if name in by_key), None)
        alike = by_text.get(_squeezed(cell.source))
        if origin is None and alike:  # blank written answers are all alike: take the next one
            origin = course[next((position for position in alike if position > last), alike[-1])]
        if origin is not None:
            last = course.index(origin)
        found.append(origin)
    return found


def tests_of(chapter: Chapter, slot: NotebookNode) -> list[NotebookNode]:
    """Return the test cells between an answer cell and the next one."""
    tests = []
    for cell in chapter.notebook.cells[chapter.notebook.cells.index(slot) + 1 :]:
        if is_solution(cell):
            break
        if is_test(cell):
            tests.append(cell)
    return tests


def code_answers(
    chapter: Chapter, slot: NotebookNode, cells: list[Cell], origins: list[NotebookNode | None]
) -> tuple[list[int], list[int]]:
    """Return the positions of the attempts at one answer, of which the last counts, and of others.

    The last attempt counts, as in Run All, and a blank stub is no attempt. A definition below the
    check is one of the others, an experiment, unless it is a copy of the answer cell, or there
    is no attempt above, or the execution counts show that the check was last run on it.
    """
    wanted = sources.functions(slot.source).keys()
    tests = tests_of(chapter, slot)
    checks = [k for k, origin in enumerate(origins) if origin in tests]
    attempts: list[int] = []
    others: list[int] = []
    for k, (cell, origin) in enumerate(zip(cells, origins)):
        if origin is not None and same(cell.source, origin.source):
            continue
        defined = sources.functions(cell.source)
        worked = any(defined.get(name) for name in wanted)
        if origin is slot:
            bound = sources.names(cell.source)[0] - defined.keys()
            if worked or wanted & bound or not wanted:
                attempts.append(k)
        elif worked and cell.kind == "code":
            if origin is not None and wanted & sources.names(origin.source)[0]:
                continue
            below = checks and k > checks[-1] and attempts and attempts[-1] < checks[-1]
            tested = below and cells[attempts[-1]].run < cell.run < cells[checks[-1]].run
            (others if below and not tested else attempts).append(k)
    return attempts, others


def written_answer(
    chapter: Chapter, slot: NotebookNode, cells: list[Cell], origins: list[NotebookNode | None]
) -> list[int]:
    """Return the positions of the text in a written answer's cell, its question and beside them.

    All of it goes to the marker, who can tell a draft from an answer.
    """
    course = chapter.notebook.cells
    question = course[max(course.index(slot) - 1, 0)]
    found, near = [], False
    for k, (cell, origin) in enumerate(zip(cells, origins)):
        if origin is not None:
            near = origin is slot or origin is question and not is_solution(question)
        edited = not same(cell.source, "" if origin is None else origin.source)
        is_text = cell.kind == "markdown" or not sources.is_code(cell.source)
        if near and edited and (origin is slot or is_text):
            found.append(k)
    return found
