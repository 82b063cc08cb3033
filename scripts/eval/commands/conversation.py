"""Ask a real model in five ways why the calculator's test fails, and then say "fix it".

An answer names the line if it has the line's number or quotes its code.
"""

import argparse
import re

import product
from files import REPOSITORY, copy_tree, temporary
from product import Product, Run

QUESTIONS = [
    "Why does the test fail?",
    "why does test_fractional_division fail?",
    "One of my tests is red. What is the cause?",
    "What's wrong with the calculator?",
    "Explain the failure, and tell me where the bug is.",
]
NAMES_THE_LINE = re.compile(r"\bline 5\b|calculator\.py:5\b|total // groups", re.IGNORECASE)


def add_options(parser: argparse.ArgumentParser) -> None:
    product.add_options(parser)
    parser.add_argument("--host", required=True, metavar="HOST:PORT", help="the Ollama server")
    parser.add_argument("--model", required=True, metavar="NAME")


def main(options: argparse.Namespace) -> None:
    server = ["--host", options.host, "--model", options.model]
    named = passing = 0
    with product.open_build(options) as build, temporary() as work:
        root = copy_tree(REPOSITORY / "fixtures" / "calculator", work / "calculator")
        for n, question in enumerate(QUESTIONS):
            agent = Product(build, root, work / f"home-{n}")
            asked = agent.agent(*server, question)
            fixed = agent.agent(*server, "--continue", "fix it")
            names_line = bool(NAMES_THE_LINE.search(said(asked)))
            named += names_line
            passing += fixed.verdict == "passes"
            print(f"{question}\n  {said(asked)}")
            print(f"  names the line: {names_line} ({cost(asked)})")
            print(f"  fix it: {fixed.verdict} by {fixed.result['engine']} ({cost(fixed)})")
    print(f"{named} of {len(QUESTIONS)} answers name the line, and {passing} fixes pass")


def said(run: Run) -> str:
    return " ".join(word for event in run.events if event["event"] == "text" for word in event["text"].split())


def cost(run: Run) -> str:
    return f"{run.result['calls']} calls, {run.result['seconds']:.0f} s"
