"""List and copy what a zip file or a folder holds, without trusting it."""

import io
import lzma
import re
import shutil
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import IO, NamedTuple

MAX_FILES = 100_000

# What operating systems and tools leave behind, in lower case.
LITTER = {
    *("__macosx", ".ds_store", "thumbs.db", "desktop.ini"),
    *(".ipynb_checkpoints", "__pycache__", ".git", ".venv"),
}
# zipfile raises RuntimeError for a password and for a compression method that it lacks.
UNREADABLE = (
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError),
    *(EOFError, RuntimeError, OSError, UnicodeDecodeError),
)
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


class Entry(NamedTuple):
    """A file, or a folder if ``open`` is None."""

    parts: tuple[str, ...]
    size: int
    open: Callable[[], IO[bytes]] | None


@contextmanager
def entries(source: Path, max_bytes: int) -> Iterator[list[Entry]]:
    """List a zip file or folder, litter aside. The entries can be read inside the ``with``.

    Raises ValueError, before reading any content, if ``source`` is past ``max_bytes`` or
    ``MAX_FILES``, or is an archive with a link or a path that leads out of it.
    """
    if source.is_dir():
        yield _within_limits(_walk(source, ()), source, max_bytes)
        return
    try:
        archive = zipfile.ZipFile(source)
    except UNREADABLE as error:
        raise ValueError(f"{source.name} is not a readable zip file or folder: {error}") from None
    with archive:
        yield _within_limits(_members(archive, source), source, max_bytes)


def copy(entry: Entry, folder: Path) -> Path:
    """Copy a file into ``folder``, under a name that is free and that every system allows."""
    assert entry.open is not None
    *parents, name = map(portable_name, entry.parts)
    for parent in parents:
        folder = folder / parent if (folder / parent).is_dir() else free_path(folder / parent)
    folder.mkdir(parents=True, exist_ok=True)
    target = free_path(folder / name)
    try:
        with entry.open() as original, target.open("xb") as duplicate:
            shutil.copyfileobj(original, duplicate)
    except UNREADABLE:
        target.unlink(missing_ok=True)
        raise
    return target


def portable_name(name: str) -> str:
    """``name``, changed only where Windows or a file system's length limit would refuse it."""
    name = re.sub(r'[<>:"/\\|?*\x00-\x1f]|[. ]$', "_", name)
    while len(name.encode(errors="replace")) > 200:
        name = name[: len(name) // 2] + name[len(name) // 2 + 1 :]
    return f"_{name}" if _WINDOWS_DEVICE.fullmatch(name) else name


def free_path(path: Path) -> Path:
    """``path``, or "name (2).ext" and so on if that is taken."""
    candidate, number = path, 1
    while candidate.exists():
        number += 1
        candidate = path.with_name(f"{path.stem} ({number}){path.suffix}")
    return candidate


def _is_litter(name: str) -> bool:
    return name.lower() in LITTER or name.startswith("._")


def _walk(folder: Path, above: tuple[str, ...]) -> Iterator[Entry]:
    for path in sorted(folder.iterdir()):
        if _is_litter(path.name):
            continue
        parts = (*above, unicodedata.normalize("NFC", path.name))
        if path.is_symlink() or not (path.is_file() or path.is_dir()):
            yield Entry(parts, 0, _refuse_link)
        elif path.is_dir():
            yield Entry(parts, 0, None)
            yield from _walk(path, parts)
        else:
            yield Entry(parts, path.stat().st_size, partial(io.FileIO, path))


def _refuse_link() -> IO[bytes]:
    raise OSError("it is a link or special file, and those are not followed")


def _members(archive: zipfile.ZipFile, source: Path) -> Iterator[Entry]:
    for member in archive.infolist():
        # Windows' rules take both kinds of slash, and know drive letters.
        path = PureWindowsPath(unicodedata.normalize("NFC", member.filename))
        if path.anchor or ".." in path.parts:
            raise ValueError(f"{source.name} has a path that escapes it: {member.filename!r}")
        if not path.parts or any(map(_is_litter, path.parts)):
            continue
        if stat.S_ISLNK(member.external_attr >> 16):
            raise ValueError(f"{source.name} holds a link: {member.filename!r}")
        is_folder = member.filename.endswith(("/", "\\"))
        # zipfile stops reading at the declared size, so the declared size can be trusted.
        opener = None if is_folder else partial(archive.open, member)
        yield Entry(path.parts, member.file_size, opener)


def _within_limits(found: Iterator[Entry], source: Path, max_bytes: int) -> list[Entry]:
    listed, size = [], 0
    for entry in found:
        listed.append(entry)
        size += entry.size
        if size > max_bytes:
            raise ValueError(
                f"{source.name} is too large: unpacked, it is past the limit of "
                f"{max_bytes / 1e6:,.0f} MB"
            )
        if len(listed) > MAX_FILES:
            raise ValueError(f"{source.name} is past the limit of {MAX_FILES:,} files")
    return listed
