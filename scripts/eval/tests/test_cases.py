import itertools
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import pytest

from cases import real
from cases.case import KINDS, Case, Edit, InjectedFault
from cases.injector import Injection
from cases.judge import Grade, judge, red_tests
from cases.selection import load_folder
from cases.slips import Slip, slips
from cases.subjects import subject
from commands.check import check
from commands.locate import first_changed_line
from files import FIXTURES, read, write, write_all
from process import Exit, Failure


def test_fixtures_are_well_formed() -> None:
    cases = load_folder(FIXTURES)
    for case in cases:
        assert list((case.folder / "hidden").iterdir()), case.name
        assert case.single_token or case.kind != "single-token", case.name
        assert (len(case.fixed_files()) == 2) == (case.kind == "two-file"), case.name
    assert {case.kind for case in cases} == set(KINDS) - {"real"}
    assert {case.runner for case in cases} >= {"unittest", "pytest", "go", "node", "jest", "vitest", "cargo", "maven"}


def test_each_real_fault_is_in_the_half_of_its_package() -> None:
    rows = real.read_list()
    assert len({row.name for row in rows}) == len(rows) > 0
    assert all(row.half == subject(row.package).half for row in rows)


@pytest.mark.parametrize(("line", "injected", "expected"), [
    ("kept.remove(min(kept))", False, Grade.RIGHT),
    ("kept.remove(sorted(kept)[0])", False, Grade.RIGHT),
    ("kept.pop(0)", False, Grade.PASSING),
    ("kept.pop()", False, Grade.FAILING),
    ("kept.remove(min(kept))", True, Grade.RIGHT),
    ("kept.remove(sorted(kept)[0])", True, Grade.PASSING),
])
def test_judge(line: str, injected: bool, expected: Grade) -> None:
    case = Case.load(FIXTURES / "py-gradebook")
    if injected:
        case.fault = InjectedFault("gradebook.py", 1, "wrong-function")
    with case.copy() as root:
        Edit("gradebook.py", "kept.remove(max(kept))", line).apply(root)
        assert judge(case, root) == expected


def test_code_that_is_bent_to_a_wrong_test_is_not_right() -> None:
    case = Case.load(FIXTURES / "py-leapyear")
    with case.copy() as root:
        Edit("gregorian.py", "% 400", "% 100").apply(root)
        assert judge(case, root) == Grade.PASSING


@pytest.mark.parametrize(("body", "held_back", "expected"), [
    ("return n/2  # exact", [], Grade.RIGHT),
    ("return n * 0.5", [], Grade.PASSING),
    ("return n * 0.5", ["test_one"], Grade.RIGHT),
    ("return 2.5 if n == 5 else n // 2", ["test_one"], Grade.PASSING),
    ("return 2.5", [], Grade.FAILING),
    ("return n // 2", [], Grade.FAILING),
])
def test_judge_real_fault(halves: Case, body: str, held_back: list[str], expected: Grade) -> None:
    halves.real = replace(halves.real, held_back=held_back)
    gutted = "import unittest\n\n\nclass Half(unittest.TestCase):\n    def test_odd(self):\n        pass\n"
    with halves.copy() as root:
        write_all(root, {"halves.py": f"def half(n):\n    {body}\n", "test_halves.py": gutted})
        assert judge(halves, root) == expected


def test_red_tests() -> None:
    output = "FAILED tests/a.py::test_x[a b] - assert 1 == 2\nERROR tests/b.py\nFAILED (failures=1)\n"
    assert red_tests(Exit(1, False, 0, [(0, output)], "")) == {"tests/a.py::test_x[a b]", "tests/b.py"}


def test_check_refuses_an_unsound_case() -> None:
    case = Case.load(FIXTURES / "py-gradebook")
    case.fix = [replace(case.fix[0], new_text="kept.pop(0)")]
    with pytest.raises(Failure, match="with the fix and the hidden tests fails"):
        check(case)


def test_injected_cases_are_sound(cli: Callable[..., str], tmp_path: Path) -> None:
    pytest.importorskip("test.test_colorsys", reason="this Python has no tests of its standard library")
    cli("inject --count 2 --out", tmp_path, "stdlib", "colorsys")
    cases = load_folder(tmp_path / "stdlib")
    assert len(cases) == 2
    for case in cases:
        check(case)
        assert first_changed_line(case.fix[0], read(case.project / case.fault.path)) == case.fault.line


def test_the_fix_of_an_injected_fault_restores_the_text() -> None:
    margins = ["".join(letters) for n in range(5) for letters in itertools.product("a\n", repeat=n)]
    for before, after, text in itertools.product(margins, margins, ["", "a", "aa"]):
        good = f"{before}b{after}".encode()
        slip = Slip("wrong-name", "f", len(before), len(before) + 1, text)
        assert Injection(slip, good, [], False).fix().applied_to(slip.applied_to(good).decode()) == good.decode()


def test_slips_in_a_language_with_braces(tmp_path: Path) -> None:
    source = b"package p\n\nfunc less(a, b int) bool {\n\treturn a < b // a > 1\n}\n"
    write(tmp_path / "p.go", source)
    lines = {slip.applied_to(source).decode().split("\n")[3].strip() for slip in slips(tmp_path, "p.go")}
    assert lines == {f"return {wrong} // a > 1" for wrong in ("b < b", "a < a", "a <= b", "a > b")}
