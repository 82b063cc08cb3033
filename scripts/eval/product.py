"""Runs the built agent and approve on a project, apart from the user's own state and config."""

import argparse
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import model
import process
from files import REPOSITORY, read, temporary, write
from process import Clock, Exit, Failure
from terminal import duration


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--bin", type=Path, metavar="FOLDER", help="has the agent and approve to measure (default: build them)")
    parser.add_argument("--config", type=Path, metavar="FILE", help="a user's config for agent, without form or sandbox")
    parser.add_argument("--agent-flags", type=str.split, default=[], metavar="FLAGS", help="more flags for agent, with spaces between")
    parser.add_argument("--timeout", type=duration, default="10m", help="agent is interrupted after this long (default: 10m)")


@dataclass(frozen=True)
class Build:
    """The programs to measure, and how the command line says to run them."""

    folder: Path
    config: str
    flags: list[str]
    timeout: float


@contextmanager
def open_build(options: argparse.Namespace) -> Iterator[Build]:
    config = read(options.config) + "\n" if options.config else ""
    with temporary() as folder:
        if not options.bin:
            process.must_run("go", "build", "-o", folder, "./cmd/agent", "./cmd/approve", cwd=REPOSITORY)
        yield Build((options.bin or folder).absolute(), config, options.agent_flags, options.timeout)


@dataclass
class Run:
    """One run of agent."""

    exit: Exit
    events: list[dict]  # each has one more key, "at": the time at which it came
    requests: list[model.Request] = field(default_factory=list)  # to a scripted model

    @property
    def result(self) -> dict:
        """The event that ends the run. It is empty if agent crashed."""
        return next((event for event in reversed(self.events) if event["event"] == "result"), {})

    @property
    def verdict(self) -> str | None:
        return self.result.get("verdict")

    @property
    def chats(self) -> list[model.Request]:
        return [request for request in self.requests if request.path == model.CHAT]

    def steps(self, kind: str) -> list[dict]:
        return [event for event in self.events if event.get("kind") == kind]

    def says_other_tests_fail(self) -> bool:
        return any("with or without the patch" in caveat for caveat in self.result.get("caveats", []))


class Product:
    """A build at work on the project at root. Its state and config lie in home."""

    def __init__(self, build: Build, root: Path, home: Path, config: str = "") -> None:
        self.build = build
        self.root = root
        self.env = {"COUNTERSIGN_STATE_DIR": str(home / "state"), "XDG_CONFIG_HOME": str(home / "config")}
        write(home / "config" / "countersign" / "config.yaml", build.config + config)

    def approve(self, *args: str) -> Exit:
        return process.run([self.build.folder / "approve", *args], self.root, Clock(process.TEST_LIMIT), self.env)

    def agent(self, *args: str, clock: Clock | None = None) -> Run:
        argv = [self.build.folder / "agent", "--json", *self.build.flags, *args]
        done = process.run(argv, self.root, clock or Clock(self.build.timeout), self.env)
        crashed = "goroutine " in done.stderr  # A crash exits with 2, as wrong usage does.
        if done.code == 2 and not crashed:
            raise Failure(f"agent refused its flags or config:\n{process.last_lines(done.stderr, 5)}")
        return Run(done, [json.loads(line) | {"at": at} for at, line in done.lines if line.endswith("}\n")])

    def fix_by_script(self, replies: Sequence[model.Reply], *flags: str, interrupt_at_end: bool = False) -> Run:
        """Runs agent fix with a scripted model. With interrupt_at_end, a request past the last reply stops the run."""
        clock = Clock(self.build.timeout)
        with model.ScriptedModel(replies, clock.expire if interrupt_at_end else None) as server:
            run = self.agent("--host", server.url, "--model", model.NAME, "fix", "--engine", "model", *flags, clock=clock)
        run.requests = server.requests
        return run
