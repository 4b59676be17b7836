"""Time two ways of doing one job, in turns, once they are seen to agree."""

import os
import statistics
import time
import tracemalloc
from collections.abc import Callable
from typing import Any, NamedTuple

HEADER = "| Work | mrflib | Peer | Peer's time | Ratio | Target | Note |\n" + "|---" * 7 + "|"


class Case(NamedTuple):
    """One row of the table."""

    work: str
    ours: Callable[[], Any]
    peer: str = ""
    theirs: Callable[[], Any] | None = None
    agree: Callable[[Any, Any], bool] | None = None
    """Given our result and theirs, whether they computed the same thing. A peer needs one."""
    target: float | None = None
    """The ratio to reach or, with no peer, the most seconds to take."""
    per: tuple[float, float] = (1, 1)
    """Divides our time and theirs, to give the time of one sweep, iteration or student."""
    repeats: int = 5
    """Timed calls of each, after a first that warms up. With 0, that first call is the timing."""
    memory: bool = False
    """Whether to report the peak that our call allocates, from one more call."""
    note: str | Callable[[Any], str] = ""
    """Text for the last column, or a function of our result that gives it."""


def run(case: Case, clock: Callable[[], float] = time.perf_counter) -> str:
    """Return the case's row of the table, with the median time of each side."""
    sides = [case.ours] if case.theirs is None else [case.ours, case.theirs]
    results, first = zip(*(_timed(side, clock) for side in sides))
    if case.theirs and not (case.agree and case.agree(*results)):
        raise AssertionError(f"{case.work}: mrflib and {case.peer} are not shown to agree")
    rounds = [[_timed(side, clock)[1] for side in sides] for _ in range(case.repeats)] or [first]
    times = [statistics.median(side) / units for side, units in zip(zip(*rounds), case.per)]

    notes = [case.note(results[0]) if callable(case.note) else case.note]
    if case.memory:
        notes.append(f"peak {peak_bytes(case.ours) / 1e6:,.0f} MB")
    if case.theirs:
        ratio = times[1] / times[0]
        comparison = [case.peer, duration(times[1]), f"{ratio:,.{1 if ratio < 100 else 0}f}×"]
        target = case.target and f"{case.target:g}×, {'met' if ratio >= case.target else 'MISSED'}"
    else:
        comparison = ["", "", ""]
        target = case.target and (
            f"{duration(case.target)}, {'met' if times[0] <= case.target else 'MISSED'}"
        )
    cells = [
        case.work,
        duration(times[0]),
        *comparison,
        target or "",
        "; ".join(filter(None, notes)),
    ]
    return f"| {' | '.join(cells)} |"


def cpu_time() -> float:
    """Return the CPU seconds used by this process and by those that it has waited for."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def _timed(function: Callable[[], Any], clock: Callable[[], float]) -> tuple[Any, float]:
    start = clock()
    result = function()
    return result, clock() - start


def peak_bytes(function: Callable[[], Any]) -> int:
    """Return the most memory that Python, numpy and numba hold at once during a call."""
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def duration(seconds: float) -> str:
    """Return a time to three figures, in a unit that suits it."""
    for unit, size in (("ns", 1e-9), ("µs", 1e-6), ("ms", 1e-3)):
        if seconds < 999.5 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds:.3g} s"
