"""Small mechanical changes to a function: operators, constants, indices, axes and transposes."""

import ast
import copy

OPERATORS = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div, ast.Add],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.FloorDiv: [ast.Mult],
    ast.Mod: [ast.FloorDiv],
    ast.Pow: [ast.Mult],
    ast.MatMult: [ast.Mult],
    ast.BitAnd: [ast.BitOr],
    ast.BitOr: [ast.BitAnd],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Lt: [ast.Gt, ast.LtE],
    ast.LtE: [ast.GtE, ast.Lt],
    ast.Gt: [ast.Lt, ast.GtE],
    ast.GtE: [ast.LtE, ast.Gt],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
}
PAIRS = [
    ("min", "max"),
    ("argmin", "argmax"),
    ("minimum", "maximum"),
    ("sum", "mean"),
    ("zeros", "ones"),
    ("zeros_like", "ones_like"),
    ("exp", "log"),
]
OPPOSITE = dict(PAIRS) | {b: a for a, b in PAIRS} | {"prod": "sum", "var": "std"}


def changed(node, **fields):
    node = copy.copy(node)
    vars(node).update(fields)
    return node


def variations(node, matrices):
    """Yield what may stand in the place of one node. `matrices` names arrays to transpose."""
    match node:
        case ast.BinOp(op=op) | ast.AugAssign(op=op) | ast.BoolOp(op=op):
            yield from (changed(node, op=other()) for other in OPERATORS.get(type(op), ()))
        case ast.Compare(ops=ops):
            for k, op in enumerate(ops):
                for other in OPERATORS.get(type(op), ()):
                    yield changed(node, ops=[*ops[:k], other(), *ops[k + 1 :]])
        case ast.UnaryOp(operand=operand):
            yield operand
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value) | float(value)):
            yield from (ast.Constant(value + step) for step in (1, -1))
        case ast.Subscript(slice=ast.Tuple(elts=[first, second, *rest])):
            yield changed(node, slice=ast.Tuple([second, first, *rest]))
        case ast.Attribute(value=value, attr="T"):
            yield value
        case ast.Call(func=ast.Attribute(value=value, attr="copy"), args=[]):
            yield value
        case ast.Call(func=ast.Attribute(attr="abs") | ast.Name(id="abs" | "reversed"), args=[x]):
            yield x
        case ast.Attribute(attr=name) if name in OPPOSITE:
            yield changed(node, attr=OPPOSITE[name])
        case ast.Name(id="min" | "max" as name, ctx=ast.Load()):
            yield ast.Name(OPPOSITE[name])
        case ast.Name(id=name, ctx=ast.Load()) if name in matrices:
            yield ast.Attribute(node, "T")


class Replace(ast.NodeTransformer):
    def __init__(self, old, new):
        self.old, self.new = old, new

    def visit(self, node):
        return self.new if node is self.old else self.generic_visit(node)


def mutants(source, matrices=()):
    """Return the source of each mutant, by the line in which it differs."""
    tree = ast.parse(source)
    lines = ast.unparse(tree).splitlines()
    body = lambda tree: [node for line in tree.body[-1].body for node in ast.walk(line)]
    found = {}
    for k, node in enumerate(body(tree)):
        for new in variations(node, matrices):
            twin = copy.deepcopy(tree)
            code = ast.unparse(Replace(body(twin)[k], new).visit(twin))
            found |= {b.strip(): code for a, b in zip(lines, code.splitlines()) if a != b}
    return found
