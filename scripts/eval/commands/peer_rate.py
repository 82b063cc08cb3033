"""Count the mutants that mutmut tries in a second, to set beside the command rates.

It takes one of that command's cases. mutmut needs a green test, so the fault is mended
first. It mutates the faulty function's file, and runs the goal alone, on every core.
Its time includes its start, as ours does.
"""

import argparse
import re
import shutil
import sys

from cases.case import Case
from commands.rates import TUNE, bare_seconds
from files import write, write_all
from process import must_run, run_as_user

CASE = "py-sqlparse-0.5.1-group_comments"
MUTMUT = "mutmut==3.3.1"
SECONDS = 40


def add_options(parser: argparse.ArgumentParser) -> None:
    """It has none."""


def main(options: argparse.Namespace) -> None:
    case = Case.load(TUNE / CASE)
    with case.copy() as root:
        write_all(root, case.fixed_files())
        shutil.rmtree(root / ".venv")
        must_run(sys.executable, "-m", "venv", ".venv", cwd=root)
        must_run(".venv/bin/python", "-m", "pip", "install", "-q", MUTMUT, "pytest==8.3.5", cwd=root)
        paths = [str(file.relative_to(root)) for file in root.glob("sqlparse/**/*.py")]
        others = "".join(f"\n  {path}" for path in paths if path != case.real.path)
        write(root / "setup.cfg", f"[mutmut]\npaths_to_mutate=sqlparse/\ndo_not_mutate={others}\ntests_dir={case.real.goal}\n")
        bare = bare_seconds(case.real.goal_command, root)
        progress = run_as_user(["timeout", str(SECONDS), ".venv/bin/mutmut", "run"], root).stdout
    done, total = map(int, re.findall(r"(\d+)/(\d+) ", progress)[-1])
    rate = done / SECONDS
    print(f"mutmut: {done} of {total} mutants in {SECONDS} s: {rate:.1f} a second, {rate * bare:.1f} in a bare run of {1000 * bare:.0f} ms")
