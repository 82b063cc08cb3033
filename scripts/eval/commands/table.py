"""Print the results that run has kept so far, for the cases that every engine finished."""

import argparse
from pathlib import Path

import engines
from cases import selection
from process import Failure
from scores import kept_score, print_table
from terminal import commas


def add_options(parser: argparse.ArgumentParser) -> None:
    selection.add_options(parser)
    parser.add_argument("--results", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--engines", type=commas, help="with commas between (default: each that has a result)")


def main(options: argparse.Namespace) -> None:
    cases = selection.selected(options)
    names = options.engines or [name for name in engines.NAMES if any(kept_score(options.results, case, name) for case in cases)]
    if not names:
        raise Failure(f"no selected case has a result in {options.results}: give the --results and the selection of the run")
    scores = []
    for case in cases:
        row = [kept_score(options.results, case, name) for name in names]
        for score in filter(None, row):
            print(score)
        if all(row):
            scores += row
    print_table(names, scores, len(cases))
