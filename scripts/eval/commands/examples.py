"""Print small faults of the tuning half, for fitting the priors of the search's edits.

Each line is JSON: to put text in place of some bytes of a file makes the fault. The
real ones are the lone small change that a release made to a function, taken back.
The others are injected. No test is run.
"""

import argparse
import itertools
import json
import random
import sys
from collections.abc import Iterator
from pathlib import Path

from cases import packages
from cases.functions import differences, functions
from cases.projects import TOOLCHAINS
from cases.slips import ONE_LINE, SINGLE_TOKEN, Slip, draw
from cases.subjects import SUBJECTS, Subject
from process import Failure
from terminal import add_names, pick

INJECTED = 40  # for each package
MOST_ADDED_LINES = 3


def add_options(parser: argparse.ArgumentParser) -> None:
    add_names(parser, "PACKAGE")


def main(options: argparse.Namespace) -> None:
    for s in pick({s.name: s for s in SUBJECTS if s.half == "tune"}, options.names).values():
        toolchain = TOOLCHAINS[s.registry]
        roots = list(releases(s))
        injected = draw(toolchain.slips(roots[0]), SINGLE_TOKEN | ONE_LINE, random.Random(s.name))
        for slip in itertools.islice(injected, INJECTED):
            print_example(s, roots[0], slip)
        for newer, older in itertools.pairwise(roots):
            for path in toolchain.files(newer, tests=False):
                for slip in small_changes(newer, older, path):
                    print_example(s, newer, slip)


def print_example(s: Subject, root: Path, slip: Slip) -> None:
    place = {"file": str(root / slip.path), "start": slip.start, "end": slip.end}
    print(json.dumps({"package": s.name, "kind": slip.kind, **place, "text": slip.text}))


def releases(s: Subject) -> Iterator[Path]:
    for release in s.releases.split():
        try:
            yield packages.source(s.registry, s.name, release)
        except Failure:
            print(f"left out {s.name} {release}, which cannot be fetched", file=sys.stderr)


def small_changes(newer: Path, older: Path, path: str) -> Iterator[Slip]:
    if not (older / path).exists():
        return
    lines = (newer / path).read_bytes().splitlines(keepends=True)
    before = functions(older / path)
    for name, function in functions(newer / path).items():
        if name not in before or before[name].behaviour() == function.behaviour():
            continue
        old = before[name].text.splitlines(keepends=True)
        changes = differences(old, function.text.splitlines(keepends=True))
        old_start, old_end, start, end = changes[0]
        is_small = old_end - old_start <= 1 and end - start <= MOST_ADDED_LINES
        if len(changes) == 1 and is_small:
            first_byte, end_byte = (len(b"".join(lines[: function.first - 1 + n])) for n in (start, end))
            yield Slip("real", path, first_byte, end_byte, "".join(old[old_start:old_end]))
