"""Run a command under bubblewrap, where it sees Python, mrflib and nothing of the class."""

import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from ... import paths

PACKAGE = Path(paths.__file__).resolve().parent
SCRATCH_BYTES = 256_000_000
_SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store"]
_SETTINGS = ["ld.so.cache", "alternatives", "fonts", "localtime"]


def command(
    hidden: Sequence[Path], writable: Sequence[Path] = (), trusted: bool = False
) -> list[str]:
    """Return what to put before a command. It starts in an empty folder, held in memory.

    Only listed folders are mounted. Of a clone, those are mrflib/ and data/. A `hidden` path
    that lies inside one of them, as in /usr/src, is covered. Only `trusted` code may write to
    them, which lets Python save its bytecode for the students' runs.
    """
    visible = _visible()
    bind = "--bind" if trusted else "--ro-bind"
    mounts = [(path, [bind, str(path), str(path)]) for path in visible]
    mounts += [(path, ["--bind", str(path), str(path)]) for path in writable]
    secret = [*hidden, paths.ROOT, paths.find_clone() or paths.ROOT]
    for path in {path.resolve() for path in secret if path.exists()}:
        for folder in visible:
            if folder.resolve() in path.parents:
                place = folder / path.relative_to(folder.resolve())
                cover = ["--tmpfs"] if path.is_dir() else ["--ro-bind", "/dev/null"]
                mounts.append((place, [*cover, str(place)]))
    mounts.sort(key=lambda mount: len(mount[0].parts))
    scratch = ["--size", str(SCRATCH_BYTES), "--tmpfs"]
    return [
        *(shutil.which("bwrap") or "bwrap", "--unshare-all", "--die-with-parent", "--new-session"),
        *("--cap-drop", "ALL", "--unsetenv", "JPY_PARENT_PID", "--proc", "/proc", "--dev", "/dev"),
        *(*scratch, "/dev/shm", *scratch, "/tmp", "--dir", "/tmp/notebook"),
        *(argument for _, mount in mounts for argument in mount),
        *("--remount-ro", "/", "--remount-ro", "/dev", "--chdir", "/tmp/notebook", "--"),
    ]


def why_unavailable() -> str:
    """Return why no sandbox can be had on this machine, or "" if one can."""
    if not shutil.which("bwrap"):
        return "bubblewrap (bwrap) is not installed; it runs on Linux, and under WSL"
    trial = subprocess.run(
        [*command([]), sys.executable, "-c", "pass"], capture_output=True, text=True, env={}
    )
    return f"bubblewrap does not work here: {trial.stderr.strip()}" if trial.returncode else ""


def library_folders() -> list[Path]:
    """Return the folders of installed packages, be they a system's, a user's or a venv's."""
    return [Path(folder) for folder in sys.path if folder.endswith("-packages")]


def _visible() -> list[Path]:
    # Parts of each prefix and not the whole, because a clone or a class may be inside one.
    python = Path(sys.executable)
    prefixes = {Path(sys.prefix), Path(sys.base_prefix)}
    while python.is_symlink():
        python = python.parent / python.readlink()
        prefixes.add(python.parent.parent)
    parts = ("bin", "lib", "lib64", "pyvenv.cfg")
    found = {
        *map(Path, _SYSTEM),
        *(Path("/etc", name) for name in _SETTINGS),
        *(prefix / part for prefix in prefixes for part in parts),
        *library_folders(),
        PACKAGE,
        paths.ROOT / "data",
    }
    return sorted(path for path in found if path.exists())
