"""`mrf grade` beside stock `nbgrader autograde`, on one generated class.

It takes most of an hour, so it has a command of its own: python -m benchmarks.grading
"""

import contextlib
import csv
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
import nbformat
import psutil
from nbgrader.api import Gradebook

from mrflib.classroom.new_class import new_class

from .placeholder_class import worked_notebook, write_download

MRF = [sys.executable, "-c", "from mrflib.cli import main; main()"]


def measured(command, folder):
    """Return a command's seconds, and the most megabytes that its processes held together."""
    start, peak = time.perf_counter(), 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with psutil.Popen(command, cwd=folder, **quiet) as process:
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.25)
        assert process.returncode == 0, command
    return time.perf_counter() - start, peak / 1e6


def with_mrf(root, chapter, students):
    write_download(chapter, students, root.parent / "download.zip")
    cost = measured([*MRF, "grade", root, chapter, root.parent / "download.zip"], root)
    with (root / "grades" / f"{chapter}.csv").open(encoding="utf-8") as file:
        return cost, [float(row["code_score"]) for row in csv.DictReader(file)]


def with_nbgrader(root, chapter, students, demos):
    for student in range(1, students + 1):
        folder = root / "submitted" / f"{student:03}" / chapter
        folder.mkdir(parents=True)
        nbformat.write(worked_notebook(chapter, student), folder / f"{chapter}.ipynb")
    options = ["--Execute.skip_cells_with_tag=skip-execution"] if demos else []
    cost = measured([sys.executable, "-m", "nbgrader", "autograde", chapter, *options], root)
    with Gradebook(f"sqlite:///{root / 'gradebook.db'}", root.name) as book:
        graded = sorted(book.assignment_submissions(chapter), key=lambda entry: entry.student_id)
        return cost, [entry.code_score for entry in graded]


@click.command()
@click.argument("chapters", nargs=-1)
@click.option("--small", default=30, show_default=True, help="Students, for all three graders.")
@click.option("--large", default=300, show_default=True, help="Students, for mrf grade alone.")
def main(chapters, small, large):
    """Grade CHAPTERS (by default 01 and 02), each run in a new class folder."""
    click.echo("| Chapter | Grader | Students | Time | Each | Peak memory |\n" + "|---" * 6 + "|")
    runs = [
        ("`mrf grade`", with_mrf, small),
        ("nbgrader, demos skipped", with_nbgrader, small, False),
        ("nbgrader, default settings", with_nbgrader, small, True),
        ("`mrf grade`", with_mrf, large),
    ]
    for wanted in chapters or ("01", "02"):
        first_scores = None
        for name, grader, students, *options in runs:
            with tempfile.TemporaryDirectory() as scratch:
                course = new_class(Path(scratch, "class"), [wanted])
                [chapter] = course.chapters()
                (seconds, megabytes), scores = grader(course.root, chapter, students, *options)
            first_scores = first_scores or scores
            assert scores[:small] == first_scores[:students], f"{name} gave other scores"
            click.echo(
                f"| {wanted} | {name} | {students} | {seconds:.0f} s | {seconds / students:.2f} s "
                f"| {megabytes:.0f} MB |"
            )


if __name__ == "__main__":
    main()
