"""Makes one refactoring of the Python project in the current folder, with rope.

usage: with_rope.py SEED KIND FILE...

It prints what a user would have done first, the definition's own change, as JSON.
"""

import ast
import json
import random
import re
import sys
from pathlib import Path

from rope.base.project import Project
from rope.refactor.move import create_move
from rope.refactor.rename import Rename

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def names_in(tree: ast.Module, kind: str) -> list[tuple[str, int, ast.AST]]:
    """Returns each definition of a kind, with its line."""
    methods = [node for owner in tree.body if isinstance(owner, ast.ClassDef) for node in owner.body if isinstance(node, FUNCTIONS)]
    functions = [node for node in tree.body if isinstance(node, FUNCTIONS)]
    if kind == "constant":
        targets = [node.targets[0] for node in tree.body if isinstance(node, ast.Assign)]
        return [(node.id, node.lineno, node) for node in targets if isinstance(node, ast.Name) and node.id.isupper()]
    if kind == "parameter":
        with_defaults = [arg for node in functions + methods for arg in node.args.args[1:][-1:] if node.args.defaults]
        return [(arg.arg, arg.lineno, arg) for arg in with_defaults]
    classes = [node for node in tree.body if isinstance(node, ast.ClassDef)]
    nodes = {"function": functions, "move": functions, "method": methods, "class": classes}[kind]
    return [(node.name, node.lineno, node) for node in nodes if not node.name.startswith("__")]


def new_name(name: str) -> str:
    if name.isupper():
        return name + "_VALUE"
    return name + ("Base" if name.lstrip("_")[0].isupper() else "_now")


def rename_module(project: Project, paths: list[str], draw: random.Random) -> dict:
    path = draw.choice([path for path in paths if not Path(path).name.startswith("__")])
    text = Path(path).read_text()
    name = new_name(Path(path).stem)
    project.do(Rename(project, project.get_file(path)).get_changes(name))
    return {"label": path, "begun": {path: None, Path(path).with_stem(name).as_posix(): text}}


def change_definition(project: Project, kind: str, paths: list[str], draw: random.Random) -> dict:
    found = [(path, *name) for path in paths for name in names_in(ast.parse(Path(path).read_text()), kind)]
    path, name, line, node = draw.choice(found)
    lines = Path(path).read_text().splitlines(keepends=True)
    column = re.search(rf"\b{name}\b", lines[line - 1]).start()
    offset = len("".join(lines[: line - 1])) + column
    if kind != "move":
        project.do(Rename(project, project.get_file(path), offset).get_changes(new_name(name), in_hierarchy=True))
        lines[line - 1] = lines[line - 1][:column] + new_name(name) + lines[line - 1][column + len(name) :]
        return {"label": f"{path} {name}", "begun": {path: "".join(lines)}}
    target = project.get_file(path).parent.create_file("moved_here.py")
    project.do(create_move(project, project.get_file(path), offset).get_changes(target))
    first = min(part.lineno for part in [node, *node.decorator_list])
    rest = "".join(lines[: first - 1] + lines[node.end_lineno :])
    return {"label": f"{path} {name}", "begun": {path: rest, target.path: target.read()}}


def main(seed: str, kind: str, *paths: str) -> None:
    draw = random.Random(seed)
    project = Project(".", ropefolder=None, ignored_resources=[".venv", ".git", "docs", "examples"])
    done = rename_module(project, list(paths), draw) if kind == "module" else change_definition(project, kind, list(paths), draw)
    print(json.dumps(done))


if __name__ == "__main__":
    main(*sys.argv[1:])
