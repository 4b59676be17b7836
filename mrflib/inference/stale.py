"""Discard compiled code that is older than its sources.

numba checks only the file of the function that it compiled, not the files of those that it calls.
After a `git pull` it could otherwise go on running an old kernel.
"""

from contextlib import suppress
from pathlib import Path


def discard_stale(folder: Path) -> None:
    """Remove numba's index of each function that was compiled before `folder` last changed."""
    changed = max(source.stat().st_mtime for source in folder.glob("*.py"))
    for index in folder.glob("__pycache__/*.nbi"):
        with suppress(OSError):  # the folder is read-only, or another process came first
            if index.stat().st_mtime < changed:
                index.unlink()
