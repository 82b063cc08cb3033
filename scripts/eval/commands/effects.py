"""Count the wrong patches whose preview shows a call on which they and the right fix disagree.

It gives agent try each merely passing patch that run has kept, in Python and JavaScript.
Then it makes each call that is shown, with the patch and with the fix. A call on an object
cannot be made from its text, so a patch that shows only those is left for a reader to judge.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

import product
from cases import selection
from cases.case import Case
from cases.judge import Grade
from engines import SEARCH
from files import read, write, write_all
from process import git, run_tests
from product import Build, Product
from scores import kept_score

DISAGREES, UNDECIDED, AGREES, NOTHING = "disagrees", "to be read", "agrees", "shows no call"

# Each prints what comes of a call inside a module, or exits with 3 if the text is no call.
PYTHON = """
import importlib, sys
sys.path[:0] = [".", "src"]
module = importlib.import_module(sys.argv[1].removeprefix("src/").removesuffix(".py").removesuffix("/__init__").replace("/", "."))
try:
    result = eval(sys.argv[2], vars(module))
    print(repr(list(result) if hasattr(result, "__next__") else result))
except (NameError, SyntaxError):
    sys.exit(3)
except Exception as error:
    print(repr(error))
"""
JAVASCRIPT = """
try { console.dir(eval(%s), { depth: null }); }
catch (error) { if (error instanceof ReferenceError || error instanceof SyntaxError) process.exit(3); console.log(String(error)); }
"""


def add_options(parser: argparse.ArgumentParser) -> None:
    selection.add_options(parser)
    product.add_options(parser)
    parser.add_argument("results", type=Path, nargs="+", metavar="RESULTS", help="folders that run has filled")


def main(options: argparse.Namespace) -> None:
    counts: Counter[str] = Counter()
    with product.open_build(options) as build:
        for case in selection.runnable(options):
            for patch in wrong_patches(case, options.results):
                effects = effects_of(build, case, patch)
                finding = judge(case, patch, [effect["call"] for effect in effects])
                counts[finding] += 1
                print(f"{finding:14} {case.name}  {patch}")
                for effect in effects:
                    print("    {call}: {before} becomes {after}".format(**effect))
    print(f"\nOf {counts.total()} wrong patches:", ", ".join(f"{count} {finding}" for finding, count in counts.most_common()))


def wrong_patches(case: Case, folders: list[Path]) -> list[Path]:
    scores = {folder / f"{case.name}.{SEARCH}.patch": kept_score(folder, case, SEARCH) for folder in folders}
    by_text = {read(patch): patch.absolute() for patch, score in scores.items() if score and score.grade == Grade.PASSING}
    return list(by_text.values()) if case.language in ("python", "javascript") and case.kind != "wrong-test" else []


def effects_of(build: Build, case: Case, patch: Path) -> list[dict[str, str]]:
    with case.copy() as root:
        agent = Product(build, root, root.parent)
        agent.agent("try", str(patch), *case.goal_flags())
        return json.loads(agent.approve("--json").stdout or "{}").get("effects", [])


def judge(case: Case, patch: Path, calls: list[str]) -> str:
    with case.copy() as patched, case.copy() as fixed:
        git(patched, "apply", str(patch))
        write_all(fixed, case.fixed_files())
        path = git(patched, "apply", "--numstat", str(patch)).split()[2]
        pairs = [(outcome(case, patched, path, call), outcome(case, fixed, path, call)) for call in calls]
    if any(None not in pair and pair[0] != pair[1] for pair in pairs):
        return DISAGREES
    if any(None in pair for pair in pairs):
        return UNDECIDED
    return AGREES if pairs else NOTHING


def outcome(case: Case, root: Path, path: str, call: str) -> str | None:
    """Returns None if the call cannot be made from its text."""
    if "..." in call or "…" in call:
        return None
    if case.language == "python":
        done = run_tests([case.command[0], "-c", PYTHON, path, call], root)
    else:
        copy = (root / path).with_stem("probed")
        name = Path(path).stem  # a function with no name is shown under its file's
        itself = f"\nglobalThis[{json.dumps(name)}] ??= typeof module === 'object' && module.exports;"
        write(copy, read(root / path) + itself + JAVASCRIPT % json.dumps(call))
        done = run_tests(["node", str(copy)], root)
    return done.stdout if done.ok and " at 0x" not in done.stdout else None
