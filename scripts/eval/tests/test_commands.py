from collections.abc import Callable
from pathlib import Path

import pytest

from cases.case import Case, Edit
from cases.judge import Grade
from commands.locate import first_suspect, shows_line
from commands.run import shows_a_fault
from engines import OTHERS_FAIL
from files import FIXTURES
from model import NAME, ScriptedModel, code_block
from process import Clock, run
from product import Build, Product, Run
from scores import Score, print_table


@pytest.mark.parametrize(("line", "complaint"), [
    ("", "usage:"),
    ("run --engines magic", "unknown name 'magic'"),
    ("run search", "unrecognized arguments"),
    ("run --timeout 5", "not a time"),
    ("run --engines model --name roman", "give --host and --model"),
    ("inject cobol", "invalid choice"),
    ("list --first all", "invalid int value"),
    ("table --results nowhere", "no selected case has a result"),
    ("oracle --name roman", "only a real fault"),
    ("check --cases nowhere", "correct --cases"),
    ("check --kind x", "no case"),
    ("locate --name (", "--name:"),
    ("verdicts left-pad", "choose from marshmallow"),
])
def test_bad_command_lines(cli: Callable[..., str], line: str, complaint: str) -> None:
    assert complaint in cli(line, succeeds=False)


@pytest.mark.parametrize(("line", "expected"), [
    ("run", "| search | **all** | 1 | 1 | 0 | 0 | 0 | 0 |"),
    ("run --limit 0s", "0 of 1 selected cases ran"),
    ("locate", "| python | 1 | 1 (100%) | 1 (100%) |"),
])
def test_a_fixture(cli: Callable[..., str], binaries: Path, line: str, expected: str) -> None:
    assert expected in cli(line, "--name", "py-gradebook", "--bin", binaries)


def test_a_real_fault(cli: Callable[..., str], binaries: Path, halves: Case) -> None:
    cases = ["--cases", halves.folder.parent]
    assert "ok    halves" in cli("check", *cases)
    assert "| **all** | 1 | 1 (100%) | 1 (100%) |" in cli("locate", *cases, "--bin", binaries)
    assert "passes in 1 of 1" in cli("oracle", *cases, "--bin", binaries)


def test_results_and_replies_are_kept(cli: Callable[..., str], binaries: Path, halves: Case, tmp_path: Path) -> None:
    cases = ["--cases", halves.folder.parent]
    results = ["--results", tmp_path / "results"]
    row = "| model | **all** | 1 | 1 | 0 | 0 | 0 | 0 |"
    with ScriptedModel([code_block(halves.real.right_text)]) as server:
        line = ["run --engines model", *cases, "--bin", binaries, "--host", server.url, "--model", NAME, "--replies", tmp_path]
        assert row in cli(*line, *results)
        assert "(1 cached)" in cli(*line)
        assert "(0 cached)" in cli(*line, *results)
        assert "another --results" in cli(*line, *results, "--timeout", "9m", succeeds=False)
    assert row in cli("table", *cases, *results)
    assert len(Run(None, [], server.requests).chats) == 1


def test_the_scripted_model_proposes_edits(binaries: Path, halves: Case) -> None:
    with halves.copy() as root:
        agent = Product(Build(binaries, "", [], timeout=600), root, root.parent)
        assert agent.fix_by_script([[Edit("halves.py", "//", "/")]], "--max-steps", "1").verdict == "passes"


def test_a_program_is_interrupted_when_its_time_is_up(tmp_path: Path) -> None:
    done = run(["sleep", "3600"], tmp_path, Clock(0))
    assert done.timed_out
    assert not done.ok


@pytest.mark.parametrize(("text", "expected"), [
    ("func b() {\n\ty++\n\n\treturn nil\n}\n", True),
    ("```\ny++\nreturn nil\n```", True),
    ("at b.go:9\n  return nil\nerror", False),
    ("func a() {\n\tx++\n\treturn nil\n}\n", False),
    ("func b() {\n\ty++\n...\nreturn nil\n}", False),
    ("", False),
])
def test_shows_line(text: str, expected: bool) -> None:
    source = "func a() {\n\tx++\n\treturn nil\n}\n\nfunc b() {\n\ty++\n\n\treturn nil\n}\n"
    assert shows_line(text, source, 9) == expected


def test_first_suspect() -> None:
    events = [
        {"kind": "tests", "text": "t.py:1-2"},
        {"kind": "read", "text": "src/a b.py:10-14, c.py:1-3, and 2 more"},
        {"kind": "read", "text": "d.py:5-6"},
    ]
    assert first_suspect(Run(None, events)) == ("src/a b.py", range(10, 15))


def test_table(capsys: pytest.CaptureFixture) -> None:
    case = Case(FIXTURES / "any", "python", "unittest", "one-line", "", [], [])
    scores = [
        Score(case, "search", Grade.RIGHT, seconds=1),
        Score(case, "loop", Grade.PASSING, calls=3, prompt_tokens=100, reply_tokens=20),
        Score(case, "search", Grade.UNFIXED, seconds=2),
        Score(case, "loop", Grade.FAILING, calls=4, prompt_tokens=80),
    ]
    print_table(["search", "loop"], scores, 5)
    table = capsys.readouterr().out
    assert "| search | one-line | 2 | 1 | 0 | 0 | 1 | 0 | 0.0 | 0 | 1.5 |" in table
    assert "| loop | **all** | 2 | 0 | 1 | 1 | 0 | 0 | 3.5 | 100 | 0.0 |" in table
    assert "2 of 5 selected cases ran" in table
    assert not any(map(shows_a_fault, scores))
    assert shows_a_fault(Score(case, "search", Grade.FAILING, "verdict passes"))
    assert not shows_a_fault(Score(case, "search", Grade.FAILING, "verdict passes" + OTHERS_FAIL))
