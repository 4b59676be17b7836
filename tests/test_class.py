"""A class folder through a term: handout, stock nbgrader, marks, regrades and the sandbox."""

import shutil
import socket
import subprocess
import sys
import time
import zipfile

import nbformat
import pytest
from answer_leaks import leaks
from classes import CHAPTER, DOUBLED, FILE, FULL, RIGHT, Copy, feedback, grades, hand_in, mrf
from nbgrader.api import Gradebook

from benchmarks.placeholder_class import write_download, write_sheet
from mrflib.classroom.grader import sandbox
from mrflib.paths import ROOT

NO_SANDBOX = sandbox.why_unavailable()
OUTSIDE = ["--no-sandbox"] if NO_SANDBOX else []


@pytest.fixture(scope="module")
def new_class(tmp_path_factory):
    root = tmp_path_factory.mktemp("template") / "class"
    mrf("class", "new", root, "-c", "1")
    return root


@pytest.fixture
def root(new_class, tmp_path):
    return shutil.copytree(new_class, tmp_path / "class")


def grade(root, students=None, *options):
    handed_in = [hand_in(root.parent / "in", students)] if students else []
    return mrf("grade", root, CHAPTER, *handed_in, *OUTSIDE, *options)


def gradebook(root):
    return Gradebook(f"sqlite:///{root / 'gradebook.db'}", "class")


def mark(root, student, points):
    with gradebook(root) as book:
        given = book.find_grade("ex-1-A", CHAPTER, CHAPTER, student)
        given.manual_score, given.needs_manual_grade = points, False
        book.db.commit()


def edit_test(root, points, more=""):
    source = root / "source" / CHAPTER / FILE
    notebook = nbformat.read(source, 4)
    [test] = [cell for cell in notebook.cells if cell.id == "ex-1-1-check"]
    test.metadata.nbgrader.points = points
    test.source = test.source.replace("### END", f"{more}\n### END")
    nbformat.write(notebook, source)


def test_the_handout_holds_the_whole_course_and_no_secret(tmp_path):
    mrf("class", "new", tmp_path)
    with zipfile.ZipFile(tmp_path / "handout.zip") as archive:
        files = {name: archive.read(name).decode(errors="ignore") for name in archive.namelist()}
    wanted = [f"notebooks/{path.name}" for path in ROOT.glob("solutions/*.ipynb")]
    wanted += ["pyproject.toml", "course.py", "data/moon.png", "mrflib/cli.py"]
    assert {f"mrf-course/{name}" for name in wanted} <= set(files)
    assert not [name for name in files if ".git/" in name or "solutions" in name]
    assert not leaks(files)
    assert (tmp_path / "seed.txt").read_text().strip() not in "".join(files.values())
    assert "not an empty folder" in mrf("class", "new", tmp_path, status=1)


def test_stock_nbgrader_gives_the_solutions_full_marks_and_a_blank_zero(root):
    solution = (ROOT / "solutions" / FILE).read_bytes()
    for student, content in {"solved": solution, "blank": Copy(blank=True)}.items():
        hand_in(root / "submitted" / student, {CHAPTER: content})
    nbgrader = [sys.executable, "-m", "nbgrader"]
    subprocess.run([*nbgrader, "autograde", CHAPTER], cwd=root, check=True, capture_output=True)
    with gradebook(root) as book:
        scores = {s.student_id: s.code_score for s in book.assignment_submissions(CHAPTER)}
    assert scores == {"solved": FULL, "blank": 0}


def test_marks_outlive_a_changed_test_and_a_score_never_outlives_its_notebook(root):
    written = lambda *lines: Copy(*lines).edit("ex-1-A", source="Twenty edges.")
    grade(root, {"a": written(RIGHT), "b": written(DOUBLED), "c": Copy()})
    mark(root, "a", 2.5)
    mark(root, "b", 1)

    edit_test(root, 5, "assert prior_energy.__doc__, 'private'")
    mrf("class", "update", root)
    assert "private" not in (root / "handout" / "notebooks" / FILE).read_text("utf-8")
    grade(root)
    assert grades(root)["a"]["score"] == str(FULL - 2 + 2.5)
    assert "further test" in feedback(root, "a") and "private" not in feedback(root, "a")

    summary = grade(root, {"b": written("'A docstring.'", RIGHT), "c": b'{"cells": ['})
    assert "2 new or changed" in summary
    rows = grades(root)
    assert (rows["b"]["score"], rows["b"]["status"]) == (str(FULL + 3 + 1), "graded")
    assert (rows["c"]["score"], rows["c"]["status"]) == ("", "not graded")

    grade(root, {"a": Copy().edit("ex-1-A", source="Another answer.")})
    assert grades(root)["a"]["cause"] == "changed since it was marked: 1.A"


def test_a_test_that_the_model_answer_fails_grades_nobody(root):
    edit_test(root, 2, "assert prior_energy(np.ones((3, 3)), 1) == -24")
    handed_in = hand_in(root.parent / "in", {"a": Copy()})
    assert "nobody was graded" in mrf("grade", root, CHAPTER, handed_in, *OUTSIDE, status=1)


def test_a_killed_run_is_taken_up_again_and_the_sheet_is_filled(root, tmp_path):
    write_download(CHAPTER, 6, tmp_path / "download.zip")
    write_sheet(CHAPTER, 6, tmp_path / "sheet.csv")
    arguments = ["grade", root, CHAPTER, tmp_path / "download.zip", *OUTSIDE]
    program = [sys.executable, "-c", "from mrflib.cli import main; main()"]
    with subprocess.Popen([*program, *arguments, "-j1"]) as process:
        while len(list(root.glob("autograded/*"))) < 3:
            assert process.poll() is None
            time.sleep(0.05)
        process.kill()
    redone = int(mrf(*arguments).partition(" new or changed")[0].split()[-1])
    assert 0 < redone <= 4
    resumed = grades(root)
    grade(root, None, "--force")
    assert grades(root) == resumed and len({row["score"] for row in resumed.values()}) > 1

    with gradebook(root) as book:
        for given in book.find_submission_notebook(CHAPTER, CHAPTER, min(resumed)).grades:
            given.manual_score, given.needs_manual_grade = given.max_score, False
        book.db.commit()
    mrf("export", root, CHAPTER, tmp_path / "sheet.csv")
    lines = (tmp_path / "sheet-filled.csv").read_text("utf-8").splitlines()[2:]
    assert [line.rpartition(",")[2] for line in lines] == ["100", "", "", "", "", ""]


@pytest.mark.skipif(bool(NO_SANDBOX), reason=NO_SANDBOX)
def test_the_sandbox_hides_the_class_the_solutions_and_the_network(root):
    secrets = [root / "seed.txt", root / "gradebook.db", root.parent / "in", ROOT / "solutions"]
    with socket.create_server(("127.0.0.1", 0)) as listener:
        reach = f"socket.socket().connect_ex({listener.getsockname()}) == 0"
        tries = {f"file{k}": f"os.path.exists({str(path)!r})" for k, path in enumerate(secrets)}
        students = {
            name: Copy("import os, socket", f"assert {attempt}", RIGHT)
            for name, attempt in {**tries, "network": reach}.items()
        }
        grade(root, students)
        assert {row["score"] for row in grades(root).values()} == {str(FULL - 2)}
        grade(root, None, "--force", "--no-sandbox")
        assert {row["score"] for row in grades(root).values()} == {str(FULL)}


def test_without_a_sandbox_it_asks_before_running_anything(root, monkeypatch):
    monkeypatch.setattr(sandbox, "why_unavailable", lambda: "it is not installed")
    handed_in = hand_in(root.parent / "in", {"a": Copy()})
    assert "There is no sandbox" in mrf("grade", root, CHAPTER, handed_in, status=1, input="\n")
    assert not (root / "autograded").exists()
