"""The program that runs a notebook: an ordinary IPython kernel, with limits on its resources."""

import builtins
import gc
import shutil
import sys
from pathlib import Path

MAX_FILE_BYTES = 256_000_000


def main(connection_file: str, memory: str, folder: str) -> None:
    if sys.platform == "linux":
        import resource

        # The grader stops a kernel at `memory`. This is for growth too sudden for it to see.
        wanted = {"DATA": 2 * int(memory), "FSIZE": MAX_FILE_BYTES, "CORE": 0}
        for name, limit in wanted.items():
            kind = getattr(resource, f"RLIMIT_{name}")
            limit = min([limit, *(old for old in resource.getrlimit(kind) if old >= 0)])
            resource.setrlimit(kind, (limit, limit))

    # Start-up is most of the time spent on a submission. No debugger or completer is needed.
    gc.set_threshold(100_000)
    sys.modules.update(dict.fromkeys(["debugpy", "jedi"]))  # type: ignore[arg-type]
    from ipykernel.kernelapp import IPKernelApp

    from mrflib.checks import check

    builtins._mrf_check = check  # type: ignore[attr-defined]  # what the tests call
    if Path(folder, "files").exists():
        shutil.copytree(Path(folder, "files"), ".", dirs_exist_ok=True)
    app = IPKernelApp.instance()
    options = ["--HistoryManager.enabled=False", "--InteractiveShellApp.ignore_cwd=True"]
    app.initialize(["-f", connection_file, *options])
    # IPython's exit() ends the kernel a moment later, which would be blamed on the next cell.
    assert app.shell
    app.shell.user_ns.update(exit=sys.exit, quit=sys.exit)
    # Last, so that a student's file cannot stand in for a library.
    sys.path += [str(Path(folder, "files")), str(Path(folder, "modules"))]
    app.start()


if __name__ == "__main__":
    main(*sys.argv[1:])
