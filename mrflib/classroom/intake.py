"""Take a download, or what nbgrader's exchange collected, into the class folder."""

import hashlib
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from . import archives, downloads, records
from .downloads import Submission
from .folder import ClassFolder
from .records import Record

REBUILT = "rebuilt_by_mrf.txt"
"""Marks a folder under ``submitted/`` as written by grading. No other is ever written to."""


def take_in(folder: ClassFolder, chapter: str, source: Path) -> None:
    """Keep a copy of each submission. One that has changed loses its score until it is graded."""
    if not source.exists():
        raise ValueError(f"submissions: {source} does not exist")
    if folder.root.is_relative_to(source.resolve()):
        raise ValueError(f"submissions: {source} holds the class folder itself")
    incoming = folder.scratch / "incoming"
    shutil.rmtree(incoming, ignore_errors=True)
    if source.resolve() == folder.step("submitted", "."):
        submissions = list(_collected(folder, chapter, incoming))
    else:
        submissions = downloads.unpack(source, incoming)
    known = records.load(folder, chapter)
    for submission in submissions:
        record = known.get(submission.student) or Record(submission.student)
        record.name, record.lms, record.lms_id, record.late = submission[1:5]
        attempt = digest_files(submission.files, incoming / submission.student)[:16]
        if (attempt, submission.problem) != (record.attempt, record.problem):
            record.attempt, record.problem = attempt, submission.problem
            record.notes = list(submission.notes)
            record.graded_with, record.cause = "", records.UNFINISHED
            kept = records.received(folder, chapter, record)
            if not kept.exists():
                _keep(submission, incoming / submission.student, kept)
            elif submission.student in known:
                record.notes.append(
                    "these files were handed in before, and replace a later attempt"
                )
        records.save(folder, chapter, record)
    shutil.rmtree(incoming, ignore_errors=True)


def digest_files(files: Iterable[Path], base: Path) -> str:
    """Return a digest of the files' contents, and of their paths from `base`."""
    digest = hashlib.sha256()
    for path in sorted(files):
        with path.open("rb") as file:
            digest.update(ascii(path.relative_to(base).parts).encode())
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def files_under(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def _keep(submission: Submission, unpacked: Path, kept: Path) -> None:
    for opened_zip in set(files_under(unpacked)) - set(submission.files):
        opened_zip.unlink()
    kept.parent.mkdir(parents=True, exist_ok=True)
    unpacked.rename(kept)


def _collected(folder: ClassFolder, chapter: str, into: Path) -> Iterator[Submission]:
    """Copy what ``nbgrader collect`` put in ``submitted/STUDENT/CHAPTER``."""
    students = sorted(path.name for path in folder.step("submitted", ".").iterdir())
    found = {name: folder.step("submitted", chapter, name) for name in students}
    if not any(path.is_dir() for path in found.values()):
        raise ValueError(f"nobody in {folder.step('submitted', '.')} has handed in {chapter}")
    for student, path in found.items():
        if path.is_dir() and not (path / REBUILT).exists():
            (into / student).mkdir(parents=True)
            files: list[Path] = []
            try:
                with archives.entries(path, downloads.MAX_STUDENT_BYTES) as listed:
                    files, problems = downloads.copy_all(listed, into / student)
                problem = "; ".join(problems)
            except ValueError as error:
                problem = str(error)
            yield Submission(student, student, "folder", student, False, tuple(files), problem)
