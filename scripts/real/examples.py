#!/usr/bin/env python3
"""Prints small faults of the tuning half, for fitting the priors of the search's edits.

usage: scripts/real/examples.py > FILE

Each line is JSON: to put text in place of some bytes of a file makes the fault. The
real ones are the lone small change that a release made to a function, taken back.
The others are injected. No test is run.
"""

import difflib
import itertools
import json
import random
import sys
from collections.abc import Iterator
from pathlib import Path

sys.dont_write_bytecode = True
import packages  # noqa: E402
import projects  # noqa: E402
from functions import functions  # noqa: E402
from slips import ONE_LINE, SINGLE_TOKEN, Slip, draw, slips  # noqa: E402
from subjects import SUBJECTS, Subject  # noqa: E402

INJECTED = 40  # for each package
MOST_LINES = 3  # that a real change adds


def real(newer: Path, older: Path, path: str) -> Iterator[Slip]:
    if not (older / path).exists():
        return
    lines, before = (newer / path).read_bytes().splitlines(keepends=True), functions(older / path)
    for name, function in functions(newer / path).items():
        if name not in before or before[name].behaviour() == function.behaviour():
            continue
        old = before[name].text.splitlines(keepends=True)
        changes = [c for c in difflib.SequenceMatcher(None, old, function.text.splitlines(keepends=True), False).get_opcodes() if c[0] != "equal"]
        _, old_start, old_end, start, end = changes[0]
        if len(changes) == 1 and old_end - old_start <= 1 and end - start <= MOST_LINES:
            start, end = (len(b"".join(lines[: function.first - 1 + n])) for n in (start, end))
            yield Slip("real", path, start, end, "".join(old[old_start:old_end]))


def releases(s: Subject) -> Iterator[Path]:
    for release in s.releases.split():
        try:
            yield packages.source(s.registry, s.name, release)
        except SystemExit:
            print(f"left out {s.name} {release}, which cannot be fetched", file=sys.stderr)


def main() -> None:
    for s in SUBJECTS:
        if s.half != "tune":
            continue
        toolchain, roots = projects.TOOLCHAINS[s.registry], list(releases(s))
        pool = [slip for path in toolchain.files(roots[0], tests=False) for slip in slips(roots[0], path)]
        found = [(roots[0], slip) for slip in itertools.islice(draw(pool, SINGLE_TOKEN | ONE_LINE, random.Random(s.name)), INJECTED)]
        for newer, older in itertools.pairwise(roots):
            found += [(newer, slip) for path in toolchain.files(newer, tests=False) for slip in real(newer, older, path)]
        for root, slip in found:
            print(json.dumps({"package": s.name, "kind": slip.kind, "file": str(root / slip.path), "start": slip.start, "end": slip.end, "text": slip.text}))


if __name__ == "__main__":
    main()
