#!/usr/bin/env python3
"""Counts the edits that the search tries in the time of one bare run of the failing test.

usage: scripts/real/rates.py [CASE...]

Each case is one that the search cannot mend, so that it runs until its budget or its
edits end. Its time is all from the first run of the tests on: the trace, the ranking and
the start of the workers too. A bare run has nothing to rebuild. Run cases.py first.
"""

import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.dont_write_bytecode = True
import packages  # noqa: E402
from product import REPOSITORY, Product, build  # noqa: E402

BUDGET = "20s"
REAL, FIXTURES = packages.CACHE.parent / "countersign-cases" / "tune", REPOSITORY / "fixtures" / "cases"
# A fixture comes with the command for its failing test, and with a fault that no edit mends.
CASES: dict[str, tuple[list[str], str, str, str] | None] = {
    "py-click-8.1.8-Option.get_help_record": None,
    "py-sqlparse-0.5.1-group_comments": None,
    "js-shell-quote-1.8.3-module.exports": None,
    "js-undo": (["node", "--test"], "", "", ""),
    "go-semver-3.3.1-validateMetadata": None,
    "rs-strsim-0.11.0-generic_jaro_winkler": None,
    "rs-strsim-0.9.3-generic_jaro": None,
    "java-library": (["mvn", "-o", "-q", "test"], "src/main/java/library/Loan.java", "between(borrowed,", "between(LocalDate.EPOCH,"),
}


def bare_run(command: list[str], root: Path) -> float:
    times = []
    for _ in range(4):  # the first may build
        start = time.monotonic()
        subprocess.run(command, cwd=root, capture_output=True)
        times.append(time.monotonic() - start)
    return statistics.median(times[1:])


def search(product: Product, flags: list[str]) -> tuple[int, float]:
    argv = [product.binaries / "agent", "fix", "--json", "--engine", "search", "--budget", BUDGET, *flags]
    stamps = {}
    with subprocess.Popen(argv, cwd=product.root, env=product.env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as agent:
        for line in agent.stdout:
            event = json.loads(line)
            stamps.setdefault(event.get("kind"), time.monotonic())
    return event["tried"], stamps["search"] - stamps["tests"]


def measure(name: str, binaries: Path, work: Path) -> str:
    folder, root = (FIXTURES if CASES[name] else REAL) / name, work / "project"
    shutil.copytree(folder / "project", root, symlinks=True)
    case = json.loads((folder / "case.json").read_text())
    if CASES[name]:
        (command, path, old, new), flags = CASES[name], []
        if path:
            (root / path).write_text((root / path).read_text().replace(old, new))
    else:
        command, flags = case["real"]["goal_command"], ["--test", case["real"]["goal"]]
    bare = bare_run(command, root)
    tried, seconds = search(Product(binaries, root, work / "home"), flags)
    return f"| {name} | {case['runner']} | {1000 * bare:.0f} ms | {tried} | {seconds:.1f} | {tried / seconds:.0f} | {tried / seconds * bare:.0f} |"


def main() -> None:
    with tempfile.TemporaryDirectory() as top:
        binaries = build(Path(top))
        print("| case | runner | a bare run | edits | seconds | a second | in a bare run |\n|---|---|--:|--:|--:|--:|--:|")
        for name in sys.argv[1:] or CASES:
            with tempfile.TemporaryDirectory() as work:
                print(measure(name, binaries, Path(work)), flush=True)


if __name__ == "__main__":
    main()
