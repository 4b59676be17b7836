"""What the student sees: a verdict in words and, for arrays, in a picture."""

import html
from typing import Any

import numpy as np

from .exercise import Exercise, Wrong

_SYMBOLS = {"gamma": "γ", "eta": "η", "lam": "λ"}
_COLOURS = {"✓": "#009e73", "○": "#999999", "✗": "#d55e00"}


def describe(exercise: Exercise, wrong: Wrong | None, hidden: bool) -> str:
    """Return the verdict as text. That of a hidden check gives none of its inputs away."""
    heading = f"{exercise.id} {exercise.title}" + (" (on fresh inputs)" if hidden else "")
    if wrong is None:
        return f"✓ {heading}"
    lines = [public_message(wrong) if hidden else wrong.message]
    if not hidden:
        lines += _evidence(wrong)
    lines.append(f'For a nudge: hint("{exercise.id}")')
    mark = "○" if wrong.mistake == "not-attempted" else "✗"
    return f"{mark} {heading}\n" + "\n".join(f"  {row}" for row in "\n".join(lines).splitlines())


def public_message(wrong: Wrong) -> str:
    """Return the diagnosis without an exception's text, which could quote a hidden input."""
    return wrong.message.partition(":")[0] + "." if wrong.mistake == "error" else wrong.message


def _evidence(wrong: Wrong) -> list[str]:
    lines = []
    if wrong.case:
        shown = {_SYMBOLS.get(name, name): value for name, value in wrong.case.items()}
        items = [
            _labelled(f"{name} = ", value, 4)
            for name, value in shown.items()
            if not callable(value) and not isinstance(value, np.random.Generator)
        ]
        lead = "Smallest case that differs:" if wrong.got is not None else "It was called with:"
        lines.append(_join(lead, items))
    if wrong.note:
        lines.append(wrong.note)
    if wrong.got is not None and wrong.expected is not None:
        differ = lambda digits: _text(wrong.expected, digits) != _text(wrong.got, digits)
        digits = next((digits for digits in (4, 7, 12) if differ(digits)), 4)
        pair = [("expected ", wrong.expected), ("yours ", wrong.got)]
        lines.append(_join("", [_labelled(label, value, digits) for label, value in pair]))
    if wrong.printed.strip():
        lines += ["Your function printed:", *(f"  {x}" for x in wrong.printed.splitlines()[:8])]
    return lines


def _join(lead: str, items: list[str]) -> str:
    line = f"{lead} {', '.join(items)}".strip()
    if len(line) <= 96 and "\n" not in line:
        return line
    rows = "\n".join(items).splitlines()
    return "\n".join([lead, *(f"  {row}" for row in rows)] if lead else rows)


def _labelled(label: str, value: Any, digits: int) -> str:
    return label + _text(value, digits).replace("\n", "\n" + " " * len(label))


def _text(value: Any, digits: int) -> str:
    if isinstance(value, tuple | list):
        parts = [_text(part, digits) for part in value[:12]] + ["..."] * (len(value) > 12)
        glue = ",\n" if any("\n" in part for part in parts) else ", "
        first, last = "()" if isinstance(value, tuple) else "[]"
        return first + glue.join(parts).replace("\n", "\n ") + last
    if np.asarray(value).dtype.kind not in "iuf":
        return str(value)
    return np.array2string(
        np.asarray(value, dtype=float) + 0.0,  # adding zero turns -0 into 0
        formatter={"float_kind": lambda x: f"{x:.{digits}g}"},
        separator=", ",
        threshold=48,
        edgeitems=2,
        max_line_width=84,
    )


def as_html(text: str) -> str:
    """Set a verdict beside a bar of its colour."""
    style = (
        f"border-left:4px solid {_COLOURS[text[0]]};padding:6px 10px;margin:0;"
        "white-space:pre-wrap;word-break:normal;text-align:left"
    )
    heading, newline, rest = html.escape(text).partition("\n")
    return f'<pre class="tex2jax_ignore" style="{style}"><b>{heading}</b>{newline}{rest}</pre>'


def draw(wrong: Wrong) -> None:
    """Draw expected, yours and the difference, if the answer is an array worth drawing."""
    pairs = [(wrong.expected, wrong.got)]
    if isinstance(wrong.expected, tuple) and isinstance(wrong.got, tuple):
        pairs = list(zip(wrong.expected, wrong.got))
    for expected, got in pairs:
        drawable = np.size(expected) > 2 and np.shape(expected) == np.shape(got)
        if drawable and not np.allclose(expected, got):
            from ..display import show_difference

            show_difference(expected, got)
            return
