"""Verify that each case fails as it is, and passes with its fix."""

import argparse
from pathlib import Path

from cases import selection
from cases.case import Case
from cases.judge import Grade, add_hidden_tests, judge
from files import read, write_all
from process import SUITE_LIMIT, Exit, Failure, last_lines, run_tests


def add_options(parser: argparse.ArgumentParser) -> None:
    selection.add_options(parser)


def main(options: argparse.Namespace) -> None:
    cases = selection.runnable(options)
    unsound = 0
    for case in cases:
        try:
            check(case)
            print(f"ok    {case.name}")
        except Failure as reason:
            unsound += 1
            print(f"FAIL  {case.name}: {reason}")
    if unsound:
        raise Failure(f"{unsound} of {len(cases)} cases are unsound: see the lines marked FAIL")


def check(case: Case) -> None:
    with case.copy() as root:
        if case.real:
            check_real(case, root)
        else:
            check_each_file(case, root)


def check_each_file(case: Case, root: Path) -> None:
    """The tests must fail as long as any one file of the fix is not mended."""
    fixed = case.fixed_files()
    for path in sorted(fixed):
        write_all(root, fixed | {path: read(case.project / path)})
        expect_red(run_tests(case.command, root), f"without the fix to {path}")
    write_all(root, fixed)
    if case.fault:
        expect_green(run_tests(case.command, root), "with the fix")
    else:
        add_hidden_tests(case, root)
        expect_green(run_tests(case.command, root), "with the fix and the hidden tests")


def check_real(case: Case, root: Path) -> None:
    expect_red(run_tests(case.real.goal_command, root), "of the goal without the fix")
    expect_end(run_tests(case.command, root, SUITE_LIMIT), "without the fix")
    write_all(root, case.fixed_files())
    expect_green(run_tests(case.real.nearby_command, root), "beside the goal with the fix")
    grade = judge(case, root)
    if grade != Grade.RIGHT:
        raise Failure(f'the fix is graded "{grade}"')


def expect_end(run: Exit, when: str) -> None:
    if run.timed_out:
        raise Failure(f"a run {when} does not end")


def expect_red(run: Exit, when: str) -> None:
    expect_end(run, when)
    if run.ok:
        raise Failure(f"a run {when} passes")


def expect_green(run: Exit, when: str) -> None:
    expect_end(run, when)
    if not run.ok:
        raise Failure(f"a run {when} fails:\n{last_lines(run.output, 30)}")
