"""Make up a class of placeholder students, from the sample answers in tests/answers.

python -m benchmarks.placeholder_class 01 demo
"""

import ast
import copy
import csv
import random
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import click
import nbformat
from nbformat import NotebookNode
from nbgrader.utils import is_solution

from mrflib.classroom.folder import choose_chapter
from mrflib.classroom.grader import sources
from mrflib.classroom.grader.chapter import key, label

CLONE = Path(__file__).resolve().parents[1]


@cache
def _statements(module: str) -> list[ast.stmt]:
    return ast.parse((CLONE / "tests" / "answers" / f"{module}.py").read_text("utf-8")).body


def _with_helpers(module: str, position: int, seen: set[tuple[str, int]]) -> Iterator[str]:
    """Yield a statement of an answers module, after those that it depends on."""
    if (module, position) in seen:
        return
    seen.add((module, position))
    node = copy.copy(_statements(module)[position])
    if isinstance(node, ast.FunctionDef):
        marks = ("right(", "wrong(")
        node.decorator_list = [
            d for d in node.decorator_list if not ast.unparse(d).startswith(marks)
        ]
    elif isinstance(node, ast.Expr):  # right("1.1")(lambda ...)
        node = ast.parse(f"answer = {ast.unparse(node.value.args[0])}")
    for name in sorted(sources.names(ast.unparse(node))[1]):
        yield from _definition(module, name, seen)
    yield ast.unparse(node)


def _definition(module: str, name: str, seen: set[tuple[str, int]]) -> Iterator[str]:
    for position, node in enumerate(_statements(module)):
        if isinstance(node, ast.ImportFrom) and node.level:
            if node.module and name in (alias.name for alias in node.names):
                yield from _definition(node.module, name, seen)
        elif name == getattr(node, "name", None) or (
            not isinstance(node, ast.FunctionDef) and name in sources.names(ast.unparse(node))[0]
        ):
            yield from _with_helpers(module, position, seen)


@cache
def sample_answers(chapter: str) -> dict[str, dict[str, list[tuple[str, str]]]]:
    """Return (function name, code) pairs, by exercise and by mistake; "" is no mistake."""
    module, found = f"ch{chapter[:2]}", defaultdict(lambda: defaultdict(list))
    for position, node in enumerate(_statements(module)):
        marks = [node.value.func] if ast.unparse(node).startswith(("right(", "wrong(")) else []
        for mark in getattr(node, "decorator_list", marks):
            if ast.unparse(mark).startswith(("right(", "wrong(")):
                exercise, mistake = [*map(ast.literal_eval, mark.args), ""][:2]
                code = "\n\n".join(_with_helpers(module, position, set()))
                found[exercise][mistake].append((getattr(node, "name", "answer"), code))
    return found


def worked_notebook(chapter: str, student: int) -> NotebookNode:
    """Return the chapter as one student left it: mostly right, with mistakes and gaps."""
    rng = random.Random(f"{chapter} {student}")
    skill = rng.uniform(0.45, 1.1)
    notebook = nbformat.read(CLONE / "notebooks" / f"{chapter}.ipynb", as_version=4)
    for cell in filter(is_solution, notebook.cells):
        if rng.random() < 0.05:
            continue
        if cell.cell_type == "markdown":
            cell.source = f"Placeholder answer {student}."
            continue
        samples = sample_answers(chapter)[label(key(cell))]
        mistakes = [mistake for mistake in samples if mistake not in ("", "timeout")] or [""]
        [mistake] = rng.choices(mistakes, [0.4**k for k in range(len(mistakes))])
        name, code = rng.choice(samples["" if rng.random() < skill else mistake])
        function = list(sources.functions(cell.source))[-1]
        cell.source = f"{code}\n\n{function} = {name}"
    return notebook


def write_download(chapter: str, students: int, path: Path, accidents: bool = False) -> None:
    """Write the class's notebooks as Canvas names them, in a zip file."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as download:
        for student in range(1, students + 1):
            notebook, name = worked_notebook(chapter, student), f"{chapter}.ipynb"
            accident = student % 30 if accidents else 0
            if accident == 3:
                notebook.cells = [cell for cell in notebook.cells if cell.id != "setup"]
            if accident == 7:
                name = f"{chapter} (1).ipynb"
            text = nbformat.writes(notebook)
            text = text[: len(text) // 2] if accident == 11 else text
            download.writestr(f"student{student:03}_{1000 + student}_{5000 + student}_{name}", text)


def write_sheet(chapter: str, students: int, path: Path) -> None:
    """Write an empty grade sheet for the class, as Canvas does."""
    with path.open("w", newline="", encoding="utf-8") as file:
        sheet = csv.writer(file)
        sheet.writerow(
            ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", f"{chapter} (1)"]
        )
        sheet.writerow(["    Points Possible", "", "", "", "", "100"])
        for k in range(1, students + 1):
            sheet.writerow([f"Student, {k:03}", 1000 + k, "", f"student{k:03}", "Placeholders", ""])


@click.command()
@click.argument("chapter")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--students", type=click.IntRange(1), default=30, show_default=True)
def main(chapter: str, folder: Path, students: int) -> None:
    """Write submissions.zip and sheet.csv for CHAPTER to FOLDER. A few notebooks are damaged."""
    try:
        chapter = choose_chapter(chapter, [path.stem for path in CLONE.glob("notebooks/*.ipynb")])
    except ValueError as error:
        raise click.ClickException(str(error)) from None
    folder.mkdir(parents=True, exist_ok=True)
    write_download(chapter, students, folder / "submissions.zip", accidents=True)
    write_sheet(chapter, students, folder / "sheet.csv")
    click.echo(f"Wrote submissions.zip and sheet.csv in {folder}.")


if __name__ == "__main__":
    main()
