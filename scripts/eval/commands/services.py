"""Take a service with tests on a real PostgreSQL and a real Redis from a fault to an applied fix.

It installs both from conda-forge, and starts them itself. The project is fixtures/orders.
"""

import argparse
import os
import pty
import subprocess
import sys
import termios
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import product
from cases import servers
from cases.projects import PYTEST, Python, installed
from cases.subjects import Subject
from files import REPOSITORY, copy_tree, link_tree, temporary, write
from process import Failure, must_run, run_as_user
from product import Build, Product
from terminal import print_header, print_row

NEEDS = [PYTEST, "fastapi==0.115.12", "httpx==0.28.1", "psycopg[binary]==3.2.9", "redis==5.2.1"]
FIX = ["fix", "--engine", "search"]
numbers = count()


@dataclass(frozen=True)
class Machine:
    build: Build
    work: Path
    postgres: int
    redis: int

    def project(self, services: str = "", host: str = "127.0.0.1") -> Product:
        """Returns a new copy, whose user has opened some services."""
        home = self.work / f"user{next(numbers)}"
        root = copy_tree(REPOSITORY / "fixtures" / "orders", home / "orders")
        link_tree(installed(Subject("", "pypi", "orders", ""), install) / ".venv", root / ".venv")
        database = f"host={host} port={self.postgres} user=postgres"
        write(root / "settings.py", f'DATABASE_URL = "{database}"\nREDIS_URL = "redis://localhost:{self.redis}"\n')
        return Product(self.build, root, home, f"sandbox:\n  services: [{services}]\n" if services else "")

    @property
    def both(self) -> str:
        return f"127.0.0.1:{self.postgres}, localhost:{self.redis}"


def install(folder: Path) -> None:
    must_run(sys.executable, "-m", "venv", "--without-pip", ".venv", cwd=folder)
    must_run(sys.executable, "-m", "pip", "--python", ".venv", "install", "-q", *NEEDS, cwd=folder)


def add_options(parser: argparse.ArgumentParser) -> None:
    product.add_options(parser)


def main(options: argparse.Namespace) -> None:
    servers.install()
    checks = [closed_services_are_named, one_answer_leads_to_a_fix, only_what_is_named_opens, a_socket_opens, runs_never_meet]
    held = []
    print_header("check", "holds", "seen")
    with product.open_build(options) as build, temporary() as work, servers.postgres(work) as postgres, servers.redis(work) as redis:
        for check in checks:
            holds, seen = check(Machine(build, work, postgres, redis))
            held.append(holds)
            print_row(check.__name__.replace("_", " "), "yes" if holds else "NO", seen)
    if not all(held):
        raise Failure("a check does not hold")


def causes_of(run: product.Run) -> str:
    return "; ".join(step["text"] for step in run.steps("cause"))


def is_mended(agent: Product) -> bool:
    return agent.approve("--approve").ok and run_as_user(Python.pytest, agent.root).ok


def closed_services_are_named(m: Machine) -> tuple[bool, str]:
    run = m.project().agent(*FIX)
    are_named = all(f":{port}" in causes_of(run) for port in (m.postgres, m.redis))
    return run.exit.code == 4 and are_named, causes_of(run)


def one_answer_leads_to_a_fix(m: Machine) -> tuple[bool, str]:
    agent = m.project()
    questions = say_yes_at_a_terminal(agent)
    return len(questions) == 1 and is_mended(agent), "; ".join(questions)


def only_what_is_named_opens(m: Machine) -> tuple[bool, str]:
    run = m.project(f"127.0.0.1:{m.postgres}").agent(*FIX)
    left = " ".join(step["text"] for step in run.steps("left"))
    return run.verdict == "improves" and f":{m.redis}" in left, f"{run.verdict}; left: {left}"


def a_socket_opens(m: Machine) -> tuple[bool, str]:
    agent = m.project(f"{m.work}/.s.PGSQL.{m.postgres}, localhost:{m.redis}", host=str(m.work))
    run = agent.agent(*FIX)
    return run.verdict == "passes" and is_mended(agent), f"{run.verdict} in {run.exit.seconds:.0f} s"


def runs_never_meet(m: Machine) -> tuple[bool, str]:
    agents = [m.project(m.both) for _ in range(2)]
    with ThreadPoolExecutor() as pool:
        verdicts = list(pool.map(lambda agent: agent.agent(*FIX).verdict, agents))
    met, tests = servers.query(m.postgres, "select count(*) filter (where not alone), count(*) from runs").split("|")
    return verdicts == ["passes"] * 2 and met == "0", f"two agents at once: {verdicts}; {met} of {tests} tests met another"


def say_yes_at_a_terminal(agent: Product) -> list[str]:
    """Runs agent fix, and returns what it asked."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 200))
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    questions = []
    with subprocess.Popen([agent.build.folder / "agent", *FIX], cwd=agent.root, env=os.environ | agent.env, **streams):
        os.close(theirs)
        line = b""
        with suppress(OSError):  # That is how a terminal ends on Linux.
            while letter := os.read(ours, 1):
                line = b"" if letter in b"\r\n" else line + letter
                if line.endswith(b"[y/N]"):
                    questions.append(line.decode())
                    os.write(ours, b"y\n")
    os.close(ours)
    return questions
