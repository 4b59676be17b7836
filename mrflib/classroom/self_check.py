"""`mrf check`: score one's own notebooks with the code that grades them."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from .. import paths
from .grader.chapter import Chapter, public_chapter
from .grader.execute import cores, run_all
from .grader.kernel import Setting
from .grader.prepare import NotGradable, prepare
from .grader.recognise import is_chapter, read_notebooks
from .grader.score import Outcome, mishaps, score

MAX_KERNELS = 4


class Checked(NamedTuple):
    """One chapter, or one file that could not be read."""

    name: str
    outcomes: list[Outcome]
    remarks: list[str]

    @property
    def passes(self) -> bool:
        code = [outcome for outcome in self.outcomes if not outcome.written]
        return bool(self.outcomes) and all(o.points == o.max_points and not o.mistake for o in code)


def check_path(
    path: Path, progress: Callable[[int, int], None] = lambda done, total: None
) -> list[Checked]:
    """Score a notebook, or every chapter in a folder. No file is changed."""
    files = sorted(path.glob("[!.]*.ipynb")) if path.is_dir() else [path]
    files = [file for file in files if file.is_file()]
    modules = sorted((path if path.is_dir() else path.parent).glob("*.py"))
    copies, damaged = read_notebooks(files)
    checked = [Checked("", [], [cause]) for cause in damaged]
    queue = []
    for chapter in _chapters():
        if ours := [copy.path for copy in copies if is_chapter(copy, chapter)]:
            # Beside a blank copy, a script would be taken for work saved in the wrong format.
            work = prepare(chapter, ours)._replace(modules=modules)
            queue.append((chapter.name, work, Setting()))
    if not (queue or checked):
        verb = "holds no" if path.is_dir() else "is not a"
        raise ValueError(
            f"{path} {verb} notebook of this course. Give the .ipynb file that you worked in, or "
            "its folder; `mrf start` makes your copies."
        )
    progress(0, len(queue))
    for done, (name, work, failure) in enumerate(run_all(queue, min(cores(), MAX_KERNELS)), 1):
        if isinstance(failure, NotGradable):
            checked.append(Checked(name, [], [str(failure)]))
        elif failure:
            raise failure
        else:
            repairs, flags = mishaps(work)
            remarks = work.flags + flags + work.repairs + repairs
            remarks = [remark for remark in remarks if not remark.endswith("has no answers")]
            checked.append(Checked(name, score(work), remarks))
        progress(done, len(queue))
    return sorted(checked, key=lambda chapter: chapter.name)


def _chapters() -> list[Chapter]:
    return [public_chapter(path) for path in sorted((paths.ROOT / "notebooks").glob("*.ipynb"))]
