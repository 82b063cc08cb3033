"""Where things are kept, and how files are read and written."""

import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
FIXTURES = REPOSITORY / "fixtures" / "cases"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
REAL_FAULTS = CACHE / "countersign-cases"
PACKAGES = CACHE / "countersign-packages"
DEPENDENCY_FOLDERS = [".venv", "node_modules", "target"]


def read(file: Path) -> str:
    """Unlike Path.read_text, this leaves line ends as they are."""
    return file.read_bytes().decode()


def write(file: Path, content: str | bytes) -> None:
    """Puts a new file in place, since the old one may be a hard link that cases share. A kill leaves a whole file or none."""
    file.parent.mkdir(parents=True, exist_ok=True)
    part = file.with_name(file.name + ".part")
    part.write_bytes(content.encode() if isinstance(content, str) else content)
    if file.exists():
        shutil.copymode(file, part)
    part.rename(file)


def write_all(folder: Path, texts: dict[str, str]) -> None:
    for path, text in texts.items():
        write(folder / path, text)


def write_json(file: Path, value: object) -> None:
    write(file, json.dumps(value, indent=2) + "\n")


def own_files(root: Path) -> list[str]:
    """Lists a project's files, without what it depends on or builds."""
    found = []
    for folder, subfolders, names in os.walk(root):
        if Path(folder) == root:
            subfolders[:] = set(subfolders) - set(DEPENDENCY_FOLDERS)
        found += [Path(folder, name) for name in names]
    return [file.relative_to(root).as_posix() for file in sorted(found) if not file.is_symlink()]


def copy_tree(source: Path, to: Path) -> Path:
    return shutil.copytree(source, to, symlinks=True, copy_function=shutil.copy)


def link_tree(source: Path, to: Path) -> None:
    shutil.copytree(source, to, symlinks=True, copy_function=os.link)


@contextmanager
def temporary(parent: Path | None = None) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="countersign-eval-", dir=parent) as folder:
        yield Path(folder)


@contextmanager
def building(folder: Path, beside: Path) -> Iterator[Path]:
    """Yields a path to build at, and then moves it to folder. So a build that is cut short is never taken for a whole one."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with temporary(beside) as work:
        yield work / "built"
        (work / "built").rename(folder)


def remembered(file: Path, make: Callable[[], object]) -> dict:
    """Returns a result that is made only once, so that a long measure can go on where it was stopped."""
    if not file.exists():
        write_json(file, make())
    return json.loads(read(file))
