#!/usr/bin/env python3
"""Has agent fix real faults from a one-sentence report, with the test that shows them taken away.

usage: scripts/real/reports.py [--host HOST --model MODEL] [--minutes N] [HALF/CASE...]

With no host, a scripted model replies with the maintainers' test and then with their
function. A fix is right if that test, put back, passes once it is applied. The reports
are model-written. Run cases.py first.
"""

import argparse
import json
import shutil
import signal
import subprocess
import sys
import tempfile
import textwrap
import time
from pathlib import Path

sys.dont_write_bytecode = True
import packages  # noqa: E402
import projects  # noqa: E402
from functions import functions, replace  # noqa: E402
from product import Product, ScriptedModel, build  # noqa: E402

CASES = packages.CACHE.parent / "countersign-cases"
REPORTS = {
    "tune/py-humanize-4.12.3-naturalsize": 'naturalsize(1.0) gives "1.0 Byte", and should give "1 Byte".',
    "tune/py-mistune-3.1.1-render_toc_ul": "render_toc_ul() of an empty iterator gives broken list markup, and should give an empty string.",
    "tune/py-more-itertools-10.4.0-seekable.relative_seek": "On a seekable, a second relative_seek(-1) in a row should go one more step back, but it stays where it is.",
    "tune/js-shell-quote-1.8.2-module.exports": "quote(['-x', '', 'y']) loses the empty argument; it should give -x '' y.",
    "tune/go-semver-3.3.0-Version.Equal": "Version.Equal panics when it is given nil, and should return false.",
    "tune/rs-strsim-0.9.3-generic_jaro": 'jaro("a", "a") gives 0.0, and should give 1.0.',
    "report/py-jinja2-3.1.3-do_xmlattr": """The xmlattr filter accepts a key such as 'a b', and should raise ValueError("Spaces are not allowed").""",
    "report/py-marshmallow-3.22.0-Schema.__init__": "A Schema whose Meta has many = True refuses a list in load(), and should load it.",
    "report/py-packaging-24.2-Marker.evaluate": 'Marker.evaluate({"python_full_version": "3.11.1+"}) raises InvalidVersion, and should compare that version.',
    "report/js-fastq-1.17.1-resume": "resume() of a paused queue with no tasks never calls drain, and should call it.",
    "report/go-shellwords-1.0.10-shellRun": 'shellRun("pwd", "") fails when SHELL is not set, and should use /bin/sh.',
    "report/rs-textwrap-0.16.0-refill": r'refill("foo\nbar\n") with LineEnding::CRLF ends in "\n", and should end in "\r\n".',
}


def take_test_away(case: dict, root: Path) -> tuple[str, str]:
    """Returns the test's file, and its text."""
    toolchain = next(t for t in projects.TOOLCHAINS.values() if t.language == case["language"])
    goal = case["real"]["goal"]
    # A Rust test may lie in the faulty file.
    path, name = toolchain.declaration(root, goal) or (case["real"]["path"], goal.rpartition("::")[2])
    test = functions(root / path)[name]
    lines = (root / path).read_text().splitlines(keepends=True)
    # An attribute on the line above belongs to the test.
    if lines[test.first - 2].strip().startswith("#["):
        test = type(test)(name, test.first - 1, test.last, lines[test.first - 2] + test.text, test.suffix)
    replace(root / path, test, "")
    return path, test.text


def fix(product: Product, report: str, server: list[str], minutes: float) -> list[dict]:
    argv = [product.binaries / "agent", "fix", "--json", "--bug", report, *server]
    with subprocess.Popen(argv, cwd=product.root, env=product.env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as agent:
        try:
            output, _ = agent.communicate(timeout=60 * minutes)
        except subprocess.TimeoutExpired:
            agent.send_signal(signal.SIGINT)
            output, _ = agent.communicate()
    return [json.loads(line) for line in output.splitlines()]


def is_right(product: Product, case: dict, source: Path, test_path: str) -> bool:
    """Applies the fix without its test, beside the maintainers' own."""
    product.run("approve", "--approve")
    real, root = case["real"], product.root
    fixed = functions(root / real["path"]).get(real["function"])
    shutil.copyfile(source / test_path, root / test_path)
    if test_path == real["path"] and fixed:
        replace(root / test_path, functions(root / test_path)[real["function"]], fixed.text)
    return subprocess.run(real["goal_command"], cwd=root, capture_output=True).returncode == 0


def measure(name: str, binaries: Path, work: Path, options: argparse.Namespace) -> str:
    case = json.loads((CASES / name / "case.json").read_text())
    root = Path(shutil.copytree(CASES / name / "project", work / "project", symlinks=True))
    test_path, test = take_test_away(case, root)
    server = ["--host", options.host, "--model", options.model]
    if not options.host:
        replies = [f"```\n{textwrap.dedent(code)}```" for code in (test, case["real"]["right_text"])]
        server = ["--engine", "model", "--host", f"127.0.0.1:{ScriptedModel(replies).server_address[1]}"]
    product, start = Product(binaries, root, work / "home"), time.monotonic()
    events = fix(product, REPORTS[name], server, options.minutes)
    seconds, result = time.monotonic() - start, events[-1]
    for event in events:
        print(" ", event.get("kind", event["event"]), event.get("text", event.get("error", "")), file=sys.stderr)
    print(product.run("approve", "--patch").stdout, file=sys.stderr)
    shown = any(event.get("kind") == "test" for event in events)
    right = result["verdict"] == "passes" and is_right(product, case, CASES / name / "project", test_path)
    return f"| {name} | {'yes' if shown else 'no'} | {result['verdict'] or 'none'} | {result['engine'] or ''} | {'yes' if right else 'no'} | {seconds:.0f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--host")
    parser.add_argument("--model")
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("names", nargs="*", metavar="HALF/CASE")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as top:
        binaries = build(Path(top))
        print("| case | a test is kept | verdict | engine | right | seconds |\n|---|---|---|---|---|--:|")
        for name in options.names or REPORTS:
            with tempfile.TemporaryDirectory() as work:
                print(measure(name, binaries, Path(work), options), flush=True)


if __name__ == "__main__":
    main()
