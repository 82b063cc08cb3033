#!/usr/bin/env python3
"""Puts single-token faults into the newest release of each package, as cases for scripts/eval.

usage: scripts/real/inject.py [--count N] [--seed N] [--out DIR] HALF [PACKAGE...]

A fault is kept if the code still builds, a test goes red and the suite ends. The
cases have no git history. A package that has its cases is left alone.
"""

import argparse
import itertools
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.dont_write_bytecode = True
import packages  # noqa: E402
import projects  # noqa: E402
from slips import SINGLE_TOKEN, Slip, draw, slips  # noqa: E402
from subjects import SUBJECTS, Subject  # noqa: E402

ATTEMPTS = 150  # for one package
MEMORY = "ulimit -v 4000000; "  # KiB; a fault may fill any amount


def run_suite(toolchain: projects.Toolchain, root: Path, limit: float) -> tuple[int | None, str]:
    """The code is None if the time ran out."""
    argv = ["sh", "-c", (MEMORY if toolchain.language != "javascript" else "") + 'exec "$@"', "sh", *toolchain.suite]
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    with tempfile.TemporaryFile() as output:
        suite = subprocess.Popen(argv, cwd=root, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True)
        try:
            code = suite.wait(limit)
        except subprocess.TimeoutExpired:
            os.killpg(suite.pid, signal.SIGKILL)
            return None, ""
        output.seek(0)
        return code, output.read(1 << 26).decode(errors="replace")


def undoing(slip: Slip, good: bytes, bad: bytes) -> dict[str, str]:
    """Returns the edit that takes the fault out: its line, with as many above it as make it unique."""
    start, end = slip.start, bad.index(b"\n", slip.start + len(slip.text))
    while bad.count(bad[(start := bad.rfind(b"\n", 0, start) + 1) : end]) > 1:
        start -= 1
    return {"path": slip.path, "old_text": bad[start:end].decode(), "new_text": good[start : end + len(good) - len(bad)].decode()}


def write_case(folder: Path, root: Path, case: dict) -> None:
    shutil.copytree(root, folder / "project", symlinks=True, copy_function=os.link, ignore=lambda at, _: ["target"] if Path(at) == root else [])
    (folder / "case.json").write_text(json.dumps(case, indent=2) + "\n")
    print(folder.name, case["summary"], flush=True)


def replace(file: Path, data: bytes) -> None:
    file.unlink()  # the cases so far share it
    file.write_bytes(data)


def inject(s: Subject, root: Path, out: Path, count: int, seed: int) -> None:
    toolchain = projects.TOOLCHAINS[s.registry]
    projects.make(s, s.releases.split()[0], root)
    began = time.monotonic()
    code, output = run_suite(toolchain, root, 600)
    limit, red = 5 + 3 * (time.monotonic() - began), toolchain.failures(output) if code else []
    pool = [slip for path in toolchain.files(root, tests=False) for slip in slips(root, path)]
    kept = 0
    for slip in itertools.islice(draw(pool, SINGLE_TOKEN, random.Random(f"{seed} {s.name}")), ATTEMPTS):
        good = (root / slip.path).read_bytes()
        bad = good[: slip.start] + slip.text.encode() + good[slip.end :]
        replace(root / slip.path, bad)
        code, output = run_suite(toolchain, root, limit)
        broken = [test for test in toolchain.failures(output) if test not in red] if code else []
        if broken:
            kept += 1
            fault = {"path": slip.path, "line": 1 + good.count(b"\n", 0, slip.start), "kind": slip.kind}
            case = {
                "language": toolchain.language, "runner": toolchain.runner, "kind": "single-token", "single_token": True,
                "summary": f"{slip.kind} at {slip.path}:{fault['line']}: `{good[slip.start : slip.end].decode()}` became `{slip.text}`",
                "command": toolchain.suite, "fix": [undoing(slip, good, bad)],
                "fault": fault | ({"goal": broken[0]} if red else {}),  # the release has red tests of its own
            }
            write_case(out / f"{label(s)}-{seed}-{kept}", root, case)
        replace(root / slip.path, good)
        if kept == count:
            return


def label(s: Subject) -> str:
    return s.registry + "-" + s.name.removesuffix("/v3").rpartition("/")[2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--count", type=int, default=4)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", type=Path, default=packages.CACHE.parent / "countersign-injected")
    parser.add_argument("half", choices=["tune", "report"])
    parser.add_argument("names", nargs="*", metavar="PACKAGE")
    options = parser.parse_args()
    out = options.out / options.half
    out.mkdir(parents=True, exist_ok=True)
    for s in SUBJECTS:
        if s.half == options.half and s.name in (options.names or [s.name]) and not (out / f"{label(s)}-{options.seed}-1").exists():
            with tempfile.TemporaryDirectory(dir=options.out) as work:
                inject(s, Path(work) / "project", out, options.count, options.seed)


if __name__ == "__main__":
    main()
