"""The ``mrf`` command."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click


@contextmanager
def _plain_errors() -> Iterator[None]:
    """Report bad input and unusable files as a message, with no traceback."""
    try:
        yield
    except (ValueError, OSError) as error:
        raise click.ClickException(str(error)) from error


@click.group()
def main() -> None:
    """Work through, teach and grade the course on Markov random fields."""


@main.command()
@click.argument("folder", metavar="[DIR]", type=click.Path(path_type=Path), default="my-course")
@click.option("--no-lab", is_flag=True, help="Copy the chapters, but do not open JupyterLab.")
def start(folder: Path, no_lab: bool) -> None:
    """Put your own copies of the chapters in DIR (by default my-course), and open them.

    A notebook that is already there is never overwritten.
    """
    from .classroom.start import copy_chapters, open_lab, where_solutions_are

    with _plain_errors():
        new, kept = copy_chapters(folder)
    click.echo(f"Chapters in {folder.resolve()}: {len(new)} new, {len(kept)} left as they were.")
    click.echo(where_solutions_are())
    if not no_lab:
        open_lab(folder, first=None if kept else new[0])


@main.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.argument("chapter")
@click.argument("sheet", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to write. By default a new one beside SHEET, with -filled in its name.",
)
@click.option("--column", help="The title of the column to fill, or whole words of it.")
@click.option("--out-of", type=float, help="What full marks become, if not the column's maximum.")
@click.option(
    "--existing",
    type=click.Choice(["keep", "replace"]),
    help="What to do where the sheet already has a different grade. By default, stop.",
)
def export(folder: Path, chapter: str, sheet: Path, **options: Any) -> None:
    """Fill in a copy of your grade SHEET with the scores for CHAPTER in the class folder DIR.

    SHEET is a download from Canvas, Moodle, Blackboard or Brightspace. Marks entered in
    formgrader count. A student whose written answers are not marked yet is left blank and listed.
    """
    from .classroom.export import fill_sheet
    from .classroom.grades import current_grades

    with _plain_errors():
        click.echo(fill_sheet(current_grades(folder, chapter), chapter, sheet, **options))


@main.command()
@click.argument("path", type=click.Path(exists=True, path_type=Path), required=False)
def check(path: Path | None) -> None:
    """Score your notebook, or all the chapters in a folder, as grading will.

    PATH is by default the working folder, or my-course if that is inside it. The exit status is
    0 only if every code exercise passes.
    """
    from .classroom import terminal
    from .classroom.self_check import check_path

    if path is None:
        elsewhere = Path("my-course").is_dir() and not any(Path().glob("*.ipynb"))
        path = Path("my-course") if elsewhere else Path.cwd()
    with _plain_errors(), terminal.progress_bar("Checking") as progress:
        checked = check_path(path, progress)
    terminal.show_checked(checked)
    raise SystemExit(0 if all(chapter.passes for chapter in checked) else 1)


@main.group("class")
def class_() -> None:
    """Make a class folder and its handout, in a clone of the course."""


@class_.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--chapter", "-c", multiple=True, help="Only these, as in -c 0,1,2. By default all.")
def new(folder: Path, chapter: tuple[str, ...]) -> None:
    """Make an nbgrader course in DIR, with a secret seed and a handout for the students."""
    from .classroom.new_class import describe, new_class

    with _plain_errors():
        click.echo(describe(new_class(folder, chapter)))


@class_.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--chapter", "-c", multiple=True, help="Add these chapters, as in -c 3,4.")
def update(folder: Path, chapter: tuple[str, ...]) -> None:
    """Make the handout again, after you have edited the notebooks in DIR/source."""
    from .classroom.new_class import describe, update_class

    with _plain_errors():
        click.echo(describe(update_class(folder, chapter)))


@main.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.argument("chapter")
@click.argument("submissions", type=click.Path(exists=True, path_type=Path), required=False)
@click.option("--force", is_flag=True, help="Run every submission again, changed or not.")
@click.option("--student", multiple=True, help="Run this student's again. May be repeated.")
@click.option(
    "--jobs", "-j", type=click.IntRange(1), help="Notebooks at once. By default, one a core."
)
@click.option(
    "--seconds",
    type=click.FloatRange(1),
    default=60,
    help="Processor time for one statement or test cell. By default 60.",
)
@click.option(
    "--memory",
    type=click.FloatRange(0.5, 1000),
    default=2,
    help="Gigabytes for one notebook. By default 2.",
)
@click.option("--no-sandbox", is_flag=True, help="Let students' code use your files and network.")
def grade(
    folder: Path,
    chapter: str,
    submissions: Path | None,
    force: bool,
    student: tuple[str, ...],
    jobs: int | None,
    seconds: float,
    memory: float,
    no_sandbox: bool,
) -> None:
    """Grade CHAPTER of the class in DIR, and write the grades, the feedback and a report.

    SUBMISSIONS is a zip file or folder from Canvas, Moodle, Blackboard or Brightspace, or a folder
    with a subfolder for each student. Without it, those already taken in are brought up to date.
    Only what is new or has changed is run, and manual marks are kept.
    """
    from .classroom import grade as grading
    from .classroom import pages, terminal
    from .classroom.folder import ClassFolder
    from .classroom.grader import execute, kernel, sandbox

    with _plain_errors():
        course = ClassFolder(folder)
        chapter = course.find_chapter(chapter)
        if not no_sandbox and (reason := sandbox.why_unavailable()):
            click.echo(
                f"There is no sandbox: {reason}.\nWithout one, students' code runs as you, with "
                "your files and network, and can read the solutions and change the grades.",
                err=True,
            )
            no_sandbox = click.confirm("Run it anyway, as with --no-sandbox?", abort=True, err=True)
        hidden = None if no_sandbox else [course.root, submissions or course.root]
        setting = kernel.Setting(seconds, int(memory * 1e9), hidden=hidden)
        again = () if force else student or None
        with course.locked():
            with terminal.progress_bar("Grading") as progress:
                count = grading.grade(
                    course, chapter, submissions, setting, jobs or execute.cores(), again, progress
                )
            terminal.show_results(course, pages.publish(course, chapter), count)


@main.command()
@click.argument("prefixes", metavar="[CHAPTER]...", nargs=-1)
@click.option("--run", is_flag=True, help="First run the solutions, and store their outputs.")
def build(prefixes: tuple[str, ...], run: bool) -> None:
    """In a clone: make notebooks/ from solutions/.

    CHAPTER is the start of a name, such as 02. The default is all chapters.
    """
    from .classroom import build as builder
    from .classroom.refresh import refresh
    from .paths import find_clone

    with _plain_errors():
        clone = find_clone()
        if clone is None:
            raise ValueError("There is no solutions/ folder here. Run this in a clone.")
        sources = builder.chapters(clone, prefixes)
        for source in sources if run else ():
            click.echo(f"Running {source.name}")
            refresh(source)
        changed = builder.build(clone, sources)
    click.echo(f"{len(changed)} of {len(sources)} student notebooks changed.")
