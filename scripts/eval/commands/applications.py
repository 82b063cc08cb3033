"""Check verdicts against the truth, on applications with builds, linters and coverage.

Each application gets one fault, and no config. A scripted model then proposes a right
patch, a useless one, a harmful one, and one that is right but trips another step of the
test command. Each is applied, and the truth is the user's own command after that.
"""

import argparse
import json
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import product
from cases import packages
from cases.case import Edit
from files import PACKAGES, temporary
from process import Failure, must_run, run_as_user
from product import Product
from terminal import add_names, pick, print_header, print_row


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
    must_run("npx", "-y", "oclif@4.24.0", "generate", root.name, "--yes", cwd=root.parent)


def make_loopback(root: Path) -> None:
    options = {"name": root.name, "outdir": root.name, "description": "A service", "applicationName": "Service"}
    options["packageManager"] = "npm"
    features = dict.fromkeys(["eslint", "prettier", "mocha", "loopbackBuild"], True)
    must_run("npx", "-y", "@loopback/cli@6.0.1", "app", "--config", json.dumps(options | features), "--yes", cwd=root.parent)
    must_run("npm", "run", "lint:fix", cwd=root)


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
        "cookiecutter", make_cookiecutter, packages.PYTEST,
        fault=Edit("cookiecutter/repository.py", "endswith('.zip')", "endswith('.zap')"),
        useless=Edit("cookiecutter/repository.py", "if value is a zip file", "if the value is a zip file"),
        harm=Edit("cookiecutter/replay.py", "suffix = '.json' if", "suffix = '.yaml' if"),
        untidy=Edit("cookiecutter/replay.py", "def dump(", "def dump(("),
    ),
]


def add_options(parser: argparse.ArgumentParser) -> None:
    product.add_options(parser)
    add_names(parser, "APPLICATION")


def main(options: argparse.Namespace) -> None:
    chosen = pick({app.name: app for app in APPLICATIONS}, options.names)
    print_header("application", "patch", "verdict", "the user's command", "seconds", "")
    with product.open_build(options) as build, temporary() as homes:
        agreed = [check(app, Product(build, made(app), homes / name)) for name, app in chosen.items()]
    if not all(agreed):
        raise Failure("a verdict differs from the truth")


def made(app: Application) -> Path:
    """Returns the application's folder. It is made only once, and in place, since its environment knows its path."""
    root = PACKAGES / "applications" / app.name
    if not (root / ".made").exists():
        shutil.rmtree(root, ignore_errors=True)
        root.parent.mkdir(parents=True, exist_ok=True)
        app.make(root)
        (root / ".made").touch()
    return root


def check(app: Application, agent: Product) -> bool:
    """Prints a row for each patch, and returns whether every verdict is true."""
    if not run_as_user(app.command, agent.root).ok:
        raise Failure(f"{app.name} is not green as it comes")
    right = app.fault.reverse()
    app.fault.apply(agent.root)
    try:
        return all([
            check_patch(app, agent, "right", [right], "passes"),
            check_patch(app, agent, "useless", [app.useless], "no-change"),
            check_patch(app, agent, "harmful", [right, app.harm], "breaks"),
            check_patch(app, agent, "untidy", [right, app.untidy], "breaks"),
        ])
    finally:
        right.apply(agent.root)


def check_patch(app: Application, agent: Product, title: str, edits: list[Edit], expected: str) -> bool:
    run = agent.fix_by_script([edits], "--max-steps", "1")
    proposal = run.result.get("proposal")
    green = False
    if proposal and agent.approve(proposal, "--approve").ok:
        try:
            green = run_as_user(app.command, agent.root).ok
        finally:
            agent.approve("undo")
    agrees = run.verdict == expected and green == (expected == "passes")
    print_row(app.name, title, run.verdict, "green" if green else "red", f"{run.exit.seconds:.0f}", "agrees" if agrees else "DIFFERS")
    if not agrees:
        print(run.exit.output, file=sys.stderr)
    return agrees
