"""Read the points and the diagnoses off a notebook that has been run."""

import hashlib
import re
from typing import NamedTuple

from nbformat import NotebookNode
from nbgrader import utils

from . import sources
from .chapter import is_marked_by_hand, is_test, key, title
from .prepare import Work

MAX_ANSWER = 20_000  # characters of an answer that feedback repeats


class Outcome(NamedTuple):
    """How one graded cell went."""

    cell: str
    title: str
    written: bool
    points: float | None
    """None until someone has marked it."""
    max_points: float
    digest: str
    """Of the answer and its points. It tells when a mark was given to an earlier version."""
    answer: str = ""
    mistake: str = ""
    message: str = ""
    """The diagnosis. Like `detail`, it tells nothing of the hidden tests."""
    detail: str = ""


def score(work: Work) -> list[Outcome]:
    """Return the outcome of every cell that carries points."""
    outcomes, answer = [], None
    for cell in work.notebook.cells:
        answer = cell if utils.is_solution(cell) else answer
        if not (is_test(cell) or is_marked_by_hand(cell)):
            continue
        maximum = float(cell.metadata.nbgrader.points)
        text, pictures = (answer.source, answer.get("attachments")) if answer else ("", None)
        digest = hashlib.sha256(f"{text.split()} {pictures or ''} {maximum}".encode()).hexdigest()
        points = utils.determine_grade(cell)[0] if utils.is_grade(cell) else None
        name = title(work.chapter, key(cell))
        shown = "" if utils.is_task(cell) else text[:MAX_ANSWER]
        outcome = Outcome(key(cell), name, not is_test(cell), points, maximum, digest, shown)
        if is_test(cell):
            outcome = _diagnosed(outcome, cell, answer or cell, work.chapter.tests[key(cell)])
        outcomes.append(outcome)
    return outcomes


def mishaps(work: Work) -> tuple[list[str], list[str]]:
    """Return the repairs made during the run, and flags for what may have cost points."""
    repairs, flags = [], []
    for cell in work.notebook.cells:
        for error in _errors(cell):
            if error.ename == "Stopped" and not is_test(cell):
                phrase = error.evalue.partition(": ")[2]
                repairs.append(f"left out a statement of cell {key(cell)}, which {phrase}")
            elif found := re.fullmatch(r"No module named '[\w.]{1,40}'", error.evalue):
                flags.append(f"an import failed: {found[0]}")
    return repairs, list(dict.fromkeys(flags))


def _errors(cell: NotebookNode) -> list[NotebookNode]:
    return [output for output in cell.get("outputs", []) if output.output_type == "error"]


def _diagnosed(outcome: Outcome, test: NotebookNode, answer: NotebookNode, source: str) -> Outcome:
    """Add to nbgrader's score the reason for it. A check counts only if it said that it passed."""
    shown = [output for output in test.outputs if "mrf" in output.get("metadata", {})]
    passed = {o.metadata.mrf.get("exercise") for o in shown if o.metadata.mrf.get("passed")}
    failed = [output for output in shown if not output.metadata.mrf.get("passed")]
    errors = _errors(test)
    unheard = sources.checked_exercises(source) - passed
    if not (errors or failed or unheard):
        return outcome
    detail = ""
    if errors and errors[0].ename == "Stopped":
        mistake, _, phrase = errors[0].evalue.partition(": ")
        message = f"Your answer {phrase}."
    elif failed:
        verdict = failed[0].metadata.mrf
        mistake, message = str(verdict.get("mistake")), str(verdict.get("message"))
        public = len(re.findall(r"^check\(", test.source, re.MULTILINE))
        if verdict.get("hidden") or shown.index(failed[0]) >= public:
            message = message.partition(":")[0] if mistake == "error" else message
            detail = "Your answer passes the check in the notebook, but fails on other inputs."
        else:
            evidence = failed[0].data["text/plain"].splitlines()[1 + len(message.splitlines()) :]
            detail = "\n".join(line.removeprefix("  ") for line in evidence)
    elif _errors(answer) and errors and errors[0].ename == "NameError":
        mistake, message = "error", f"Your answer's cell does not run: {_errors(answer)[0].ename}."
    elif errors and errors[0].ename == "NotImplementedError":
        mistake, message = "not-attempted", "Not attempted yet."
    elif unheard:
        mistake, message = "not-checked", "The check could not run. Keep the function's name."
    else:
        mistake, message = "further-test", "Your answer fails a further test set for this class."
    return outcome._replace(points=0.0, mistake=mistake[:80], message=message[:2000], detail=detail)
