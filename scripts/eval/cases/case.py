"""A case is a folder with a broken project and its fix. The README has the layout."""

import fcntl
import hashlib
import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from files import copy_tree, read, temporary, write, write_json
from process import Failure, run_tests

KINDS = ["single-token", "one-line", "distant", "missing-logic", "two-file", "wrong-test", "real"]


def occurs_once(part: str, text: str) -> bool:
    """Unlike str.count, this sees occurrences that overlap."""
    return 0 <= text.find(part) == text.rfind(part)


@dataclass(frozen=True)
class Edit:
    """Replaces text that occurs once in a file."""

    path: str
    old_text: str
    new_text: str

    def applied_to(self, text: str) -> str:
        if not occurs_once(self.old_text, text):
            raise Failure(f"{self.old_text!r} must occur exactly once in {self.path}")
        return text.replace(self.old_text, self.new_text)

    def apply(self, root: Path) -> None:
        write(root / self.path, self.applied_to(read(root / self.path)))

    def reverse(self) -> "Edit":
        return Edit(self.path, self.new_text, self.old_text)


@dataclass(frozen=True)
class InjectedFault:
    path: str
    line: int
    kind: str
    goal: str = ""  # a test that the fault turns red, if others are red without it


@dataclass(frozen=True)
class RealFault:
    """A function as an earlier release of its package had it."""

    goal: str
    goal_command: list[str]
    nearby_command: list[str]
    path: str
    function: str
    first_line: int
    last_line: int
    changed_lines: list[int]
    right_text: str
    held_back: list[str]


@dataclass
class Case:
    folder: Path
    language: str
    runner: str
    kind: str
    summary: str
    command: list[str]
    fix: list[Edit]
    single_token: bool = False
    fault: InjectedFault | None = None
    real: RealFault | None = None

    @staticmethod
    def load(folder: Path) -> "Case":
        try:
            keys = json.loads(read(folder / "case.json"))
            keys["fix"] = [Edit(**edit) for edit in keys["fix"]]
            if "fault" in keys:
                keys["fault"] = InjectedFault(**keys["fault"])
            if "real" in keys:
                keys["real"] = RealFault(**keys["real"])
            case = Case(folder, **keys)
            case.validate()
        except (Failure, KeyError, TypeError, ValueError) as error:
            raise Failure(f"{folder / 'case.json'} is wrong: {error}") from error
        return case

    def validate(self) -> None:
        if self.kind not in KINDS:
            raise Failure(f"unknown kind {self.kind!r}: use one of {', '.join(KINDS)}")
        if (self.kind == "real") != bool(self.real):
            raise Failure("the kind real and the key real go together")
        if not self.command or not self.fixed_files():
            raise Failure("it needs a command and a fix")

    def save(self) -> None:
        keys = {key: value for key, value in asdict(self).items() if value}
        del keys["folder"]
        write_json(self.folder / "case.json", keys)

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def name_hash(self) -> str:
        return hashlib.sha256(self.name.encode()).hexdigest()

    @property
    def project(self) -> Path:
        return self.folder / "project"

    def goal_flags(self) -> list[str]:
        fault = self.real or self.fault
        return ["--test", fault.goal] if fault and fault.goal else []

    def fixed_files(self) -> dict[str, str]:
        """Returns the text that each file of the fix has afterwards, by path."""
        texts = {edit.path: read(self.project / edit.path) for edit in self.fix}
        for edit in self.fix:
            texts[edit.path] = edit.applied_to(texts[edit.path])
        return texts

    def why_it_cannot_run(self) -> str | None:
        program = self.command[0]
        if (self.project / program).exists():  # The case has its own environment.
            return None
        if not shutil.which(program):
            return f"{program} is not installed"
        if self.runner == "pytest" and not run_tests([program, "-c", "import pytest"], self.folder).ok:
            return "pytest is not installed"
        signs_of_packages = {
            "jest": self.project / "node_modules",
            "vitest": self.project / "node_modules",
            "maven": Path.home() / ".m2/repository/.countersign-cases",
        }
        if self.runner in signs_of_packages and not signs_of_packages[self.runner].exists():
            return "its packages are missing: run scripts/prepare-cases.sh"
        return None

    @contextmanager
    def copy(self) -> Iterator[Path]:
        """Yields a copy of the project. The folder above it is the caller's to use too."""
        with temporary() as work:
            yield copy_tree(self.project, work / "project")

    @contextmanager
    def copy_at_fixed_path(self) -> Iterator[Path]:
        """A path in a request is part of the key of its cached reply. The path hides the case's name, which can tell the fault."""
        work = Path(tempfile.gettempdir(), "countersign-eval-" + self.name_hash[:8])
        with work.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            shutil.rmtree(work, ignore_errors=True)
            try:
                yield copy_tree(self.project, work / "project")
            finally:
                shutil.rmtree(work, ignore_errors=True)
