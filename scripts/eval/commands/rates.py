"""Count the edits that the search tries in the time of one bare run of the failing test.

Each case is one that the search cannot mend, so that it runs until its budget or its
edits end. Its time is all from the first run of the tests on: the trace, the ranking and
the start of the workers too. A bare run has nothing to rebuild.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import product
from cases.case import Case, Edit
from files import FIXTURES, REAL_FAULTS
from process import run_as_user
from product import Build, Product
from terminal import add_names, pick, print_header, print_row

BUDGET = "20s"
TUNE = REAL_FAULTS / "tune"


@dataclass(frozen=True)
class Workload:
    folder: Path
    bare_command: list[str] | None = None  # for a fixture; a real fault has its goal's
    second_fault: Edit | None = None  # for a fixture that the search would mend


WORKLOADS = [
    Workload(TUNE / "py-click-8.1.8-Option.get_help_record"),
    Workload(TUNE / "py-sqlparse-0.5.1-group_comments"),
    Workload(TUNE / "js-shell-quote-1.8.3-module.exports"),
    Workload(FIXTURES / "js-undo", ["node", "--test"]),
    Workload(TUNE / "go-semver-3.3.1-validateMetadata"),
    Workload(TUNE / "rs-strsim-0.11.0-generic_jaro_winkler"),
    Workload(TUNE / "rs-strsim-0.9.3-generic_jaro"),
    Workload(
        FIXTURES / "java-library", ["mvn", "-o", "-q", "test"],
        Edit("src/main/java/library/Loan.java", "between(borrowed, today", "between(LocalDate.EPOCH, today"),
    ),
]


def add_options(parser: argparse.ArgumentParser) -> None:
    product.add_options(parser)
    add_names(parser, "CASE")


def main(options: argparse.Namespace) -> None:
    print_header("case", "runner", "a bare run", "edits", "seconds", "a second", "in a bare run")
    with product.open_build(options) as build:
        for workload in pick({workload.folder.name: workload for workload in WORKLOADS}, options.names).values():
            measure(workload, build)


def bare_seconds(command: list[str], root: Path) -> float:
    run_as_user(command, root)  # The first run may build.
    return median(run_as_user(command, root).seconds for _ in range(3))


def measure(workload: Workload, build: Build) -> None:
    case = Case.load(workload.folder)
    with case.copy() as root:
        if workload.second_fault:
            workload.second_fault.apply(root)
        bare = bare_seconds(workload.bare_command or case.real.goal_command, root)
        run = Product(build, root, root.parent).agent("fix", "--engine", "search", "--budget", BUDGET, *case.goal_flags())
    edits = run.result["tried"]
    seconds = run.steps("search")[0]["at"] - run.steps("tests")[0]["at"]
    rate = edits / seconds
    print_row(case.name, case.runner, f"{1000 * bare:.0f} ms", edits, f"{seconds:.1f}", f"{rate:.0f}", f"{rate * bare:.0f}")
