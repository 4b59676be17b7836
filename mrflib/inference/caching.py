"""Look after numba's store of compiled code: keep it fresh, and say when it is being filled."""

from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from numba.core import event

from ..progress import busy


def discard_stale(folder: Path) -> None:
    """Remove numba's index of each function that was compiled before `folder` last changed.

    numba checks only the file of the function that it compiled, not the files of those that it
    calls. After a `git pull` it could otherwise go on running an old kernel.
    """
    changed = max(source.stat().st_mtime for source in folder.glob("*.py"))
    for index in folder.glob("__pycache__/*.nbi"):
        with suppress(OSError):  # the folder is read-only, or another process came first
            if index.stat().st_mtime < changed:
                index.unlink()


class _Compiling(event.Listener):
    """numba calls this around each function that it compiles, one inside the other."""

    def __init__(self) -> None:
        self.under_way: list[ExitStack] = []

    def on_start(self, compilation: Any) -> None:
        self.under_way.append(ExitStack())
        if str(compilation.data["dispatcher"].py_func.__module__).startswith(__package__):
            self.under_way[-1].enter_context(busy("Compiling a solver. This happens only once"))

    def on_end(self, compilation: Any) -> None:
        if self.under_way:
            self.under_way.pop().close()


def look_after_cache() -> None:
    """Call this once, before any kernel is defined."""
    discard_stale(Path(__file__).parent)
    event.register("numba:compile", _Compiling())
