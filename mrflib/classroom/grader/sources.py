"""What a cell's code defines and uses, found without running it."""

import ast
import builtins
import re
import symtable
import warnings
from functools import lru_cache

from IPython.core.inputtransformer2 import TransformerManager

_UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
_WRAPPING_MAGIC = re.compile(r"\A\s*%%(time|capture)\b.*")


@lru_cache(maxsize=512)
def _parse(source: str) -> tuple[str, list[ast.stmt]] | None:
    """Return a cell as plain Python with its statements, or None if it has a syntax error."""
    try:
        with warnings.catch_warnings(action="ignore"):
            python = TransformerManager().transform_cell(_WRAPPING_MAGIC.sub("", source))
            return python, ast.parse(python).body
    except _UNPARSABLE:
        return None


def is_code(source: str) -> bool:
    """Is this valid Python, with more in it than comments and strings?"""
    parsed = _parse(source)
    return parsed is not None and not all(map(_is_filler, parsed[1]))


def statements(source: str) -> list[str]:
    """Cut a cell into its top-level statements. A cell with a syntax error stays whole."""
    parsed = _parse(source)
    if parsed is None:
        return [source]
    lines = parsed[0].split("\n")
    spans: list[list[int]] = []
    for node in parsed[1]:
        first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
        if not spans or first > spans[-1][1]:  # statements that share a line stay together
            spans.append([first, first])
        spans[-1][1] = node.end_lineno or first
    return ["\n".join(lines[first - 1 : last]) for first, last in spans]


@lru_cache(maxsize=512)
def names(source: str) -> tuple[frozenset[str], frozenset[str]]:
    """Return the global names that a cell binds, and those that it reads, built-ins aside."""
    parsed = _parse(source)
    try:
        with warnings.catch_warnings(action="ignore"):
            tables = [symtable.symtable(parsed[0] if parsed else "", "cell", "exec")]
    except _UNPARSABLE:
        return frozenset(), frozenset()
    bound = {s.get_name() for s in tables[0].get_symbols() if s.is_assigned() or s.is_imported()}
    read = set()
    for table in tables:
        tables += table.get_children()
        read |= {s.get_name() for s in table.get_symbols() if s.is_global() and s.is_referenced()}
    return frozenset(bound), frozenset(read - set(dir(builtins)))


def functions(source: str) -> dict[str, bool]:
    """Return the functions that a cell defines, each with whether it is more than a blank stub.

    ``f = lambda ...`` and ``f = other_name`` count, and so does a ``def`` with a syntax error.
    """
    parsed = _parse(source)
    if parsed is None:
        return dict.fromkeys(re.findall(r"^\s*def (\w+)", source, re.MULTILINE), True)
    found = {}
    for node in parsed[1]:
        match node:
            case ast.FunctionDef(name=name, body=body):
                found[name] = not all(map(_is_filler, body))
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Lambda() | ast.Name()):
                found[name] = True
    return found


def checked_exercises(source: str) -> set[str]:
    """Return the ids in a cell's calls to ``check``."""
    return set(re.findall(r"""^check\(\s*["']([\w.]+)["']""", source, re.MULTILINE))


def _is_filler(node: ast.stmt) -> bool:
    match node:
        case ast.Pass() | ast.Expr(value=ast.Constant()):
            return True
        case ast.Raise(exc=ast.Call(func=ast.Name(id=name)) | ast.Name(id=name)):
            return name == "NotImplementedError"
    return False
