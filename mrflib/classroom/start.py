"""Give a learner their own copies of the chapters."""

import subprocess
import sys
from pathlib import Path

from .. import paths


def copy_chapters(folder: Path) -> tuple[list[Path], list[Path]]:
    """Copy the student notebooks that ``folder`` lacks. Return the new and the untouched ones."""
    chapters = sorted((paths.ROOT / "notebooks").glob("*.ipynb"))
    if not chapters:
        raise ValueError(f"{paths.ROOT / 'notebooks'} holds no chapters: run `mrf build`")
    clone = paths.find_clone()
    if clone and folder.resolve() in (clone / "notebooks", clone / "solutions"):
        raise ValueError(
            f"{folder} belongs to the course, and an update would overwrite your work there: "
            "choose a folder of your own"
        )
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"DIR: expected a folder for the chapters, but {folder} is a file")
    folder.mkdir(parents=True, exist_ok=True)
    new, kept = [], []
    for chapter in chapters:
        copy = folder / chapter.name
        if copy.exists() or copy.is_symlink():
            kept.append(copy)
        else:
            # Renamed when whole: half a notebook would pass for the learner's work next time.
            partial = folder / f".{chapter.name}.partial"
            partial.write_bytes(chapter.read_bytes())
            new.append(partial.rename(copy))
    return new, kept


def where_solutions_are() -> str:
    """Tell a learner who is stuck where to look."""
    clone = paths.find_clone()
    place = f": {clone / 'solutions'}" if clone else ". They are not installed with mrflib."
    return f"Worked solutions are in the solutions/ folder of the course repository{place}"


def open_lab(folder: Path, first: Path | None) -> int:
    """Run JupyterLab in ``folder`` until it is shut down, and return its exit status."""
    command = [sys.executable, "-m", "jupyterlab", f"--ServerApp.root_dir={folder.resolve()}"]
    if first:
        command.append(f"--LabApp.default_url=/lab/tree/{first.name}")
    lab = subprocess.Popen(command)
    while True:
        try:
            return lab.wait()
        except KeyboardInterrupt:
            continue  # JupyterLab gets the Ctrl-C too, and asks before it stops any kernel.
