"""Have agent find the change that broke a test, in the whole difference between two releases.

The earlier release is committed. The later one is laid over it, with its own tests and
one injected fault. That is tried as it is, and again once it is committed. The goal is
the first test that the fault turns red and that the earlier release has too.
"""

import argparse
import re
from pathlib import Path

import product
from cases import packages
from cases.injector import Injection, injections
from cases.projects import TOOLCHAINS
from cases.slips import SINGLE_TOKEN
from cases.subjects import Subject, subject
from files import temporary, write
from process import Failure, git
from product import Build, Product
from terminal import add_names, pick, print_header, print_row

PLACE = re.compile(r"([^\s,]+):(\d+)(?:-(\d+))?")
RELEASES = {
    "click": ("8.1.3", "8.1.8"),
    "sqlparse": ("0.4.4", "0.5.3"),
    "mistune": ("3.0.2", "3.1.3"),
    "jinja2": ("3.1.0", "3.1.6"),
    "qs": ("6.13.0", "6.14.0"),
    "github.com/Masterminds/semver/v3": ("v3.3.0", "v3.4.0"),
}


def add_options(parser: argparse.ArgumentParser) -> None:
    product.add_options(parser)
    add_names(parser, "PACKAGE")


def main(options: argparse.Namespace) -> None:
    print_header("package", "files", "hunks", "hunks named, uncommitted", "committed")
    with product.open_build(options) as build:
        for name, (earlier, later) in pick(RELEASES, options.names).items():
            with temporary() as work:
                measure(subject(name), earlier, later, build, work)


def measure(s: Subject, earlier: str, later: str, build: Build, work: Path) -> None:
    root = work / "project"
    old_root = packages.source(s.registry, s.name, earlier)
    TOOLCHAINS[s.registry].make(s, later, root)
    git(root, "init")
    write(root / ".git/info/exclude", ".venv\nnode_modules\n__pycache__\n")
    git(root, "--work-tree", old_root, "add", "--all")
    git(root, "commit", "--message", earlier)
    fault, goal = break_an_old_test(s, root, old_root)

    agent = Product(build, root, work)
    uncommitted = describe_culprit(agent, goal, fault)
    git(root, "add", "--all")
    git(root, "commit", "--message", later)
    committed = describe_culprit(agent, goal, fault)
    diff = git(root, "diff", "-U0", "HEAD~")
    print_row(f"{s.name} {earlier} to {later}", diff.count("\n+++ "), diff.count("\n@@ "), uncommitted, committed)


def break_an_old_test(s: Subject, root: Path, old_root: Path) -> tuple[Injection, str]:
    """Leaves a fault in the project, and returns it with the goal."""
    toolchain = TOOLCHAINS[s.registry]
    old_tests = "".join((old_root / path).read_text() for path in toolchain.files(old_root, tests=True))
    for fault in injections(toolchain, root, SINGLE_TOKEN, seed=s.name, least_limit=30):
        for test in fault.broken_tests:
            if test.rpartition("::")[2] in old_tests:
                return fault, test
    raise Failure(f"no fault turns a test of {s.name} red")


def describe_culprit(agent: Product, goal: str, fault: Injection) -> str:
    steps = agent.agent("fix", "--explain", "--engine", "search", "--test", goal).steps("culprit")
    said = steps[0]["text"] if steps else "no culprit"
    hunks = PLACE.findall(said)
    for path, first, last in hunks:
        if path == fault.slip.path and int(first) <= fault.line <= int(last or first):
            return f"{len(hunks)} in {said.partition('found in ')[2]}"
    return f"missed {fault.slip.path}:{fault.line}: {said}"
