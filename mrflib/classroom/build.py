"""Making the student notebooks from the solutions, with nbgrader's own generator."""

import logging
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from nbgrader.converters import GenerateAssignment
from nbgrader.coursedir import CourseDirectory
from traitlets.config import Config


def student_versions(sources: Iterable[Path]) -> dict[str, str]:
    """Return the text of each notebook without answers, hidden tests or outputs, by file name.

    The generator copies every other file of its source folder unstripped and empties its target,
    so it works in a temporary folder that holds only these notebooks.
    """
    with tempfile.TemporaryDirectory() as root:
        staged = Path(root, "source", "course")
        staged.mkdir(parents=True)
        for source in sources:
            shutil.copyfile(source, staged / source.name)
        course = CourseDirectory(root=root, assignment_id="course")
        no_gradebook = Config({"SaveCells": {"enabled": False}})
        generator = GenerateAssignment(coursedir=course, no_database=True, config=no_gradebook)
        generator.log = logging.getLogger(__name__)
        generator.start()
        released = sorted(Path(root, "release", "course").glob("*.ipynb"))
        return {path.name: path.read_text(encoding="utf-8") for path in released}


def chapters(clone: Path, prefixes: Iterable[str] = ()) -> list[Path]:
    """Return the solutions whose names start with one of `prefixes`, or all of them."""
    every = sorted((clone / "solutions").glob("*.ipynb"))
    for prefix in prefixes:
        if not any(path.name.startswith(prefix) for path in every):
            raise ValueError(f"chapter: expected one of {[p.stem for p in every]}, got {prefix!r}")
    return [path for path in every if path.name.startswith(tuple(prefixes) or "")]


def build(clone: Path, sources: Iterable[Path]) -> list[Path]:
    """Write the student version of each source to ``notebooks/``. Return those that changed."""
    changed = []
    for name, text in student_versions(sources).items():
        path = clone / "notebooks" / name
        if not path.exists() or path.read_text(encoding="utf-8") != text:
            path.write_text(text, encoding="utf-8", newline="\n")
            changed.append(path)
    return changed
