"""Time what effects add to a trial, beside a bare run of the goal.

It gives agent try the maintainers' fix of each real fault in Python and JavaScript, with
and without effects in turn. A run that may read a hidden file compares nothing, so the
second config opens an empty one.
"""

import argparse
import difflib
from statistics import median

import product
from cases import selection
from cases.case import Case
from files import read, write
from process import Failure, run_tests
from product import Build, Product
from terminal import print_header, print_row

WITHOUT_EFFECTS = "sandbox:\n  read: [.env]\n"
LEAST_ALLOWANCE = 0.3  # seconds


def add_options(parser: argparse.ArgumentParser) -> None:
    selection.add_options(parser)
    product.add_options(parser)
    parser.add_argument("--count", type=int, default=12, help="cases (default: 12)")
    parser.add_argument("--runs", type=int, default=2, help="of each kind; the quickest counts (default: 2)")


def main(options: argparse.Namespace) -> None:
    cases = [case for case in selection.shuffled(selection.runnable(options)) if case.real and case.language in ("python", "javascript")]
    if not cases:
        raise Failure("it needs real faults: give --cases a half of them")
    print_header("case", "a bare run", "without", "with", "added", "÷ the allowance")
    shares = []
    with product.open_build(options) as build:
        for case in cases[: options.count]:
            if times := time_case(build, case, options.runs):
                bare, without, with_effects = times
                shares.append((with_effects - without) / max(bare, LEAST_ALLOWANCE))
                print_row(case.name, *(f"{value:.2f}" for value in (*times, with_effects - without, shares[-1])))
    print(f"\nIn {len(shares)} cases that were compared, effects add a median of {median(shares):.2f} times a bare run, or times {LEAST_ALLOWANCE} s.")


def time_case(build: Build, case: Case, runs: int) -> tuple[float, float, float] | None:
    """Returns None if nothing was compared."""
    with case.copy() as root:
        write(root / ".env", "")
        patch = root.parent / "fix.diff"
        write(patch, diff_of(case))
        agents = [Product(build, root, root.parent / name, config) for name, config in (("a", WITHOUT_EFFECTS), ("b", ""))]
        rounds = []
        for _ in range(runs):
            without, with_effects = (agent.agent("try", str(patch), *case.goal_flags()) for agent in agents)
            if "effects" in without.result:
                raise Failure("the config no longer turns effects off")
            if "effects" not in with_effects.result:
                return None
            rounds.append((run_tests(case.real.goal_command, root).seconds, without.exit.seconds, with_effects.exit.seconds))
    return tuple(map(min, zip(*rounds, strict=True)))


def diff_of(case: Case) -> str:
    lines = []
    for path, text in case.fixed_files().items():
        lines += difflib.unified_diff(read(case.project / path).splitlines(True), text.splitlines(True), f"a/{path}", f"b/{path}")
    return "".join(lines)
