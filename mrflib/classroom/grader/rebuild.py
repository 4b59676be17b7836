"""Put a student's answers and own cells into a fresh copy of the chapter."""

import copy
import re
from collections import Counter, defaultdict
from typing import NamedTuple

from nbformat import NotebookNode, from_dict
from nbgrader.utils import is_solution

from . import sources
from .answers import code_answers, identify, same, written_answer
from .chapter import Chapter, is_demo, is_test, key, label
from .recognise import Cell

_LOOK_AROUND = "*This cell was left blank, but there is other text that may be the answer.*"


class Rebuilt(NamedTuple):
    """The notebook to grade, and how it differs from the one handed in."""

    notebook: NotebookNode
    answered: int
    repairs: list[str]


def rebuild(chapter: Chapter, cells: list[Cell]) -> Rebuilt:
    """Return the chapter with the student's work in it. Nothing else of theirs is trusted."""
    course = chapter.notebook.cells
    origins = identify(chapter, cells)
    fresh = {key(cell): copy.deepcopy(cell) for cell in course}
    repairs = _damage(chapter, cells, origins)
    homes: dict[int, str] = {}  # the answer that each attempt goes into, or goes just before
    used: set[int] = set()
    blank = []
    for slot in filter(is_solution, course):
        name, target = f"exercise {label(key(slot))}", fresh[key(slot)]
        if slot.cell_type == "code":
            attempts, others = code_answers(chapter, slot, cells, origins)
            taken = attempts[-1:]
            homes |= {k: key(slot) for k in attempts if k not in homes}
            if len(attempts) > 1:
                repairs.append(f"{name}: {len(attempts)} answers, of which the last counts")
            if not attempts and _is_renamed(slot, cells, origins):
                repairs.append(
                    f"{name}: its cell has code, but not under the function's given name"
                )
            if others:
                repairs.append(f"{name}: defined again below its check, but the one above counts")
        else:
            taken = written_answer(chapter, slot, cells, origins)
            target.attachments = {n: p for k in taken for n, p in cells[k].attachments.items()}
            blank += [] if taken else [target]
        if taken:
            target.source = "\n\n".join(cells[k].source for k in taken)
            used |= set(taken)
        if any(origins[k] is not slot for k in taken):
            repairs.append(f"{name}: answer taken from a cell other than its own")
        elif any(cells[k].kind != slot.cell_type for k in taken):
            repairs.append(f"{name}: cell type changed back to {slot.cell_type}")
    answered = sum(fresh[key(cell)].source != cell.source for cell in course)

    before, after = _own_cells(cells, origins, homes, used)
    ordered = list(after[""])
    for name, cell in fresh.items():
        ordered += [*before[name], cell, *after[name]]
    repairs += _borrow(ordered, cells, origins)
    if any(cell.cell_type == "markdown" and "id" not in cell for cell in ordered):
        for cell in blank:  # or nbgrader would give 0 without showing anyone
            cell.source = _LOOK_AROUND
    for number, cell in enumerate(ordered):
        if cell.cell_type == "markdown" and ("id" not in cell or is_solution(cell)):
            cell.source = re.sub(r"<(?=[A-Za-z/!?])", "< ", cell.source)  # formgrader runs HTML
        cell.setdefault("id", f"student-{number}")
    return Rebuilt(from_dict({**chapter.notebook, "cells": ordered}), answered, repairs)


def _is_renamed(slot: NotebookNode, cells: list[Cell], origins: list[NotebookNode | None]) -> bool:
    own = (cell for cell, origin in zip(cells, origins) if origin is slot)
    return any(any(sources.functions(cell.source).values()) for cell in own)


def _new_cell(cell: Cell) -> NotebookNode:
    extra: dict = {"outputs": [], "execution_count": None}
    if cell.kind == "markdown":
        extra = {"attachments": cell.attachments}
    return from_dict({"cell_type": cell.kind, "source": cell.source, "metadata": {}, **extra})


def _damage(chapter: Chapter, cells: list[Cell], origins: list[NotebookNode | None]) -> list[str]:
    """Report what happened to the cells of the course that grading runs."""
    copies = Counter(key(origin) for origin in origins if origin is not None)
    edited = {key(o) for c, o in zip(cells, origins) if o and not same(c.source, o.source)}
    faults = defaultdict(list)
    for cell in chapter.notebook.cells:
        if cell.cell_type == "code" and not is_solution(cell) and not is_demo(cell):
            if not copies[key(cell)]:
                faults["missing cells restored"].append(key(cell))
            elif key(cell) in edited and is_test(cell):
                faults["edited tests restored"].append(key(cell))
            elif key(cell) in edited:
                faults["edited cells run after their originals"].append(key(cell))
            elif copies[key(cell)] > 1:
                faults["duplicated cells run once"].append(key(cell))
    return [f"{fault}: {', '.join(keys)}" for fault, keys in faults.items()]


def _own_cells(
    cells: list[Cell], origins: list[NotebookNode | None], homes: dict[int, str], used: set[int]
) -> tuple[dict[str, list[NotebookNode]], dict[str, list[NotebookNode]]]:
    """Return the student's other cells, by the course's cell that they go before or after.

    Those just above an answer move with it. The rest follow the cell that they followed.
    """
    before: dict[str, list[NotebookNode]] = defaultdict(list)
    after: dict[str, list[NotebookNode]] = defaultdict(list)
    waiting: list[NotebookNode] = []
    anchor = ""
    for k, (cell, origin) in enumerate(zip(cells, origins)):
        own = [] if k in used or same(cell.source, "") else [_new_cell(cell)]
        if k in homes:
            before[homes[k]] += waiting + own
            anchor, waiting = homes[k], []
        elif origin is None:
            waiting += own
        else:
            after[anchor] += waiting
            anchor, waiting = key(origin), []
            if same(cell.source, origin.source) or is_test(origin) or is_demo(origin):
                continue
            stubs = sources.functions(origin.source).keys() if is_solution(origin) else set()
            if stubs & sources.functions(cell.source).keys():
                before[anchor] += own  # a blank stub must not replace the answer
            elif cell.kind == "code" or origin.cell_type == "markdown":
                waiting = own
    after[anchor] += waiting
    return before, after


def _borrow(
    ordered: list[NotebookNode], cells: list[Cell], origins: list[NotebookNode | None]
) -> list[str]:
    """Give each answer the names that it would lack, from cells that are skipped or come later.

    Such an answer passed its check for the student, who ran the cells in another order.
    """
    spare = []
    for cell, origin in zip(cells, origins):
        if cell.kind == "code":
            skipped = origin is not None and (is_demo(origin) or is_test(origin))
            spare += sources.statements(cell.source) if skipped else [cell.source]
    repairs = []
    for test in list(filter(is_test, ordered)):
        for _ in spare:  # what is borrowed may lack names in its turn
            above = ordered[: ordered.index(test)]
            found = (
                (user, name, source)
                for user, name in _lacking(above)
                for source in spare
                if name in sources.names(source)[0]
            )
            user, name, source = next(found, (0, "", ""))
            if not name:
                break
            ordered.insert(user, _new_cell(Cell("code", source)))
            repairs.append(f"exercise {label(key(test))}: took {name} from a later cell or a demo")
    return repairs


def _lacking(above: list[NotebookNode]) -> list[tuple[int, str]]:
    """Return the unbound names that the last answer needs, each with the cell that reads it."""
    code = {
        k: sources.names(cell.source)
        for k, cell in enumerate(above)
        if cell.cell_type == "code" and not is_demo(cell) and not is_test(cell)
    }
    needed = [k for k in code if is_solution(above[k])][-1:]
    lacking = []
    for user in needed:
        for name in sorted(code[user][1]):
            binders = [k for k, (bound, _) in code.items() if name in bound]
            lacking += [] if binders else [(user, name)]
            needed += [k for k in binders if k not in needed]
    return sorted(lacking)
