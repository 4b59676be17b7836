"""Each student's result as it stands now: the gradebook's marks, with grading's diagnoses."""

import csv
import io
import re
from pathlib import Path
from typing import NamedTuple

from nbformat.v4 import new_notebook
from nbgrader.api import Gradebook, MissingEntry, SubmittedNotebook
from nbgrader.preprocessors import AssignLatePenalties

from . import records
from .folder import ClassFolder, write_whole
from .gradebook import tests_digest
from .grader.chapter import label
from .grader.score import Outcome
from .records import Record

_CHANGED = "the tests or points have changed since: run `mrf grade` again"


class Result(NamedTuple):
    """One student's. An outcome's points are None where someone has yet to mark it."""

    record: Record
    cause: str
    outcomes: list[Outcome]
    """Empty if the submission could not be graded."""
    comments: dict[str, str]
    """The marker's, by exercise."""
    penalty: float = 0
    """For lateness, if nbgrader is set to give one."""

    @property
    def status(self) -> str:
        if not self.outcomes:
            return "not graded"
        return "pending" if any(o.points is None for o in self.outcomes) else "graded"

    @property
    def score(self) -> float:
        """The points so far."""
        return max(0, sum(o.points or 0 for o in self.outcomes) - self.penalty)


class Results(NamedTuple):
    """The whole class's."""

    chapter: str
    max_points: dict[str, float]
    """By cell."""
    students: list[Result]


def current_grades(folder: Path, chapter: str) -> list[dict[str, str]]:
    """Rewrite ``grades/CHAPTER.csv``, the feedback and the report, and return the CSV's rows.

    Marks entered in formgrader since grading count. No notebook is run.
    """
    from .pages import publish

    course = ClassFolder(folder)
    with course.locked():
        return rows(publish(course, course.find_chapter(chapter)))


def read_results(folder: ClassFolder, chapter: str) -> Results:
    known = records.load(folder, chapter)
    with folder.gradebook() as book:
        try:
            notebook = book.find_notebook(chapter, chapter)
        except MissingEntry:
            raise ValueError(f"{chapter} has not been graded: run `mrf grade` first") from None
        _apply_late_policy(folder, book, chapter)
        tests = tests_digest(book, chapter)
        cells = [*notebook.grade_cells, *notebook.task_cells]
        max_points = {cell.name: cell.max_score for cell in cells}
        marked = {entry.student.id: entry for entry in notebook.submissions}
        for student in marked.keys() - known.keys():
            known[student] = _graded_by_nbgrader(marked[student], tests)
        if not known:
            raise ValueError(f"no submission of {chapter} has been graded: give `mrf grade` some")
        students = [_result(known[name], marked.get(name), tests) for name in sorted(known)]
    return Results(chapter, dict(sorted(max_points.items())), students)


def _apply_late_policy(folder: ClassFolder, book: Gradebook, chapter: str) -> None:
    """Let nbgrader's plugin see the whole score. Only the exchange gives times of hand-in."""
    policy = AssignLatePenalties(config=folder.config)
    policy.log.disabled = True
    names = {"notebook": chapter, "assignment": chapter, "db_url": folder.course.db_url}
    for entry in book.assignment_submissions(chapter):
        if entry.timestamp and (entry.total_seconds_late or entry.late_submission_penalty):
            policy.preprocess(new_notebook(), {"nbgrader": {**names, "student": entry.student_id}})
    policy.log.disabled = False
    book.db.expire_all()


def _graded_by_nbgrader(marked: SubmittedNotebook, tests: str) -> Record:
    student = marked.student
    name = " ".join(filter(None, [student.first_name, student.last_name])) or student.id
    by_hand = {comment.name for comment in marked.comments}
    outcomes = [
        Outcome(g.name, label(g.name), g.name in by_hand, g.auto_score, g.max_score, "")
        for g in sorted(marked.grades, key=lambda grade: grade.name)
    ]
    flags = ["graded by `nbgrader autograde`, with no repairs"]
    return Record(student.id, name, lms_id=student.id, tests=tests, flags=flags, outcomes=outcomes)


def _result(record: Record, marked: SubmittedNotebook | None, tests: str) -> Result:
    if record.cause or record.tests != tests:
        return Result(record, record.cause or _CHANGED, [], {})
    if marked is None:
        return Result(record, "missing from the gradebook: run `mrf grade --force`", [], {})
    grades = {grade.name: grade for grade in marked.grades}
    outcomes, unmarked, outdated = [], [], []
    for outcome in record.outcomes:
        grade = grades[outcome.cell]
        points = grade.score
        if grade.manual_score is None and grade.auto_score is None:
            points = None
            unmarked.append(label(outcome.cell))
        elif grade.needs_manual_grade and (outcome.cell, grade.manual_score) in (
            record.outdated_marks.items()
        ):
            points = None
            outdated.append(label(outcome.cell))
        outcomes.append(outcome._replace(points=points))
    causes = {"not marked yet": unmarked, "changed since it was marked": outdated}
    cause = "; ".join(f"{why}: {', '.join(names)}" for why, names in causes.items() if names)
    comments = {label(c.name): c.manual_comment for c in marked.comments if c.manual_comment}
    return Result(record, cause, outcomes, comments, marked.late_submission_penalty or 0)


def number(value: float | None) -> str:
    return "" if value is None else f"{round(value, 4):.10g}"


def rows(results: Results) -> list[dict[str, str]]:
    """Return the rows of the grades CSV."""
    table = []
    for result in results.students:
        record, points = result.record, {o.cell: o.points for o in result.outcomes}
        code = sum(o.points or 0 for o in result.outcomes if not o.written)
        unmarked = sum(o.max_points for o in result.outcomes if o.points is None)
        known = lambda value: number(value) if points else ""  # noqa: B023
        table.append(
            {
                "student": record.student,
                "name": record.name,
                "lms": record.lms,
                "lms_id": record.lms_id,
                "score": known(result.score),
                "max_score": number(sum(results.max_points.values())),
                "status": result.status,
                "cause": result.cause,
                "code_score": known(code),
                "unmarked_points": known(unmarked),
                "late": "yes" if record.late or result.penalty else "",
                "flags": "; ".join(record.flags),
                "repairs": "; ".join(record.notes + record.repairs),
            }
            | {cell: number(points.get(cell)) for cell in results.max_points}
        )
    return table


def write_csv(folder: ClassFolder, results: Results) -> None:
    table, text = rows(results), io.StringIO()
    writer = csv.writer(text)
    for row in [list(table[0]), *(list(row.values()) for row in table)]:
        # A spreadsheet would run a name such as "=1+1".
        writer.writerow(f"'{x}" if re.match(r"\s*[=+@-](?![\d.]+$)", x) else x for x in row)
    write_whole(folder.root / "grades" / f"{results.chapter}.csv", text.getvalue())
