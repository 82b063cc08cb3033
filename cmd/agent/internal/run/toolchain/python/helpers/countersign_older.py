"""Turn the loaded modules of a patch back into what they were without it."""

import __future__

import ast
import os
import sys
import tokenize
import warnings
from types import CodeType, FunctionType
from typing import Iterator

import countersign_events as events

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def codes_in(code: CodeType, path: tuple = ()) -> "Iterator[tuple[tuple, CodeType]]":
    """Yield the code inside some code, each with a path that is the same in another version."""
    names: "list[str]" = []
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            inner_path = (*path, inner.co_name, names.count(inner.co_name))
            names.append(inner.co_name)
            yield inner_path, inner
            yield from codes_in(inner, inner_path)


def functions_behind(value: object, depth: int = 4) -> Iterator[FunctionType]:
    """Yield the functions that a property, a method or a decorator holds."""
    if isinstance(value, FunctionType):
        yield value
    for name in ("__wrapped__", "__func__", "fget", "fset", "func", "callback") if depth and value is not None else ():
        yield from functions_behind(getattr(value, name, None), depth - 1)


def first_line(node: ast.stmt) -> int:
    return min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])


def names_in(code: ast.AST) -> "set[str]":
    return {node.id for node in ast.walk(code) if isinstance(node, ast.Name)}


class Version:
    def __init__(self, file: str, text: str) -> None:
        self.lines = text.split("\n")
        self.flags = __future__.annotations.compiler_flag if "from __future__ import annotations" in text else 0
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            self.tree = ast.parse(text)
            self.codes = dict(codes_in(compile(self.tree, file, "exec", dont_inherit=True)))

    def text_of(self, node: ast.stmt) -> str:
        return "\n".join(self.lines[first_line(node) - 1 : node.end_lineno])

    def defaults_of(self, code: CodeType) -> "dict[str, ast.expr]":
        for node in self.functions_in(self.tree, code.co_firstlineno):
            if first_line(node) == code.co_firstlineno:
                positional = [*node.args.posonlyargs, *node.args.args]
                pairs = [*zip(reversed(positional), reversed(node.args.defaults)), *zip(node.args.kwonlyargs, node.args.kw_defaults)]
                return {parameter.arg: default for parameter, default in pairs if default}
        return {}

    def functions_in(self, node: ast.AST, line: int) -> Iterator[ast.FunctionDef]:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, (ast.stmt, ast.ExceptHandler)) and first_line(child) <= line <= child.end_lineno:
                if isinstance(child, FUNCTIONS):
                    yield child
                yield from self.functions_in(child, line)


class Module:
    def __init__(self, file: str, old_text: str) -> None:
        self.file = file
        self.old = Version(file, old_text)
        with tokenize.open(file) as text:
            self.new = Version(file, text.read())
        self.paths = {(code.co_name, code.co_firstlineno): path for path, code in self.new.codes.items()}

    def old_code(self, code: CodeType) -> "CodeType | None":
        return self.old.codes.get(self.paths.get((code.co_name, code.co_firstlineno)))

    def restore(self, module: object, owner: object, old_body: "list[ast.stmt]", new_body: "list[ast.stmt]") -> None:
        """Make a module, or a class in it, as it was. Its functions get their old code, and other statements run again."""
        kept = set(map(self.new.text_of, new_body))
        restored = set()
        for statement in old_body:
            name = getattr(statement, "name", None)
            twin = next((node for node in new_body if name and getattr(node, "name", None) == name), None)
            is_derived = isinstance(statement, (ast.Assign, ast.AnnAssign)) and names_in(statement) & restored
            if self.old.text_of(statement) in kept and not is_derived:
                continue
            if isinstance(twin, ast.ClassDef):
                self.restore(module, vars(owner)[name], statement.body, twin.body)
            elif twin:
                self.restore_functions(vars(owner).get(name))
            else:
                made = {} if owner is module else dict(vars(owner))
                before = dict(made)
                exec(compile(ast.Module([statement], []), self.file, "exec", self.old.flags, dont_inherit=True), vars(module), made)
                for key in [key for key in made if key not in before or made[key] is not before[key]]:
                    setattr(owner, key, made[key])
                    restored.add(key)

    def restore_functions(self, value: object) -> None:
        for function in functions_behind(value):
            old = os.path.abspath(function.__code__.co_filename) == self.file and self.old_code(function.__code__)
            if old and old.co_freevars == function.__code__.co_freevars:
                function.__code__ = old


class Older:
    """The old text of each patched file, by its path."""

    def __init__(self, texts: "dict[str, str]") -> None:
        self.texts = {path: text for path, text in texts.items() if path.endswith(".py")}
        self.modules: "dict[str, Module]" = {}

    def module(self, path: str) -> Module:
        if not self.modules:
            self.modules = {name: Module(os.path.join(events.ROOT, name), text) for name, text in self.texts.items()}
        return self.modules[path]

    def prepare(self, is_old: bool) -> None:
        """Make this process one of the old code, or of the new. Neither may have results of the other in a cache."""
        for version in self.modules.values():
            for module in list(sys.modules.values()):
                if type(module) is not type(sys) or vars(module).get("__file__") != version.file:
                    continue
                if is_old:
                    version.restore(module, module, version.old.tree.body, version.new.tree.body)
                for value in list(vars(module).values()):
                    if type(value).__name__ == "_lru_cache_wrapper":
                        value.cache_clear()
