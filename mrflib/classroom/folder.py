"""A class folder: an ordinary nbgrader course, with a seed, a handout and grading records."""

import logging
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import nbformat
from nbgrader.api import Gradebook
from nbgrader.converters import GenerateAssignment, NbGraderException
from nbgrader.coursedir import CourseDirectory
from traitlets.config.loader import PyFileConfigLoader

from .grader.chapter import Chapter, is_test, key

CONFIG = "nbgrader_config.py"
SEED = "seed.txt"


class ClassFolder:
    """Knows where everything is. Each chapter is an nbgrader assignment with one notebook."""

    def __init__(self, root: Path):
        self.root = root.resolve()
        for name in (CONFIG, SEED):
            if not (self.root / name).is_file():
                raise ValueError(
                    f"{root} is not a class folder: it has no {name}. `mrf class new` makes one."
                )
        self.seed = (self.root / SEED).read_text(encoding="utf-8").strip()
        if not self.seed:
            raise ValueError(f"{root / SEED} is empty: put some secret text in it")
        environment = dict(os.environ)
        try:
            self.config = PyFileConfigLoader(CONFIG, str(self.root)).load_config()
        except Exception as error:
            raise ValueError(f"{root / CONFIG} does not run: {error!r}") from error
        finally:
            os.environ.clear()
            os.environ.update(environment)
        self.config.CourseDirectory.root = str(self.root)
        self.course = CourseDirectory(config=self.config)
        self.scratch = self.root / ".cache"

    def step(self, name: str, chapter: str, student: str = ".") -> Path:
        """Return a folder of one of nbgrader's steps, such as "source" or "autograded"."""
        directory = getattr(self.course, f"{name}_directory")
        return Path(self.course.format_path(directory, student, chapter))

    def notebook(self, name: str, chapter: str, student: str = ".") -> Path:
        return self.step(name, chapter, student) / f"{chapter}.ipynb"

    def gradebook(self) -> Gradebook:
        return Gradebook(self.course.db_url, self.course.course_id)

    def chapters(self) -> list[str]:
        names = sorted(path.name for path in self.step("source", ".").glob("*"))
        return [name for name in names if self.notebook("source", name).is_file()]

    def find_chapter(self, wanted: str) -> str:
        """Return the chapter that a stem, a file name or a number stands for."""
        return choose_chapter(wanted, self.chapters())

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep a second ``mrf`` out. SQLite's lock is portable, and ends with a killed process."""
        self.scratch.mkdir(exist_ok=True)
        with closing(sqlite3.connect(self.scratch / "lock", timeout=0)) as lock:
            try:
                lock.execute("BEGIN EXCLUSIVE")
            except sqlite3.OperationalError:
                raise ValueError(f"another mrf command is at work in {self.root}") from None
            yield

    def release(self, chapter: str) -> Chapter:
        """Run ``nbgrader generate_assignment``, so that edits to the source take effect."""
        course = CourseDirectory(config=self.config, assignment_id=chapter, notebook_id=chapter)
        generator = GenerateAssignment(coursedir=course, config=self.config, force=True)
        generator.log = logging.Logger("nbgrader", logging.ERROR)
        generator.log.addHandler(errors := _Errors())
        try:
            generator.start()
        except NbGraderException as error:
            source = self.notebook("source", chapter)
            raise ValueError(f"nbgrader refuses {source}: {errors.cause or error}") from None
        notebook = nbformat.read(self.notebook("release", chapter), as_version=4)
        with self.gradebook() as gradebook:
            saved = {
                c.name: c.source for c in gradebook.find_notebook(chapter, chapter).source_cells
            }
        tests = {key(cell): saved[key(cell)] for cell in notebook.cells if is_test(cell)}
        return Chapter(chapter, notebook, tests)


class _Errors(logging.Handler):
    """nbgrader logs the cause of a failure as a traceback, and raises something vaguer."""

    cause = ""

    def emit(self, record: logging.LogRecord) -> None:
        if not self.cause and record.getMessage().startswith("Traceback"):
            lines = record.getMessage().splitlines()[1:]
            self.cause = next(line for line in lines if line and not line.startswith(" "))


def choose_chapter(wanted: str, names: list[str]) -> str:
    """Return the one of `names` that is meant by "01_energy_functions", "01" or "1"."""
    stem = Path(wanted).name.removesuffix(".ipynb")
    found = [name for name in names if name == stem]
    found = found or [name for name in names if name.startswith(f"{stem:0>2}_")]
    if len(found) != 1:
        raise ValueError(f"chapter: expected one of {', '.join(names)}; got {wanted!r}")
    return found[0]


def write_whole(path: Path, text: str) -> None:
    """Replace a file in one step, so that a killed run never leaves half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    partial.write_text(text, encoding="utf-8", errors="replace", newline="")
    if path.exists() and not os.access(path, os.W_OK):  # as nbgrader leaves its files
        path.chmod(0o644)
    partial.replace(path)
