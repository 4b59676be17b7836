"""From the files that a student handed in to the one notebook that is graded."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from nbformat import NotebookNode

from .chapter import Chapter
from .rebuild import rebuild
from .recognise import exports, is_chapter, other_chapter, read_notebooks


class NotGradable(Exception):
    """A submission has no score, for the reason given."""


class Work(NamedTuple):
    """A submission that is ready to run."""

    chapter: Chapter
    notebook: NotebookNode
    modules: list[Path]
    """The student's own Python files."""
    repairs: list[str]
    flags: list[str]
    """What the instructor should look at."""


def prepare(chapter: Chapter, files: Sequence[Path], problem: str = "") -> Work:
    """Choose the worked copy of the chapter among `files`, and rebuild it.

    `problem` says why some other file could not be read. Raises `NotGradable` if there is no
    copy, or only a blank one beside something unreadable that may hold the work.
    """
    copies, unread = read_notebooks(files)
    unread += [problem] if problem else []
    ours = [copy for copy in copies if is_chapter(copy, chapter)]
    if not ours:
        causes = unread + [other_chapter(copy, chapter) for copy in copies] + exports(files)
        names = ", ".join(path.name for path in files[:5])
        raise NotGradable("; ".join(causes[:5]) or f"no notebook among the files: {names}")

    ours.sort(key=lambda copy: _copy_order(copy.path, chapter))
    versions = [(copy.path, rebuild(chapter, copy.cells)) for copy in ours]
    path, best = max(reversed(versions), key=lambda version: version[1].answered)
    if not best.answered and (causes := unread + exports(files)):
        raise NotGradable("; ".join([f"{path.name} has no answers", *causes[:5]]))

    repairs, flags = list(best.repairs), list(unread)
    if path.name != f"{chapter.name}.ipynb" or len(versions) > 1:
        repairs.insert(0, f"graded {path.name}")
    rivals = [p.name for p, other in versions if other.answered and other.notebook != best.notebook]
    if rivals:
        flags.append(f"several worked copies: graded {path.name}, not {', '.join(rivals)}")
    if not best.answered:
        flags.append(f"{path.name} has no answers")
    scripts = [file for file in files if file.suffix == ".py"]
    strays = [file for file in scripts if "mrflib" in (file.stem.lower(), file.parent.name)]
    if any(file.stem.lower() == "mrflib" for file in strays):
        repairs.append("ignored a stray mrflib.py")
    modules = [file for file in scripts if file not in strays and file.parent == path.parent]
    return Work(chapter, best.notebook, modules, repairs, flags)


def _copy_order(path: Path, chapter: Chapter) -> tuple[list[int], int, str]:
    """Sort "name", "name (1)", "name (2)", "name (10)" in the order in which they were made."""
    added = path.stem.replace(chapter.name, "")
    return [int(number) for number in re.findall(r"\d+", added)], len(added), str(path)
