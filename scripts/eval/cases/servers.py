"""Starts a real PostgreSQL and a real Redis, each on a free port of this machine."""

import os
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from files import CACHE
from process import Failure, must_run

PROGRAMS = CACHE / "countersign-services" / "env" / "bin"
# PostgreSQL refuses to run as root.
AS_PLAIN_USER = ["unshare", "--user", "--map-user=65534", "--map-group=65534"] if os.geteuid() == 0 else []


def install() -> None:
    if not (PROGRAMS / "redis-server").exists():
        must_run("micromamba", "create", "-y", "-q", "-p", PROGRAMS.parent, "-c", "conda-forge", "postgresql=16", "redis-server", cwd=CACHE)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def serving(argv: list[str | Path], is_ready: list[str | Path], folder: Path) -> Iterator[None]:
    quiet = {"cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(argv, **quiet) as server:
        try:
            while subprocess.run(is_ready, check=False, **quiet).returncode != 0:
                if server.poll() is not None:
                    raise Failure(f"{' '.join(map(str, argv))} did not start")
                time.sleep(0.1)
            yield
        finally:
            server.terminate()


@contextmanager
def postgres(folder: Path) -> Iterator[int]:
    """Yields the port. The socket is in the folder."""
    port = str(free_port())
    must_run(*AS_PLAIN_USER, PROGRAMS / "initdb", "--username=postgres", "--auth=trust", "--no-sync", "data", cwd=folder)
    argv = [*AS_PLAIN_USER, PROGRAMS / "postgres", "-D", "data", "-F", "-h", "127.0.0.1", "-p", port, "-k", folder]
    with serving(argv, [PROGRAMS / "pg_isready", "-h", folder, "-p", port], folder):
        yield int(port)


@contextmanager
def redis(folder: Path) -> Iterator[int]:
    port = str(free_port())
    argv = [PROGRAMS / "redis-server", "--bind", "127.0.0.1", "--port", port, "--unixsocket", "redis.sock", "--save", ""]
    with serving(argv, [PROGRAMS / "redis-cli", "-s", "redis.sock", "ping"], folder):
        yield int(port)


def query(port: int, sql: str) -> str:
    return must_run(PROGRAMS / "psql", "-h", "127.0.0.1", "-p", str(port), "-U", "postgres", "-Atc", sql, cwd=CACHE).strip()
