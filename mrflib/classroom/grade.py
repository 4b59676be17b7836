"""`mrf grade`: run every submission of a chapter that has no up-to-date result."""

import hashlib
import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from . import gradebook, intake, records
from .folder import ClassFolder
from .grader import sandbox
from .grader.chapter import Chapter
from .grader.execute import run_all
from .grader.kernel import Setting
from .grader.prepare import NotGradable, Work, prepare
from .grader.score import mishaps, score
from .records import Record


def grade(
    folder: ClassFolder,
    name: str,
    submissions: Path | None,
    setting: Setting,
    jobs: int,
    again: Sequence[str] | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> int:
    """Take in `submissions`, grade what is new or out of date, and return how many that was.

    Each result is saved as it comes, so a run that is killed can be taken up again. The students
    in `again` are graded in any case; if it is empty, all are.
    """
    chapter = folder.release(name)
    if submissions:
        intake.take_in(folder, name, submissions)
    known = records.load(folder, name)
    if unknown := set(again or ()) - known.keys():
        raise ValueError(f"--student: nobody with the id {min(unknown)!r} has handed in {name}")
    library = intake.digest_files(sandbox.PACKAGE.rglob("*.py"), sandbox.PACKAGE)
    setting = setting._replace(
        seed=folder.seed, cache=_cache(folder, library), files=_beside_source(folder, name)
    )
    version = _version(folder, chapter, setting, library)
    forced = () if again is None else again or known.keys()
    waiting = [r for r in known.values() if r.graded_with != version or r.student in forced]
    if not waiting:
        return 0
    progress(0, len(waiting))
    _try_model_answers(folder, chapter, setting)
    for record in waiting:
        record.graded_with, record.cause = "", records.UNFINISHED
        records.save(folder, name, record)

    with folder.gradebook() as book:
        tests, done = gradebook.tests_digest(book, name), 0

        def finish(record: Record, cause: str = "", lasting: bool = True) -> None:
            nonlocal done
            if cause:
                gradebook.withdraw(folder, book, name, record.student)
                record.repairs, record.flags = [], []
            record.cause, record.tests, record.graded_with = cause, tests, version * lasting
            records.save(folder, name, record)
            progress(done := done + 1, len(waiting))

        def queue() -> Iterator[tuple[Record, Work, Setting]]:
            for record in waiting:
                files = intake.files_under(records.received(folder, name, record))
                try:
                    yield record, prepare(chapter, files, record.problem), setting
                except NotGradable as error:
                    finish(record, str(error))
                except Exception as error:  # no file may stop the batch
                    finish(record, _describe(error), lasting=False)

        for record, work, failure in run_all(queue(), jobs):
            try:
                if failure:
                    raise failure
                outcomes, (repairs, flags) = score(work), mishaps(work)
            except Exception as error:
                finish(record, _describe(error), lasting=False)
                continue
            gradebook.enter(folder, book, name, record, work.notebook, outcomes)
            record.repairs, record.flags = work.repairs + repairs, work.flags + flags
            finish(record)
    return len(waiting)


def _describe(error: Exception) -> str:
    return str(error) if isinstance(error, NotGradable) else f"grading failed: {error!r:.300}"


def _beside_source(folder: ClassFolder, name: str) -> list[Path]:
    """Return the instructor's other files, which nbgrader puts beside every submission."""
    listed = sorted(folder.step("source", name).glob("[!._]*"))
    return [path for path in listed if path.suffix != ".ipynb"]


def _cache(folder: ClassFolder, library: str) -> Path:
    """Return the folder for compiled code, which holds only for one version of mrflib."""
    cache = folder.scratch / f"compiled-{library[:12]}"
    for old in set(folder.scratch.glob("compiled-*")) - {cache}:
        shutil.rmtree(old)
    cache.mkdir(parents=True, exist_ok=True)
    return cache


def _version(folder: ClassFolder, chapter: Chapter, setting: Setting, library: str) -> str:
    """Return a digest of everything but the submission that a result depends on."""
    files = [file for path in setting.files for file in [path, *path.rglob("*")] if file.is_file()]
    cells = [(cell.source, cell.metadata) for cell in chapter.notebook.cells]
    beside = intake.digest_files(files, folder.step("source", chapter.name))
    parts = [cells, chapter.tests, setting.seed, library, beside]
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def _try_model_answers(folder: ClassFolder, chapter: Chapter, setting: Setting) -> None:
    """Stop if the model answers lose a point, as then a test or the machine is at fault.

    This run also compiles what the students' runs need.
    """
    source = folder.notebook("source", chapter.name)
    roomy = setting._replace(trusted=True, seconds=max(setting.seconds, Setting().seconds))
    try:
        [(_, work, failure)] = run_all([(None, prepare(chapter, [source]), roomy)], 1)
        if failure:
            raise failure
    except NotGradable as error:
        raise ValueError(f"nobody was graded: the model answers could not run: {error}") from None
    failed = [o for o in score(work) if not o.written and o.points != o.max_points]
    if failed:
        outputs = [output for cell in work.notebook.cells for output in cell.get("outputs", [])]
        errors = [f"{o.ename}: {o.evalue}" for o in outputs if o.output_type == "error"]
        raise ValueError(
            f"nobody was graded, because the model answers in {source} fail "
            f"{', '.join(outcome.cell for outcome in failed)}. "
            + (f"The first error:\n{errors[0]}" if errors else failed[0].message)
        )
