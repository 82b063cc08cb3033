#!/usr/bin/env python3
"""Checks verdicts against the truth, on applications with builds, linters and coverage.

usage: scripts/real/applications.py [NAME...]

Each application gets one fault, and no config. A scripted model then proposes a right
patch, a useless one, a harmful one, and one that is right but trips another step of the
test command. Each is applied, and the truth is the user's own command after that.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

sys.dont_write_bytecode = True
import packages  # noqa: E402
from product import Edit, Product, build  # noqa: E402


@dataclass(frozen=True)
class Application:
    name: str
    make: Callable[[Path], None]
    command: list[str]  # the user's own
    fault: Edit
    useless: Edit
    harm: Edit  # breaks another test
    untidy: Edit  # breaks no test, only a step


def make_oclif(root: Path) -> None:
    packages.run("npx", "-y", "oclif@4.24.0", "generate", root.name, "--yes", cwd=root.parent)


def make_loopback(root: Path) -> None:
    options = {"name": root.name, "outdir": root.name, "description": "A service", "applicationName": "Service", "packageManager": "npm"}
    features = dict.fromkeys(["eslint", "prettier", "mocha", "loopbackBuild"], True)
    packages.run("npx", "-y", "@loopback/cli@6.0.1", "app", "--config", json.dumps(options | features), "--yes", cwd=root.parent)
    packages.run("npm", "run", "lint:fix", cwd=root)


def make_cookiecutter(root: Path) -> None:
    packages.unpack("pypi", "cookiecutter", "2.6.0", root)
    packages.make_environment(root, ["pytest-cov==6.2.1", "pytest-mock==3.14.1", "freezegun==1.5.2"])


HELLO = "src/commands/hello/index.ts"
PING = "src/controllers/ping.controller.ts"
APPLICATIONS = [
    Application(
        "oclif", make_oclif, ["npm", "test"],
        fault=Edit(HELLO, "`hello ${args.person} from", "`hello ${flags.from} ${args.person} from"),
        useless=Edit(HELLO, "'Say hello'", "'Say hello to a person'"),
        harm=Edit("src/commands/hello/world.ts", "this.log('hello world!", "this.log('hello there!"),
        untidy=Edit("src/commands/hello/world.ts", "    this.log(", "    const unused = 1\n    this.log("),
    ),
    Application(
        "loopback", make_loopback, ["npm", "test"],
        fault=Edit(PING, "'Hello from LoopBack'", "'Hello'"),
        useless=Edit(PING, "// Reply with a greeting", "// Answer with a greeting"),
        harm=Edit("src/application.ts", "path: '/explorer'", "path: '/explore'"),
        untidy=Edit("src/application.ts", "this.sequence(MySequence);", "this.sequence( MySequence )"),
    ),
    Application(
        "cookiecutter", make_cookiecutter, [".venv/bin/python", "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider"],
        fault=Edit("cookiecutter/repository.py", "endswith('.zip')", "endswith('.zap')"),
        useless=Edit("cookiecutter/repository.py", "if value is a zip file", "if the value is a zip file"),
        harm=Edit("cookiecutter/replay.py", "suffix = '.json' if", "suffix = '.yaml' if"),
        untidy=Edit("cookiecutter/replay.py", "def dump(", "def dump(("),
    ),
]


def made(app: Application) -> Path:
    """Returns the application's folder, which is made only once."""
    root = packages.CACHE / "applications" / app.name
    if not (root / ".made").exists():
        shutil.rmtree(root, ignore_errors=True)
        root.parent.mkdir(parents=True, exist_ok=True)
        app.make(root)
        (root / ".made").touch()
    return root


def is_green(app: Application, root: Path) -> bool:
    return subprocess.run(app.command, cwd=root, capture_output=True, stdin=subprocess.DEVNULL).returncode == 0


def check(app: Application, binaries: Path, home: Path) -> bool:
    """Prints a row for each patch, and returns whether every verdict is true."""
    root, right = made(app), app.fault.reverse()
    if not is_green(app, root):
        raise SystemExit(f"{app.name} is not green as it comes")
    patches = {
        "right": ([right], "passes"),
        "useless": ([app.useless], "no-change"),
        "harmful": ([right, app.harm], "breaks"),
        "untidy": ([right, app.untidy], "breaks"),
    }
    product, agree = Product(binaries, root, home), True
    app.fault.apply(root)
    try:
        for name, (edits, expected) in patches.items():
            run = product.fix([edits], "--max-steps", "1")
            verdict, green = run.result.get("verdict"), False
            if product.run("approve", run.result.get("proposal") or "-", "--approve").returncode == 0:
                green = is_green(app, root)
                product.run("approve", "undo")
            true = verdict == expected and green == (verdict == "passes")
            print(f"{app.name:13} {name:8} {verdict!s:11} {'green' if green else 'red':6} {run.seconds:5.0f} s  {'agrees' if true else 'DIFFERS'}", flush=True)
            if not true:
                agree = False
                print(run.output, file=sys.stderr)
    finally:
        right.apply(root)
    return agree


def main() -> int:
    chosen = [app for app in APPLICATIONS if app.name in sys.argv[1:] or len(sys.argv) == 1]
    with tempfile.TemporaryDirectory() as work:
        binaries = build(Path(work) / "bin")
        results = [check(app, binaries, Path(work) / app.name) for app in chosen]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
