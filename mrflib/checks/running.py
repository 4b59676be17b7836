"""Calling a student's function, and turning each accident into a plain sentence."""

import builtins
import contextlib
import ctypes
import io
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np

from .exercise import Case, Exercise, Wrong

CPU_SECONDS = 15.0
"""The time for one check. Processor time, so that a busy machine fails nobody."""
WALL_SECONDS = 120.0
WATCHED_CALLS = 8
"""Watching for borrowed solvers slows a call down, so only the first few are watched."""

_PACKAGE = Path(__file__).parents[1]
_SOLVERS = (str(_PACKAGE / "inference"), str(_PACKAGE / "checks"))
_INSTALLED = (str(_PACKAGE), str(Path(np.__file__).parents[1]), str(Path(io.__file__).parent))


class OutOfTime(BaseException):
    """Stops a function that runs too long. ``except Exception`` does not catch it."""


class _Printed(io.StringIO):
    """Keeps the start of what is printed."""

    def write(self, text: str) -> int:
        super().write(text[: max(0, 600 - self.tell())])
        return len(text)


class Runner:
    """``run(**case)`` returns what the student's function returns, or raises `Wrong`."""

    def __init__(self, exercise: Exercise, function: Callable[..., Any]):
        self.exercise, self.function = exercise, function
        self.printed = _Printed()
        self.calls = 0
        self.running = False

    def __call__(self, /, **case: Any) -> Any:
        arguments = [x.copy() if isinstance(x, np.ndarray | list) else x for x in case.values()]
        self.printed.seek(0)
        self.printed.truncate()
        self.calls += 1
        borrowed: list[str] = []
        profiler = sys.getprofile()
        try:
            if self.calls <= WATCHED_CALLS:
                sys.setprofile(self._watcher(case, borrowed))
            self.running = True
            result = self.function(*arguments)
        except NotImplementedError:
            raise Wrong("not-attempted", "Not attempted yet.") from None
        except OutOfTime:
            raise out_of_time(case) from None
        except (Exception, SystemExit) as error:
            raise self.wrong("error", _explain(error), case) from None
        finally:
            self.running = False
            sys.setprofile(profiler)

        if borrowed:
            message = f"Your function hands the work to {borrowed[0]}. Write the steps yourself."
            raise Wrong("library", message)
        if result is None:
            advice = "Is a return statement missing?"
            if self.printed.tell():
                advice = "Printing a result is not the same as returning it: use return."
            raise self.wrong("none", f"Your function returned None. {advice}", case)
        for (name, before), after in zip(case.items(), arguments):
            if _changed(before, after):
                message = (
                    f"Your function changed its argument {name}, which the caller still needs. "
                    f"Make a copy, as in new = {name}.copy(), and change only that."
                )
                raise self.wrong("changed-input", message, case)
        return result

    def wrong(self, mistake: str, message: str, case: Case) -> Wrong:
        """Return a finding about the latest call."""
        return Wrong(mistake, message, case, printed=self.printed.getvalue())

    def _watcher(self, case: Case, borrowed: list[str]) -> Callable[[FrameType, str, Any], None]:
        """Return a profiler that notes calls from the student's code to a ready-made answer."""
        given = [x.func if isinstance(x, partial) else x for x in case.values() if callable(x)]
        given = [getattr(x, "__wrapped__", x) for x in given]
        allowed = {getattr(x, "__code__", None) for x in given} | {_Printed.write.__code__}
        allowed.add(_no_input.__code__)

        def watch(frame: FrameType, event: str, _: Any) -> None:
            code, caller = frame.f_code, frame.f_back
            if event != "call" or caller is None or code in allowed:
                return
            if code.co_name in self.exercise.forbid and code.co_filename.startswith(_INSTALLED):
                while caller and caller.f_code.co_filename.startswith(_INSTALLED[1:]):
                    caller = caller.f_back  # look through a library's decorators
            elif not code.co_filename.startswith(_SOLVERS) or code.co_name.startswith("<module"):
                return
            if caller and not caller.f_code.co_filename.startswith(str(_PACKAGE)):
                borrowed.append(f"{frame.f_globals['__name__'].split('.')[0]}'s {code.co_name}")

        return watch

    @contextlib.contextmanager
    def guarded(self) -> Iterator[None]:
        """Capture prints and warnings, refuse ``input()``, and stop a loop that never ends."""
        done = threading.Event()
        thread = ctypes.c_ulong(threading.get_ident())
        cpu, wall = time.process_time() + CPU_SECONDS, time.monotonic() + WALL_SECONDS

        def watchdog() -> None:  # a thread, because Windows has no alarm signal
            while not done.wait(0.05):
                if self.running and (time.process_time() > cpu or time.monotonic() > wall):
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(OutOfTime))

        threading.Thread(target=watchdog, daemon=True).start()
        ask, builtins.input = builtins.input, _no_input
        try:
            with (
                contextlib.redirect_stdout(self.printed),
                contextlib.redirect_stderr(_Printed()),
                np.errstate(all="ignore"),
            ):
                yield
        except OutOfTime:
            raise out_of_time(None) from None
        finally:
            done.set()
            builtins.input = ask


def out_of_time(case: Case | None) -> Wrong:
    message = (
        f"Your function was stopped after {CPU_SECONDS:g} seconds. Look for a loop that never "
        "ends, or for work that grows exponentially with the size of the input."
    )
    return Wrong("timeout", message, case)


def _no_input(prompt: object = "") -> str:
    raise RuntimeError("input() has nobody to ask during a check; use the function's arguments")


def _changed(before: Any, after: Any) -> bool:
    if isinstance(before, np.ndarray):
        return before.shape != after.shape or before.tobytes() != after.tobytes()
    if isinstance(before, list):
        return len(before) != len(after) or any(x is not y for x, y in zip(before, after))
    return False


def _explain(error: BaseException) -> str:
    """Name an exception, with the student's own line."""
    message = f"Your function raised {type(error).__name__}: {str(error)[:300]}"
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if not frame.filename.startswith(_INSTALLED)]
    if own and own[-1].line:
        return f"{message}\nin {own[-1].name}, at this line: {own[-1].line}"
    if isinstance(error, TypeError) and not own:
        return f"{message}\nKeep the def line as it was given."
    return message
