"""Lists the small faults that a Python file's functions could have."""

import ast
import itertools
from collections.abc import Iterable, Iterator

Fault = tuple[str, int, int, str]  # kind, first byte, end byte, new text

SLIPS = {
    "<": ["<=", ">"], "<=": ["<"], ">": [">=", "<"], ">=": [">"], "==": ["!="], "!=": ["=="],
    "and": ["or"], "or": ["and"], "+": ["-"], "-": ["+"], "*": ["+"], "/": ["//", "*"],
    "//": ["/", "%"], "<<": [">>"], ">>": ["<<"], "&": ["|"], "|": ["&"],
    "+=": ["=", "-="], "-=": ["+="], "break": ["continue"], "continue": ["break"],
}
CONFUSED = [
    {"min", "max"}, {"any", "all"}, {"str", "repr"}, {"int", "float"}, {"list", "tuple", "set"},
    {"sorted", "reversed"}, {"append", "extend"}, {"strip", "lstrip", "rstrip"},
    {"startswith", "endswith"}, {"lower", "upper"}, {"find", "rfind", "index"},
    {"split", "rsplit"}, {"partition", "rpartition"}, {"keys", "values", "items"},
    {"match", "search"}, {"get", "pop"}, {"encode", "decode"}, {"ljust", "rjust"},
]


def confused_with(name: str) -> set[str]:
    return next((group for group in CONFUSED if name in group), set())


def is_read(node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)


def fields_in(scope: ast.AST) -> set[tuple[str, str]]:
    """Returns each owner.field that the scope has, as a pair."""
    attributes = [n for n in ast.walk(scope) if isinstance(n, ast.Attribute) and isinstance(n.value, ast.Name)]
    return {(n.value.id, n.attr) for n in attributes if not n.attr.startswith("__")}


class Module:
    def __init__(self, source: bytes) -> None:
        self.source = source
        self.line_starts = [0, *itertools.accumulate(map(len, source.splitlines(keepends=True)))]
        self.tree = ast.parse(source)
        self.functions = self.arities(self.tree)

    @staticmethod
    def arities(owner: ast.Module | ast.ClassDef) -> dict[str, int]:
        return {f.name: len(f.args.args) for f in owner.body if isinstance(f, ast.FunctionDef)}

    def span(self, node: ast.expr | ast.stmt | ast.keyword) -> tuple[int, int]:
        return (
            self.line_starts[node.lineno - 1] + node.col_offset,
            self.line_starts[node.end_lineno - 1] + node.end_col_offset,
        )

    def text(self, node: ast.expr) -> str:
        return self.source[slice(*self.span(node))].decode()

    def faults(self) -> Iterator[Fault]:
        for owner in [self.tree, *(n for n in self.tree.body if isinstance(n, ast.ClassDef))]:
            fields = fields_in(owner)
            methods = self.arities(owner)
            for function in owner.body:
                if isinstance(function, ast.FunctionDef):
                    yield from self.in_function(function, fields, methods)

    def in_function(
        self, function: ast.FunctionDef, fields: set[tuple[str, str]], methods: dict[str, int]
    ) -> Iterator[Fault]:
        # Before Python 3.12, nodes inside an f-string have no reliable position.
        skipped = {n for f in ast.walk(function) if isinstance(f, ast.JoinedStr) for n in ast.walk(f)}
        nodes = [n for s in function.body for n in ast.walk(s) if n not in skipped]
        callees = {n.func for n in nodes if isinstance(n, ast.Call)}
        # The line on which each variable first has a value.
        bound = {a.arg: 0 for a in ast.walk(function.args) if isinstance(a, ast.arg)}
        for n in nodes:
            if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store):
                bound[n.id] = min(n.lineno, bound.get(n.id, n.lineno))
        bound.pop("self", None)
        bound.pop("cls", None)
        for n in nodes:
            if isinstance(n, ast.Name) and n in callees:
                yield from self.rename("wrong-function", n, n.id, self.alike(n.id, self.functions))
            elif is_read(n) and n.id in bound:
                earlier = (name for name, line in bound.items() if line < n.lineno)
                yield from self.rename("wrong-name", n, n.id, earlier)
            elif isinstance(n, ast.Attribute) and n in callees:
                own = methods if self.text(n.value) == "self" else {}
                yield from self.rename("wrong-function", n, n.attr, self.alike(n.attr, own))
            elif isinstance(n, ast.Attribute):
                owner = self.text(n.value)
                others = (attr for name, attr in fields if name == owner and attr not in methods)
                yield from self.rename("wrong-attribute", n, n.attr, others)
            elif isinstance(n, ast.Call):
                yield from self.in_call(n)
            else:
                yield from self.in_expression(n)

    @staticmethod
    def alike(name: str, arity: dict[str, int]) -> set[str]:
        same = {f for f, n in arity.items() if n == arity.get(name) and not f.startswith("__")}
        return same | confused_with(name)

    def rename(self, kind: str, node: ast.expr, name: str, others: Iterable[str]) -> Iterator[Fault]:
        end = self.span(node)[1]
        for other in sorted(others):
            yield kind, end - len(name.encode()), end, other

    def in_call(self, call: ast.Call) -> Iterator[Fault]:
        arguments = sorted([*call.args, *call.keywords], key=self.span)
        if len(arguments) > 1:
            yield "missing-argument", self.span(arguments[-2])[1], self.span(arguments[-1])[1], ""
        if len(arguments) == len(call.args) == 1 and isinstance(call.func, ast.Name):
            yield "missing-call", *self.span(call), self.text(call.args[0])
        if not arguments and isinstance(call.func, ast.Attribute):
            yield "missing-call", *self.span(call), self.text(call.func.value)
        for a, b in itertools.pairwise(call.args):
            yield "swapped-arguments", self.span(a)[0], self.span(b)[1], f"{self.text(b)}, {self.text(a)}"

    def in_expression(self, node: ast.AST) -> Iterator[Fault]:
        match node:
            case ast.Constant(value=bool(value)):
                yield "wrong-constant", *self.span(node), str(not value)
            case ast.Constant(value=int(value)):
                yield "wrong-constant", *self.span(node), str(value + 1)
                yield "wrong-constant", *self.span(node), str(abs(value - 1))
            case ast.UnaryOp(op=ast.Not()):
                start = self.span(node)[0]
                if self.source.startswith(b"not ", start):
                    yield "missing-not", start, start + len("not "), ""
            case ast.Break() | ast.Continue():
                yield from self.operator(*self.span(node))
            case ast.AugAssign(target=left, value=right) | ast.Compare(left=left, comparators=[right, *_]):
                yield from self.operator(self.span(left)[1], self.span(right)[0])
            case ast.BinOp(left=left, right=right):
                yield from self.operator(self.span(left)[1], self.span(right)[0])
                if isinstance(node.op, ast.Add | ast.Sub):
                    yield "missing-operand", *self.span(node), self.text(left)
            case ast.BoolOp(values=[left, right, *rest]):
                yield from self.operator(self.span(left)[1], self.span(right)[0])
                if not rest:
                    yield "missing-condition", *self.span(node), self.text(left)
                    yield "missing-condition", *self.span(node), self.text(right)

    def operator(self, start: int, end: int) -> Iterator[Fault]:
        between = self.source[start:end]
        op = between.strip(b"() \n\\")
        at = start + between.find(op)
        for slip in SLIPS.get(op.decode(), []):
            yield "wrong-operator", at, at + len(op), slip
