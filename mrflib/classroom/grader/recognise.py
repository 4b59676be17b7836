"""Read the files that a student handed in, and tell by content which chapter each one is."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from nbgrader.utils import is_solution

from . import sources
from .chapter import Chapter, exercise_ids, label

MAX_NOTEBOOK_BYTES = 200_000_000
MAX_CELLS = 1_000
MAX_CHARACTERS = 1_000_000  # of code and text; outputs do not count

_EXPORTS = {".pdf": "a PDF", ".html": "an HTML page", ".htm": "an HTML page", ".py": "a script"}


class Cell(NamedTuple):
    """What grading takes from a student's cell. Its outputs and tags are not among it."""

    kind: str
    source: str
    keys: tuple[str, ...] = ()
    """Its nbgrader id and its cell id, where it has them."""
    run: int = 0
    """The execution count, or 0."""
    attachments: Any = None


class Copy(NamedTuple):
    """A notebook that could be read."""

    path: Path
    cells: list[Cell]
    chapter: str
    """What its metadata says, if anything."""


def read_notebooks(files: Sequence[Path]) -> tuple[list[Copy], list[str]]:
    """Return the notebooks among `files`, whatever their names, and why any are unreadable."""
    copies, damaged = [], []
    for path in files:
        with path.open("rb") as file:
            start = file.read(4096).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
        looks_like_one = start.startswith(b"{") and re.search(rb'"(cells|nbformat)"', start)
        if looks_like_one or ".ipynb" in path.name.lower() and path.suffix.lower() not in _EXPORTS:
            try:
                copies.append(_read(path, start))
            except ValueError as error:
                damaged.append(f"{path.name} {error}")
    return copies, damaged


def exports(files: Sequence[Path]) -> list[str]:
    """Describe the files that may be a notebook saved in another format."""
    kinds = [(path.name, _EXPORTS.get(path.suffix.lower())) for path in files]
    return [f"{name} is {kind}, not a notebook" for name, kind in kinds if kind]


def is_chapter(copy: Copy, chapter: Chapter) -> bool:
    """Is this notebook the chapter, or at least some answers to it?"""
    ours, found = exercise_ids(chapter.notebook), _exercises_in(copy)
    if found:
        return len(found & ours) >= max(1, min(len(found - ours), len(ours) / 2))
    if copy.chapter == chapter.name:
        return True
    stubs = (cell.source for cell in chapter.notebook.cells if is_solution(cell))
    wanted = {name for stub in stubs for name in sources.functions(stub)}
    code = (cell.source for cell in copy.cells if cell.kind == "code")
    return any(wanted & sources.functions(source).keys() for source in code)


def other_chapter(copy: Copy, chapter: Chapter) -> str:
    """Say what a notebook is instead of the chapter."""
    numbers = sorted({found.partition(".")[0] for found in _exercises_in(copy)})
    name = copy.chapter if copy.chapter != chapter.name else ""
    if name or numbers:
        return f"{copy.path.name} is chapter {name or numbers[0]}, not {chapter.name}"
    return f"{copy.path.name} holds no exercise of {chapter.name}"


def _exercises_in(copy: Copy) -> set[str]:
    found = {label(key) for cell in copy.cells for key in cell.keys}
    found |= {name for cell in copy.cells for name in sources.checked_exercises(cell.source)}
    return {name for name in found if re.fullmatch(r"\d+\.\d+", name)}


def _read(path: Path, start: bytes) -> Copy:
    if path.stat().st_size > MAX_NOTEBOOK_BYTES:
        raise ValueError(f"is past the limit of {MAX_NOTEBOOK_BYTES / 1e6:.0f} MB")
    if not start.startswith(b"{"):
        kinds = {b"": "empty", b"%": "a PDF", b"<": "an HTML page"}
        raise ValueError(f"is {kinds.get(start[:1], 'some other kind of file')}, not a notebook")
    try:
        content = json.loads(path.read_bytes(), strict=False)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"is cut short or damaged ({error})") from None
    listed = content.get("cells")
    if not isinstance(listed, list) or not all(isinstance(cell, dict) for cell in listed):
        raise ValueError("is damaged: it has no list of cells")
    if len(listed) > MAX_CELLS:
        raise ValueError(f"is past the limit of {MAX_CELLS:,} cells")
    cells = [_cell(cell) for cell in listed]
    if sum(len(cell.source) for cell in cells) > MAX_CHARACTERS:
        raise ValueError(f"is past the limit of {MAX_CHARACTERS:,} characters of code and text")
    return Copy(path, cells, _text(_inside(content, "metadata", "mrf", "chapter"))[:80])


def _cell(cell: dict[str, Any]) -> Cell:
    kind = "code" if cell.get("cell_type") == "code" else "markdown"
    source = re.sub(r"\r\n?", "\n", _text(cell.get("source")))
    keys = map(_text, [_inside(cell, "metadata", "nbgrader", "grade_id"), cell.get("id")])
    count = cell.get("execution_count")
    count = count if isinstance(count, int) else 0
    return Cell(kind, source, tuple(filter(None, keys)), count, _pictures(cell.get("attachments")))


def _pictures(attachments: Any) -> dict[str, dict[str, str]]:
    """Keep pasted pictures, such as a photo of a derivation, and nothing that a browser runs."""
    pictures = {}
    for name in attachments if isinstance(attachments, dict) else ():
        for kind in ("image/png", "image/jpeg", "image/gif", "image/webp"):
            data = _text(_inside(attachments, name, kind))
            if re.fullmatch(r"[\w+/=\s]+", data):
                pictures[_text(name)] = {kind: data}
    return pictures


def _inside(value: Any, *path: str) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _text(value: Any) -> str:
    """Return a notebook's string or list of lines as text that can be saved, and else ""."""
    lines = value if isinstance(value, list) else [value]
    return (
        "".join(line for line in lines if isinstance(line, str)).encode(errors="replace").decode()
    )
