"""Puts random small faults into a project, and finds those that its tests catch."""

import itertools
import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from cases.case import Edit, occurs_once
from cases.omissions import MOST_RED_TESTS, OMISSION
from cases.projects import Toolchain
from cases.slips import Slip, draw
from files import write
from process import SUITE_LIMIT, run_tests

ATTEMPTS = 150  # for one project
MEMORY_KIB = 4_000_000


@dataclass(frozen=True)
class Injection:
    slip: Slip
    good: bytes  # the file without the fault
    broken_tests: list[str]
    others_are_red: bool  # the project has red tests of its own

    @property
    def line(self) -> int:
        return self.slip.line_in(self.good)

    def summary(self) -> str:
        was = self.good[self.slip.start : self.slip.end].decode()
        return f"{self.slip.kind} at {self.slip.path}:{self.line}: `{' '.join(was.split())}` became `{self.slip.text}`"

    def fix(self) -> Edit:
        """Returns the edit that takes the fault out: its line, with as many round it as make it unique."""
        good = self.good.decode().split("\n")
        bad = self.slip.applied_to(self.good).decode().split("\n")
        start, end = self.line - 1, self.line
        while not occurs_once("\n".join(bad[start:end]), "\n".join(bad)):
            if start > 0:
                start -= 1
            else:
                end += 1
        return Edit(self.slip.path, "\n".join(bad[start:end]), "\n".join(good[start : end + len(good) - len(bad)]))


def run_suite(toolchain: Toolchain, root: Path, limit: float) -> tuple[list[str], float]:
    """Returns the red tests and the seconds. A suite that does not end has no red tests."""
    argv = toolchain.suite
    # A fault may fill any amount of memory. Node does not start under such a limit, and has one of its own.
    if toolchain.language != "javascript":
        argv = ["sh", "-c", f'ulimit -v {MEMORY_KIB}; exec "$@"', "sh", *argv]
    done = run_tests(argv, root, limit)
    return [] if done.ok or done.timed_out else toolchain.failures(done.output), done.seconds


def injections(toolchain: Toolchain, root: Path, weights: dict[str, int], seed: str, least_limit: float = 0) -> Iterator[Injection]:
    """Yields each fault with which the code builds, a test goes red and the suite ends.

    The fault stays in the project until the next one is asked for.
    """
    red_before, seconds = run_suite(toolchain, root, SUITE_LIMIT)
    limit = max(least_limit, 5 + 3 * seconds)
    for slip in itertools.islice(draw(toolchain.slips(root), weights, random.Random(seed)), ATTEMPTS):
        good = (root / slip.path).read_bytes()
        if b"\n" in good[slip.start : slip.end] and slip.kind not in OMISSION:
            continue
        write(root / slip.path, slip.applied_to(good))
        red, _ = run_suite(toolchain, root, limit)
        broken = [test for test in red if test not in red_before]
        is_too_plain = slip.kind in OMISSION and (len(broken) > MOST_RED_TESTS or any(test.endswith(".py") for test in broken))
        if broken and not is_too_plain:
            yield Injection(slip, good, broken, bool(red_before))
        write(root / slip.path, good)
