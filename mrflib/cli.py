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
        raise SystemExit(open_lab(folder, first=None if kept else new[0]))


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
