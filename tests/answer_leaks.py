"""Search anything that students get for the answers in solutions/."""

import functools
import re
from pathlib import Path

import nbformat

CLONE = Path(__file__).resolve().parents[1]
_SECRET = re.compile(r"BEGIN (SOLUTION|HIDDEN TESTS)(.*?)END \1", re.DOTALL)


def squeezed(text):
    """Letters and digits alone, which survive JSON, Markdown and highlighting."""
    return re.sub(r"\\n|[\W_]", "", text)


@functools.cache
def secrets():
    """Each code answer, hidden test and paragraph of a model answer, with its cell's id.

    A very short one, such as "return a + b", can turn up anywhere, and is left out.
    """
    found = []
    for path in sorted(CLONE.glob("solutions/*.ipynb")):
        for cell in nbformat.read(path, as_version=4).cells:
            for _, secret in _SECRET.findall(cell.source):
                parts = secret.splitlines() if cell.cell_type == "markdown" else [secret]
                found += [(cell.id, squeezed(re.sub(r"^\d+\. ", "", part))) for part in parts]
    return [(cell, text) for cell, text in found if len(text) > 30]


def leaks(files):
    """Return (file name, cell id) for each secret in these texts, which are given by name."""
    texts = {name: squeezed(text) for name, text in files.items()}
    return {(name, cell) for cell, secret in secrets() for name in texts if secret in texts[name]}
