"""Time agent fix on real packages with slow suites, beside bare runs of their tests.

Each package gets one fault, and one more test that is red for another reason.
A run of agent starts with an empty state folder, unless it is called the second.
"""

import argparse
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import product
from cases import packages
from cases.case import Edit
from files import temporary, write
from process import Exit, Failure, last_lines, run_as_user
from product import Build, Product
from terminal import add_names, pick

Figures = Iterator[tuple[str, float]]


@dataclass(frozen=True)
class Package:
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


PACKAGES = [
    Package(
        "pypi", "more-itertools", "10.7.0",
        fault=Edit("more_itertools/more.py", "q + 1 if i <= r", "q + 1 if i < r"),
        useless="q + 1 if r > i",
        goal="DivideTest.test_basic",
        alone=[sys.executable, "-m", "unittest", "tests.test_more.DivideTest.test_basic"],
        suite=[sys.executable, "-m", "unittest"],
        other_file="tests/test_other.py",
        other_test="import unittest\n\n\nclass Other(unittest.TestCase):\n    def test_other(self):\n        self.fail('another reason')\n",
    ),
    Package(
        "go", "golang.org/x/text", "v0.45.0",
        fault=Edit("currency/currency.go", "if i == xxx {", "if i != xxx {"),
        useless="if xxx != i {",
        goal="TestParseISO",
        alone=["go", "test", "-count=1", "./currency", "-run", "^TestParseISO$"],
        suite=["go", "test", "-count=1", "./..."],
        other_file="width/other_test.go",
        other_test='package width\n\nimport "testing"\n\nfunc TestOther(t *testing.T) { t.Fatal("another reason") }\n',
    ),
    Package(
        "npm", "fast-json-stringify", "6.0.1",
        fault=Edit("lib/serializer.js", " || integer !== integer) {", " && integer !== integer) {"),
        useless=" && Number.isNaN(integer)) {",
        goal="test/integer.test.js > throws on NaN",
        alone=["node", "--test", "--test-name-pattern=throws on NaN", "test/integer.test.js"],
        suite=["npm", "test"],
        other_file="test/other.test.js",
        other_test="require('node:test')('other', () => { throw new Error('another reason') })\n",
    ),
]


def add_options(parser: argparse.ArgumentParser) -> None:
    product.add_options(parser)
    parser.add_argument("--runs", type=int, default=3, help="for each package (default: 3)")
    add_names(parser, "PACKAGE")


def main(options: argparse.Namespace) -> None:
    with product.open_build(options) as build:
        for package in pick({package.name: package for package in PACKAGES}, options.names).values():
            figures = defaultdict(list)
            for _ in range(options.runs):
                with temporary() as work:
                    for title, value in measure(package, build, work / "project"):
                        figures[title].append(value)
            print(package.name, package.version)
            for title, values in figures.items():
                print(f"  {title:38} {median(values):6.2f}  ({min(values):.2f} to {max(values):.2f})")


def expect(holds: bool, complaint: str, run: Exit) -> None:
    if not holds:
        raise Failure(f"{complaint}:\n{last_lines(run.output, 40)}")


def bare_seconds(argv: list[str], root: Path, green: bool) -> float:
    done = run_as_user(argv, root)
    expect(done.ok == green, f"{argv} exited with {done.code}", done)
    return done.seconds


def measure(package: Package, build: Build, root: Path) -> Figures:
    packages.unpack(package.registry, package.name, package.version, root)
    bare_seconds(package.suite, root, green=True)  # The first run fills the user's caches.
    suite = bare_seconds(package.suite, root, green=True)
    yield "suite, s", suite
    package.fault.apply(root)
    yield from fix_with_no_goal(package, Product(build, root, root.with_name("no-goal")), suite)
    write(root / package.other_file, package.other_test)
    bare_seconds(package.alone, root, green=False)
    for n in range(5):
        yield from first_requests(package, Product(build, root, root.with_name(f"first-{n}")))
    yield from fix_with_goal(package, Product(build, root, root.with_name("goal")), suite)


def fix_with_no_goal(package: Package, agent: Product, green_suite: float) -> Figures:
    """A red suite may stop early. So the first request is set beside the red one, and the whole fix beside the green."""
    red_suite = bare_seconds(package.suite, agent.root, green=False)
    run = agent.fix_by_script([[package.fault.reverse()]])
    expect(run.verdict == "passes", "the fix with no goal failed", run.exit)
    yield "no goal: first request / suite", run.chats[0].arrival / red_suite
    yield "no goal: whole fix / suite", run.exit.seconds / green_suite


def first_requests(package: Package, agent: Product) -> Figures:
    alone = bare_seconds(package.alone, agent.root, green=False)
    yield "test alone, s", alone
    first = agent.fix_by_script([], "--test", package.goal).chats
    yield "--test: first request / test alone", first[0].arrival / alone
    wrong = Edit(package.fault.path, package.fault.new_text, package.useless)
    second = agent.fix_by_script([[wrong]], "--test", package.goal).chats
    yield "the same, on a second run", second[0].arrival / alone
    yield "--test: a wrong patch / test alone", (second[1].arrival - second[0].arrival) / alone


def fix_with_goal(package: Package, agent: Product, suite: float) -> Figures:
    run = agent.fix_by_script([[package.fault.reverse()]], "--test", package.goal)
    expect(run.verdict == "passes" and len(run.chats) == 1, "the fix with a goal failed", run.exit)
    expect(run.says_other_tests_fail(), "no caveat names the other failure", run.exit)
    yield "--test: whole fix / suite", run.exit.seconds / suite
    yield "the fault is in the first request", package.fault.new_text in run.chats[0].text
    for done in (agent.approve(), agent.approve("--approve")):
        expect(done.ok, "approve failed", done)
    bare_seconds(package.alone, agent.root, green=True)
