"""The ways to ask for a repair: agent's engines, and aider as the peer."""

import argparse
import json
import shlex
from dataclasses import dataclass
from pathlib import Path

import process
from cases.case import Case
from cases.judge import TEST_FILE, Grade
from files import CACHE, DEPENDENCY_FOLDERS, own_files, write_all
from process import Clock, Exit, git
from product import Product, Run

SEARCH = "search"
AIDER = "aider"
AGENT_ARGUMENTS = {
    SEARCH: ["fix", "--engine", "search"],
    "model": ["fix", "--engine", "model"],
    "model-code": ["fix", "--engine", "model"],
    "model-tools": ["fix", "--engine", "model"],
    "auto": ["fix", "--engine", "auto"],
    "loop": ["fix the failing test"],
}
AGENT_CONFIG = {"model-code": "form: code\n", "model-tools": "form: tools\n"}
NAMES = [*AGENT_ARGUMENTS, AIDER]

OTHERS_FAIL = ", with other tests failing"  # ends the note of a proposal that says so
VERDICT_RANKS = {"no-change": 1, "improves": 2, "passes": 3}

AIDER_TASK = "This test fails. Find the cause and fix the code. Do not change the tests."
AIDER_SWITCHES = (
    "--auto-test --yes-always --no-auto-commits --no-gitignore --no-pretty --no-fancy-input --no-suggest-shell-commands "
    "--no-analytics --no-check-update --no-show-release-notes --no-show-model-warnings --no-detect-urls"
)
SMALL_SOURCE = 12_000  # A user would hand aider this many bytes of code whole.


@dataclass(frozen=True)
class Repair:
    """How a system's run ended. With no grade, the project has a patch in it that is still to be judged."""

    exit: Exit
    grade: Grade | None
    note: str = ""
    patch: str = ""


def repair_by_agent(product: Product, case: Case, args: list[str], clock: Clock) -> Repair:
    """Lets agent propose, and approve apply."""
    run = product.agent(*args, *case.goal_flags(), clock=clock)
    outcome = run.result.get("outcome", "")
    if outcome == "test-is-wrong" and case.kind == "wrong-test":
        return Repair(run.exit, Grade.RIGHT, outcome)
    if run.result.get("proposal"):
        return apply(product, run, run.result["proposal"], run.verdict)
    if run.exit.timed_out:
        if pending := json.loads(product.approve("list", "--json").stdout or "[]"):
            best = max(pending, key=lambda entry: VERDICT_RANKS.get(entry["verdict"], 0))
            return apply(product, run, best["id"], best["verdict"])
    elif outcome in ("", "error", "nothing-fails"):
        return Repair(run.exit, Grade.ERROR, f"{outcome} {run.exit.complaint}")
    return Repair(run.exit, Grade.UNFIXED, outcome)


def apply(product: Product, run: Run, proposal: str, verdict: str) -> Repair:
    patch = product.approve(proposal, "--patch").stdout
    applied = product.approve(proposal, "--approve")
    if not applied.ok:
        return Repair(run.exit, Grade.ERROR, "approve refused " + applied.complaint, patch)
    note = f"verdict {verdict}{OTHERS_FAIL if run.says_other_tests_fail() else ''}"
    # The judge goes by exit codes, which cannot show that tests were dropped.
    return Repair(run.exit, Grade.FAILING if verdict == "drops-tests" else None, note, patch)


def add_aider_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--aider", type=Path, default=CACHE / "countersign-aider/bin/aider", metavar="PROGRAM")
    parser.add_argument("--aider-flags", type=str.split, default=[], metavar="FLAGS", help="more flags for aider, with spaces between")
    parser.add_argument("--aider-context", type=int, default=32768, metavar="TOKENS", help="the model's context for aider")


def repair_by_aider(options: argparse.Namespace, case: Case, root: Path, host: str, clock: Clock) -> Repair:
    """Aider edits the project itself, and runs its tests with no sandbox."""
    model = "ollama_chat/" + options.model
    context = options.aider_context
    settings = root.parent
    write_all(settings, {
        # Left to itself, aider sets a new context for each request, and the model is loaded again.
        "model.yml": f"- name: {model}\n  use_repo_map: true\n  extra_params:\n    num_ctx: {context}\n",
        "model.json": json.dumps({model: {"max_input_tokens": context, "litellm_provider": "ollama", "mode": "chat"}}),
        # The test's output does not go in the message, where it would bring in every file that it names.
        "commands": "/test\n",
    })
    # Aider maps only what git tracks.
    git(root, "init")
    write_all(root, {".git/info/exclude": "\n".join([*DEPENDENCY_FOLDERS, ".aider*", "__pycache__"])})
    git(root, "add", "--all")
    git(root, "commit", "--message", "Start")
    argv = [
        options.aider.absolute(), "--model", model, "--message", AIDER_TASK, "--load", settings / "commands",
        "--test-cmd", shlex.join(case.real.goal_command if case.real else case.command),
        "--model-settings-file", settings / "model.yml", "--model-metadata-file", settings / "model.json",
        "--max-chat-history-tokens", str(context),  # Summaries of the chat would take the model's time from the fix.
        "--map-tokens", "1024",  # Its map would grow with the context, which is there for whole files.
        *AIDER_SWITCHES.split(), *options.aider_flags, *files_for_aider(case),
    ]
    done = process.run(argv, root, clock, aider_environment(host))
    if patch := git(root, "diff"):
        return Repair(done, None, patch=patch)
    if done.ok or done.timed_out:
        return Repair(done, Grade.UNFIXED)
    return Repair(done, Grade.ERROR, done.complaint)


def aider_environment(host: str) -> dict[str, str]:
    """Sends all but loopback to the proxy, which refuses it."""
    web = {"HTTP_PROXY": host, "HTTPS_PROXY": host, "ALL_PROXY": host, "NO_PROXY": "127.0.0.1"}
    own = {"OLLAMA_API_BASE": host, "LITELLM_LOCAL_MODEL_COST_MAP": "True", "BROWSER": "true", "PYTHONHASHSEED": "0"}
    return process.TEST_ENV | own | web | {name.lower(): value for name, value in web.items()}


def files_for_aider(case: Case) -> list[str]:
    """Names all the code of a small project, which says nothing of where the fault is. In a larger one, aider has its map."""
    paths = [path for path in own_files(case.project) if Path(path).suffix == Path(case.fix[0].path).suffix]
    if sum((case.project / path).stat().st_size for path in paths) > SMALL_SOURCE:
        return []
    return [word for path in paths for word in ("--read" if TEST_FILE.search(path) else "--file", path)]
