"""Count how often agent's first request holds the place to change."""

import argparse
import os
import re
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import product
from cases import selection
from cases.case import Case, Edit, occurs_once
from files import read, write_all
from product import Product, Run
from terminal import print_header, print_row

PLACE = re.compile(r"(.+?):(\d+)(?:-(\d+))?")


@dataclass(frozen=True)
class Sighting:
    """What the first request shows of one case."""

    case: Case
    in_request: bool
    in_first_suspect: bool
    size: int  # 0 if agent sent no request

    def __str__(self) -> str:
        shown = "hit" if self.in_request else "miss"
        first = "first" if self.in_first_suspect else "-"
        return f"{self.case.name:56} {shown:4} {first:5} {self.size:6} bytes"


def add_options(parser: argparse.ArgumentParser) -> None:
    selection.add_options(parser)
    product.add_options(parser)
    parser.add_argument("--form", choices=["code", "tools"], help="the form of answer that agent asks for (default: its own choice)")
    parser.add_argument("--unnamed", action="store_true", help="name no test, so that the goal is the whole suite")
    parser.add_argument("--logs", type=Path, metavar="FOLDER", help="keep each request's text, and what agent printed")


def main(options: argparse.Namespace) -> None:
    cases = selection.runnable(options)
    config = f"form: {options.form}\n" if options.form else ""
    sightings = []
    with product.open_build(options) as build:
        try:
            for case in cases:
                goal = [] if options.unnamed else case.goal_flags()
                with case.copy() as root:
                    run = Product(build, root, root.parent, config).fix_by_script([], *goal, interrupt_at_end=True)
                if options.logs:
                    write_all(options.logs, {f"{case.name}.txt": first_text(run), f"{case.name}.log": run.exit.output})
                sightings.append(sight(case, run))
                print(sightings[-1] if run.requests else f"{case.name:56} no request {run.exit.complaint}")
        finally:
            print_table(sightings)


def first_text(run: Run) -> str:
    return run.requests[0].text if run.requests else ""


def first_suspect(run: Run) -> tuple[str, range]:
    """Returns the file and the lines of the first place that agent read."""
    for step in run.steps("read"):
        if place := PLACE.match(step["text"]):
            path, first, last = place.groups()
            return path, range(int(first), int(last or first) + 1)
    return "", range(0)


def sight(case: Case, run: Run) -> Sighting:
    """The request must show a changed line of each file that the fix changes. The first suspect need hold only one."""
    suspect_path, suspect_lines = first_suspect(run)
    shown_paths = set()
    in_first_suspect = False
    for edit in case.fix:
        source = read(case.project / edit.path)
        for line in case.real.changed_lines if case.real else [first_changed_line(edit, source)]:
            if shows_line(first_text(run), source, line):
                shown_paths.add(edit.path)
            if edit.path == suspect_path and line in suspect_lines:
                in_first_suspect = True
    in_request = shown_paths == {edit.path for edit in case.fix}
    return Sighting(case, in_request, in_first_suspect, run.requests[0].size if run.requests else 0)


def first_changed_line(edit: Edit, source: str) -> int:
    unchanged = os.path.commonprefix([edit.old_text, edit.new_text])
    return 1 + source.count("\n", 0, source.index(edit.old_text) + len(unchanged))


def shows_line(text: str, source: str, line: int) -> bool:
    """Returns whether text has that line of source among its neighbours: at least one, and enough to tell the place from any other.

    So a traceback is no hit, and nor is a like line elsewhere.
    """
    lines = solid_lines(source.split("\n"))
    seen = solid_lines(text.split("\n"))
    at = len(solid_lines(source.split("\n")[: line - 1]))
    if at == len(lines):
        return False
    for i in (i for i, candidate in enumerate(seen) if candidate == lines[at]):
        above = os.path.commonprefix([seen[:i][::-1], lines[:at][::-1]])[::-1]
        shown = above + os.path.commonprefix([seen[i:], lines[at:]])
        if len(shown) > 1 and occurs_once(as_block(shown), as_block(lines)):
            return True
    return False


def solid_lines(lines: list[str]) -> list[str]:
    return [line.strip() for line in lines if line.strip()]


def as_block(lines: list[str]) -> str:
    return "\n" + "\n".join(lines) + "\n"


def print_table(sightings: list[Sighting]) -> None:
    print()
    print_header("language", "cases", "in the first request", "the first suspect", "median bytes", "most bytes")
    for language in sorted({s.case.language for s in sightings}):
        print_group(language, [s for s in sightings if s.case.language == language])
    print_group("**all**", sightings)


def print_group(title: str, group: list[Sighting]) -> None:
    def share(count: int) -> str:
        return f"{count} ({count / max(1, len(group)):.0%})"

    sizes = [s.size for s in group if s.size] or [0]
    shown = share(sum(s.in_request for s in group))
    first = share(sum(s.in_first_suspect for s in group))
    print_row(title, len(group), shown, first, int(median(sizes)), max(sizes))
