"""Students' copies of chapter 01, and a way to grade them."""

import csv

import nbformat
from click.testing import CliRunner
from nbformat.v4 import new_code_cell

from mrflib.cli import main
from mrflib.paths import ROOT

CHAPTER = "01_energy_functions"
FILE = f"{CHAPTER}.ipynb"
FULL = 11  # points for code; exercise 1.1 has 2 of them
RIGHT = "return -gamma * ((s[1:] * s[:-1]).sum() + (s[:, 1:] * s[:, :-1]).sum())"
DOUBLED = RIGHT.replace("-gamma", "-2 * gamma")


def mrf(*arguments, status=0, **options):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)
    assert result.exit_code == status, result.output
    return result.output


def answer(*lines):
    return "\n    ".join(["def prior_energy(s, gamma):", *lines])


class Copy:
    """A student's notebook. It starts with every code exercise right, or else `blank`."""

    def __init__(self, *first_answer, blank=False):
        self.notebook = nbformat.read(ROOT / "notebooks" / FILE, 4)
        self.cells = self.notebook.cells
        for cell in [] if blank else nbformat.read(ROOT / "solutions" / FILE, 4).cells:
            if cell.cell_type == "code" and cell.metadata.get("nbgrader", {}).get("solution"):
                self[cell.id].source = cell.source.replace("###", "#")
        if first_answer:
            self["ex-1-1"].source = answer(*first_answer)

    def __getitem__(self, cell_id):
        return next(cell for cell in self.cells if cell.get("id") == cell_id)

    def add(self, after, source):
        """Add code below a cell, or with None a duplicate of that cell."""
        new = new_code_cell(source) if source else nbformat.from_dict({**self[after], "id": "twin"})
        self.cells.insert(self.cells.index(self[after]) + 1, new)
        return self

    def edit(self, cell_id, **fields):
        self[cell_id].update(nbformat.from_dict(fields))
        return self

    def delete(self, cell_id):
        self.cells.remove(self[cell_id])
        return self

    def __bytes__(self):
        return nbformat.v4.writes(self.notebook).encode()


def hand_in(folder, students):
    """Write a subfolder for each student, from one notebook or from a dict of files."""
    for student, files in students.items():
        for name, content in (files if isinstance(files, dict) else {FILE: files}).items():
            (folder / student).mkdir(parents=True, exist_ok=True)
            (folder / student / name).write_bytes(bytes(content))
    return folder


def grades(root):
    with (root / "grades" / f"{CHAPTER}.csv").open(encoding="utf-8", newline="") as file:
        return {row["student"]: row for row in csv.DictReader(file)}


def feedback(root, student):
    return (root / "feedback" / student / CHAPTER / f"{CHAPTER}.html").read_text("utf-8")
