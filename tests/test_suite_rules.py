"""The suite can fail: run its settings on a small project with faults planted in it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output

CLONE = Path(__file__).resolve().parents[1]

LIBRARY = """
import warnings

def old(category=DeprecationWarning):
    warnings.warn("old is deprecated", category, stacklevel=2)

def new():
    old()
"""
UNIT_TESTS = """
import library, mrflib

def test_deprecation(): mrflib.calls_old(DeprecationWarning)
def test_pending(): mrflib.calls_old(PendingDeprecationWarning)
def test_future(): mrflib.calls_old(FutureWarning)
def test_visible(): mrflib.calls_old(UserWarning)
def test_in_a_library(): library.new()
"""
CELLS = {  # code and stored output
    "deprecation in a cell": ("import library, mrflib, os; library.old()", ""),
    "deprecation under a cell": ("mrflib.calls_old(FutureWarning)", ""),
    "deprecation in a library": ("library.new()", ""),
    "same text": ("print('Z = 12.5, in 3 ms, error 2e-16')", "Z = 12.5, in 41 ms, error 4e-15\n"),
    "other text": ("print('Z = 12.5')", "Z = 12.6\n"),
    "failing check": ("assert not os.environ.get('MRF_STRICT')", ""),
}


@pytest.fixture(scope="module")
def failures(tmp_path_factory):
    """Each test's failure as text, or None if it passed."""
    project = tmp_path_factory.mktemp("project")
    for folder in ("tests", "solutions", "notebooks"):
        (project / folder).mkdir()
    for name in ("pyproject.toml", "tests/notebook_rules.py"):
        shutil.copyfile(CLONE / name, project / name)
    (project / "library.py").write_text(LIBRARY)
    (project / "mrflib.py").write_text("import library\ndef calls_old(kind): library.old(kind)")
    (project / "tests" / "test_planted.py").write_text(UNIT_TESTS)
    solved = [
        new_code_cell(code, execution_count=1, outputs=[new_output("stream", text=text)])
        for code, text in CELLS.values()
    ]
    blank = [new_code_cell(code) for code, _ in CELLS.values()]
    nbformat.write(new_notebook(cells=solved), project / "solutions" / "planted.ipynb")
    nbformat.write(new_notebook(cells=blank), project / "notebooks" / "planted.ipynb")
    command = [sys.executable, "-m", "pytest", "--junit-xml=report.xml"]
    subprocess.run(command, cwd=project, env=os.environ | {"PYTHONPATH": str(project)})
    found = {}
    for case in ElementTree.parse(project / "report.xml").iter("testcase"):
        folder, name = case.attrib["classname"].partition(".")[0], case.attrib["name"]
        name = name if folder == "tests" else list(CELLS)[int(name.removeprefix("Cell "))]
        found[folder, name] = "".join(problem.text or "" for problem in case) or None
    return found


@pytest.mark.parametrize(
    "test",
    [
        *(("tests", f"test_{kind}") for kind in ("deprecation", "pending", "future", "visible")),
        ("solutions", "deprecation in a cell"),
        ("solutions", "deprecation under a cell"),
        ("notebooks", "deprecation in a cell"),
        ("notebooks", "deprecation under a cell"),
    ],
    ids=" ".join,
)
def test_a_deprecation_in_course_code_fails(failures, test):
    assert "old is deprecated" in failures[test]


def test_a_deprecation_inside_a_library_does_not(failures):
    assert failures["tests", "test_in_a_library"] is None
    assert failures["solutions", "deprecation in a library"] is None


def test_solutions_must_print_what_they_store_but_for_timings_and_rounding(failures):
    assert failures["solutions", "same text"] is None
    assert "12.6" in failures["solutions", "other text"]
    assert failures["notebooks", "other text"] is None


def test_checks_are_strict_in_the_solutions_only(failures):
    assert "AssertionError" in failures["solutions", "failing check"]
    assert failures["notebooks", "failing check"] is None
