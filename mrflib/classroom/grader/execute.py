"""Run rebuilt notebooks on all cores, so that one statement's accident spoils nothing else."""

import os
import re
import threading
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any, NamedTuple, TypeVar

from nbformat import NotebookNode, from_dict

from . import kernel, sources
from .chapter import is_demo, is_test, key
from .kernel import Kernel, Setting, Stopped
from .prepare import NotGradable, Work

MAX_KEPT = 20_000  # characters of text from one statement or test cell
MAX_PICTURES = 1_000_000  # and of pictures
MAX_KEPT_IN_ALL = 5_000_000
TOTAL_TIME = 60  # for a notebook, by the clock, in multiples of the time for one statement

Tag = TypeVar("Tag")


class Step(NamedTuple):
    """A whole test cell, or one statement of any other cell."""

    cell: NotebookNode
    code: str


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_all(
    queue: Iterable[tuple[Tag, Work, Setting]], jobs: int
) -> Iterator[tuple[Tag, Work, Exception | None]]:
    """Fill in the outputs of each notebook, and yield it when done, with the error if it failed.

    The work is done by kernels. Threads only wait for them, and `queue` is read as needed.
    """
    stop = threading.Event()
    running: dict[Future, tuple[Tag, Work]] = {}

    def finished() -> Iterator[tuple[Tag, Work, Any]]:
        for future in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
            yield *running.pop(future), future.exception()

    with ThreadPoolExecutor(jobs) as pool:
        try:
            for tag, work, setting in queue:
                running[pool.submit(_run, _steps(work), work, setting, stop)] = tag, work
                while len(running) > jobs:
                    yield from finished()
            while running:
                yield from finished()
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)


def _steps(work: Work) -> list[Step]:
    """Plan the run. A statement that fails, as on a missing photo, does not end its cell."""
    steps = []
    for cell in work.notebook.cells:
        if is_test(cell):
            steps.append(Step(cell, _with_true_check(work.chapter.tests[key(cell)])))
        elif cell.cell_type == "code" and not is_demo(cell):
            steps += [Step(cell, code) for code in sources.statements(cell.source)]
    while steps and not is_test(steps[-1].cell) and not steps[-1].cell.metadata.get("nbgrader"):
        steps.pop()  # nothing after the last exercise can change a score
    return steps


def _with_true_check(test: str) -> str:
    """Make a test call the real ``check``, and leave a student's own ``check`` as it is."""
    test = re.sub(r"^from mrflib.checks import check$", "", test, flags=re.MULTILINE)
    return re.sub(r"(?<![\w.])(?<!def )check\(", "_mrf_check(", test)


def _run(steps: list[Step], work: Work, setting: Setting, stop: threading.Event) -> None:
    """After a fatal step, start a new kernel, and replay the others but for finished tests."""
    outputs: dict[int, list[NotebookNode]] = {}
    fatal: set[int] = set()
    retried: set[int] = set()
    deadline = time.monotonic() + TOTAL_TIME * max(setting.seconds, 60)
    while len(outputs) < len(steps):
        with kernel.start(setting, work.modules, stop) as session:
            for k, step in enumerate(steps):
                if k in fatal or k in outputs and is_test(step.cell):
                    continue
                if time.monotonic() > deadline:
                    raise NotGradable("the notebook as a whole takes too long to run")
                try:
                    outputs[k] = _outputs(session, step)
                except Stopped as error:
                    kind, phrase = error.args
                    # What an earlier cell left behind may be to blame, or the machine.
                    if kind in ("crash", "memory") and k not in retried:
                        retried.add(k)
                    else:
                        fatal.add(k)
                        outputs[k] = [_error("Stopped", f"{kind}: {phrase}")]
                    break
    room = MAX_KEPT_IN_ALL
    for k, step in enumerate(steps):
        room -= len(str(outputs[k]))
        kept = room > 0 or is_test(step.cell)
        step.cell.outputs += [output for output in outputs[k] if kept or "ename" in output]


def _outputs(session: Kernel, step: Step) -> list[NotebookNode]:
    """Run a step, and keep verdicts, errors, and a limited amount of plain text and pictures."""
    outputs, room, pictures, verdicts = [], MAX_KEPT, MAX_PICTURES, 100
    for message in session.run(step.code):
        kind, content = message["msg_type"], message["content"]
        if kind == "execute_reply" and content["status"] != "ok":
            lines = [line[:2000] for line in content.get("traceback", [])[-20:]]
            name, value = content.get("ename", "Error"), content.get("evalue", "")[:2000]
            if "MemoryError" in name or name == "CheckFailed" and "MemoryError" in value:
                raise session.out_of_memory()
            outputs.append(_error(name, value, lines))
        elif kind == "stream" and room > 0:
            text = content["text"][:room]
            room -= len(text)
            text += "" if room else "\n... The rest of the output is left out.\n"
            # nbgrader takes anything on stderr for a failure.
            outputs.append(from_dict({"output_type": "stream", "name": "stdout", "text": text}))
        elif kind in ("display_data", "execute_result"):
            data = {"text/plain": str(content["data"].get("text/plain", ""))[:MAX_KEPT]}
            output: dict[str, Any] = {"output_type": kind, "data": data, "metadata": {}}
            if kind == "execute_result":
                output["execution_count"] = None
            elif "mrf" in content["metadata"] and (verdicts := verdicts - 1) > 0:
                output["metadata"]["mrf"] = content["metadata"]["mrf"]
            elif room <= 0:
                continue
            picture = str(content["data"].get("image/png", ""))
            if (pictures := pictures - len(picture)) > 0 and re.fullmatch(r"[\w+/=\s]+", picture):
                data["image/png"] = picture
            room -= len(data["text/plain"]) + 100
            outputs.append(from_dict(output))
    return outputs


def _error(name: str, value: str, lines: list[str] | None = None) -> NotebookNode:
    traceback = lines or [f"{name}: {value}"]
    return from_dict(
        {"output_type": "error", "ename": name, "evalue": value, "traceback": traceback}
    )
