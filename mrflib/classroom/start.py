"""Give a learner their own copies of the chapters."""

from pathlib import Path

from .. import paths

MAX_UPLOAD_BYTES = 100 * 2**20
"""Jupyter's own limit of 10 MiB drops a large photo from an upload button without a word."""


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


def open_lab(folder: Path, first: Path | None) -> None:
    """Run JupyterLab in ``folder``, showing the notebook ``first``, until it is shut down."""
    from jupyterlab.labapp import LabApp

    arguments = [f"--ServerApp.root_dir={folder.resolve()}"]
    if first:
        arguments.append(f"--LabApp.default_url=/lab/tree/{first.name}")
    LabApp.serverapp_config = {
        **LabApp.serverapp_config,
        "allow_root": True,  # In a container there is often no other user.
        "tornado_settings": {"websocket_max_message_size": MAX_UPLOAD_BYTES},
    }
    LabApp.launch_instance(arguments)
