"""Pairs of releases where the later one's source fails the earlier one's tests.

The maintainers changed the behaviour on purpose, or they would not have released it.
"""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from cases import packages
from cases.functions import functions, replace
from cases.projects import TOOLCHAINS
from cases.refactorings import commit_all
from cases.subjects import Subject
from files import temporary, write
from process import run_tests

LIMIT = 120  # seconds for a suite

# What find has yielded, as "earlier later".
PAIRS = {
    "click": "8.2.0 8.2.1, 8.1.8 8.2.0, 8.1.3 8.1.4, 8.0.4 8.1.0, 8.0.2 8.0.3, 8.0.1 8.0.2, 8.0.0 8.0.1",
    "sqlparse": "0.5.0 0.5.1, 0.4.3 0.4.4, 0.4.1 0.4.2",
    "mistune": "3.1.0 3.1.1, 3.0.2 3.1.0",
    "humanize": "4.10.0 4.11.0, 4.4.0 4.5.0",
    "tomlkit": "0.13.2 0.13.3",
    "mako": "1.3.1 1.3.2, 1.3.0 1.3.1",
    "qs": "6.10.5 6.11.0, 6.10.4 6.10.5",
    "shell-quote": "1.8.2 1.8.3, 1.8.0 1.8.1, 1.7.1 1.7.2",
    "github.com/Masterminds/semver/v3": "v3.2.0 v3.2.1, v3.1.1 v3.2.0",
    "strsim": "0.10.0 0.11.0",
    "marshmallow": "3.21.1 3.21.2, 3.19.0 3.20.0",
    "jinja2": "3.1.4 3.1.5, 3.1.3 3.1.4, 3.0.3 3.1.0, 3.0.1 3.0.2, 3.0.0 3.0.1",
    "markdownify": "0.12.1 0.13.1, 0.11.6 0.12.1",
    "tabulate": "0.8.10 0.9.0",
    "pathspec": "0.11.2 0.12.0, 0.10.1 0.10.3",
    "num2words": "0.5.13 0.5.14, 0.5.12 0.5.13, 0.5.11 0.5.12, 0.5.10 0.5.11",
    "w3lib": "2.2.1 2.3.1, 2.0.1 2.1.0, 1.22.0 2.0.1",
    "minimist": "1.2.2 1.2.3",
    "fast-uri": "3.0.6 3.1.0",
    "object-inspect": "1.8.0 1.9.0",
    "github.com/mattn/go-shellwords": "v1.0.10 v1.0.11, v1.0.7 v1.0.8",
    "github.com/gosimple/slug": "v1.13.1 v1.14.0, v1.12.0 v1.13.1",
}


def tests_were_rewritten(s: Subject, earlier: str, later: str) -> bool:
    """Returns whether the later release lacks a line that the earlier one's tests had. Looking costs less than a run."""
    old, new = (packages.source(s.registry, s.name, release) for release in (earlier, later))
    toolchain = TOOLCHAINS[s.registry]

    def lines(root: Path) -> set[bytes]:
        paths = (file.relative_to(root).as_posix() for file in root.rglob("*") if file.is_file())
        return {line.strip() for path in paths if toolchain.is_test(path) for line in (root / path).read_bytes().splitlines()}

    return bool(lines(old) - lines(new))


def lay_source(s: Subject, release: str, root: Path) -> None:
    """Puts another release's source in place of the project's. The tests stay."""
    toolchain = TOOLCHAINS[s.registry]
    other = packages.source(s.registry, s.name, release)
    for path in toolchain.files(root, tests=False):
        (root / path).unlink()
    for path in toolchain.files(other, tests=False):
        write(root / path, (other / path).read_bytes())


def make_green(s: Subject, root: Path) -> bool:
    """Takes out the tests that are red as released, as some are on a newer toolchain. Returns whether the suite is then green."""
    toolchain = TOOLCHAINS[s.registry]
    run = run_tests(toolchain.suite, root, LIMIT)
    for test in set(toolchain.failures(run.output)):
        if declared := toolchain.declaration(root, test):
            path, name = declared
            replace(root / path, functions(root / path)[name], "")
    return run.ok or run_tests(toolchain.suite, root, LIMIT).ok


def make(s: Subject, earlier: str, later: str, root: Path) -> bool:
    """Commits the earlier release, and leaves the later one's source uncommitted. Returns whether the earlier one was green."""
    TOOLCHAINS[s.registry].make(s, earlier, root)
    is_green = make_green(s, root)
    commit_all(root)
    lay_source(s, later, root)
    return is_green


def find(s: Subject) -> Iterator[tuple[str, str]]:
    toolchain = TOOLCHAINS[s.registry]
    for later, earlier in pairwise(s.releases.split()):
        if not tests_were_rewritten(s, earlier, later):
            continue
        with temporary() as work:
            toolchain.make(s, earlier, work / "quick")
            lay_source(s, later, work / "quick")
            run = run_tests(toolchain.suite, work / "quick", LIMIT)
            if run.ok or not toolchain.failures(run.output) or not make(s, earlier, later, work / "project"):
                continue
            if toolchain.failures(run_tests(toolchain.suite, work / "project", LIMIT).output):
                yield earlier, later
