#!/usr/bin/env python3
"""Builds the real faults of cases.tsv as cases for scripts/eval.

usage: scripts/real/cases.py [--out DIR] [PACKAGE...]

It runs no test, and leaves alone a case that is there. README.md, beside this
script, describes the cases.
"""

import argparse
import csv
import json
import re
import shutil
import sys
import tempfile
from dataclasses import astuple, dataclass
from pathlib import Path

sys.dont_write_bytecode = True
import packages  # noqa: E402
import projects  # noqa: E402
from functions import functions, replace  # noqa: E402
from subjects import subject  # noqa: E402

HERE = Path(__file__).parent
LIST = HERE / "cases.tsv"


@dataclass(frozen=True)
class Fault:
    """A row of the list."""

    half: str
    registry: str
    package: str
    release: str
    earlier: str
    file: str
    function: str
    goal: str
    held_back: str  # the other tests that go red, with " | " between

    def name(self) -> str:
        package = re.sub(r"/v\d+$", "", self.package).split("/")[-1].removeprefix("go-")
        language = {"pypi": "py", "npm": "js", "go": "go", "crates": "rs"}[self.registry]
        return f"{language}-{package}-{self.release.removeprefix('v')}-{self.function}"

    def held(self) -> list[str]:
        return self.held_back.split(" | ") if self.held_back else []


def read_list() -> list[Fault]:
    with LIST.open(newline="") as file:
        return [Fault(**row) for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE, restval="")]


def append_to_list(fault: Fault) -> None:
    with LIST.open("a") as file:
        file.write("\t".join(astuple(fault)).rstrip("\t") + "\n")


def hold_back(toolchain: projects.Toolchain, tests: list[str], root: Path, hidden: Path) -> None:
    """Takes tests out of the project, and keeps their files whole in hidden."""
    for test in tests:
        path, name = toolchain.declaration(root, test)
        if not (hidden / path).exists():
            (hidden / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(root / path, hidden / path)
        replace(root / path, functions(root / path)[name], "")


def build(fault: Fault, folder: Path) -> None:
    toolchain, root = projects.TOOLCHAINS[fault.registry], folder / "project"
    projects.make(subject(fault.package), fault.release, root)
    right = functions(root / fault.file)[fault.function]
    earlier = functions(packages.source(fault.registry, fault.package, fault.earlier) / fault.file)[fault.function]
    replace(root / fault.file, right, earlier.text)
    wrong = functions(root / fault.file)[fault.function]
    hold_back(toolchain, fault.held(), root, folder / "hidden")
    case = {
        "language": toolchain.language,
        "runner": toolchain.runner,
        "kind": "real",
        "summary": f"{fault.package} {fault.release}, with {fault.function} as {fault.earlier} had it.",
        "command": toolchain.suite,
        "fix": [{"path": fault.file, "old_text": wrong.text, "new_text": right.text}],
        "real": {
            "goal": fault.goal,
            "goal_command": toolchain.alone(root, fault.goal),
            "nearby_command": toolchain.nearby(root, fault.goal),
            "path": fault.file,
            "function": fault.function,
            "first_line": wrong.first,
            "last_line": wrong.last,
            "changed_lines": wrong.changes_to(right)[0],
            "right_text": right.text,
            "held_back": fault.held(),
        },
    }
    (folder / "case.json").write_text(json.dumps(case, indent=2) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--out", type=Path, default=packages.CACHE.parent / "countersign-cases")
    parser.add_argument("names", nargs="*", metavar="PACKAGE")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(HERE / "README.md", options.out / "README.md")
    for fault in read_list():
        folder = options.out / fault.half / fault.name()
        if folder.exists() or (options.names and fault.package not in options.names):
            continue
        folder.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=options.out) as work:
            build(fault, Path(work) / "case")
            (Path(work) / "case").rename(folder)
        print(folder, flush=True)


if __name__ == "__main__":
    main()
