"""Build the course as a static site with no answers in it: ``python course.py site [FOLDER]``.

Sphinx is given only a staged copy of what may be published, so it cannot link to or index
anything else.
"""

import re
import shutil
import sys
import tempfile
from pathlib import Path

import click
import nbformat

import mrflib
from mrflib import checks, display

HERE = Path(__file__).resolve().parent
MARKER = ".course-site"
"""Marks a folder as built here, and so as safe to replace."""

_WHOSE_FUNCTION = re.compile(r"^Running your \w+\.\n", re.MULTILINE)


def public_chapter(student: Path, solution: Path) -> nbformat.NotebookNode:
    """Return the student's notebook with the solution's outputs, except those of exercises."""
    notebook = nbformat.read(student, as_version=4)
    solved = {cell.id: cell for cell in nbformat.read(solution, as_version=4).cells}
    for cell in notebook.cells:
        grading = cell.metadata.get("nbgrader", {})
        if cell.cell_type != "code" or grading.get("solution") or grading.get("grade"):
            continue
        if cell.id not in solved or solved[cell.id].source.strip() != cell.source.strip():
            raise ValueError(f"notebooks/{student.name} is out of date: run `mrf build`")
        cell.outputs = [output for output in solved[cell.id].outputs if _tidy(output)]
    return notebook


def _tidy(output: nbformat.NotebookNode) -> bool:
    """Remove what needs a kernel or speaks of one. Return whether anything is left to show."""
    if output.output_type == "stream":
        output.text = _WHOSE_FUNCTION.sub("", output.text)
        return output.name == "stdout" and bool(output.text)
    data = output.get("data", {})  # A traceback has none; it would quote the answer.
    return bool(data) and not data.get("text/plain", "").startswith("Run this cell")


def api_page() -> str:
    page = "API reference\n=============\n"
    for module in (mrflib, display, checks):
        page += f"\n{module.__name__}\n{'-' * len(module.__name__)}\n"
        page += f"\n.. automodule:: {module.__name__}\n"
        for name in sorted(module.__all__, key=str.lower):
            value = getattr(module, name)
            if isinstance(value, type):
                page += f"\n.. autoclass:: {name}\n   :members:\n"
            elif callable(value):
                page += f"\n.. autofunction:: {name}\n"
    return page


def stage(clone: Path, folder: Path) -> None:
    """Write the site's sources, laid out as in the clone so that relative links hold."""
    guides = sorted(clone.glob("docs/*.md"))
    pictures = [path for path in clone.glob("docs/**/*") if path.suffix in (".png", ".gif", ".svg")]
    for name in ("docs", "notebooks", "data"):
        (folder / name).mkdir()
    for path in (*pictures, *clone.glob("LICENSE")):
        (folder / path.relative_to(clone)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, folder / path.relative_to(clone))
    for path in (*guides, *clone.glob("data/README.md"), *clone.glob("CHANGELOG.md")):
        (folder / path.relative_to(clone)).write_text(_markdown(path), encoding="utf-8")
    for path in sorted(clone.glob("notebooks/*.ipynb")):
        chapter = public_chapter(path, clone / "solutions" / path.name)
        nbformat.write(chapter, folder / "notebooks" / path.name)
    (folder / "api.rst").write_text(api_page(), encoding="utf-8")
    contents = {
        "Chapters": "notebooks/*",
        "Guides": "docs/*",
        "Reference": "api\ndata/*\nCHANGELOG",
    }
    index = _markdown(clone / "README.md") + "".join(
        f"\n```{{toctree}}\n:caption: {caption}\n:glob:\n:hidden:\n\n{pages}\n```\n"
        for caption, pages in contents.items()
    )
    (folder / "index.md").write_text(index, encoding="utf-8")


def _markdown(path: Path) -> str:
    """Read a page, pointing its links to solved chapters at the unsolved ones."""
    text = path.read_text(encoding="utf-8").replace("](../README.md", "](../index.md")
    return re.sub(r"(\]\((?:\.\./)?)solutions/(?=\w+\.ipynb)", r"\1notebooks/", text)


def build(clone: Path, site: Path) -> None:
    """Build the site from a clone, replacing an earlier build."""
    from sphinx.cmd.build import build_main

    if site.exists() and any(site.iterdir()) and not (site / MARKER).exists():
        raise ValueError(f"{site} holds other files: choose a new or empty folder")
    with tempfile.TemporaryDirectory() as scratch:
        sources, built = Path(scratch, "sources"), Path(scratch, "html")
        sources.mkdir()
        stage(clone, sources)
        doctrees = Path(scratch, "doctrees")
        if build_main(["-q", "-c", str(HERE), "-d", str(doctrees), str(sources), str(built)]):
            raise ValueError("Sphinx could not build the site (see above)")
        site.mkdir(parents=True, exist_ok=True)
        (site / MARKER).touch()
        # Hidden files, such as the .git of a published copy, are the user's.
        for old in site.glob("[!.]*"):
            shutil.rmtree(old) if old.is_dir() else old.unlink()
        shutil.copytree(built, site, dirs_exist_ok=True)


@click.command()
@click.argument("folder", type=click.Path(path_type=Path), default=HERE.parent / "_site")
def main(folder: Path) -> None:
    """Build the site in FOLDER (by default _site), replacing an earlier build there."""
    try:
        build(HERE.parent, folder)
    except (ValueError, OSError) as error:
        sys.exit(f"Error: {error}")
    click.echo(f"Open {(folder / 'index.html').resolve()}")


if __name__ == "__main__":
    main()
