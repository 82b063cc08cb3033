"""Turns a release into a project whose tests run with no network, in any copy of it.

What the tests need lies inside the project, since a sandbox closes the cache. It is
hard-linked from one installation for each package.
"""

import json
import os
import re
import shutil
import sys
import sysconfig
from collections.abc import Callable
from pathlib import Path

from cases import packages
from cases.functions import functions
from cases.omissions import omissions
from cases.slips import Slip, slips
from cases.subjects import Subject
from files import PACKAGES, building, link_tree, read, write_all
from process import must_run

PYTEST = "pytest==8.3.5"
TAPE = "tape@5.9.0"
OTHER_FOLDERS = re.compile(r"(\.venv|node_modules|target|docs?|examples?|bench\w*|dist|scripts|tasks|extras|performance|tools)/")


def installed(s: Subject, install: Callable[[Path], None]) -> Path:
    """Returns the folder with what a package's tests need, which is installed only once."""
    kept = PACKAGES / "needs" / f"{s.registry}-{s.name}"
    if not kept.exists():
        with building(kept, PACKAGES) as folder:
            folder.mkdir()
            install(folder)
    return kept


class Toolchain:
    """How the packages of one registry are set up and tested."""

    language: str
    runner: str
    suffix: str
    suite: list[str]

    def make(self, s: Subject, release: str, root: Path) -> None:
        shutil.copytree(packages.source(s.registry, s.name, release), root, symlinks=True)
        self.prepare(s, root)

    def prepare(self, s: Subject, root: Path) -> None:
        raise NotImplementedError

    def is_test(self, path: str) -> bool:
        return path.startswith(("test/", "tests/"))

    def failures(self, output: str) -> list[str]:
        """Returns the failing tests, named as for `agent fix --test`."""
        raise NotImplementedError

    def alone(self, root: Path, test: str) -> list[str]:
        """Returns the least command that runs a test."""
        raise NotImplementedError

    def nearby(self, root: Path, test: str) -> list[str]:
        """Returns a quick command that runs a test and those beside it."""
        return self.suite

    def files(self, root: Path, tests: bool) -> list[str]:
        paths = (file.relative_to(root).as_posix() for file in sorted(root.rglob("*" + self.suffix)) if file.is_file())
        return [path for path in paths if not OTHER_FOLDERS.match(path) and self.is_test(path) == tests]

    def slips(self, root: Path) -> list[Slip]:
        return [slip for path in self.files(root, tests=False) for slip in slips(root, path) + omissions(root, path)]

    def declaration(self, root: Path, test: str) -> tuple[str, str] | None:
        """Returns the test file and the function of a test, if there is exactly one."""
        found = [(path, test) for path in self.files(root, tests=True) if test in functions(root / path)]
        return found[0] if len(found) == 1 else None


class Python(Toolchain):
    language = "python"
    runner = "pytest"
    suffix = ".py"
    pytest = [".venv/bin/python", "-m", "pytest", "-q", "--color=no", "-p", "no:cacheprovider"]
    suite = [*pytest, "--continue-on-collection-errors", "--tb=short", "-rfE"]

    def prepare(self, s: Subject, root: Path) -> None:
        def install(folder: Path) -> None:
            must_run(sys.executable, "-m", "venv", "--without-pip", ".venv", cwd=folder)
            pip = [sys.executable, "-m", "pip", "--python", ".venv"]
            must_run(*pip, "install", "-q", "--no-compile", PYTEST, *s.needs.split(), cwd=folder)
            # Bytecode that is checked by its source's time would be stale in a copy.
            must_run(sys.executable, "-m", "compileall", "-q", "--invalidation-mode", "unchecked-hash", ".venv/lib", cwd=folder)
            for script in (folder / ".venv" / "bin").iterdir():
                if not script.is_symlink():
                    script.unlink()

        link_tree(installed(s, install) / ".venv", root / ".venv")
        site = next(root.glob(".venv/lib/*/site-packages"))
        module = s.name.replace("-", "_")
        for other_release in site.glob(module + "*"):
            shutil.rmtree(other_release)
        # This is an editable install, by a relative path.
        code = root / "src" if (root / "src").is_dir() else root
        (site / f"{module}.pth").write_text(os.path.relpath(code, site) + "\n")
        version = re.search(r"^Version: (.+)", (root / "PKG-INFO").read_text(), re.MULTILINE)[1]
        record = site / f"{module}-{version}.dist-info"
        record.mkdir()
        shutil.copyfile(root / "PKG-INFO", record / "METADATA")

    def failures(self, output: str) -> list[str]:
        return re.findall(r"^(?:FAILED|ERROR) (\S+?\.py[\w:]*)", output, re.MULTILINE)

    def alone(self, root: Path, test: str) -> list[str]:
        return [*self.pytest, test]

    def nearby(self, root: Path, test: str) -> list[str]:
        return [*self.pytest, test.split("::")[0]]

    def declaration(self, root: Path, test: str) -> tuple[str, str] | None:
        path, *names = test.split("::")
        name = ".".join(names)
        return (path, name) if name in functions(root / path) else None


class Node(Toolchain):
    language = "javascript"
    runner = "tape"
    suffix = ".js"
    suite = ["npm", "test"]

    def prepare(self, s: Subject, root: Path) -> None:
        def install(folder: Path) -> None:
            (folder / "package.json").write_text("{}")
            must_run(*packages.INSTALLERS["npm"], "--save-dev", TAPE, *s.needs.split(), cwd=folder)

        needs = installed(s, install)
        link_tree(needs / "node_modules", root / "node_modules")
        # The published scripts also lint, and ask a registry for an audit.
        manifest = json.loads((root / "package.json").read_text())
        manifest["scripts"] = {"test": f"tape '{s.tests}'"}
        manifest["devDependencies"] = json.loads((needs / "package.json").read_text())["devDependencies"]
        (root / "package.json").write_text(json.dumps(manifest, indent=2) + "\n")

    def failures(self, output: str) -> list[str]:
        """If the run has no totals, then the last test to start has thrown."""
        sections = re.split(r"^# (.+)\n", output, flags=re.MULTILINE)
        titles, bodies = sections[1::2], sections[2::2]
        failed = [title for title, body in zip(titles, bodies, strict=True) if re.search(r"(?m)^not ok (?!.*# TODO)", body)]
        return failed if re.search(r"^1\.\.\d+", output, re.MULTILINE) else failed + titles[-1:]

    def alone(self, root: Path, test: str) -> list[str]:
        declared = self.declaration(root, test)
        return ["node", declared[0]] if declared else self.suite


class Go(Toolchain):
    language = "go"
    runner = "go"
    suffix = ".go"
    suite = ["go", "test", "./..."]

    def prepare(self, s: Subject, root: Path) -> None:
        must_run(*packages.INSTALLERS["go"], cwd=root)

    def is_test(self, path: str) -> bool:
        return path.endswith("_test.go")

    def failures(self, output: str) -> list[str]:
        return re.findall(r"^--- FAIL: (\w+)", output, re.MULTILINE)

    def alone(self, root: Path, test: str) -> list[str]:
        return [*self.suite, "-run", f"^{test}$"]


class Rust(Toolchain):
    language = "rust"
    runner = "cargo"
    suffix = ".rs"
    suite = ["cargo", "test", "--offline", "--no-fail-fast"]

    def prepare(self, s: Subject, root: Path) -> None:
        """Removes examples, benchmarks and checks of the README, with the crates that only they need."""

        def is_needed(table: str) -> bool:
            if crate := re.match(r"\[.*dev-dependencies\.([\w-]+)\]", table):
                return crate[1] in s.needs.split()
            return not table.startswith(("[[example]]", "[[bench]]")) and "version-numbers" not in table

        tables = re.split(r"^(?=\[)", (root / "Cargo.toml").read_text(), flags=re.MULTILINE)
        (root / "Cargo.toml").write_text("".join(filter(is_needed, tables)))
        for folder in ("examples", "benches"):
            shutil.rmtree(root / folder, ignore_errors=True)
        for file in ("tests/version-numbers.rs", ".cargo-ok", "Cargo.toml.orig"):
            (root / file).unlink(missing_ok=True)
        must_run(*packages.INSTALLERS["crates"], cwd=root)

    def failures(self, output: str) -> list[str]:
        return re.findall(r"^test (\S+)(?: - should panic)? \.\.\. FAILED", output, re.MULTILINE)

    def alone(self, root: Path, test: str) -> list[str]:
        return [*self.suite, "--tests", "--", "--exact", test]


class Stdlib(Toolchain):
    """Copies a module of the installed Python, with its tests."""

    language = "python"
    runner = "unittest"
    suffix = ".py"
    suite = ["python3", "-m", "unittest", "discover"]

    def make(self, s: Subject, release: str, root: Path) -> None:
        """The copy goes in the package stdcopy. Beside the tests it would hide the installed module from unittest itself."""
        library = Path(sysconfig.get_path("stdlib"))
        tests = read(library / "test" / f"test_{s.name}.py")
        tests = re.sub(rf"(?m)^( *)import {s.name}$", rf"\1from stdcopy import {s.name}", tests)
        tests = re.sub(rf"(?m)^( *)from {s.name} import", rf"\1from stdcopy.{s.name} import", tests)
        write_all(root, {
            "pyproject.toml": '[project]\nname = "stdcopy"\nversion = "0.1.0"\n',
            "stdcopy/__init__.py": "",
            f"stdcopy/{s.name}.py": read(library / f"{s.name}.py"),
            "tests/__init__.py": "",
            f"tests/test_{s.name}.py": tests,
        })

    def failures(self, output: str) -> list[str]:
        """A module that does not load has no failing tests."""
        return [] if "_FailedTest" in output else re.findall(r"^(?:FAIL|ERROR): (\w+)", output, re.MULTILINE)


TOOLCHAINS: dict[str, Toolchain] = {"pypi": Python(), "npm": Node(), "go": Go(), "crates": Rust(), "stdlib": Stdlib()}
