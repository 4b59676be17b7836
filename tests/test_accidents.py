"""One class in which every student has had an accident, graded once by `mrf grade`."""

import pytest
from answer_leaks import leaks
from classes import (
    CHAPTER,
    DOUBLED,
    FILE,
    FULL,
    RIGHT,
    Copy,
    answer,
    feedback,
    grades,
    hand_in,
    mrf,
)

from mrflib.classroom.grader import sandbox
from mrflib.paths import ROOT


def stripped(ids):
    copy = Copy()
    copy.notebook.metadata = {}
    for cell in copy.cells:
        cell.metadata = {}
        if not ids:
            del cell["id"]
    copy.notebook.nbformat_minor = 5 if ids else 2
    return copy


def other_kernel():
    copy = Copy()
    copy.notebook.metadata.kernelspec = {"name": "my-env", "display_name": "Mine"}
    return copy


SECOND = f"{CHAPTER} (1).ipynb"
FAKE_CHECK = "def check(*args, **kwargs):\n    print('✓')"
LESS = FULL - 2
# Each student's files, their score, and words that the instructor must be told.
ACCIDENTS = {
    "right": (Copy(), FULL, ""),
    "doubled": (Copy(DOUBLED), LESS, ""),
    "blank": (Copy(blank=True), 0, "has no answers"),
    "test-duplicated": (Copy().add("ex-1-1-check", None), FULL, "duplicated"),
    "last-answer-right": (
        Copy(DOUBLED).add("ex-1-1", None).edit("twin", source=answer(RIGHT)),
        FULL,
        "the last counts",
    ),
    "last-answer-wrong": (
        Copy().add("ex-1-1", None).edit("twin", source=answer(DOUBLED)),
        LESS,
        "the last counts",
    ),
    "cells-deleted": (Copy().delete("ex-1-1-check").delete("setup"), FULL, "restored"),
    "metadata-stripped": (stripped(ids=True), FULL, ""),
    "nbformat-4-2": (stripped(ids=False), FULL, ""),
    "retyped": (Copy().add("ex-1-1", answer(RIGHT)).delete("ex-1-1"), FULL, "other than its own"),
    "helpers": (
        Copy("return -gamma * agreement(s)").add(
            "setup",
            "from math import fsum\n"
            "def agreement(s):\n"
            "    return fsum((s[1:] * s[:-1]).flat) + fsum((s[:, 1:] * s[:, :-1]).flat)",
        ),
        FULL,
        "",
    ),
    "renamed": ({SECOND: Copy()}, FULL, "(1).ipynb"),
    "beside-the-blank": ({FILE: Copy(blank=True), SECOND: Copy()}, FULL, "(1).ipynb"),
    "two-worked": ({FILE: Copy(DOUBLED), SECOND: Copy()}, FULL, "several worked copies"),
    "bom-and-kernel": (b"\xef\xbb\xbf" + bytes(other_kernel()), FULL, ""),
    "warns": (
        Copy("import sys, warnings", "warnings.warn('hm')", "print(1, file=sys.stderr)", RIGHT),
        FULL,
        "",
    ),
    "check-redefined": (Copy(DOUBLED).add("ex-1-1", FAKE_CHECK), LESS, ""),
    "stray-module": ({FILE: Copy(DOUBLED), "mrflib.py": FAKE_CHECK.encode()}, LESS, "stray"),
    "test-skipped": (
        Copy(DOUBLED).edit("ex-1-1-check", metadata={"tags": ["skip-execution", "demo"]}),
        LESS,
        "",
    ),
    "kills-the-kernel": (Copy("import os", "os._exit(1)"), LESS, ""),
    "exhausts-memory": (Copy("return [np.ones(10**7) for _ in range(10**4)]"), LESS, ""),
    "loops-in-except": (
        Copy("while True:", "    try:", "        while True: pass", "    except: pass"),
        LESS,
        "",
    ),
    "asks-for-input": (Copy().add("setup", "name = input('Name? ')"), FULL, ""),
    "floods": (Copy().add("setup", "for _ in range(300): print('x' * 100_000)"), FULL, ""),
    "truncated": (bytes(Copy())[:9000], None, "cut short"),
    "pdf": ({f"{CHAPTER}.pdf": b"%PDF-1.7"}, None, "is a PDF"),
    "html": ({f"{CHAPTER}.html": b"<html></html>"}, None, "HTML page"),
    "wrong-chapter": (
        (ROOT / "notebooks" / "02_gibbs_sampling.ipynb").read_bytes(),
        None,
        "is chapter 02_gibbs_sampling",
    ),
    "written": (Copy().edit("ex-1-A", source="<script>alert(1)</script> 20"), FULL, "not marked"),
}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("accidents") / "my class é"
    handed_in = hand_in(root.parent / "in", {name: row[0] for name, row in ACCIDENTS.items()})
    contents = lambda: {path: path.read_bytes() for path in handed_in.glob("*/*")}
    before = contents()
    mrf("class", "new", root, "-c", "1")
    outside = ["--no-sandbox"] if sandbox.why_unavailable() else []
    mrf("grade", root, CHAPTER, handed_in, "--seconds", 8, "--memory", 1, *outside)
    assert contents() == before
    return root


@pytest.mark.parametrize("student", ACCIDENTS)
def test_the_score_is_right_and_the_instructor_is_told(root, student):
    _, score, words = ACCIDENTS[student]
    row = grades(root)[student]
    assert row["score"] == ("" if score is None else str(score))
    status = "not graded" if score is None else "pending" if student == "written" else "graded"
    assert row["status"] == status
    assert words in row["cause"] + row["repairs"] + row["flags"]


def test_output_is_capped(root):
    assert (root / "autograded" / "floods" / CHAPTER / FILE).stat().st_size < 200_000


def test_feedback_gives_the_diagnosis_and_no_secret(root):
    assert "twice" in feedback(root, "doubled")
    assert "crashed the kernel" in feedback(root, "kills-the-kernel")
    assert "GB of memory" in feedback(root, "exhausts-memory")
    assert "stopped after 8 seconds" in feedback(root, "loops-in-except")
    assert "<script>alert" not in feedback(root, "written")
    assert not leaks({"blank": feedback(root, "blank")})
    seed = (root / "seed.txt").read_text().strip()
    for student in ACCIDENTS:
        assert seed not in feedback(root, student) and "hidden=" not in feedback(root, student)


def test_the_report_names_the_commonest_misconception(root):
    summary = mrf("grade", root, CHAPTER, "--no-sandbox")
    assert "0 new or changed" in summary
    message = summary.partition("Commonest misconceptions:\n  5 in 1.1")[2].splitlines()[0]
    assert "twice" in message
    assert "twice" in (root / "reports" / f"{CHAPTER}.html").read_text("utf-8")


@pytest.mark.parametrize(("student", "status"), [("retyped", 0), ("check-redefined", 1)])
def test_mrf_check_gives_a_student_the_same_verdict(root, student, status):
    output = mrf("check", root.parent / "in" / student, status=status)
    assert f"{ACCIDENTS[student][1]} / {FULL} points" in output
    assert ("twice" in output) == bool(status)
