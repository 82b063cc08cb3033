"""Lay a package's next release over its old tests, and have agent update those with no model.

The earlier release is committed, without any test that is red as released. The later one's
source is left uncommitted. agent gets --keep --edit-tests, and its proposal is applied.
A case is green if the project's own command then passes.

The kind is right if every cause is an outdated test, or a name or signature that tests still use.
"""

import argparse
import re
from collections import Counter
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import product
from cases import releases
from cases.projects import TOOLCHAINS
from cases.refactorings import changed_texts
from cases.subjects import Subject, subject
from files import remembered, temporary
from process import Failure, run_tests
from product import Build, Product
from terminal import print_header, print_row

OLD_NAME = re.compile(r"you (renamed|moved|changed) it")


@dataclass(frozen=True)
class Result:
    end: str  # green, fewer red, or no proposal
    source: list[str]  # what the proposal changed outside the tests
    kinds: list[str]
    is_named_right: bool
    seconds: float


def add_options(parser: argparse.ArgumentParser) -> None:
    product.add_options(parser)
    parser.add_argument("half", choices=["tune", "report"])
    parser.add_argument("--package", help="only this one")
    parser.add_argument("--results", type=Path, metavar="FOLDER", help="keeps each case with its events, and goes on from those that are there")
    parser.add_argument("--find", action="store_true", help="list the package's pairs of releases that make a case, and measure nothing")


def main(options: argparse.Namespace) -> None:
    if options.find:
        if not options.package:
            raise Failure("--find needs --package")
        print(", ".join(" ".join(pair) for pair in releases.find(subject(options.package))))
        return
    results = []
    print_header("package", "releases", "end", "source changed", "kinds", "seconds")
    with product.open_build(options) as build, temporary() as spare:
        for name, pairs in releases.PAIRS.items():
            if subject(name).half != options.half or options.package not in (None, name):
                continue
            for earlier, later in map(str.split, pairs.split(", ")):
                file = (options.results or spare) / f"{name.replace('/', '-')}-{later}.json"
                r = Result(**remembered(file, partial(one_case, subject(name), earlier, later, build))["result"])
                results.append(r)
                print_row(name, f"{earlier} to {later}", r.end, " ".join(r.source), " ".join(r.kinds), f"{r.seconds:.0f}")
    ends = Counter(r.end for r in results)
    print()
    print_header("cases", "source untouched", "green", "fewer red", "no proposal", "the kind is right")
    untouched = sum(not r.source for r in results)
    print_row(len(results), untouched, ends["green"], ends["fewer red"], ends["no proposal"], sum(r.is_named_right for r in results))


def one_case(s: Subject, earlier: str, later: str, build: Build) -> dict:
    toolchain = TOOLCHAINS[s.registry]
    with temporary() as work:
        root = work / "project"
        if not releases.make(s, earlier, later, root):
            raise Failure(f"{s.name} {earlier} is not green as released")
        before = changed_texts(root)
        agent = Product(build, root, work)
        run = agent.agent("fix", "--engine", "search", "--keep", "--edit-tests")
        end = "no proposal"
        if run.result.get("proposal"):
            agent.approve(run.result["proposal"], "--approve")
            end = "green" if run_tests(toolchain.suite, root).ok else "fewer red"
        after = changed_texts(root)
    changed = [path for path in before.keys() | after.keys() if before.get(path, "") != after.get(path, "")]
    source = sorted(path for path in changed if not toolchain.is_test(path))
    causes = run.steps("cause")
    is_named_right = bool(causes) and all(c["cause"] == "outdated-test" or OLD_NAME.search(c["text"]) for c in causes)
    result = Result(end, source, sorted({c["cause"] for c in causes}), is_named_right, run.exit.seconds)
    return {"result": asdict(result), "events": run.events}
