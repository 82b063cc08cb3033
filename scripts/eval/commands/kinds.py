"""Count how often agent names the right kind of cause for a fault.

Each case is explained twice. As it is, with no history, every cause must be a fault. Then
its fix is committed and the fault left uncommitted, so every cause must be that change.
"""

import argparse

import product
from cases import selection
from cases.case import Case
from cases.refactorings import commit_all
from files import read, write_all
from product import Build, Product
from terminal import print_header, print_row


def add_options(parser: argparse.ArgumentParser) -> None:
    product.add_options(parser)
    selection.add_options(parser)


def main(options: argparse.Namespace) -> None:
    rows = []
    print_header("case", "with no history", "not committed")
    with product.open_build(options) as build:
        for case in selection.runnable(options):
            rows.append(kinds_of(case, build))
            print_row(case.name, *rows[-1])
    print()
    print_header("cases", "named a fault", "named your change")
    print_row(len(rows), sum(bare == "fault" for bare, _ in rows), sum(changed == "your-change" for _, changed in rows))


def kinds_of(case: Case, build: Build) -> tuple[str, str]:
    with case.copy() as root:
        agent = Product(build, root, root.parent)

        def named() -> str:
            run = agent.agent("fix", "--explain", "--engine", "search", *case.goal_flags())
            return " ".join(sorted({step["cause"] for step in run.steps("cause")}))

        bare = named()
        fixed = case.fixed_files()
        faulty = {path: read(root / path) for path in fixed}
        write_all(root, fixed)
        commit_all(root)
        write_all(root, faulty)
        return bare, named()
