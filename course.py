"""Set the course up in .venv, then open it, test it or build its site.

python course.py            open your copies of the chapters, in my-course/, in JupyterLab
python course.py test       run the tests (further arguments go to pytest)
python course.py site       build the static site in _site/
python course.py mrf ...    run the mrf command, as in: python course.py mrf check my-course
"""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / "Scripts" / "python.exe" if os.name == "nt" else VENV / "bin" / "python"
RECORD = VENV / "course.json"
"""What is installed. It is empty while pip works, so an interrupted install shows."""


def run(*arguments, cwd=None, patient=True):
    """Run the environment's Python as if the environment were active; return the exit status.

    Ctrl-C reaches the child too. If `patient`, the child decides what it means.
    """
    path = f"{PYTHON.parent}{os.pathsep}{os.environ.get('PATH', '')}"
    environment = {**os.environ, "PATH": path, "VIRTUAL_ENV": str(VENV)}
    child = subprocess.Popen([PYTHON, *arguments], cwd=cwd, env=environment)
    while True:
        try:
            return child.wait()
        except KeyboardInterrupt:
            if not patient:
                sys.exit("Interrupted. Run the same command to try again.")


def installed():
    """Return the record of a sound environment, or None if it has to be made anew."""
    if not RECORD.exists():  # There is none yet, or the user made it.
        return {}
    try:
        record = json.loads(RECORD.read_bytes())
    except ValueError:
        return None
    # An environment survives neither a move nor the removal of the Python that made it.
    is_sound = record["root"] == str(ROOT) and PYTHON.exists() and run("-S", "-c", "") == 0
    return record if is_sound else None


def set_up(*extras):
    """Install the course with these extras, unless that was done for this pyproject.toml."""
    digest = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()
    before = installed()
    have = before["extras"] if before and before["pyproject"] == digest else None
    if have is not None and set(extras) <= set(have):
        return
    print(f"Installing the course in {VENV}. The first time takes a few minutes.", flush=True)
    VENV.mkdir(exist_ok=True)
    RECORD.write_bytes(b"")
    if before is None:  # pip would take a half-written package for a whole one.
        for path in set(VENV.iterdir()) - {RECORD}:
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
    if not PYTHON.exists():
        venv.create(VENV, symlinks=os.name != "nt", with_pip=True)
    elif not before:
        run("-m", "ensurepip")
    wanted = sorted({*extras, *(have or ())})
    target = f".[{','.join(wanted)}]" if wanted else "."
    if status := run("-m", "pip", "install", "--editable", target, cwd=ROOT, patient=False):
        # A failure to fetch more packages must not cost the ones that work, say when offline.
        if before and status == 1 and run("-m", "pip", "check") == 0:
            RECORD.write_text(json.dumps(before))
        sys.exit("The installation did not finish (see above). Run the same command to try again.")
    RECORD.write_text(json.dumps({"root": str(ROOT), "pyproject": digest, "extras": wanted}))


def main(arguments):
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"The course needs Python 3.11 or later; this is {sys.version.split()[0]}.")
    command, *rest = arguments or ["mrf", "start", str(ROOT / "my-course")]
    if command == "mrf":
        set_up()
        return run("-c", "from mrflib.cli import main; main(prog_name='mrf')", *rest)
    if command == "test":
        set_up("test", "site")
        return run("-m", "pytest", "--numprocesses=logical", "--maxprocesses=4", *rest, cwd=ROOT)
    if command == "site":
        set_up("site")
        return run(ROOT / "website" / "build_site.py", *rest)
    print(__doc__)
    return 0 if command in ("-h", "--help") else 2


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
