"""Every chapter follows the course's pattern, and its student version is current and clean."""

import ast
import builtins
import inspect
import re
import shutil
import symtable

import nbformat
import pytest
from answer_leaks import leaks
from click.testing import CliRunner

from mrflib.checks import exercises
from mrflib.classroom.build import chapters, student_versions
from mrflib.cli import main
from mrflib.paths import ROOT

SOURCES = chapters(ROOT)
every_chapter = pytest.mark.parametrize("source", SOURCES, ids=lambda path: path.stem)


def cells(path, kind=None):
    return [c for c in nbformat.read(path, 4).cells if kind in (None, c.cell_type)]


def answers(path, kind):
    return [c for c in cells(path, kind) if c.metadata.get("nbgrader", {}).get("solution")]


def is_demo(cell):
    return "demo" in cell.metadata.get("tags", [])


def names(code):
    """Return the global names that code binds, and those that it reads."""
    top = symtable.symtable(code, "cell", "exec")
    bound = {s.get_name() for s in top.get_symbols() if s.is_assigned() or s.is_imported()}
    read, tables = set(), [top]
    while tables:
        table = tables.pop()
        read |= {s.get_name() for s in table.get_symbols() if s.is_global() and s.is_referenced()}
        tables += table.get_children()
    return bound, read


def test_student_notebooks_are_up_to_date():
    stored = {p.name: p.read_text(encoding="utf-8") for p in (ROOT / "notebooks").glob("*.ipynb")}
    assert stored == student_versions(SOURCES), "run: mrf build"


@every_chapter
def test_student_notebook_gives_nothing_away(source):
    student = ROOT / "notebooks" / source.name
    text = "\n".join(cell.source for cell in cells(student))
    for marker in ("SOLUTION", "HIDDEN", "hidden=True", "Model answer", "Rubric"):
        assert marker not in text
    assert not any(cell.outputs for cell in cells(student, "code"))
    assert {cell.source.strip() for cell in answers(student, "markdown")} <= {"YOUR ANSWER HERE"}
    assert all(c.source.endswith("raise NotImplementedError()") for c in answers(student, "code"))
    assert not leaks({student.name: text})


@every_chapter
def test_every_exercise_has_its_cells(source):
    number = int(source.name[:2])
    declared = [e for e in exercises().values() if e.id.startswith(f"{number}.")]
    by_id = {cell.id: cell for cell in cells(source)}
    ids = [f"ex-{e.id.replace('.', '-')}" for e in declared]
    assert [cell.id for cell in answers(source, "code")] == ids
    assert len(declared) in ((2,) if number == 0 else (5, 6, 7))
    for exercise, name in zip(declared, ids):
        function = ast.parse(by_id[name].source).body[-1]
        assert function.name == exercise.function
        assert ast.get_docstring(function)
        test, call = by_id[f"{name}-check"], f'check("{exercise.id}", {exercise.function}'
        assert test.source.startswith(f"{call})") and f"{call}, hidden=True)" in test.source
        assert test.metadata.nbgrader.points > 0
    written = answers(source, "markdown")
    assert len(written) in ((0,) if number == 0 else (1, 2))
    assert all("**Model answer.**" in c.source and "**Rubric.**" in c.source for c in written)
    assert all(c.metadata.get("nbgrader", {}).get("grade_id", c.id) == c.id for c in by_id.values())


@every_chapter
def test_graded_cells_need_no_demo_and_no_demo_replaces_their_names(source):
    known, code = set(dir(builtins)), cells(source, "code")
    for cell in (cell for cell in code if not is_demo(cell)):
        bound, read = names(cell.source)
        known |= bound
        assert read <= known, cell.id
    for cell in filter(is_demo, code):
        assert not names(cell.source)[0] & known, cell.id


@every_chapter
def test_stand_in_for_demos_takes_the_arguments_of_the_answer(source):
    for cell in answers(source, "code"):
        exercise = exercises()[cell.id[3:].replace("-", ".")]
        parameters = [arg.arg for arg in ast.parse(cell.source).body[-1].args.args]
        inspect.signature(exercise.library or exercise.oracle).bind(*parameters)


@every_chapter
def test_references_lead_somewhere(source):
    every = "\n".join(cell.source for path in SOURCES for cell in cells(path, "markdown"))
    tags = set(re.findall(r"\\tag\{(\d+\.\d+)\}", every))
    text = "\n".join(cell.source for cell in cells(source))
    own = re.findall(r"\\tag\{(\d+\.\d+)\}", text)
    assert own == [f"{int(source.name[:2])}.{k + 1}" for k in range(len(own))]
    hints = "\n".join(h for e in exercises().values() for h in e.hints)
    assert set(re.findall(r"(?:[Ee]quations?|and) \((\d+\.\d+)\)", text + hints)) <= tags
    assert set(re.findall(r"\]\((\w+\.ipynb)\)", text)) <= {path.name for path in SOURCES}


@every_chapter
def test_stored_outputs_are_small_and_every_picture_has_alt_text(source):
    assert source.stat().st_size < 1.1e6
    assert "widgets" not in nbformat.read(source, 4).metadata
    for cell in cells(source, "code"):
        assert cell.execution_count
        for output in cell.outputs:
            data = output.get("data", {})
            assert not {"image/png", "image/jpeg"} & set(data), "show figures with viz.show"
            tags = re.findall(r"<img [^>]*>", data.get("text/html", ""))
            assert all(re.search(r'alt="[^"]', tag) for tag in tags)


def test_build_restores_an_edited_notebook_and_touches_nothing_else(tmp_path, monkeypatch):
    for folder in ("solutions", "notebooks", "mrflib"):
        (tmp_path / folder).mkdir()
    shutil.copy(SOURCES[0], tmp_path / "solutions")
    (tmp_path / "solutions" / "private.txt").write_text("not for students")
    (tmp_path / "notebooks" / "mine.txt").write_text("mine")
    (tmp_path / "notebooks" / SOURCES[0].name).write_text("edited")
    monkeypatch.chdir(tmp_path)
    assert CliRunner().invoke(main, ["build"]).output.startswith("1 of 1")
    assert CliRunner().invoke(main, ["build", "00"]).output.startswith("0 of 1")
    assert {p.name for p in (tmp_path / "notebooks").iterdir()} == {"mine.txt", SOURCES[0].name}
    refused = CliRunner().invoke(main, ["build", "99"])
    assert refused.exit_code == 1 and "got '99'" in refused.output
