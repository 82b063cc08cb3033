"""Fetches packages with their own tests, by name and version, from the usual registries."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from product import REPOSITORY

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "countersign-packages"


def run(*argv: object, cwd: Path) -> str:
    done = subprocess.run([str(arg) for arg in argv], cwd=cwd, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{' '.join(map(str, argv))} failed in {cwd}:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done.stdout


def unpack(registry: str, name: str, version: str, to: Path) -> None:
    """Puts a package's source in a new folder. It is downloaded only once."""
    kept = CACHE / f"{registry}-{name.replace('/', '-')}-{version}"
    if not kept.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as work:
            FETCHERS[registry](name, version, Path(work)).rename(kept)
    shutil.copytree(kept, to, symlinks=True)


def extract(work: Path) -> Path:
    with tarfile.open(next(work.glob("*gz"))) as archive:
        archive.extractall(work / "source", filter="data")
    return next((work / "source").iterdir())


def from_pypi(name: str, version: str, work: Path) -> Path:
    run(sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--no-binary", name, f"{name}=={version}", cwd=work)
    return extract(work)


def from_npm(name: str, version: str, work: Path) -> Path:
    run("npm", "pack", "--silent", f"{name}@{version}", cwd=work)
    source = extract(work)
    run("npm", "install", "--silent", "--no-audit", "--no-fund", "--ignore-scripts", cwd=source)
    return source


def from_go(name: str, version: str, work: Path) -> Path:
    module = json.loads(run("go", "mod", "download", "-json", f"{name}@{version}", cwd=REPOSITORY))
    source = Path(shutil.copytree(module["Dir"], work / "source", copy_function=shutil.copyfile))
    for folder, _, _ in os.walk(source):
        os.chmod(folder, 0o755)
    run("go", "mod", "download", cwd=source)
    return source


def from_crates(name: str, version: str, work: Path) -> Path:
    run("cargo", "new", "-q", "--vcs", "none", "user", cwd=work)
    run("cargo", "add", "-q", f"{name}@={version}", cwd=work / "user")
    found = json.loads(run("cargo", "metadata", "-q", "--format-version", "1", cwd=work / "user"))["packages"]
    manifest = next(Path(package["manifest_path"]) for package in found if package["name"] == name)
    source = Path(shutil.copytree(manifest.parent, work / "source"))
    run("cargo", "fetch", "-q", cwd=source)
    return source


def make_environment(root: Path, needs: list[str]) -> None:
    """Installs a Python package in .venv as its developers do: editable, with pytest."""
    run(sys.executable, "-m", "venv", "--without-pip", ".venv", cwd=root)
    run(sys.executable, "-m", "pip", "--python", ".venv", "install", "-q", "-e", ".", "pytest==8.4.2", *needs, cwd=root)


FETCHERS = {"pypi": from_pypi, "npm": from_npm, "go": from_go, "crates": from_crates}
