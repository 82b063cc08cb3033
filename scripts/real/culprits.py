#!/usr/bin/env python3
"""Has agent find the change that broke a test, in the whole difference between two releases.

usage: scripts/real/culprits.py [PACKAGE...]

The earlier release is committed. The later one is laid over it, with its own tests and
one injected fault. That is tried as it is, and again once it is committed. The goal is
the first test that the fault turns red and that the earlier release has too.
"""

import itertools
import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

sys.dont_write_bytecode = True
import packages  # noqa: E402
import projects  # noqa: E402
from inject import ATTEMPTS, run_suite  # noqa: E402
from product import Product, build  # noqa: E402
from slips import SINGLE_TOKEN, draw, slips  # noqa: E402
from subjects import subject  # noqa: E402

RELEASES = {
    "click": ("8.1.3", "8.1.8"),
    "sqlparse": ("0.4.4", "0.5.3"),
    "mistune": ("3.0.2", "3.1.3"),
    "jinja2": ("3.1.0", "3.1.6"),
    "qs": ("6.13.0", "6.14.0"),
    "github.com/Masterminds/semver/v3": ("v3.3.0", "v3.4.0"),
}


def git(root: Path, *args: str) -> str:
    return packages.run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", *args, cwd=root)


def lay_out(name: str, root: Path) -> None:
    s, (earlier, later) = subject(name), RELEASES[name]
    projects.make(s, later, root)
    git(root, "init", "-q")
    (root / ".git" / "info" / "exclude").write_text(".venv\nnode_modules\n__pycache__\n")
    git(root, "--work-tree", str(packages.source(s.registry, name, earlier)), "add", "-A")
    git(root, "commit", "-qm", earlier)


def break_it(name: str, root: Path) -> tuple[str, int, str]:
    """Returns the fault's file and line, and the goal."""
    s = subject(name)
    toolchain = projects.TOOLCHAINS[s.registry]
    red = toolchain.failures(run_suite(toolchain, root, 60)[1])
    earlier = packages.source(s.registry, name, RELEASES[name][0])
    old_tests = "".join((earlier / path).read_text() for path in toolchain.files(earlier, tests=True))
    pool = [slip for path in toolchain.files(root, tests=False) for slip in slips(root, path)]
    for slip in itertools.islice(draw(pool, SINGLE_TOKEN, random.Random(name)), ATTEMPTS):
        good = (root / slip.path).read_bytes()
        (root / slip.path).write_bytes(good[: slip.start] + slip.text.encode() + good[slip.end :])
        for test in toolchain.failures(run_suite(toolchain, root, 30)[1]):
            if test not in red and test.rpartition("::")[2] in old_tests:
                return slip.path, 1 + good.count(b"\n", 0, slip.start), test
        (root / slip.path).write_bytes(good)
    raise SystemExit(f"no fault turns a test of {name} red")


def culprit(product: Product, goal: str, path: str, line: int) -> str:
    output = product.run("agent", "fix", "--explain", "--json", "--engine", "search", "--test", goal).stdout
    step = next((event["text"] for event in map(json.loads, output.splitlines()) if event.get("kind") == "culprit"), "")
    hunks = [(m[1], int(m[2]), int(m[3] or m[2])) for m in re.finditer(r"([^\s,]+):(\d+)(?:-(\d+))?", step)]
    if not any(at == path and first <= line <= last for at, first, last in hunks):
        return f"missed {path}:{line}: {step or 'no culprit'}"
    return f"{len(hunks)} in {re.search(r'found in (.*)', step)[1]}"


def main() -> None:
    with tempfile.TemporaryDirectory() as top:
        binaries = build(Path(top))
        print("| package | files | hunks | hunks named, uncommitted | committed |\n|---|--:|--:|---|---|")
        for name in sys.argv[1:] or RELEASES:
            root = Path(top) / "project"
            lay_out(name, root)
            path, line, goal = break_it(name, root)
            product = Product(binaries, root, Path(tempfile.mkdtemp(dir=top)))
            uncommitted = culprit(product, goal, path, line)
            git(root, "add", "-A")
            git(root, "commit", "-qm", RELEASES[name][1])
            changes = subprocess.run(["git", "diff", "-U0", "HEAD~"], cwd=root, capture_output=True).stdout
            files, hunks = changes.count(b"\n+++ "), changes.count(b"\n@@ ")
            print(f"| {name} {' to '.join(RELEASES[name])} | {files} | {hunks} | {uncommitted} | {culprit(product, goal, path, line)} |", flush=True)
            shutil.rmtree(root)


if __name__ == "__main__":
    main()
