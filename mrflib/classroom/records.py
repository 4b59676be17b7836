"""What grading knows of a submission beyond its points, which are in nbgrader's gradebook.

Each record is ``records/CHAPTER/STUDENT.json``. Later releases must read it, so a new field needs
a default, and no field changes its meaning.
"""

import json
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path

from .folder import ClassFolder, write_whole
from .grader.score import Outcome

FORMAT = 1
UNFINISHED = "grading has not finished: run `mrf grade` again"


@dataclass
class Record:
    """One student's submission of one chapter."""

    student: str
    name: str = ""
    lms: str = "folder"
    lms_id: str = ""
    late: bool = False
    attempt: str = ""
    """A digest of the files, and the name of their folder under ``received/CHAPTER/STUDENT``."""
    problem: str = ""
    """Why some of what was handed in could not be read."""
    notes: list[str] = field(default_factory=list)
    graded_with: str = ""
    """A digest of all that the result depends on. Empty if grading is to be tried again."""
    tests: str = ""
    """A digest of the tests and points in the gradebook at the time."""
    cause: str = ""
    """Why there is no score, if there is none."""
    repairs: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    outcomes: list[Outcome] = field(default_factory=list)
    """From the last run that finished, which is an earlier attempt's if there is a `cause`."""
    outdated_marks: dict[str, float] = field(default_factory=dict)
    """Manual marks that were given before the answer or its points changed."""


def load(folder: ClassFolder, chapter: str) -> dict[str, Record]:
    """Return the chapter's records, by student."""
    records = map(_read, sorted((folder.root / "records" / chapter).glob("[!.]*.json")))
    return {record.student: record for record in records}


def save(folder: ClassFolder, chapter: str, record: Record) -> None:
    content = asdict(record) | {"outcomes": [outcome._asdict() for outcome in record.outcomes]}
    text = json.dumps({"format": FORMAT, **content}, indent=1)
    write_whole(folder.root / "records" / chapter / f"{record.student}.json", text)


def received(folder: ClassFolder, chapter: str, record: Record) -> Path:
    """Return the folder with untouched copies of the files that count."""
    return folder.root / "received" / chapter / record.student / record.attempt


def _read(path: Path) -> Record:
    try:
        content = json.loads(path.read_bytes())
        if content["format"] > FORMAT:
            raise ValueError("it was written by a later release of mrflib")
        content["outcomes"] = [
            Outcome(**{name: value for name, value in outcome.items() if name in Outcome._fields})
            for outcome in content.get("outcomes", [])
        ]
        return Record(**{f.name: content[f.name] for f in fields(Record) if f.name in content})
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{path} cannot be read: {error}") from None
