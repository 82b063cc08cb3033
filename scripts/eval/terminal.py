"""What the commands share in reading their options and printing their tables."""

import argparse
import re
from typing import TypeVar

from process import Failure

T = TypeVar("T")
SECONDS_IN = {"h": 3600, "m": 60, "s": 1}


def duration(text: str) -> float:
    """Reads a time such as 2m30s, as seconds."""
    if not re.fullmatch(r"([\d.]+[hms])+", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a time such as 90s or 2m30s")
    return sum(float(number) * SECONDS_IN[unit] for number, unit in re.findall(r"([\d.]+)([hms])", text))


def commas(text: str) -> list[str]:
    return text.split(",")


def add_names(parser: argparse.ArgumentParser, metavar: str) -> None:
    parser.add_argument("names", nargs="*", metavar=metavar, help="only these (default: all)")


def pick(table: dict[str, T], names: list[str]) -> dict[str, T]:
    """Returns the named entries, or all if none is named."""
    for name in names:
        if name not in table:
            raise Failure(f"unknown name {name!r}: choose from {', '.join(table)}")
    return {name: table[name] for name in names or table}


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|")


def print_header(*titles: str) -> None:
    """Starts a Markdown table."""
    print_row(*titles)
    print("|" + "---|" * len(titles))
