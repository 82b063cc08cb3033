"""Make cases by putting one small fault each into real packages.

A half gets faults of one token, in the newest release of each package. The modules of
Python's standard library also get faults of one line. The group `omissions` is the
tuning half, with an `if` left out. A package that has its cases for
the seed is left alone.
"""

import argparse
import itertools
import shutil
from pathlib import Path

from cases.case import Case, InjectedFault
from cases.injector import Injection, injections
from cases.omissions import OMISSION
from cases.projects import TOOLCHAINS, Toolchain
from cases.slips import ONE_LINE, SINGLE_TOKEN
from cases.subjects import STDLIB, SUBJECTS
from files import CACHE, link_tree, temporary
from terminal import add_names, pick

# Each group's packages, and the weights of its kinds of fault.
GROUPS = {
    "tune": ("tune", SINGLE_TOKEN),
    "report": ("report", SINGLE_TOKEN),
    "stdlib": ("stdlib", SINGLE_TOKEN | ONE_LINE),
    "omissions": ("tune", OMISSION),
}


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--count", type=int, default=4, help="cases for each package (default: 4)")
    parser.add_argument("--seed", type=int, default=1, help="the same seed gives the same faults on the same toolchain")
    parser.add_argument("--out", type=Path, default=CACHE / "countersign-injected", metavar="FOLDER", help="gets a folder for each group")
    parser.add_argument("group", choices=GROUPS)
    add_names(parser, "PACKAGE")


def main(options: argparse.Namespace) -> None:
    half, weights = GROUPS[options.group]
    subjects = {s.name: s for s in SUBJECTS + STDLIB if s.half == half}
    out = options.out / options.group
    out.mkdir(parents=True, exist_ok=True)
    for s in pick(subjects, options.names).values():
        short_name = s.name.removesuffix("/v3").rpartition("/")[2]
        stem = f"{s.registry}-{short_name}-{options.seed}"
        if (out / f"{stem}-1").exists():
            continue
        toolchain = TOOLCHAINS[s.registry]
        with temporary(options.out) as work:
            root = work / "project"
            toolchain.make(s, s.newest, root)
            found = injections(toolchain, root, weights, f"{options.seed} {s.name}")
            for n, injection in enumerate(itertools.islice(found, options.count), 1):
                write_case(out / f"{stem}-{n}", toolchain, root, injection)


def write_case(folder: Path, toolchain: Toolchain, root: Path, injection: Injection) -> None:
    slip = injection.slip
    single_token = slip.kind in SINGLE_TOKEN
    goal = injection.broken_tests[0] if injection.others_are_red else ""
    kind = "single-token" if single_token else "one-line" if slip.kind in ONE_LINE else "missing-logic"
    case = Case(
        folder, toolchain.language, toolchain.runner, kind, injection.summary(),
        toolchain.suite, [injection.fix()], single_token, InjectedFault(slip.path, injection.line, slip.kind, goal),
    )
    link_tree(root, case.project)
    shutil.rmtree(case.project / "target", ignore_errors=True)
    case.save()
    print(case.name, case.summary)
