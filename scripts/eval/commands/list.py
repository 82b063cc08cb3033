"""Name the selected cases."""

import argparse

from cases import selection


def add_options(parser: argparse.ArgumentParser) -> None:
    selection.add_options(parser)


def main(options: argparse.Namespace) -> None:
    for case in selection.selected(options):
        print(case.name)
