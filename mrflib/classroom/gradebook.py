"""Put results where nbgrader and formgrader expect them, without touching a manual mark."""

import hashlib
import shutil
from contextlib import suppress

import nbformat
from nbformat import NotebookNode
from nbgrader import utils
from nbgrader.api import Gradebook, MissingEntry

from .folder import ClassFolder, write_whole
from .grader.chapter import key
from .grader.score import Outcome
from .intake import REBUILT
from .records import Record

EXCHANGE_FILES = ("timestamp.txt", "submission_secret.txt")


def tests_digest(gradebook: Gradebook, chapter: str) -> str:
    """Return a digest of the tests and points. nbgrader's checksums cover both."""
    notebook = gradebook.find_notebook(chapter, chapter)
    graded = {cell.name: cell.max_score for cell in [*notebook.grade_cells, *notebook.task_cells]}
    locked = [(c.name, c.checksum) for c in notebook.source_cells if c.locked and c.name in graded]
    return hashlib.sha256(repr([sorted(graded.items()), sorted(locked)]).encode()).hexdigest()


def enter(
    folder: ClassFolder,
    gradebook: Gradebook,
    chapter: str,
    record: Record,
    notebook: NotebookNode,
    outcomes: list[Outcome],
) -> None:
    """Save a notebook that has been run and its points, and note them in `record`."""
    text = nbformat.writes(notebook)
    write_whole(folder.notebook("autograded", chapter, record.student), text)
    submitted = folder.step("submitted", chapter, record.student)
    if not submitted.exists() or (submitted / REBUILT).exists():
        (submitted / REBUILT).parent.mkdir(parents=True, exist_ok=True)
        (submitted / REBUILT).write_text("The files as handed in are under received/.\n")
        write_whole(submitted / f"{chapter}.ipynb", text)
    copy_exchange_files(folder, chapter, record.student, "autograded")

    student = gradebook.update_or_create_student(record.student)
    if not (student.first_name or student.last_name):
        # formgrader puts names into its pages as they are.
        student.last_name = record.name.translate(str.maketrans('<>"', "‹›”"))
    with gradebook.db.no_autoflush:  # or nbgrader's half-built objects raise warnings
        submission = gradebook.update_or_create_submission(chapter, record.student)
    submission.timestamp = folder.course.get_existing_timestamp(str(submitted))
    marked = gradebook.find_submission_notebook(chapter, chapter, record.student)
    grades = {grade.name: grade for grade in marked.grades}
    before = {outcome.cell: outcome.digest for outcome in record.outcomes}
    for outcome in outcomes:
        grade = grades[outcome.cell]
        grade.auto_score = outcome.points
        if grade.manual_score is None:
            grade.needs_manual_grade = outcome.points is None
        elif before.get(outcome.cell, outcome.digest) != outcome.digest:
            grade.needs_manual_grade = True
            record.outdated_marks[outcome.cell] = grade.manual_score
    blank = {
        key(cell)
        for cell in filter(utils.is_solution, notebook.cells)
        if cell.metadata.nbgrader.get("checksum") == utils.compute_checksum(cell)
    }
    for comment in marked.comments:
        comment.auto_comment = "No response." if comment.name in blank else None
    gradebook.db.commit()
    record.outcomes = outcomes


def withdraw(folder: ClassFolder, gradebook: Gradebook, chapter: str, student: str) -> None:
    """Take away an earlier attempt's score. Its manual marks stay, for the next attempt."""
    with suppress(MissingEntry):
        marked = gradebook.find_submission_notebook(chapter, chapter, student)
        by_hand = [grade.manual_score for grade in marked.grades]
        by_hand += [grade.extra_credit for grade in marked.grades]
        by_hand += [comment.manual_comment for comment in marked.comments]
        if any(mark is not None for mark in by_hand):
            for grade in marked.grades:
                grade.auto_score = None
            gradebook.db.commit()
        else:
            gradebook.remove_submission(chapter, student)
    stale = [folder.step("autograded", chapter, student)]
    if (folder.step("submitted", chapter, student) / REBUILT).exists():
        stale.append(folder.step("submitted", chapter, student))
    for path in filter(lambda path: path.exists(), stale):
        utils.rmtree(str(path))


def copy_exchange_files(folder: ClassFolder, chapter: str, student: str, step: str) -> None:
    """Pass on what ``nbgrader release_feedback`` needs, if the exchange collected the work."""
    for name in EXCHANGE_FILES:
        original = folder.step("submitted", chapter, student) / name
        if original.is_file() and not original.is_symlink():
            target = folder.step(step, chapter, student) / name
            if target.exists():
                utils.remove(str(target))
            shutil.copyfile(original, target)
