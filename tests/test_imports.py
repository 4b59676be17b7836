"""Imports inside mrflib run one way, and the heavy libraries load only when they are needed."""

import ast
import importlib.util
import subprocess
import sys
from pathlib import Path

import pytest

import mrflib

PACKAGE = Path(mrflib.__file__).parent
LAYERS = [
    {"validate", "paths", "progress"},
    {"models"},
    {"inference", "gaussian", "images", "display"},
    {"checks"},
    {"classroom"},
    {"cli", "__main__"},
]
"""A part of the package may import from its own layer and from those listed before it."""
LEVEL = {part: level for level, layer in enumerate(LAYERS) for part in layer}
MODULES = sorted(set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"})


def imported_parts(path):
    """Yield the parts of mrflib that a module imports, inside functions too."""
    package = ".".join(path.relative_to(PACKAGE.parent).parts[:-1])
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        names = []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            names = [f"{base}.{alias.name}" for alias in node.names]
        for name in names:
            if name.startswith("mrflib."):
                part = name.split(".")[1]
                yield (
                    getattr(mrflib, part).__module__.split(".")[1]
                    if part in mrflib.__all__
                    else part
                )


def test_imports_run_one_way():
    upward = []
    for path in MODULES:
        name = path.relative_to(PACKAGE)
        own = name.parts[0].removesuffix(".py")
        assert own in LEVEL, f"add {own} to LAYERS"
        upward += [f"{name} imports {p}" for p in imported_parts(path) if LEVEL[p] > LEVEL[own]]
    assert not upward


def test_the_scan_sees_relative_imports():
    assert {"models", "validate"} <= set(imported_parts(PACKAGE / "inference" / "gibbs.py"))


@pytest.mark.parametrize(
    "code",
    ["pass", "mrflib.exact(mrflib.ising(mrflib.course_image('moon', 3), 1, 1))"],
    ids=["import", "a picture, a model and exact inference"],
)
def test_no_heavy_library_is_loaded(code):
    script = f"import mrflib, sys; {code}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "mrflib" in loaded
    assert not {"nbgrader", "numba", "matplotlib"} & set(loaded)


@pytest.mark.parametrize("name", mrflib.__all__)
def test_every_public_name_exists_and_is_documented(name):
    assert getattr(mrflib, name).__doc__
