"""Reply with the maintainers' own function, and count the verdicts of passes."""

import argparse
from pathlib import Path

import product
from cases import selection
from files import write
from model import code_block
from process import Failure
from product import Product


def add_options(parser: argparse.ArgumentParser) -> None:
    selection.add_options(parser)
    product.add_options(parser)
    parser.add_argument("--logs", type=Path, metavar="FOLDER", help="keep what agent printed")


def main(options: argparse.Namespace) -> None:
    cases = [case for case in selection.runnable(options) if case.real]
    if not cases:
        raise Failure("only a real fault has a maintainers' function: give --cases a half of them")
    passes = 0
    with product.open_build(options) as build:
        for case in cases:
            reply = code_block(case.real.right_text, case.language)
            with case.copy() as root:
                run = Product(build, root, root.parent).fix_by_script([reply], *case.goal_flags(), interrupt_at_end=True)
            if options.logs:
                write(options.logs / f"{case.name}.log", run.exit.output)
            if run.verdict == "passes":
                passes += 1
                print(f"ok    {case.name}")
            else:
                print(f"FAIL  {case.name}: {run.verdict or 'no proposal'} {run.exit.complaint}")
    print(f"\nThe maintainers' function ends as passes in {passes} of {len(cases)} cases.")
