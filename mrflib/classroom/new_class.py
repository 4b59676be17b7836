"""Make a class folder from a clone, and the handout that goes to the students."""

import re
import secrets
import shutil
from collections.abc import Sequence
from pathlib import Path

from .. import paths
from .folder import CONFIG, SEED, ClassFolder, choose_chapter

_TEMPLATES = Path(__file__).parent / "templates"
# The handout is made from this list, so whatever else a clone holds stays out of it.
_HANDED_OUT = ("mrflib", "data", "course.py", "pyproject.toml", "LICENSE", ".gitignore")
_LEFT_OUT = shutil.ignore_patterns(".*", "__pycache__", "*.ipynb", "*.orig", "*~")


def new_class(root: Path, chapters: Sequence[str] = ()) -> ClassFolder:
    """Make a class of the chapters named, or of all, in a new or empty folder."""
    clone = _clone()
    sources = _solutions(clone, chapters) if chapters else _all_solutions(clone)
    root = root.resolve()
    if root.exists() and (not root.is_dir() or any(root.iterdir())):
        raise ValueError(
            f"{root} is not an empty folder, so it is left alone. "
            "To change an existing class, use `mrf class update`."
        )
    if any(root.is_relative_to(clone / name) for name in (*_HANDED_OUT, "notebooks", "solutions")):
        raise ValueError(f"{root} is among the files that students get: choose another place")
    if re.search(r"[][*?]", str(root)):
        raise ValueError(f"nbgrader cannot work in a path that holds [, ], * or ?: {root}")
    root.mkdir(parents=True, exist_ok=True)
    if root.is_relative_to(clone):  # so that the seed and the grades are never committed
        (root / ".gitignore").write_text("*\n", encoding="utf-8")
    (root / SEED).touch(mode=0o600)
    (root / SEED).write_text(secrets.token_hex(16) + "\n", encoding="utf-8")
    course_id = re.sub(r"[^\w-]+", "_", root.name, flags=re.ASCII)
    config = (_TEMPLATES / "nbgrader_config.txt").read_text(encoding="utf-8")
    (root / CONFIG).write_text(config.replace("COURSE_ID", course_id), encoding="utf-8")
    return update_class(root, [source.stem for source in sources])


def update_class(root: Path, chapters: Sequence[str] = ()) -> ClassFolder:
    """Add the chapters named, if the class lacks them. Then make the handout from its sources."""
    folder, clone = ClassFolder(root), _clone()
    with folder.locked():
        for source in _solutions(clone, chapters):
            if not (target := folder.notebook("source", source.stem)).exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, target)
        for chapter in folder.chapters():
            folder.release(chapter)
        _write_handout(folder, clone)
    return folder


def _clone() -> Path:
    clone = paths.find_clone()
    if clone is None:
        raise ValueError("this needs the solutions: run it in a clone of the course's repository")
    return clone.resolve()


def _all_solutions(clone: Path) -> list[Path]:
    return sorted((clone / "solutions").glob("*.ipynb"))


def _solutions(clone: Path, chapters: Sequence[str]) -> list[Path]:
    known = {path.stem: path for path in _all_solutions(clone)}
    wanted = (name.strip() for listed in chapters for name in listed.split(","))
    return [known[choose_chapter(name, list(known))] for name in wanted]


def _write_handout(folder: ClassFolder, clone: Path) -> None:
    staged = folder.scratch / "mrf-course"
    shutil.rmtree(staged, ignore_errors=True)
    (staged / "notebooks").mkdir(parents=True)
    for name in _HANDED_OUT:
        if (clone / name).is_dir():
            shutil.copytree(clone / name, staged / name, ignore=_LEFT_OUT)
        elif (clone / name).exists():
            shutil.copyfile(clone / name, staged / name)
    shutil.copyfile(_TEMPLATES / "handout_readme.md", staged / "README.md")
    for chapter in folder.chapters():
        shutil.copy(folder.notebook("release", chapter), staged / "notebooks")
    archive = shutil.make_archive(str(staged), "zip", staged.parent, staged.name)
    Path(archive).replace(folder.root / "handout.zip")
    # File by file: the instructor may have tried the handout where it lies, and left work in it.
    for old in ("mrflib", "data", "notebooks"):
        shutil.rmtree(folder.root / "handout" / old, ignore_errors=True)
    shutil.copytree(staged, folder.root / "handout", dirs_exist_ok=True)
    shutil.rmtree(staged)


def describe(folder: ClassFolder) -> str:
    """Tell the instructor what there is, and what to do with it."""
    return (
        f"The class in {folder.root} has these chapters: {', '.join(folder.chapters())}.\n"
        f"Give the students {folder.root / 'handout.zip'}, and keep the rest private.\n"
        "To change points or add tests, edit the notebooks in source/ and run `mrf class update`."
    )
