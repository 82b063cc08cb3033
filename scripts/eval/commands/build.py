"""Fetch and build the real faults of cases/real.tsv.

It runs no test, and leaves alone a case that is there.
"""

import argparse
from pathlib import Path

from cases import real
from files import REAL_FAULTS, building
from terminal import add_names, pick


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, default=REAL_FAULTS, metavar="FOLDER", help="gets a folder for each half")
    add_names(parser, "PACKAGE")


def main(options: argparse.Namespace) -> None:
    rows = real.read_list()
    chosen = pick(dict.fromkeys(row.package for row in rows), options.names)
    for row in rows:
        folder = options.out / row.half / row.name
        if row.package in chosen and not folder.exists():
            with building(folder, options.out) as unfinished:
                real.build_case(row, unfinished)
            print(folder)
