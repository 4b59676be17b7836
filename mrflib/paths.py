"""Where the course's files are, in a clone and in an installed wheel."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_BUNDLED = _PACKAGE / "_bundled"
ROOT = _BUNDLED if _BUNDLED.is_dir() else _PACKAGE.parent
"""The folder that holds ``notebooks/`` and ``data/``."""


def data_path(name: str) -> Path:
    """Return the path of one of the course's data files, such as ``"moon.png"``."""
    path = ROOT / "data" / name
    if not path.is_file():
        names = sorted(file.name for file in path.parent.glob("*") if file.suffix != ".md")
        raise FileNotFoundError(f"name: expected one of the course's files {names}, got {name!r}")
    return path


def find_clone() -> Path | None:
    """Return the clone that holds ``solutions/``: around the working folder, or this package's."""
    for folder in (Path.cwd(), *Path.cwd().parents, ROOT):
        if (folder / "solutions").is_dir() and (folder / "mrflib").is_dir():
            return folder
    return None
