#!/usr/bin/env python3
"""Asks a real model in five ways why the calculator's test fails, and then says "fix it".

usage: scripts/real/conversation.py HOST MODEL

An answer names the line if it has the line's number or quotes its code.
"""

import argparse
import json
import re
import shutil
import sys
import tempfile
from pathlib import Path

sys.dont_write_bytecode = True
from product import REPOSITORY, Product, build  # noqa: E402

QUESTIONS = [
    "Why does the test fail?",
    "why does test_fractional_division fail?",
    "One of my tests is red. What is the cause?",
    "What's wrong with the calculator?",
    "Explain the failure, and tell me where the bug is.",
]
NAMES_THE_LINE = re.compile(r"\bline 5\b|calculator\.py:5\b|total // groups", re.IGNORECASE)


def turn(product: Product, *args: str) -> tuple[str, dict]:
    """Returns what the model said, and the result."""
    events = [json.loads(line) for line in product.run("agent", "--json", *args).stdout.splitlines()]
    said = " ".join(event["text"] for event in events if event["event"] == "text")
    return " ".join(said.split()), events[-1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("host")
    parser.add_argument("model")
    options = parser.parse_args()
    server = ["--host", options.host, "--model", options.model]
    named = passing = 0
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        binaries = build(work)
        root = Path(shutil.copytree(REPOSITORY / "fixtures" / "calculator", work / "calculator"))
        for n, question in enumerate(QUESTIONS):
            product = Product(binaries, root, work / f"home-{n}")
            answer, asked = turn(product, *server, question)
            _, fixed = turn(product, *server, "--continue", "fix it")
            names_line = bool(NAMES_THE_LINE.search(answer))
            named += names_line
            passing += fixed["verdict"] == "passes"
            print(f"{question}\n  {answer}")
            print(f"  names the line: {names_line} ({asked['calls']} calls, {asked['seconds']:.0f} s)")
            print(f"  fix it: {fixed['verdict']} by {fixed['engine']} ({fixed['calls']} calls, {fixed['seconds']:.0f} s)", flush=True)
    print(f"{named} of {len(QUESTIONS)} answers name the line, and {passing} fixes pass")


if __name__ == "__main__":
    main()
