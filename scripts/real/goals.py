#!/usr/bin/env python3
"""Times agent fix on real packages with slow suites, beside bare runs of their tests.

usage: scripts/real/goals.py [--runs N] [PACKAGE...]

Each package gets one fault, and one more test that is red for another reason.
A run of agent starts with an empty state folder, unless it is called the second.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

sys.dont_write_bytecode = True
import packages  # noqa: E402
from product import Edit, Product, build  # noqa: E402


@dataclass(frozen=True)
class Case:
    registry: str
    name: str
    version: str
    fault: Edit
    useless: str  # in place of the faulty text
    goal: str
    alone: list[str]  # runs the goal
    suite: list[str]
    other_file: str
    other_test: str


CASES = [
    Case(
        "pypi", "more-itertools", "10.7.0",
        Edit("more_itertools/more.py", "q + 1 if i <= r", "q + 1 if i < r"), "q + 1 if r > i",
        "DivideTest.test_basic",
        [sys.executable, "-m", "unittest", "tests.test_more.DivideTest.test_basic"], [sys.executable, "-m", "unittest"],
        "tests/test_other.py", "import unittest\n\n\nclass Other(unittest.TestCase):\n    def test_other(self):\n        self.fail('another reason')\n",
    ),
    Case(
        "go", "golang.org/x/text", "v0.45.0",
        Edit("currency/currency.go", "if i == xxx {", "if i != xxx {"), "if xxx != i {",
        "TestParseISO",
        ["go", "test", "-count=1", "./currency", "-run", "^TestParseISO$"], ["go", "test", "-count=1", "./..."],
        "width/other_test.go", 'package width\n\nimport "testing"\n\nfunc TestOther(t *testing.T) { t.Fatal("another reason") }\n',
    ),
    Case(
        "npm", "fast-json-stringify", "6.0.1",
        Edit("lib/serializer.js", " || integer !== integer) {", " && integer !== integer) {"), " && Number.isNaN(integer)) {",
        "test/integer.test.js > throws on NaN",
        ["node", "--test", "--test-name-pattern=throws on NaN", "test/integer.test.js"], ["npm", "test"],
        "test/other.test.js", "require('node:test')('other', () => { throw new Error('another reason') })\n",
    ),
]


def bare(argv: list[str], root: Path, succeeds: bool) -> float:
    start = time.monotonic()
    done = subprocess.run(argv, cwd=root, capture_output=True, text=True)
    check((done.returncode == 0) == succeeds, f"{argv} exited with {done.returncode}", done.stdout + done.stderr)
    return time.monotonic() - start


def check(holds: bool, what: str, output: str) -> None:
    if not holds:
        raise SystemExit(f"{what}:\n{output[-3000:]}")


def measure(case: Case, binaries: Path, work: Path, figures: dict[str, list[float]]) -> None:
    root = work / "project"
    packages.unpack(case.registry, case.name, case.version, root)
    bare(case.suite, root, succeeds=True)  # it also fills the user's caches
    green = bare(case.suite, root, succeeds=True)
    case.fault.apply(root)
    right, wrong = case.fault.reverse(), Edit(case.fault.path, case.fault.new, case.useless)

    # A red suite may stop early, so the first request is set beside the red one, and the whole fix beside the green.
    red = bare(case.suite, root, succeeds=False)
    run = Product(binaries, root, work / "no-goal").fix([right])
    check(run.code == 0, "the fix with no goal failed", run.output)
    figures["suite, s"].append(green)
    figures["no goal: first request / suite"].append(run.arrivals[0] / red)
    figures["no goal: whole fix / suite"].append(run.seconds / green)

    (root / case.other_file).write_text(case.other_test)
    bare(case.alone, root, succeeds=False)
    for n in range(5):
        alone = bare(case.alone, root, succeeds=False)
        product = Product(binaries, root, work / f"first-{n}")
        figures["test alone, s"].append(alone)
        figures["--test: first request / test alone"].append(product.fix([], "--test", case.goal).arrivals[0] / alone)
        run = product.fix([wrong], "--test", case.goal)
        figures["the same, on a second run"].append(run.arrivals[0] / alone)
        figures["--test: a wrong patch / test alone"].append((run.arrivals[1] - run.arrivals[0]) / alone)

    product = Product(binaries, root, work / "goal")
    run = product.fix([right], "--test", case.goal)
    check(run.code == 0 and len(run.arrivals) == 1, "the fix with a goal failed", run.output)
    check(any("with or without the patch" in caveat for caveat in run.result["caveats"]), "the other failure is no caveat", run.output)
    figures["--test: whole fix / suite"].append(run.seconds / green)
    figures["the fault is in the first request"].append(case.fault.new in run.requests[0])
    for args in ((), ("--approve",)):
        done = product.run("approve", *args)
        check(done.returncode == 0, "approve failed", done.stdout + done.stderr)
    bare(case.alone, root, succeeds=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("names", nargs="*", metavar="PACKAGE")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        binaries = build(Path(folder))
        for case in CASES:
            if options.names and case.name not in options.names:
                continue
            figures: dict[str, list[float]] = defaultdict(list)
            for _ in range(options.runs):
                with tempfile.TemporaryDirectory() as work:
                    measure(case, binaries, Path(work), figures)
            print(f"{case.name} {case.version}")
            for name, values in figures.items():
                print(f"  {name:38} {statistics.median(values):6.2f}  ({min(values):.2f} to {max(values):.2f})", flush=True)


if __name__ == "__main__":
    main()
