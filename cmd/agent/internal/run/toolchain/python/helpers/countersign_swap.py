"""Give loaded functions the code of an edit, without loading their module again."""

import __future__

import ast
import gc
import os
import sys
import tokenize
import warnings
from types import CodeType, FunctionType
from typing import Iterator, NamedTuple

import countersign_events as events


class Unable(Exception):
    """The edit lies outside the body of a function, or changes what a closure holds."""


class Function(NamedTuple):
    """A function that no other function holds, by its lines."""

    first: int  # with its decorators
    body: int
    last: int
    header: str  # a line under which it compiles as it does in its file


def outermost(node: ast.AST, header: str = "") -> Iterator[Function]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, (ast.FunctionDef, ast.AsyncFunctionDef)):
            if child.body[0].lineno > child.lineno:
                first = min(part.lineno for part in [child, *child.decorator_list])
                yield Function(first, child.body[0].lineno, child.end_lineno, header)
        elif isinstance(child, ast.ClassDef):
            yield from outermost(child, "class %s:\n" % child.name)
        elif not isinstance(child, ast.expr):
            yield from outermost(child, header or "if 1:\n")


def edited(lines: "list[str]", first: int, last: int, hunks: "list[dict]") -> str:
    part = lines[first - 1 : last]
    for hunk in reversed(hunks):
        at = hunk["line"] - first
        part[at : at + hunk["count"]] = [hunk["text"]]
    return "".join(part)


def pairs(old: CodeType, new: CodeType) -> "Iterator[tuple[CodeType, CodeType]]":
    """Yield each code object inside old, with its namesake inside new."""
    others = [const for const in new.co_consts if isinstance(const, CodeType)]
    for const in old.co_consts:
        twin = isinstance(const, CodeType) and next((other for other in others if other.co_name == const.co_name), None)
        if twin:
            others.remove(twin)
            yield const, twin
            yield from pairs(const, twin)


class Source:
    def __init__(self, file: str) -> None:
        self.file = file
        with tokenize.open(file) as text:
            self.lines, self.encoding = text.readlines(), text.encoding
        tree = ast.parse("".join(self.lines))
        self.functions = list(outermost(tree))
        future = [name.name for s in tree.body if isinstance(s, ast.ImportFrom) and s.module == "__future__" for name in s.names]
        self.flags = __future__.annotations.compiler_flag if "annotations" in future else 0
        self.unedited: "dict[Function, CodeType]" = {}

    def holder(self, hunk: dict) -> Function:
        for function in self.functions:
            if function.body <= hunk["line"] and hunk["line"] + hunk["count"] <= function.last + 1:
                return function
        raise Unable

    def compile(self, function: Function, hunks: "list[dict]") -> CodeType:
        above = "\n" * (function.first - 1 - bool(function.header)) + function.header
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return compile(above + edited(self.lines, function.first, function.last, hunks), self.file, "exec", self.flags, dont_inherit=True)

    def original(self, function: Function) -> CodeType:
        if function not in self.unedited:
            self.unedited[function] = self.compile(function, [])
        return self.unedited[function]


class Swap:
    """An edit that is ready to be made."""

    def __init__(self) -> None:
        self.changes: "list[tuple[FunctionType, CodeType, CodeType]]" = []
        self.watched: "tuple[str, tuple[str, ...]] | None" = None  # the file, and the names of the functions that differ
        self.unsure = False

    def apply(self) -> None:
        for function, _, new in self.changes:
            function.__code__ = new

    def undo(self) -> None:
        for function, old, _ in self.changes:
            function.__code__ = old


def identify(code: CodeType) -> "tuple[str, int, str]":
    return os.path.normcase(os.path.abspath(code.co_filename)), code.co_firstlineno, code.co_name


def own_part(code: CodeType) -> tuple:
    """Return what a code object does, apart from the functions inside it."""
    return code.co_code, code.co_names, code.co_varnames, repr([c for c in code.co_consts if not isinstance(c, CodeType)])


class Code:
    """The project's code as this process has loaded it."""

    def __init__(self) -> None:
        self.called: "set[CodeType]" = set()
        self.ran_while_loading: set = set()
        self.functions: "dict[tuple, list[FunctionType]]" = {}
        self.sources: "dict[str, Source]" = {}
        self.written: "tuple[str, bytes] | None" = None

    def watch_loading(self) -> None:
        root, note = events.ROOT, self.called.add
        sys.settrace(lambda frame, _event, _argument: note(frame.f_code) if root in frame.f_code.co_filename else None)

    def stop_watching(self) -> None:
        sys.settrace(None)
        self.ran_while_loading.update(map(identify, self.called))

    def find_functions(self) -> None:
        for item in gc.get_objects():
            if type(item) is FunctionType:
                self.functions.setdefault(identify(item.__code__), []).append(item)

    def prepare(self, edit: dict, on_disk: bool) -> Swap:
        if not edit["path"].endswith(".py"):
            raise Unable
        if edit["path"] not in self.sources:
            self.sources[edit["path"]] = Source(os.path.join(events.ROOT, *edit["path"].split("/")))
        source = self.sources[edit["path"]]
        swap = Swap()
        names = []
        for function in set(map(source.holder, edit["hunks"])):
            hunks = [hunk for hunk in edit["hunks"] if source.holder(hunk) == function]
            for old, new in pairs(source.original(function), source.compile(function, hunks)):
                if own_part(old) != own_part(new) and old.co_flags & 1:  # a class body lacks this flag, CO_OPTIMIZED
                    names.append(old.co_name)
                    swap.unsure |= identify(old) in self.ran_while_loading
                for live in self.functions.get(identify(old), []) if old.co_name.isidentifier() else []:
                    if live.__code__.co_freevars != new.co_freevars:
                        raise Unable
                    swap.changes.append((live, live.__code__, new))
        swap.watched = (source.file, tuple(names))
        if on_disk:
            self.write_file(source, edited(source.lines, 1, len(source.lines), edit["hunks"]))
        return swap

    def write_file(self, source: Source, text: str) -> None:
        with open(source.file, "r+b") as file:
            self.written = source.file, file.read()
            file.seek(0)
            file.write(text.encode(source.encoding))
            file.truncate()

    def restore_file(self) -> None:
        if self.written:
            with open(self.written[0], "wb") as file:
                file.write(self.written[1])
            self.written = None
