"""What gets installed: the two lists of packages, the wheel, and the course outside a clone."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from pathlib import Path

import pytest
import yaml
from answer_leaks import leaks

CLONE = Path(__file__).resolve().parents[1]
CHAPTERS = sorted(path.name for path in (CLONE / "notebooks").glob("*.ipynb"))
CONDA_NAMES = {"matplotlib-base": "matplotlib"}


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_environment_yml_is_in_step_with_pyproject():
    project = tomllib.loads((CLONE / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    environment = yaml.safe_load((CLONE / "environment.yml").read_bytes())
    *from_conda, from_pip = environment["dependencies"]
    listed = [*from_conda, *from_pip["pip"]]
    for conda_name, name in CONDA_NAMES.items():
        listed = [entry.replace(conda_name, name) for entry in listed]
    wanted = [*project["dependencies"], *extras["test"], *extras["site"]]
    assert set(listed) == {*wanted, f"python{project['requires-python']}", "pip", "-e ."}
    assert environment["channels"] == ["conda-forge", "nodefaults"]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=CLONE)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def packed(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_the_wheel_holds_the_student_notebooks_and_the_data(packed):
    notebooks = {name for name in packed if name.endswith(".ipynb")}
    assert notebooks == {f"mrflib/_bundled/notebooks/{name}" for name in CHAPTERS}
    for path in (*CLONE.glob("notebooks/*.ipynb"), *CLONE.glob("data/*.*")):
        assert packed[f"mrflib/_bundled/{path.parent.name}/{path.name}"] == path.read_bytes()
    assert "mrflib/__init__.pyi" in packed  # `import mrflib` reads it
    assert all(name.startswith("mrflib") for name in packed)


def test_the_wheel_holds_no_solution(packed):
    assert not leaks({name: data.decode(errors="replace") for name, data in packed.items()})


def test_the_search_would_find_a_solution():
    files = {path.name: path.read_text("utf-8") for path in CLONE.glob("solutions/01_*.ipynb")}
    assert {"ex-1-1", "ex-1-1-check", "ex-1-A"} <= {cell for _, cell in leaks(files)}


def install(source, folder):
    """Install only mrflib in a new environment that borrows this one's other packages.

    Those come as a plain path, so the .pth file of an editable mrflib is not read.
    """
    venv.create(folder, symlinks=os.name != "nt")
    places = sysconfig.get_paths("venv", vars={"base": folder, "platbase": folder})
    Path(places["purelib"], "borrowed.pth").write_text(sysconfig.get_path("purelib"), "utf-8")
    python = shutil.which("python", path=places["scripts"])
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed"]
    run(python, "-m", "pip", "install", *offline, source, cwd=folder)
    return Path(places["scripts"])


def start_and_run(scripts, home, chapters):
    """Run `mrf start`, and then these chapters, with nothing but the installed package."""
    python, mrf = (shutil.which(name, path=scripts) for name in ("python", "mrf"))
    plain = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    plain |= {"PYTHONUTF8": "1", "PATH": f"{scripts}{os.pathsep}{os.environ['PATH']}"}
    said = run(mrf, "start", "mes cours d'été", "--no-lab", cwd=home, env=plain)
    assert "solutions" in said and "not installed" in said
    folder = home / "mes cours d'été"
    assert sorted(path.name for path in folder.iterdir()) == CHAPTERS
    script = """if True:
        import sys, nbclient, nbformat
        for name in sys.argv[1:]:
            notebook = nbformat.read(name, 4)
            where = "import mrflib.paths; print(mrflib.paths.data_path('moon.png'))"
            notebook.cells.append(nbformat.v4.new_code_cell(where))
            nbclient.execute(notebook, timeout=600)
            print(notebook.cells[-1].outputs[0].text.strip())
    """
    found = run(python, "-c", script, *chapters, cwd=folder, env=plain).splitlines()
    assert [Path(line).is_relative_to(home) for line in found] == [True] * len(chapters)


@pytest.fixture
def home(tmp_path):
    folder = tmp_path.resolve() / "Zoë's files"
    folder.mkdir()
    return folder


def test_a_chapter_runs_from_the_wheel(wheel, home):
    start_and_run(install(wheel, home / "env"), home, CHAPTERS[1:2])


@pytest.mark.slow
def test_every_chapter_runs_from_the_wheel(wheel, home):
    start_and_run(install(wheel, home / "env"), home, CHAPTERS)


@pytest.mark.slow
@pytest.mark.skipif(not (CLONE / ".git").exists(), reason="this copy is not a git repository")
def test_the_last_commit_installs_from_a_git_url(home):
    start_and_run(install(f"git+{CLONE.as_uri()}", home / "env"), home, CHAPTERS[:3])
