#!/usr/bin/env python3
"""Draws docs/demo.svg from a real run on a terminal: fix, preview, apply and the commit message.

usage: scripts/picture.py
"""

import html
import os
import pty
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
COMMANDS = [
    "agent fix --engine search",
    "approve",
    "approve --approve",
    "approve message",
]
COLUMNS = 80
CELL = 8.4  # pixels, as are the next two
LINE = 18
MARGIN = 14
STYLES = {
    "1": 'font-weight="bold"',
    "2": 'opacity="0.6"',
    "7": 'text-decoration="underline"',
    "31": 'fill="#ff7b72"',
    "32": 'fill="#7ee787"',
    "33": 'fill="#e3b341"',
    "36": 'fill="#79c0ff"',
}


def record(command: str, project: Path, env: dict[str, str]) -> list[str]:
    """Returns the lines that command leaves on a terminal."""
    ours, theirs = pty.openpty()
    subprocess.run(["stty", "cols", str(COLUMNS)], stdin=theirs, check=True)
    subprocess.run(shlex.split(command), cwd=project, env=env, stdin=theirs, stdout=theirs, stderr=theirs, check=True)
    os.close(theirs)
    output = b""
    try:
        while chunk := os.read(ours, 4096):
            output += chunk
    except OSError:  # how Linux reports the end
        pass
    text = output.decode().replace(env["COUNTERSIGN_STATE_DIR"], "/home/you/.local/state/countersign")
    # What comes before a carriage return is a spinner, since erased.
    lines = [line.split("\r")[-1].replace("\x1b[K", "") for line in text.split("\r\n")[:-1]]
    return [row for line in lines for row in wrap(line)]


def wrap(line: str) -> list[str]:
    """Wraps as the terminal does. Only a command that is printed to be pasted is too long, and that has no colours."""
    if "\x1b" in line:
        return [line]
    return re.findall(f".{{1,{COLUMNS}}}|^$", line)


def draw(line: str) -> str:
    """Returns a line as SVG spans."""
    active: set[str] = set()
    spans = ""
    for i, part in enumerate(re.split(r"\x1b\[([\d;]*)m", line)):
        if i % 2 == 0:
            style = " ".join(STYLES[code] for code in sorted(active) if code in STYLES)
            spans += f"<tspan {style}>{html.escape(part)}</tspan>" if part else ""
        elif part in ("", "0"):
            active = set()
        elif part == "27":  # ends the style 7
            active.discard("7")
        else:
            active |= set(part.split(";"))
    return spans


def main() -> None:
    lines: list[str] = []
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(["go", "build", "-o", scratch, "./cmd/..."], cwd=ROOT, check=True)
        project = Path(shutil.copytree(ROOT / "fixtures/calculator", Path(scratch, "calculator")))
        env = {key: value for key, value in os.environ.items() if key != "NO_COLOR"} | {
            "PATH": scratch + os.pathsep + os.environ["PATH"],
            "COUNTERSIGN_STATE_DIR": f"{scratch}/state",
            "XDG_CONFIG_HOME": scratch,
            "TERM": "xterm",
        }
        subprocess.run(["git", "init", "-q"], cwd=project, check=True)
        for command in COMMANDS:
            lines += [f"\x1b[1m$ {command}", *record(command, project, env), ""]
    rows = [f'<text x="{MARGIN}" y="{MARGIN + LINE * (i + 1)}">{draw(line)}</text>' for i, line in enumerate(lines) if line]
    width, height = int(COLUMNS * CELL) + 2 * MARGIN, LINE * len(lines) + MARGIN
    svg = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" xml:space="preserve"',
        ' font-family="Menlo, Consolas, monospace" font-size="14" fill="#e6edf3" style="white-space: pre">',
        '<rect width="100%" height="100%" rx="8" fill="#0d1117"/>',
        *rows,
        "</svg>\n",
    ]
    (ROOT / "docs/demo.svg").write_text("\n".join(svg))


if __name__ == "__main__":
    main()
