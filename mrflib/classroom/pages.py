"""The pages that people read: feedback for each student, and one report on the class."""

import statistics
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

import jinja2

from .folder import ClassFolder, write_whole
from .gradebook import copy_exchange_files
from .grader.chapter import label
from .grader.score import Outcome
from .grades import Result, Results, number, read_results, write_csv

# Slips that any check can name. They say little about what was misunderstood.
SLIPS = {
    "not-attempted": "Not attempted",
    "wrong": "Wrong in a way that no check recognises",
    "error": "Raises an exception",
    "shape": "Returns the wrong shape",
    "type": "Returns something other than numbers",
    "nan": "Returns NaN",
    "none": "Returns nothing",
    "changed-input": "Changes its argument",
    "library": "Hands the work to a library",
    "timeout": "Runs out of time",
    "memory": "Runs out of memory",
    "crash": "Crashes the kernel",
    "output": "Prints too much",
    "not-checked": "The check could not run",
    "further-test": "Fails a test of your own",
}


class Exercise(NamedTuple):
    """How the class did on one graded cell."""

    title: str
    written: bool
    max_points: float
    points: list[float]
    """Of those who have a mark."""
    unmarked: int
    slips: list[tuple[str, int]]

    @property
    def passed(self) -> int:
        return sum(points >= self.max_points for points in self.points)


class Misconception(NamedTuple):
    exercise: str
    message: str
    students: list[str]


def publish(folder: ClassFolder, chapter: str) -> Results:
    """Write the grades CSV, the feedback and the report from the gradebook as it is now."""
    results = read_results(folder, chapter)
    write_csv(folder, results)
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"number": number, "label": label}
    index, _, topic = chapter.partition("_")
    heading = (
        f"{int(index)}. {topic.replace('_', ' ').capitalize()}" if index.isdigit() else chapter
    )
    pages.globals |= {"heading": heading, "max_score": sum(results.max_points.values())}
    feedback = pages.get_template("feedback.html")
    for result in results.students:
        student = result.record.student
        # Code under test can read the seed, and so can print it.
        text = feedback.render(result=result).replace(folder.seed, "[secret]")
        write_whole(folder.step("feedback", chapter, student) / f"{chapter}.html", text)
        copy_exchange_files(folder, chapter, student, "feedback")

    scored = [result for result in results.students if result.outcomes]
    scores, maximum, basis = _scores(scored)
    text = pages.get_template("report.html").render(
        results=results,
        statuses=Counter(result.status for result in results.students),
        scored=scored,
        basis=basis,
        maximum=maximum,
        median=statistics.median(scores or [0]),
        mean=statistics.fmean(scores or [0]),
        bins=_histogram(scores, maximum),
        exercises=_exercises(scored),
        misconceptions=misconceptions(scored),
    )
    write_whole(report_path(folder, chapter), text)
    return results


def report_path(folder: ClassFolder, chapter: str) -> Path:
    return folder.root / "reports" / f"{chapter}.html"


def misconceptions(results: list[Result]) -> list[Misconception]:
    """Return the mistakes that the checks named, commonest first."""
    students, messages = defaultdict(list), defaultdict(list)
    for result in results:
        for outcome in filter(_lost_points, result.outcomes):
            if outcome.mistake not in SLIPS:
                students[outcome.title, outcome.mistake].append(result.record.name)
                messages[outcome.title, outcome.mistake].append(outcome.message)
    found = [
        Misconception(k[0], statistics.mode(messages[k]), students[k]) for k in sorted(students)
    ]
    return sorted(found, key=lambda misconception: -len(misconception.students))


def _lost_points(outcome: Outcome) -> bool:
    return bool(outcome.mistake) and (outcome.points or 0) < outcome.max_points


def _scores(scored: list[Result]) -> tuple[list[float], float, str]:
    """Return the totals or, while written answers await marks, the points for code alone."""
    pending = any(result.status == "pending" for result in scored)
    counted = [[o for o in result.outcomes if not (pending and o.written)] for result in scored]
    maximum = sum(outcome.max_points for outcome in counted[0]) if scored else 0
    if pending:
        return [sum(o.points or 0 for o in outcomes) for outcomes in counted], maximum, "code"
    return [result.score for result in scored], maximum, "total"


def _histogram(scores: list[float], maximum: float) -> list[tuple[str, int]]:
    """Count the scores in at most 21 bins, each a whole number of points wide."""
    width = max(1, -int(-maximum // 20))
    counts = Counter(int(min(score, maximum) // width) for score in scores)
    return [
        (f"{k * width}{'+' * (width > 1)}", counts[k]) for k in range(int(maximum // width) + 1)
    ]


def _exercises(scored: list[Result]) -> list[Exercise]:
    by_cell = defaultdict(list)
    for result in scored:
        for outcome in result.outcomes:
            by_cell[outcome.cell].append(outcome)
    exercises = []
    for outcomes in by_cell.values():
        first, points = outcomes[0], [o.points for o in outcomes if o.points is not None]
        slips = Counter(
            SLIPS[o.mistake] for o in outcomes if _lost_points(o) and o.mistake in SLIPS
        )
        unmarked = len(outcomes) - len(points)
        exercises.append(
            Exercise(
                first.title, first.written, first.max_points, points, unmarked, slips.most_common()
            )
        )
    return exercises
