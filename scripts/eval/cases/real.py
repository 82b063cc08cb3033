"""The real faults that real.tsv lists, and how each becomes a case."""

import csv
import re
from dataclasses import astuple, dataclass
from pathlib import Path

from cases import packages
from cases.case import Case, Edit, RealFault
from cases.functions import functions, replace
from cases.projects import TOOLCHAINS, Toolchain
from cases.subjects import subject
from files import write

LIST = Path(__file__).with_name("real.tsv")
PREFIXES = {"pypi": "py", "npm": "js", "go": "go", "crates": "rs"}


@dataclass(frozen=True)
class Row:
    half: str
    registry: str
    package: str
    release: str
    earlier: str
    file: str
    function: str
    goal: str
    held_back: str  # the other tests that go red, with " | " between

    @property
    def name(self) -> str:
        without_major_version = re.sub(r"/v\d+$", "", self.package)
        package = without_major_version.split("/")[-1].removeprefix("go-")
        return f"{PREFIXES[self.registry]}-{package}-{self.release.removeprefix('v')}-{self.function}"


def read_list() -> list[Row]:
    with LIST.open(newline="") as file:
        return [Row(**row) for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE, restval="")]


def append_to_list(row: Row) -> None:
    with LIST.open("a") as file:
        file.write("\t".join(astuple(row)).rstrip("\t") + "\n")


def hold_back(toolchain: Toolchain, tests: list[str], root: Path, hidden: Path) -> None:
    """Takes tests out of the project, and keeps their files whole in hidden."""
    for test in tests:
        path, name = toolchain.declaration(root, test)
        if not (hidden / path).exists():
            write(hidden / path, (root / path).read_bytes())
        replace(root / path, functions(root / path)[name], "")


def build_case(row: Row, folder: Path) -> None:
    toolchain = TOOLCHAINS[row.registry]
    root = folder / "project"
    toolchain.make(subject(row.package), row.release, root)
    right = functions(root / row.file)[row.function]
    earlier = functions(packages.source(row.registry, row.package, row.earlier) / row.file)[row.function]
    replace(root / row.file, right, earlier.text)
    wrong = functions(root / row.file)[row.function]
    held_back = row.held_back.split(" | ") if row.held_back else []
    hold_back(toolchain, held_back, root, folder / "hidden")
    changed_lines, _ = wrong.changes_to(right)
    real = RealFault(
        goal=row.goal, goal_command=toolchain.alone(root, row.goal), nearby_command=toolchain.nearby(root, row.goal),
        path=row.file, function=row.function, first_line=wrong.first, last_line=wrong.last, changed_lines=changed_lines,
        right_text=right.text, held_back=held_back,
    )
    summary = f"{row.package} {row.release}, with {row.function} as {row.earlier} had it."
    fix = [Edit(row.file, wrong.text, right.text)]
    Case(folder, toolchain.language, toolchain.runner, "real", summary, toolchain.suite, fix, real=real).save()
