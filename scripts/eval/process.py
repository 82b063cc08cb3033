"""Runs a program against a clock. Every program that the harness starts is started here."""

import os
import signal
import subprocess
import threading
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

# Times are in seconds. The limits are generous: they are there for code that loops for ever.
TEST_LIMIT = 3 * 60
SUITE_LIMIT = 10 * 60
SETUP_LIMIT = 60 * 60
GRACE = 30  # for an interrupted program to end
KEPT_BYTES = 1 << 24  # of each stream

# Python trusts a compiled file whose source has the same size and second, as it has after an edit of one token.
TEST_ENV = {"PYTHONDONTWRITEBYTECODE": "1", "GOWORK": "off", "NO_COLOR": "1"}


class Failure(Exception):
    """The harness cannot go on, or has found a fault. The text is for the user."""


class Clock:
    """Counts the time of one run: what has passed, and what its cached replies once took."""

    def __init__(self, limit: float) -> None:
        self.limit = limit
        self.start = time.monotonic()
        self.expired = False

    def elapsed(self) -> float:
        return time.monotonic() - self.start

    def left(self) -> float:
        return 0 if self.expired else max(0, self.limit - self.elapsed())

    def expire(self) -> None:
        self.expired = True

    def charge(self, seconds: float) -> bool:
        """Moves the clock on, at most to the limit, and returns whether time is left."""
        left = self.left()
        self.start -= min(seconds, left)
        return seconds < left


@dataclass(frozen=True)
class Exit:
    code: int
    timed_out: bool
    seconds: float
    lines: list[tuple[float, str]]  # of stdout, each with the time at which it came
    stderr: str

    @property
    def ok(self) -> bool:
        return self.code == 0 and not self.timed_out

    @property
    def stdout(self) -> str:
        return "".join(line for _, line in self.lines)

    @property
    def output(self) -> str:
        return self.stdout + self.stderr

    @property
    def complaint(self) -> str:
        """The exit code and the last two lines, which for agent and approve are an error and its hint."""
        return f"(exit {self.code}) " + last_lines(self.stderr, 2).replace("\n", "; ")


class Tail(threading.Thread):
    """Keeps the last lines of a stream, since a faulty loop can print for ever."""

    def __init__(self, stream: BinaryIO, clock: Clock) -> None:
        super().__init__(daemon=True)
        self.stream = stream
        self.clock = clock
        self.kept: deque[tuple[float, bytes]] = deque()
        self.start()

    def run(self) -> None:
        size = 0
        with self.stream:
            while line := self.stream.readline(KEPT_BYTES):
                self.kept.append((self.clock.elapsed(), line))
                size += len(line)
                while size > KEPT_BYTES:
                    size -= len(self.kept.popleft()[1])

    def lines(self) -> list[tuple[float, str]]:
        self.join(timeout=5)  # A child that outlives the program may hold the stream open.
        return [(at, line.decode(errors="replace")) for at, line in self.kept.copy()]


def interrupt_in_time(group: int, clock: Clock, ended: threading.Event) -> None:
    """Does what Ctrl-C does once the time is up, and then kills what is left of the process group."""
    while clock.left():
        if ended.wait(0.02):
            return
    with suppress(ProcessLookupError):
        os.killpg(group, signal.SIGINT)
        ended.wait(GRACE)
        os.killpg(group, signal.SIGKILL)


def run(argv: Sequence[str | Path], cwd: Path, clock: Clock, env: dict[str, str] | None = None) -> Exit:
    environment = os.environ | {"PWD": str(cwd.absolute())} | (env or {})
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    process = subprocess.Popen(argv, cwd=cwd, env=environment, start_new_session=True, **streams)
    stdout = Tail(process.stdout, clock)
    stderr = Tail(process.stderr, clock)
    ended = threading.Event()
    threading.Thread(target=interrupt_in_time, args=(process.pid, clock, ended)).start()
    try:
        process.wait()
    except KeyboardInterrupt:
        clock.expire()
        process.wait()
        raise
    finally:
        ended.set()
    return Exit(process.returncode, not clock.left(), clock.elapsed(), stdout.lines(), "".join(line for _, line in stderr.lines()))


def run_tests(argv: Sequence[str], root: Path, limit: float = TEST_LIMIT) -> Exit:
    return run(argv, root, Clock(limit), TEST_ENV)


def run_as_user(argv: Sequence[str], root: Path, limit: float = SUITE_LIMIT) -> Exit:
    """Runs a project's command with nothing added to the environment, so that its time and result are the user's."""
    return run(argv, root, Clock(limit))


def must_run(*argv: str | Path, cwd: Path, env: dict[str, str] | None = None) -> str:
    """Returns the stdout of a step that has to succeed."""
    done = run(argv, cwd, Clock(SETUP_LIMIT), env)
    if not done.ok:
        raise Failure(f"{' '.join(map(str, argv))} failed in {cwd}:\n{last_lines(done.output, 30)}")
    return done.stdout


def git(root: Path, *args: str | Path) -> str:
    author = ["-c", "user.name=eval", "-c", "user.email=eval@example.com"]
    return must_run("git", *author, *args, cwd=root, env={"GIT_CONFIG_GLOBAL": os.devnull})


def last_lines(text: str, count: int) -> str:
    return "\n".join(text.strip().split("\n")[-count:])
