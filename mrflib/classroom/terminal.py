"""What `mrf grade` and `mrf check` print."""

import io
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

from .folder import ClassFolder
from .grader.score import Outcome
from .grades import Results, number
from .pages import misconceptions, report_path
from .self_check import Checked

_STYLES = {"✓": "green", "✗": "red", "○": "dim", "…": "cyan"}


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int], None]]:
    """Give a function that takes how many are done, and of how many."""
    console = Console(stderr=True)
    columns = description, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    hidden = not console.is_interactive
    with Progress(
        *columns, console=console, transient=True, disable=hidden, refresh_per_second=2
    ) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def show_results(folder: ClassFolder, results: Results, graded_now: int) -> None:
    """Say what came of grading, who needs attention, and where the files are."""
    students, chapter = results.students, results.chapter
    count = Counter(result.status for result in students)
    lines = [
        f"{chapter}: {len(students)} submissions, {graded_now} new or changed.",
        f"{count['graded']} graded, {count['pending']} pending, {count['not graded']} not graded.",
    ]
    sections = {
        "Not graded": [(r, [r.cause]) for r in students if not r.outcomes],
        "For you to look at": [(r, r.record.flags) for r in students if r.outcomes],
        "Repaired": [(r, r.record.notes + r.record.repairs) for r in students if r.outcomes],
    }
    for heading, entries in sections.items():
        listed = [f"  {r.record.student}: {'; '.join(text)}" for r, text in entries if text]
        if heading == "Repaired" and len(listed) > 10:
            listed[10:] = [f"  ... and {len(listed) - 10} more, in the report"]
        lines += ["", f"{heading}:", *listed] if listed else []
    if common := misconceptions(students)[:3]:
        lines += ["", "Commonest misconceptions:"]
        lines += [f"  {len(m.students)} in {m.exercise}: {m.message}" for m in common]
    lines += [
        "",
        f"Grades:   {folder.root / 'grades' / chapter}.csv",
        f"Report:   {report_path(folder, chapter)}",
        f"Feedback: {folder.step('feedback', chapter, 'STUDENT') / chapter}.html",
    ]
    if count["pending"]:
        lines += ["", "Mark the pending answers in formgrader, then run `mrf export`."]
    console = _console()
    for line in lines:
        console.print(_text(line.replace("\n", " ")), soft_wrap=True)


def show_checked(checked: list[Checked]) -> None:
    """Print one chapter exercise by exercise, or several a row each, with every diagnosis."""
    console = _console()
    chapters = [chapter for chapter in checked if chapter.outcomes]
    for chapter in checked:
        wrong = [outcome for outcome in chapter.outcomes if _mark(outcome) == "✗"]
        if chapter.name and (wrong or chapter.remarks or len(chapters) == 1):
            console.print(_text(chapter.name, "bold"))
        for remark in chapter.remarks:
            lead = "Note" if chapter.outcomes else "Not checked"
            console.print(_text(f"{lead}: {remark}", "yellow"), soft_wrap=True)
        for outcome in wrong:
            console.print(_text(f"✗ {outcome.title}", "red"))
            for line in f"{outcome.message}\n{outcome.detail}".strip().splitlines():
                console.print(_text(f"  {line}"), soft_wrap=True)
        if wrong or chapter.remarks:
            console.print()
    if chapters:
        console.print(_exercise_table(chapters[0]) if len(chapters) == 1 else _summary(chapters))
        code = [outcome for chapter in chapters for outcome in chapter.outcomes]
        code = [outcome for outcome in code if not outcome.written]
        passed = sum(_mark(outcome) == "✓" for outcome in code)
        console.print(f"\n{passed} of {len(code)} code exercises pass: {_points(code)} points.")


def _exercise_table(chapter: Checked) -> Table:
    table = Table("", "Exercise", "Points", "", box=None, pad_edge=False)
    notes = {"○": "not attempted", "…": "answered; a person marks it"}
    for outcome in chapter.outcomes:
        mark = _mark(outcome)
        points = f"? / {number(outcome.max_points)}" if mark == "…" else _points([outcome])
        table.add_row(_text(mark, _STYLES[mark]), _text(outcome.title), points, notes.get(mark, ""))
    return table


def _summary(chapters: list[Checked]) -> Table:
    table = Table("Chapter", "Code exercises", "Points", "Written", box=None, pad_edge=False)
    for chapter in chapters:
        code = [outcome for outcome in chapter.outcomes if not outcome.written]
        written = [_mark(outcome) for outcome in chapter.outcomes if outcome.written]
        marks = Text(" ").join(_text(mark, _STYLES[mark]) for mark in map(_mark, code))
        answered = f"{written.count('…')} of {len(written)} answered" if written else ""
        table.add_row(_text(chapter.name), marks, _points(code), answered)
    return table


def _points(outcomes: list[Outcome]) -> str:
    points = sum(outcome.points or 0 for outcome in outcomes)
    return f"{number(points)} / {number(sum(outcome.max_points for outcome in outcomes))}"


def _mark(outcome: Outcome) -> str:
    if outcome.written:
        return "…" if outcome.points is None else "○"
    if outcome.mistake == "not-attempted":
        return "○"
    return "✓" if outcome.points == outcome.max_points and not outcome.mistake else "✗"


def _text(text: str, style: str = "") -> Text:
    """Keep a student's text from sending markup or control codes to the terminal."""
    return Text("".join(c if c.isprintable() else " " for c in text), style)


def _console() -> Console:
    if isinstance(sys.stdout, io.TextIOWrapper):  # Windows may pipe in a code page without ✓
        sys.stdout.reconfigure(errors="replace")
    return Console(highlight=False)
