#!/usr/bin/env python3
"""Counts the mutants that mutmut tries in a second, to set beside rates.py.

usage: scripts/real/peer_rate.py

It takes one of that script's cases. mutmut needs a green test, so the fault is mended
first. It mutates the faulty function's file, and runs the goal alone, on every core.
Its time includes its start, as ours does.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

sys.dont_write_bytecode = True
import packages  # noqa: E402
from product import Edit  # noqa: E402
from rates import REAL, bare_run  # noqa: E402

CASE, MUTMUT = "py-sqlparse-0.5.1-group_comments", "mutmut==3.3.1"
SECONDS = 40


def main() -> None:
    case = json.loads((REAL / CASE / "case.json").read_text())
    with tempfile.TemporaryDirectory() as top:
        root = Path(shutil.copytree(REAL / CASE / "project", Path(top) / "project", ignore=shutil.ignore_patterns(".venv")))
        Edit(case["fix"][0]["path"], case["fix"][0]["old_text"], case["fix"][0]["new_text"]).apply(root)
        packages.run(sys.executable, "-m", "venv", ".venv", cwd=root)
        packages.run(".venv/bin/python", "-m", "pip", "install", "-q", MUTMUT, "pytest==8.3.5", cwd=root)
        files = [str(path.relative_to(root)) for path in root.glob("sqlparse/**/*.py")]
        others = "".join(f"\n  {path}" for path in files if path != case["real"]["path"])
        settings = {"paths_to_mutate": "sqlparse/", "do_not_mutate": others, "tests_dir": case["real"]["goal"]}
        (root / "setup.cfg").write_text("[mutmut]\n" + "".join(f"{key}={value}\n" for key, value in settings.items()))
        bare = bare_run(case["real"]["goal_command"], root)
        output = subprocess.run(["timeout", str(SECONDS), ".venv/bin/mutmut", "run"], cwd=root, capture_output=True, text=True).stdout
    done, total = map(int, re.findall(r"(\d+)/(\d+) ", output)[-1])
    print(f"mutmut: {done} of {total} mutants in {SECONDS} s: {done / SECONDS:.1f} a second, {done / SECONDS * bare:.1f} in a bare run of {1000 * bare:.0f} ms")


if __name__ == "__main__":
    main()
