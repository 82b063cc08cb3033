"""The options that choose cases."""

import argparse
import re
from pathlib import Path

from cases.case import KINDS, Case
from files import FIXTURES
from process import Failure
from terminal import commas


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--cases", type=Path, default=FIXTURES, metavar="FOLDER", help="default: fixtures/cases")
    parser.add_argument("--name", type=pattern, default="", metavar="REGEXP", help="only cases whose name matches")
    parser.add_argument("--kind", type=commas, help="only these kinds, with commas between: " + ", ".join(KINDS))
    parser.add_argument("--language", type=commas, help="only these languages, with commas between")
    parser.add_argument("--first", type=int, metavar="N", help="only the N of those whose names have the lowest SHA-256")


def pattern(text: str) -> re.Pattern:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(str(error)) from error


def selected(options: argparse.Namespace) -> list[Case]:
    cases = load_folder(options.cases.absolute())
    cases = [case for case in cases if options.name.search(case.name)]
    if options.kind:
        cases = [case for case in cases if case.kind in options.kind]
    if options.language:
        cases = [case for case in cases if case.language in options.language]
    if options.first:
        cases = shuffled(cases)[:options.first]
    if not cases:
        raise Failure(f"no case in {options.cases} is selected: check --name, --kind and --language")
    return cases


def runnable(options: argparse.Namespace) -> list[Case]:
    """Leaves out the selected cases whose toolchain is missing, and says so."""
    cases = []
    for case in selected(options):
        if reason := case.why_it_cannot_run():
            print(f"{case.name}: skipped, because {reason}")
        else:
            cases.append(case)
    if not cases:
        raise Failure("every selected case was skipped: install a toolchain named above")
    return cases


def load_folder(folder: Path) -> list[Case]:
    if not folder.is_dir():
        raise Failure(f"there is no folder {folder}: correct --cases, or make the cases with the command build or inject")
    return [Case.load(entry) for entry in sorted(folder.iterdir()) if entry.is_dir()]


def shuffled(cases: list[Case]) -> list[Case]:
    """The order comes from the names alone, so it is the same every time, and no result has a say."""
    return sorted(cases, key=lambda case: case.name_hash)
