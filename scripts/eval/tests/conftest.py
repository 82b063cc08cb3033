import os
from collections.abc import Callable
from pathlib import Path

import pytest

import commands
from cases.case import Case, Edit, RealFault
from files import REPOSITORY, write_all
from process import must_run

WRONG_HALF = "def half(n):\n    return n // 2\n"
RIGHT_HALF = 'def half(n):\n    """Halves n."""\n    return n / 2\n'
TESTS = """import unittest

from halves import half


class Half(unittest.TestCase):
    def test_odd(self):
        self.assertEqual(half(5), 2.5)

    def test_even(self):
        self.assertEqual(half(4), 2)
"""
HELD_TEST = "\n    def test_one(self):\n        self.assertEqual(half(1), 0.5)\n"


@pytest.fixture(scope="session")
def binaries(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The folder that BIN names, or else a new build."""
    if "BIN" in os.environ:
        return Path(os.environ["BIN"])
    folder = tmp_path_factory.mktemp("bin")
    must_run("go", "build", "-o", folder, "./cmd/agent", "./cmd/approve", cwd=REPOSITORY)
    return folder


@pytest.fixture
def cli(capsys: pytest.CaptureFixture) -> Callable[..., str]:
    """Runs a command line, checks whether it succeeds, and returns all that it printed."""

    def run(line: str, *more: object, succeeds: bool = True) -> str:
        try:
            code = commands.main([*line.split(), *map(str, more)])
        except SystemExit as usage:
            code = usage.code
        output = "".join(capsys.readouterr())
        assert (code == 0) == succeeds, output
        return output

    return run


@pytest.fixture
def halves(tmp_path: Path) -> Case:
    """A small case, laid out as a real fault is, alone in its folder."""
    suite = ["python3", "-m", "unittest"]
    real = RealFault("test_odd", [*suite, "-k", "test_odd"], suite, "halves.py", "half", 1, 2, [2], RIGHT_HALF, ["test_one"])
    fix = [Edit("halves.py", WRONG_HALF, RIGHT_HALF)]
    case = Case(tmp_path / "cases" / "halves", "python", "unittest", "real", "It rounds.", suite, fix, real=real)
    write_all(case.folder, {"project/halves.py": WRONG_HALF, "project/test_halves.py": TESTS, "hidden/test_halves.py": TESTS + HELD_TEST})
    case.save()
    return case
