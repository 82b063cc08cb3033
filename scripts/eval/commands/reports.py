"""Have agent fix real faults from a one-sentence report, with the test that shows them taken away.

With no host, a scripted model replies with the maintainers' test and then with their
function. A fix is right if that test, put back, passes once it is applied. The reports
are model-written.
"""

import argparse
import dataclasses
import shutil
import sys
import textwrap
from pathlib import Path

import product
from cases.case import Case
from cases.functions import functions, lines_of, replace
from cases.projects import TOOLCHAINS
from files import REAL_FAULTS
from model import code_block
from process import run_tests
from product import Product
from terminal import add_names, pick, print_header, print_row

REPORTS = {
    "tune/py-humanize-4.12.3-naturalsize": 'naturalsize(1.0) gives "1.0 Byte", and should give "1 Byte".',
    "tune/py-mistune-3.1.1-render_toc_ul":
        "render_toc_ul() of an empty iterator gives broken list markup, and should give an empty string.",
    "tune/py-more-itertools-10.4.0-seekable.relative_seek":
        "On a seekable, a second relative_seek(-1) in a row should go one more step back, but it stays where it is.",
    "tune/js-shell-quote-1.8.2-module.exports": "quote(['-x', '', 'y']) loses the empty argument; it should give -x '' y.",
    "tune/go-semver-3.3.0-Version.Equal": "Version.Equal panics when it is given nil, and should return false.",
    "tune/rs-strsim-0.9.3-generic_jaro": 'jaro("a", "a") gives 0.0, and should give 1.0.',
    "report/py-jinja2-3.1.3-do_xmlattr":
        """The xmlattr filter accepts a key such as 'a b', and should raise ValueError("Spaces are not allowed").""",
    "report/py-marshmallow-3.22.0-Schema.__init__": "A Schema whose Meta has many = True refuses a list in load(), and should load it.",
    "report/py-packaging-24.2-Marker.evaluate":
        'Marker.evaluate({"python_full_version": "3.11.1+"}) raises InvalidVersion, and should compare that version.',
    "report/js-fastq-1.17.1-resume": "resume() of a paused queue with no tasks never calls drain, and should call it.",
    "report/go-shellwords-1.0.10-shellRun": 'shellRun("pwd", "") fails when SHELL is not set, and should use /bin/sh.',
    "report/rs-textwrap-0.16.0-refill": r'refill("foo\nbar\n") with LineEnding::CRLF ends in "\n", and should end in "\r\n".',
}


def add_options(parser: argparse.ArgumentParser) -> None:
    product.add_options(parser)
    parser.add_argument("--host", metavar="HOST:PORT", help="the Ollama server (default: a scripted model)")
    parser.add_argument("--model", metavar="NAME")
    add_names(parser, "HALF/CASE")


def main(options: argparse.Namespace) -> None:
    print_header("case", "a test is kept", "verdict", "engine", "right", "seconds")
    with product.open_build(options) as build:
        for name, report in pick(REPORTS, options.names).items():
            case = Case.load(REAL_FAULTS / name)
            with case.copy() as root:
                print_row(name, *measure(case, report, Product(build, root, root.parent), options))


def measure(case: Case, report: str, agent: Product, options: argparse.Namespace) -> list[str]:
    test_path, test = take_test_away(case, agent.root)
    if options.host:
        model = ["--model", options.model] if options.model else []
        run = agent.agent("fix", "--bug", report, "--host", options.host, *model)
    else:
        run = agent.fix_by_script([code_block(textwrap.dedent(code)) for code in (test, case.real.right_text)], "--bug", report)
    print(run.exit.output + agent.approve("--patch").stdout, file=sys.stderr)
    kept = "yes" if run.steps("test") else "no"
    right = "yes" if run.verdict == "passes" and is_right(case, agent, test_path) else "no"
    return [kept, run.verdict or "none", run.result.get("engine") or "", right, f"{run.exit.seconds:.0f}"]


def take_test_away(case: Case, root: Path) -> tuple[str, str]:
    """Returns the test's file, and its text."""
    toolchain = next(t for t in TOOLCHAINS.values() if t.runner == case.runner)
    in_faulty_file = (case.real.path, case.real.goal.rpartition("::")[2])  # where a Rust test may lie
    path, name = toolchain.declaration(root, case.real.goal) or in_faulty_file
    test = functions(root / path)[name]
    above = lines_of((root / path).read_text())[test.first - 2]
    if above.strip().startswith("#["):  # An attribute belongs to the test.
        test = dataclasses.replace(test, first=test.first - 1, text=above + test.text)
    replace(root / path, test, "")
    return path, test.text


def is_right(case: Case, agent: Product, test_path: str) -> bool:
    """Applies the fix, puts the maintainers' test back in place of the new one, and runs it."""
    agent.approve("--approve")
    real = case.real
    test_file = agent.root / test_path
    fixed = functions(agent.root / real.path).get(real.function)
    shutil.copyfile(case.project / test_path, test_file)
    if test_path == real.path and fixed:  # Putting the test back has undone the fix.
        replace(test_file, functions(test_file)[real.function], fixed.text)
    return run_tests(real.goal_command, agent.root).ok
