"""Check verdicts against the truth, on real packages with their own tests.

Conditions in one file are flipped in turn, until the package's tests have caught
two flips differently and still run to their end. One flip is the fault. The right
patch undoes it, and the useless one only adds a comment. The harmful one undoes it
and makes the other flip. The truth comes from the package's own test command, in a
second copy with no sandbox.
"""

import argparse
import itertools
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import product
from cases import packages
from cases.case import Edit, occurs_once
from files import read, temporary, write
from process import Failure, run_as_user
from product import Build, Product
from terminal import add_names, pick, print_header, print_row

LEVELS = ["namespaces", "landlock"]
FLIPS = [
    (" === ", " !== "), (" !== ", " === "), (" == ", " != "), (" != ", " == "),
    (" < ", " >= "), (" > ", " <= "), (" is not ", " is "), ("if (!", "if ("),
]
COMMANDS = {
    "pypi": packages.PYTEST,
    "npm": ["npm", "test"],
    "crates": ["cargo", "test", "--offline", "--no-fail-fast"],
}
# How pytest, cargo, TAP, Node and Mocha name a test that fails.
FAILURE = re.compile(
    r"^(?:FAILED|ERROR) (\S+)|^test (.+) \.\.\. FAILED|^\s*not ok (\d+.*)|^\s*✖ (.+) \([\d.]+ms\)|^ {4,}\d+\) (.+)", re.MULTILINE
)
TITLE = re.compile(r"^# (.+)\n(?:not )?ok \d+ (?!- )", re.MULTILINE)
SUMMARY = re.compile(r"\d+ (failed|failing)|^[#ℹ] fail +\d", re.MULTILINE)


@dataclass(frozen=True)
class Package:
    registry: str
    name: str
    version: str
    file: str  # where the faults go
    needs: list[str] = field(default_factory=list)  # for its tests, if it is Python's


PACKAGES = [
    Package("pypi", "marshmallow", "4.0.0", "src/marshmallow/validate.py", ["simplejson==3.20.1", "tzdata==2025.2"]),
    Package("pypi", "click", "8.1.8", "src/click/formatting.py"),
    Package("pypi", "sqlparse", "0.5.3", "sqlparse/sql.py"),
    Package("pypi", "itsdangerous", "2.2.0", "src/itsdangerous/timed.py", ["freezegun==1.5.2"]),
    Package("pypi", "toolz", "1.0.0", "toolz/itertoolz.py"),
    Package("pypi", "cachetools", "5.5.2", "src/cachetools/__init__.py"),
    Package("npm", "deep-equal", "1.0.1", "index.js"),
    Package("npm", "deep-is", "0.1.4", "index.js"),
    Package("npm", "fast-json-stable-stringify", "2.1.0", "index.js"),
    Package("npm", "process-warning", "5.0.0", "index.js"),
    Package("npm", "@fastify/merge-json-schemas", "0.2.1", "index.js"),
    Package("npm", "url-join", "4.0.1", "lib/url-join.js"),
    Package("crates", "semver", "1.0.26", "src/eval.rs"),
    Package("crates", "strsim", "0.11.1", "src/lib.rs"),
    Package("crates", "heck", "0.5.0", "src/lib.rs"),
    Package("crates", "shlex", "1.3.0", "src/bytes.rs"),
]


@dataclass(frozen=True)
class Truth:
    """A run of the package's own test command."""

    green: bool
    failing: frozenset[str]
    titles: frozenset[str]  # of tape's tests, since it stops at one that does not end

    def verdict_after(self, before: "Truth") -> str:
        if before.titles - self.titles:
            return "drops-tests"
        if self.green:
            return "passes"
        if self.failing - before.failing:
            return "breaks"
        return "no-change" if self.failing == before.failing else "improves"


def add_options(parser: argparse.ArgumentParser) -> None:
    product.add_options(parser)
    add_names(parser, "PACKAGE")


def main(options: argparse.Namespace) -> None:
    chosen = pick({package.name: package for package in PACKAGES}, options.names)
    print_header("package", "level", "untouched", "right", "useless", "harmful")
    agreed = 0
    with product.open_build(options) as build:
        for package in chosen.values():
            try:
                with temporary() as work:
                    agreed += check(package, build, work)
            except Failure as reason:
                print_row(f"{package.name} {package.version}", "", f"not checked: {reason}", "", "", "")
    print(f"\n{agreed} of {len(chosen)} packages agree in every cell")
    if agreed < len(chosen):
        raise Failure("a verdict differs from the truth, or a package was not checked")


def install(package: Package, root: Path) -> Path:
    packages.unpack(package.registry, package.name, package.version, root)
    if package.registry == "pypi":
        packages.make_environment(root, package.needs)
    return root


def truth(package: Package, root: Path, edits: list[Edit]) -> Truth:
    file = root / package.file
    original = file.read_bytes()
    for edit in edits:
        edit.apply(root)
    try:
        done = run_as_user(COMMANDS[package.registry], root, limit=90)  # A flip may loop for ever.
    finally:
        write(file, original)
    ran_to_end = SUMMARY.search(done.stdout) and not done.timed_out
    failing = ["".join(groups) for groups in FAILURE.findall(done.stdout)] if ran_to_end else []
    return Truth(done.ok, frozenset(failing), frozenset(TITLE.findall(done.stdout)))


def flips(package: Package, root: Path) -> Iterator[Edit]:
    text = read(root / package.file)
    for line in text.splitlines():
        flip = next((flip for flip in FLIPS if flip[0] in line), None)
        if not flip or not re.match(r"\s*(\} else )?(if|elif|return) ", line):
            continue
        if occurs_once(line, text):
            yield Edit(package.file, line, line.replace(*flip, 1))


def choose_faults(package: Package, root: Path) -> tuple[Edit, Truth, Edit]:
    """Returns the fault with its run, and a second fault that fails other tests."""
    caught: list[tuple[Edit, Truth]] = []
    for flip in flips(package, root):
        run = truth(package, root, [flip])
        if run.failing:
            caught.append((flip, run))
        for (fault, faulty), (other, harmed) in itertools.permutations(caught, 2):
            if harmed.failing - faulty.failing:
                return fault, faulty, other
    raise Failure(f"the tests of {package.name} do not catch two flips in {package.file}")


def describe_untouched(agent: Product) -> tuple[str, bool]:
    """Returns what agent says of a package as it comes, and whether that is sound: nothing to fix, or a fault of the set-up."""
    run = agent.fix_by_script([])
    if run.result.get("outcome") == "nothing-fails":
        excused = re.search(r"\d+ tests? fails? only in the sandbox", run.exit.output)
        return excused[0] if excused else "nothing fails", True
    print(run.exit.output, file=sys.stderr)
    if run.exit.code == 4 and not run.requests:
        return f"stops: {run.result.get('error')}", True
    return "has something to fix", False


def describe_verdict(agent: Product, patch: list[Edit], expected: str) -> str:
    run = agent.fix_by_script([patch], "--max-steps", "1")
    if run.verdict == expected:
        return expected
    print(patch, run.exit.output, file=sys.stderr)
    return f"**{run.verdict}, but {expected}**"


def check(package: Package, build: Build, work: Path) -> bool:
    """Prints a row for each level of the sandbox, and returns whether every cell agrees with the truth."""
    copy = install(package, work / "copy")
    untouched = truth(package, copy, [])
    if not untouched.green:
        raise Failure(f"{package.name} is red as it comes, even with no sandbox: {sorted(untouched.failing)[:5]}")
    fault, faulty, other = choose_faults(package, copy)
    comment = "  # checked" if package.registry == "pypi" else " // checked"
    useless = Edit(fault.path, fault.new_text, fault.new_text + comment)
    patches = [[fault.reverse()], [useless], [fault.reverse(), other]]
    expected = [truth(package, copy, [fault, *patch]).verdict_after(faulty) for patch in patches]

    root = install(package, work / "project")
    agents = {level: Product(build, root, work / level, f"sandbox:\n  level: {level}\n") for level in LEVELS}
    openings = {level: describe_untouched(agent) for level, agent in agents.items()}
    fault.apply(root)
    agreed = True
    for level, agent in agents.items():
        opening, is_sound = openings[level]
        cells = [describe_verdict(agent, patch, verdict) for patch, verdict in zip(patches, expected, strict=True)]
        print_row(f"{package.name} {package.version}", level, opening, *cells)
        agreed &= is_sound and cells == expected
    return agreed
