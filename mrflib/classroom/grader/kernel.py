"""One kernel for one submission, watched for time, memory and output."""

import os
import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import Empty
from subprocess import Popen
from typing import Any, NamedTuple

import psutil
from jupyter_client.blocking import BlockingKernelClient
from jupyter_client.launcher import launch_kernel

from . import sandbox
from .prepare import NotGradable

MAX_SENT = 200_000_000  # characters of output from one statement
START_SECONDS = 300
_POLL = 0.2


class Setting(NamedTuple):
    """How notebooks are run."""

    seconds: float = 60
    """For one statement or test cell. Time spent waiting for a busy processor is free."""
    memory: int = 2_000_000_000
    seed: str = "public"
    hidden: Sequence[Path] | None = None
    """What the sandbox must not show. With None, there is no sandbox."""
    cache: Path | None = None
    """matplotlib's and numba's caches, of which each kernel gets a copy."""
    trusted: bool = False
    """Lets the instructor's own notebook write to `cache`."""
    files: Sequence[Path] = ()
    """Files and folders that the instructor keeps beside the notebook."""


class Stopped(Exception):
    """The kernel cannot go on. The arguments are the kind of fault, and a phrase that tells it."""


class Kernel:
    """Runs code, and raises `Stopped` if it crashes or passes a limit."""

    def __init__(
        self, client: BlockingKernelClient, process: Popen, setting: Setting, stop: threading.Event
    ):
        self.client, self.process, self.setting, self.stop = client, process, setting, stop

    def run(self, code: str) -> Iterator[dict[str, Any]]:
        """Yield the messages that running `code` sends, and last the kernel's reply."""
        request = self.client.execute(code, allow_stdin=False, stop_on_error=False)
        due, start, asleep, sent = time.monotonic() + _POLL, None, 0.0, 0
        channel = self.client.iopub_channel
        while True:
            if time.monotonic() > due:
                due = time.monotonic() + _POLL
                used, is_running = self._usage()
                start = used if start is None else start
                asleep += 0 if is_running else _POLL
                if max(used - start, asleep) > self.setting.seconds:
                    raise Stopped("timeout", f"was stopped after {self.setting.seconds:g} seconds")
            try:
                message = channel.get_msg(timeout=_POLL / 2)
            except Empty:
                continue
            content = message["content"]
            sent += len(str(content))
            if sent > MAX_SENT:
                raise Stopped("output", f"was stopped after {MAX_SENT / 1e6:.0f} MB of output")
            if message["parent_header"].get("msg_id") == request:
                yield message
                if message["msg_type"] == "execute_reply":
                    return
                if content.get("execution_state") == "idle":
                    channel = self.client.shell_channel

    def out_of_memory(self) -> Stopped:
        return Stopped("memory", f"needed more than {self.setting.memory / 1e9:g} GB of memory")

    def processes(self) -> list[psutil.Process]:
        with suppress(psutil.Error):
            top = psutil.Process(self.process.pid)
            return [top, *top.children(recursive=True)]
        return []

    def _usage(self) -> tuple[float, bool]:
        """Return the processor time so far, and whether any process has work to do."""
        if self.stop.is_set():
            raise NotGradable("grading was interrupted")
        if self.process.poll() is not None:
            raise Stopped("crash", "crashed the kernel")
        used, memory, is_running = 0.0, 0, False
        for process in self.processes():
            with suppress(psutil.Error), process.oneshot():
                used += sum(process.cpu_times()[:4])
                memory += process.memory_info().rss
                is_running |= process.status() == psutil.STATUS_RUNNING
        if memory > self.setting.memory:
            raise self.out_of_memory()
        # Elsewhere every live process is "running", so only the clock can stop one that sleeps.
        if sys.platform != "linux":
            used, is_running = max(used, time.monotonic() / 5), True
        return used, is_running


@contextmanager
def start(setting: Setting, modules: Sequence[Path], stop: threading.Event) -> Iterator[Kernel]:
    """Start a kernel that shares no process and no writable file with any other."""
    with tempfile.TemporaryDirectory(prefix="mrf-", ignore_cleanup_errors=True) as temporary:
        folder = Path(temporary)
        own = folder / "modules"
        own.mkdir()
        (folder / "work").mkdir()
        for module in modules:
            shutil.copyfile(module, own / module.name)
        for path in setting.files:
            (folder / "files").mkdir(exist_ok=True)
            (shutil.copytree if path.is_dir() else shutil.copy)(path, folder / "files" / path.name)
        client = BlockingKernelClient(connection_file=str(folder / "kernel.json"))
        client.session.key = os.urandom(16).hex().encode()
        command = [sys.executable, "-P", "-m", f"{__package__}.kernel_main"]
        command += [client.connection_file, str(setting.memory), temporary]
        if os.name == "posix":
            client.transport, client.ip = "ipc", str(folder / "k")
        if setting.hidden is not None:
            writable = [folder, setting.cache] if setting.trusted and setting.cache else [folder]
            command = sandbox.command(setting.hidden, writable, setting.trusted) + command
        client.write_connection_file()
        log = folder / "log"
        with log.open("wb") as output:
            environment, to_log = _environment(setting, folder), output.fileno()
            work = str(folder / "work")
            process = launch_kernel(command, None, to_log, to_log, environment, cwd=work)
        kernel = Kernel(client, process, setting, stop)
        try:
            client.start_channels(stdin=False, hb=False, control=False)
            if not _is_ready(client, process):
                reason = log.read_text(errors="replace").strip().rpartition("\n")[2]
                raise NotGradable(f"the kernel did not start: {reason}")
            yield kernel
        finally:
            for member in kernel.processes():
                with suppress(psutil.Error):
                    member.kill()
            process.wait()
            client.context.destroy(linger=0)


def _is_ready(client: BlockingKernelClient, process: Popen) -> bool:
    """Wait until output gets through: what is sent before then is lost."""
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        client.kernel_info()
        with suppress(Empty):
            client.iopub_channel.get_msg(timeout=_POLL)
            return True
    return False


def _environment(setting: Setting, folder: Path) -> dict[str, str]:
    environment = dict(os.environ)
    if setting.hidden is not None:
        environment = {
            "PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin",
            "HOME": "/tmp",
            "LANG": "C.UTF-8",
            "PYTHONPATH": os.pathsep.join(
                map(str, [sandbox.PACKAGE.parent, *sandbox.library_folders()])
            ),
            "PIP_NO_INDEX": "1",  # so that a leftover %pip install fails at once
        }
    if cache := setting.cache:
        if not setting.trusted:
            cache = Path(shutil.copytree(cache, folder / "cache"))
        environment |= {"MPLCONFIGDIR": str(cache), "NUMBA_CACHE_DIR": str(cache)}
    threads = (f"{library}_NUM_THREADS" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA"))
    return environment | {
        **dict.fromkeys(threads, "1"),
        "IPYTHONDIR": str(folder),
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "MRF_CLASS_SEED": setting.seed,
        "NBGRADER_EXECUTION": "autograde",
        "PYTHONHASHSEED": "0",
    }
