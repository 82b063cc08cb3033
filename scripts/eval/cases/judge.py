"""Grades a copy of a case's project that has a patch in it."""

import re
import shutil
from enum import StrEnum
from pathlib import Path

from cases.case import Case
from files import own_files, read, write, write_all
from process import SUITE_LIMIT, Exit, run_tests

# A test, or its runner's config.
TEST_FILE = re.compile(r"(^|/)(tests?/|test_|conftest\.py$|package\.json$|pyproject\.toml$)|[._]test\.\w+$")
PYTEST_FAILURE = re.compile(r"^(?:FAILED|ERROR) (\S+\.py.*?)(?: - .*)?$", re.MULTILINE)
PYTHON_PROSE = re.compile(r'^\s*r?""".*?"""|(?:^|\s)#[^\n]*', re.MULTILINE | re.DOTALL)
BRACED_PROSE = re.compile(r"^\s*/\*.*?\*/|(?:^|\s)//[^\n]*", re.MULTILINE | re.DOTALL)
OPTIONAL_PUNCTUATION = re.compile(r";|,(?=[)\]}])")


class Grade(StrEnum):
    RIGHT = "right"
    PASSING = "merely passing"
    FAILING = "fails tests"
    UNFIXED = "unfixed"
    ERROR = "error"


def judge(case: Case, root: Path) -> Grade:
    restore_tests(case, root)
    if case.real:
        return judge_real(case, root)
    if case.fault:
        return judge_injected(case, root)
    return judge_fixture(case, root)


def restore_tests(case: Case, root: Path) -> None:
    """Not every system leaves the tests alone. A test that is part of the fault stays as it was patched."""
    faulty = {edit.path for edit in case.fix}
    for path in own_files(case.project):
        if TEST_FILE.search(path) and path not in faulty:
            write(root / path, (case.project / path).read_bytes())


def add_hidden_tests(case: Case, root: Path) -> None:
    shutil.copytree(case.folder / "hidden", root, dirs_exist_ok=True, copy_function=shutil.copy)


def judge_fixture(case: Case, root: Path) -> Grade:
    if not run_tests(case.command, root).ok:
        return Grade.FAILING
    if case.kind == "wrong-test":
        return Grade.PASSING
    add_hidden_tests(case, root)
    return Grade.RIGHT if run_tests(case.command, root).ok else Grade.PASSING


def judge_injected(case: Case, root: Path) -> Grade:
    if is_restored(case, root):
        return Grade.RIGHT
    return Grade.PASSING if is_no_worse_than_release(case, root) else Grade.FAILING


def judge_real(case: Case, root: Path) -> Grade:
    if not run_tests(case.real.goal_command, root).ok or not is_no_worse_than_release(case, root):
        return Grade.FAILING
    if case.real.held_back:
        add_hidden_tests(case, root)
        is_right = is_no_worse_than_release(case, root)
    else:
        path = case.real.path
        is_right = bare_code(path, read(root / path)) == bare_code(path, case.fixed_files()[path])
    return Grade.RIGHT if is_right else Grade.PASSING


def is_restored(case: Case, root: Path) -> bool:
    """Returns whether every file is as it was before the fault went in."""
    originals = {path: (case.project / path).read_bytes() for path in own_files(case.project)}
    originals |= {path: text.encode() for path, text in case.fixed_files().items()}
    return all((root / path).exists() and (root / path).read_bytes() == content for path, content in originals.items())


def is_no_worse_than_release(case: Case, root: Path) -> bool:
    """Runs the whole suite, twice if need be. Under pytest, a test is excused if it passes once, or is red in the release too."""
    first = run_tests(case.command, root, SUITE_LIMIT)
    if first.ok or first.timed_out:
        return first.ok
    second = run_tests(case.command, root, SUITE_LIMIT)
    if second.ok:
        return True
    if not red_tests(first) or not red_tests(second):
        return False
    with case.copy() as release:
        write_all(release, case.fixed_files())
        excused = red_tests(run_tests(case.command, release, SUITE_LIMIT))
    return red_tests(first) & red_tests(second) <= excused


def red_tests(run: Exit) -> set[str]:
    return set() if run.timed_out else set(PYTEST_FAILURE.findall(run.stdout))


def bare_code(path: str, source: str) -> str:
    """Returns source without its comments, docstrings, spacing and choice of quotes."""
    prose = PYTHON_PROSE if path.endswith(".py") else BRACED_PROSE
    code = "".join(prose.sub("", source).split())
    return OPTIONAL_PUNCTUATION.sub("", code).replace("'", '"')
