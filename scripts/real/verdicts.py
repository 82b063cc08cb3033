#!/usr/bin/env python3
"""Checks verdicts against the truth, on real packages with their own tests.

usage: scripts/real/verdicts.py [PACKAGE...]

Conditions in one file are flipped in turn, until the package's tests have caught
two flips differently and still run to their end. One flip is the fault. The right
patch undoes it, and the useless one only adds a comment. The harmful one undoes it
and makes the other flip. The truth comes from the package's own test command, in a
second copy with no sandbox.
"""

import itertools
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

sys.dont_write_bytecode = True
import packages  # noqa: E402
from product import Edit, Product, build  # noqa: E402

LEVELS = ["namespaces", "landlock"]
FLIPS = [
    (" === ", " !== "), (" !== ", " === "), (" == ", " != "), (" != ", " == "),
    (" < ", " >= "), (" > ", " <= "), (" is not ", " is "), ("if (!", "if ("),
]
COMMANDS = {
    "pypi": [".venv/bin/python", "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider"],
    "npm": ["npm", "test"],
    "crates": ["cargo", "test", "--offline", "--no-fail-fast"],
}
# How pytest, cargo, TAP, Node and Mocha name a test that fails.
FAILURE = re.compile(r"^(?:FAILED|ERROR) (\S+)|^test (.+) \.\.\. FAILED|^\s*not ok (\d+.*)|^\s*✖ (.+) \([\d.]+ms\)|^ {4,}\d+\) (.+)", re.MULTILINE)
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
        # A flip may loop for ever. "timeout" ends the whole group of processes.
        done = subprocess.run(["timeout", "-s", "KILL", "90", *COMMANDS[package.registry]], cwd=root, capture_output=True, text=True, errors="replace", stdin=subprocess.DEVNULL)
    finally:
        file.write_bytes(original)
    names = frozenset("".join(match) for match in FAILURE.findall(done.stdout))
    return Truth(done.returncode == 0, names if SUMMARY.search(done.stdout) else frozenset(), frozenset(TITLE.findall(done.stdout)))


def flips(package: Package, root: Path) -> Iterator[Edit]:
    text = (root / package.file).read_bytes().decode()
    for line in text.splitlines():
        flip = next((flip for flip in FLIPS if flip[0] in line), None)
        if flip and text.count(line) == 1 and re.match(r"\s*(\} else )?(if|elif|return) ", line):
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
    raise SystemExit(f"the tests of {package.name} do not catch two flips in {package.file}")


def describe_untouched(product: Product) -> tuple[str, bool]:
    """Returns what agent says of a package as it comes, and whether that is nothing to fix or a cause."""
    run = product.fix([])
    excused = re.search(r"(\d+ tests? fails?) only in the sandbox", run.output)
    if run.result["outcome"] == "nothing-fails":
        return f"{excused[1]} only in the sandbox" if excused else "nothing fails", True
    print(run.output, file=sys.stderr)
    return (f"stops: {run.result.get('error')}", True) if run.code == 4 and not run.requests else ("has something to fix", False)


def check(package: Package, binaries: Path, work: Path) -> bool:
    copy, root = install(package, work / "copy"), install(package, work / "project")
    untouched = truth(package, copy, [])
    if not untouched.green:
        raise SystemExit(f"{package.name} is red as it comes, even with no sandbox: {sorted(untouched.failing)[:5]}")
    fault, faulty, other = choose_faults(package, copy)
    comment = "  # checked" if package.registry == "pypi" else " // checked"
    patches = [[fault.reverse()], [Edit(fault.path, fault.new, fault.new + comment)], [fault.reverse(), other]]
    expected = [truth(package, copy, [fault, *patch]).verdict_after(faulty) for patch in patches]

    products = [Product(binaries, root, work / level, f"sandbox:\n  level: {level}\n") for level in LEVELS]
    openings = [describe_untouched(product) for product in products]
    fault.apply(root)
    agreed = True
    for level, product, (opening, sound) in zip(LEVELS, products, openings, strict=True):
        cells = []
        for patch, wanted in zip(patches, expected, strict=True):
            run = product.fix([patch], "--max-steps", "1")
            verdict = run.result.get("verdict")
            cells.append(wanted if verdict == wanted else f"**{verdict}, but {wanted}**")
            if verdict != wanted:
                agreed = False
                print(patch, run.output, file=sys.stderr)
        agreed &= sound
        print(f"| {package.name} {package.version} | {level} | {opening} | {' | '.join(cells)} |", flush=True)
    return agreed


def main() -> int:
    chosen = [package for package in PACKAGES if package.name in sys.argv[1:] or len(sys.argv) == 1]
    if len(chosen) < len(sys.argv[1:]):
        raise SystemExit(f"the packages are: {' '.join(package.name for package in PACKAGES)}")
    print("| package | level | untouched | right | useless | harmful |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        binaries, agreed = build(Path(folder) / "bin"), 0
        for package in chosen:
            with tempfile.TemporaryDirectory() as work:
                try:
                    agreed += check(package, binaries, Path(work))
                except SystemExit as stop:
                    print(f"| {package.name} {package.version} | | not checked: {stop} | | | |", flush=True)
    print(f"\n{agreed} of {len(chosen)} packages agree in every cell")
    return 0 if agreed == len(chosen) else 1


if __name__ == "__main__":
    sys.exit(main())
