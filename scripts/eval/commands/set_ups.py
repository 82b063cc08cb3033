"""Run agent fix on real packages whose set-up is broken, with a scripted model standing by.

The kind is right if every cause is the set-up and the exit code is 4. It is named if the
output has the name of what is missing. No case may get a proposal, or ask the model.
"""

import argparse
import socket

import model
import product
from cases.projects import TOOLCHAINS
from cases.refactorings import commit_all
from cases.set_ups import SET_UPS, SetUp
from files import temporary
from product import Build, Product
from terminal import add_names, pick, print_header, print_row

CHECKS = ["the kind is right", "it is named", "no proposal", "no model asked"]


def add_options(parser: argparse.ArgumentParser) -> None:
    product.add_options(parser)
    parser.add_argument("half", choices=["tune", "report"])
    add_names(parser, "CASE")


def main(options: argparse.Namespace) -> None:
    rows = []
    print_header("case", *CHECKS, "said")
    with product.open_build(options) as build:
        for name, case in pick({case.name: case for case in SET_UPS if case.half == options.half}, options.names).items():
            checks, said = measure(case, build)
            rows.append(checks)
            print_row(name, *("yes" if check else "NO" for check in checks), said)
    print_row(f"all {len(rows)}", *map(sum, zip(*rows, strict=True)), "")


def measure(case: SetUp, build: Build) -> tuple[list[bool], str]:
    s = case.subject
    # The port is ours for as long as it is bound, and refuses all since it does not listen.
    with temporary() as work, socket.socket() as closed, model.ScriptedModel([], None) as server:
        closed.bind(("127.0.0.1", 0))
        port = closed.getsockname()[1]
        root = work / "project"
        TOOLCHAINS[s.registry].make(s, s.newest, root)
        case.break_in(root)
        commit_all(root)
        agent = Product(build, root, work, f"sandbox:\n  env: [{', '.join(case.env)}]\n")
        agent.env |= {name: value.format(port=port) for name, value in case.env.items()}
        run = agent.agent("--host", server.url, "--model", model.NAME, "fix", "--budget", "10s")
    causes = run.steps("cause")
    said = "; ".join(step["text"] for step in causes) or run.exit.complaint
    is_set_up = run.exit.code == 4 and all(step["cause"] == "set-up" for step in causes)
    is_named = case.lacks.format(port=port).lower() in said.lower()
    was_asked = any(request.path == model.CHAT for request in server.requests)
    return [is_set_up, is_named, not run.result.get("proposal"), not was_asked], said
