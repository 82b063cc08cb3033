"""Look for real faults in the packages of cases/subjects.py, and add them to cases/real.tsv.

Each function that a release changed is put back as the release before had it, in the
order of the files, until the package has its share. The README says which are kept.
"""

import argparse
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path

import process
from cases import packages, real
from cases.functions import Function, functions, replace
from cases.projects import TOOLCHAINS, Toolchain
from cases.subjects import SUBJECTS, Subject
from files import PACKAGES, read, temporary, write_all
from terminal import add_names, pick

MOST_CHANGED_LINES = 30
MOST_CHANGED_FUNCTIONS = 40  # a release with more is a rewrite
MOST_RED_TESTS = 8
MOST_OF_A_RELEASE = 3
GROUP = 5  # changes that are first tried in one run
TIME_LIMIT = 120  # seconds
# Signs that the earlier function does not fit the code round it.
MISMATCH = re.compile(
    r"NameError|ImportError|MemoryError|ReferenceError|\bSyntaxError|\[build failed\]|could not compile"
    r"|unexpected keyword argument|positional argument|multiple values for argument"
    r"|'(?!NoneType)[A-Z_]\w*' object has no attribute|has no attribute '_[a-z]"
)


@dataclass(frozen=True)
class Change:
    path: str
    earlier: Function


@dataclass(frozen=True)
class Outcome:
    green: bool
    red: list[str]
    output: str


def add_options(parser: argparse.ArgumentParser) -> None:
    add_names(parser, "PACKAGE")


def main(options: argparse.Namespace) -> None:
    PACKAGES.mkdir(parents=True, exist_ok=True)
    for s in pick({s.name: s for s in SUBJECTS}, options.names).values():
        known = [row for row in real.read_list() if row.package == s.name]
        for row in islice(mine(s, known), max(s.most - len(known), 0)):
            real.append_to_list(row)
            print(f"  {row.name}: {row.goal}")


def run_tests(toolchain: Toolchain, argv: list[str], root: Path) -> Outcome:
    """A run that hangs names no test. Cargo's builds lie beside the project, so that they serve the next release too."""
    env = process.TEST_ENV | {"CARGO_TARGET_DIR": str(root.parent / "target")}
    done = process.run(argv, root, process.Clock(TIME_LIMIT), env)
    output = "" if done.timed_out else done.output
    return Outcome(done.ok, list(dict.fromkeys(toolchain.failures(output))), output)


def is_unchanged(path: str, new: Path, old: Path) -> bool:
    return (old / path).is_file() and (old / path).read_bytes() == (new / path).read_bytes()


def words(text: str) -> set[str]:
    return set(re.findall(r"[A-Za-z_]\w*", text))


def is_half_a_change(now: Function, then: Function, source: str) -> bool:
    """Reports whether other code reads an attribute that only the release's constructor sets."""
    added = set(re.findall(r"self\.(\w+)(?::[^=\n]+)? = ", now.text)) - words(then.text)
    elsewhere = source.replace(now.text, "")
    return now.name.endswith("__init__") and any(f".{name}" in elsewhere for name in added)


def changed_functions(toolchain: Toolchain, new: Path, old: Path) -> Iterator[Change]:
    """Yields the changed functions that are worth a run."""
    paths = toolchain.files(new, tests=False)
    source = "".join((new / path).read_text() for path in paths)
    known = words(source)
    for path in paths:
        if not (old / path).exists() or is_unchanged(path, new, old):
            continue
        before = functions(old / path)
        removed = {name.split(".")[-1] for name in before} - known
        inline_tests = (new / path).read_text().partition("\nmod test")[2]
        # The shortest come first, so that an inner function is tried before the one round it.
        for now in sorted(functions(new / path).values(), key=lambda function: len(function.text)):
            then = before.get(now.name)
            if not then or now.text in inline_tests:
                continue
            if then.behaviour() == now.behaviour() or then.parameters() != now.parameters():
                continue
            if words(then.text) & removed or is_half_a_change(now, then, source):
                continue
            _, size = then.changes_to(now)
            if 0 < size <= MOST_CHANGED_LINES:
                yield Change(path, then)


@contextmanager
def put_back(root: Path, changes: list[Change]) -> Iterator[None]:
    texts = {change.path: read(root / change.path) for change in changes}
    for change in changes:
        # An inner function may have gone with the one round it.
        if now := functions(root / change.path).get(change.earlier.name):
            replace(root / change.path, now, change.earlier.text)
    yield
    write_all(root, texts)


def likely_tests(toolchain: Toolchain, new: Path, old: Path) -> list[str] | None:
    """Returns a command for the tests that came or changed with the release, or a quick one that includes them."""
    paths = [path for path in toolchain.files(new, tests=True) if not is_unchanged(path, new, old)]
    if toolchain.runner == "cargo":
        return [*toolchain.suite, "--tests"]
    if toolchain.runner != "pytest":
        return toolchain.suite if paths else None
    tests = []
    for path in (path for path in paths if Path(path).name.startswith("test_")):
        before = {name: function.text for name, function in functions(old / path).items()} if (old / path).exists() else {}
        for name, function in functions(new / path).items():
            if re.fullmatch(r"(\w*Test\w*\.)?test\w*", name) and before.get(name) != function.text:
                tests.append(f"{path}::{name.replace('.', '::')}")
    files = sorted({test.split("::")[0] for test in tests})
    names = sorted({test.split("::")[-1] for test in tests})
    return [*toolchain.suite, "--assert=plain", *files, "-k", " or ".join(names[:300])] if tests else None


def newly_red(baseline: Outcome, outcome: Outcome) -> list[str]:
    """Returns none if the earlier function does not fit the release."""
    red = [test for test in outcome.red if test not in baseline.red]
    mismatches = set(MISMATCH.findall(outcome.output)) - set(MISMATCH.findall(baseline.output))
    unloaded = any(test.endswith(".py") for test in red)
    does_not_fit = mismatches or unloaded
    return [] if does_not_fit or len(red) > MOST_RED_TESTS else red


def is_old(toolchain: Toolchain, test: str, new: Path, old: Path) -> bool:
    """The earlier release passed a test in an unchanged file. If its function now fails that test, the code round it is the cause."""
    path, _ = toolchain.declaration(new, test) or ("", "")
    return is_unchanged(path, new, old)


def held_back(toolchain: Toolchain, root: Path, red: list[str]) -> list[str] | None:
    """Returns the tests to keep out of the project, or None if the first does not fail alone."""
    others = [test for test in red[1:] if toolchain.declaration(root, test)]
    if others and fails_without(toolchain, root, red[0], others):
        return others
    return [] if fails_without(toolchain, root, red[0], []) else None


def fails_without(toolchain: Toolchain, root: Path, goal: str, others: list[str]) -> bool:
    """Reports whether the goal still fails, and its file still loads, without the others."""
    hidden = root.parent / "hidden"
    try:
        real.hold_back(toolchain, others, root, hidden)
        return goal in run_tests(toolchain, toolchain.alone(root, goal), root).red
    except (SyntaxError, TypeError):  # a class is left empty, or one test was inside another
        return False
    finally:
        if hidden.exists():
            shutil.copytree(hidden, root, dirs_exist_ok=True, copy_function=shutil.copyfile)
            shutil.rmtree(hidden)


def mine_release(s: Subject, release: str, earlier: str, work: Path, goals: set[str]) -> Iterator[real.Row]:
    toolchain = TOOLCHAINS[s.registry]
    root = work / "project"
    new, old = (packages.source(s.registry, s.name, version) for version in (release, earlier))
    candidates = list(changed_functions(toolchain, new, old))
    command = likely_tests(toolchain, new, old) if 0 < len(candidates) <= MOST_CHANGED_FUNCTIONS else None
    if not command:
        return
    shutil.rmtree(root, ignore_errors=True)
    toolchain.make(s, release, root)
    baseline = run_tests(toolchain, command, root)
    print(f"{s.name} {release}: {len(candidates)} functions")
    # Only pytest's red tests can be told apart when a patch is judged.
    has_known_failures = toolchain.runner == "pytest" and baseline.red
    if not baseline.green and not has_known_failures:
        print(f"  the release is not green:\n{baseline.output[-400:]}")
        return
    for start in range(0, len(candidates), GROUP):
        group = candidates[start : start + GROUP]
        # Most changes turn no test red, and one run can show that for several.
        if len(group) > 2:
            with put_back(root, group):
                outcome = run_tests(toolchain, command, root)
            if (outcome.green, outcome.red) == (baseline.green, baseline.red):
                continue
        for change in group:
            with put_back(root, [change]):
                red = newly_red(baseline, run_tests(toolchain, command, root))
                if not red or red[0] in goals:
                    continue
                others = None if is_old(toolchain, red[0], new, old) else held_back(toolchain, root, red)
            if others is not None:
                goals.add(red[0])
                yield real.Row(s.half, s.registry, s.name, release, earlier, change.path, change.earlier.name, red[0], " | ".join(others))


def mine(s: Subject, known: list[real.Row]) -> Iterator[real.Row]:
    """Starts below the oldest release that the list has."""
    releases = s.releases.split()
    start = max((releases.index(row.earlier) for row in known), default=0)
    goals = {row.goal for row in known}
    with temporary(PACKAGES) as work:
        for release, earlier in pairwise(releases[start:]):
            yield from islice(mine_release(s, release, earlier, work, goals), MOST_OF_A_RELEASE)
