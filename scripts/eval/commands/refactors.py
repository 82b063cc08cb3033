"""Rename or move a definition in a real package, leave its users, and have agent finish that with no model.

rope, TypeScript's language service or gopls makes the whole refactoring. A case is kept
if the suite is green with all of it, and red with the definition's own change alone.
agent then gets that change, uncommitted, and --edit-tests.

A case ends as the whole refactoring if the patched code is the tool's, but for comments
and spacing. Where a definition moves in Python, rope writes its own style of import. There
it is enough that the definition stays moved, the same files change, and the suite is green.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from statistics import median

import product
from cases.projects import TOOLCHAINS
from cases.refactorings import KINDS, Refactoring, changed_texts, commit_all, differing, refactor, reset
from cases.releases import make_green
from cases.subjects import Subject, subject
from files import remembered, temporary
from process import Failure, run_as_user, run_tests
from product import Build, Product
from terminal import print_header, print_row

TRIES = 6  # for one case
PACKAGES = {
    "tune": {"sqlparse": 7, "click": 7, "qs": 5, "shell-quote": 3, "github.com/Masterminds/semver/v3": 10},
    "report": {
        "marshmallow": 10, "jinja2": 7, "pathspec": 12, "fast-uri": 15, "fastq": 3, "object-inspect": 8, "minimist": 3,
        "github.com/shopspring/decimal": 7, "github.com/mattn/go-shellwords": 10, "github.com/gosimple/slug": 8,
    },
}


@dataclass(frozen=True)
class Result:
    package: str
    language: str
    kind: str
    label: str
    end: str  # whole, differs, revert or unfixed
    causes: list[str]
    runs: float  # agent's time, in bare runs of the suite
    differing: list[str]


def add_options(parser: argparse.ArgumentParser) -> None:
    product.add_options(parser)
    parser.add_argument("half", choices=PACKAGES)
    parser.add_argument("--seed", default="2")
    parser.add_argument("--package", help="only this one")
    parser.add_argument("--results", type=Path, metavar="FOLDER", help="keeps each case with its events, and goes on from those that are there")


def main(options: argparse.Namespace) -> None:
    results = []
    print_header("package", "kind", "definition", "end", "cause", "bare runs")
    with product.open_build(options) as build, temporary() as spare:
        for name, count in PACKAGES[options.half].items():
            if options.package in (None, name):
                for result in measure(subject(name), count, options.seed, build, options.results or spare):
                    results.append(result)
                    print_row(name, result.kind, result.label, " ".join([result.end, *result.differing]), " ".join(result.causes), f"{result.runs:.1f}")
    print()
    print_header("language", "cases", "whole", "differs", "revert", "unfixed", "the kind is right", "median bare runs")
    for language in [*dict.fromkeys(result.language for result in results), "all"]:
        own = [result for result in results if language in (result.language, "all")]
        ends = Counter(result.end for result in own)
        named = sum(set(result.causes) == {"unfinished-change"} for result in own)
        print_row(language, len(own), *(ends[end] for end in ("whole", "differs", "revert", "unfixed")), named, f"{median(r.runs for r in own):.1f}")


def measure(s: Subject, count: int, seed: str, build: Build, kept: Path) -> Iterator[Result]:
    toolchain = TOOLCHAINS[s.registry]
    suite = [*toolchain.suite, "-count=1"] if s.registry == "go" else toolchain.suite
    with temporary() as work:
        root = work / "project"
        toolchain.make(s, s.newest, root)
        if not make_green(s, root):
            raise Failure(f"the suite of {s.name} is red as released")
        commit_all(root)
        seen: set[str] = set()
        for number in range(count):
            kind = KINDS[s.registry][number % len(KINDS[s.registry])]
            cases = (one_case(s, root, suite, kind, f"{seed}-{number}-{n}", build, seen) for n in range(TRIES))
            case = remembered(kept / f"{s.name.replace('/', '-')}-{seed}-{number}.json", partial(next, filter(None, cases), {}))
            if result := case.get("result"):
                seen.add(kind + result["label"])
                yield Result(**result)


def one_case(s: Subject, root: Path, suite: list[str], kind: str, seed: str, build: Build, seen: set[str]) -> dict | None:
    made = refactor(s, root, kind, seed)
    if not made or kind + made.label in seen:
        return None
    bare = run_as_user(suite, root)
    if not bare.ok:
        return None
    reset(root, made.begun)
    with temporary() as home:
        agent = Product(build, root, home)
        run = agent.agent("fix", "--engine", "search", "--edit-tests", "--budget", "10s")
        if run.result.get("outcome") == "nothing-fails":
            return None
        if run.result.get("proposal"):
            agent.approve(run.result["proposal"], "--approve")
    ours = changed_texts(root)
    different = differing(ours, made.whole, root)
    if kind == "move" and s.registry == "pypi" and is_moved_alike(made, ours, root) and run_tests(suite, root).ok:
        different = []
    end = "differs" if different else "whole"
    if run.verdict != "passes":
        end = "unfixed"
    if any("undoes" in caveat for caveat in run.result.get("caveats", [])):
        end = "revert"
    causes = [step["cause"] for step in run.steps("cause")]
    result = Result(s.name, TOOLCHAINS[s.registry].language, kind, made.label, end, causes, run.exit.seconds / bare.seconds, different)
    return {"result": asdict(result), "events": run.events, "ours": {p: ours.get(p) for p in different}, "theirs": {p: made.whole.get(p) for p in different}}


def is_moved_alike(made: Refactoring, ours: dict[str, str | None], root: Path) -> bool:
    path, name = made.label.split()
    return f"\ndef {name}(" not in (ours.get(path) or "") and differing(ours, {}, root) == differing(made.whole, {}, root)
