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
BACK_ENDS = ["setuptools==80.9.0", "setuptools-scm==8.1.0", "wheel==0.45.1", "flit-core==3.12.0", "hatchling==1.27.0", "hatch-vcs==0.4.0", "poetry-core==2.1.3"]
INSTALLERS = {
    "npm": ["npm", "install", "--silent", "--no-audit", "--no-fund", "--ignore-scripts"],
    "go": ["go", "mod", "download"],
    "crates": ["cargo", "fetch", "-q"],
}


def run(*argv: object, cwd: Path) -> str:
    done = subprocess.run([str(arg) for arg in argv], cwd=cwd, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{' '.join(map(str, argv))} failed in {cwd}:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done.stdout


def source(registry: str, name: str, version: str) -> Path:
    """Returns the folder of a release as it was published. It is downloaded only once."""
    kept = CACHE / "sources" / f"{registry}-{name.replace('/', '-')}-{version}"
    if not kept.exists():
        kept.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as work:
            FETCHERS[registry](name, version, Path(work)).rename(kept)
    return kept


def unpack(registry: str, name: str, version: str, to: Path) -> None:
    """Puts a package's source in a new folder, with what its tests depend on."""
    kept = CACHE / f"{registry}-{name.replace('/', '-')}-{version}"
    if not kept.exists():
        published = source(registry, name, version)
        with tempfile.TemporaryDirectory(dir=CACHE) as work:
            root = Path(shutil.copytree(published, Path(work) / "source", symlinks=True))
            if registry in INSTALLERS:
                run(*INSTALLERS[registry], cwd=root)
            root.rename(kept)
    shutil.copytree(kept, to, symlinks=True)


def extract(work: Path) -> Path:
    with tarfile.open(next(work.glob("*gz"))) as archive:
        archive.extractall(work / "source", filter="data")
    return next((work / "source").iterdir())


def builder() -> Path:
    """Returns a Python that has the build back ends, which pip would otherwise install for each download."""
    kept = CACHE / "builder"
    if not kept.exists():
        with tempfile.TemporaryDirectory(dir=CACHE) as work:
            run(sys.executable, "-m", "venv", "venv", cwd=Path(work))
            run("venv/bin/python", "-m", "pip", "install", "-q", *BACK_ENDS, cwd=Path(work))
            (Path(work) / "venv").rename(kept)
    return kept / "bin" / "python"


def from_pypi(name: str, version: str, work: Path) -> Path:
    pip = [builder(), "-m", "pip", "--disable-pip-version-check"]
    run(*pip, "download", "-q", "--no-deps", "--no-build-isolation", "--no-binary", name, f"{name}=={version}", cwd=work)
    return extract(work)


def from_npm(name: str, version: str, work: Path) -> Path:
    run("npm", "pack", "--silent", f"{name}@{version}", cwd=work)
    return extract(work)


def from_go(name: str, version: str, work: Path) -> Path:
    module = json.loads(run("go", "mod", "download", "-json", f"{name}@{version}", cwd=REPOSITORY))
    root = Path(shutil.copytree(module["Dir"], work / "source", copy_function=shutil.copyfile))
    for folder, _, _ in os.walk(root):
        os.chmod(folder, 0o755)
    return root


def from_crates(name: str, version: str, work: Path) -> Path:
    run("cargo", "new", "-q", "--vcs", "none", "user", cwd=work)
    run("cargo", "add", "-q", f"{name}@={version}", cwd=work / "user")
    found = json.loads(run("cargo", "metadata", "-q", "--format-version", "1", cwd=work / "user"))["packages"]
    manifest = next(Path(package["manifest_path"]) for package in found if package["name"] == name)
    return Path(shutil.copytree(manifest.parent, work / "source"))


def make_environment(root: Path, needs: list[str]) -> None:
    """Installs a Python package in .venv as its developers do: editable, with pytest."""
    run(sys.executable, "-m", "venv", "--without-pip", ".venv", cwd=root)
    run(sys.executable, "-m", "pip", "--python", ".venv", "install", "-q", "-e", ".", "pytest==8.4.2", *needs, cwd=root)


FETCHERS = {"pypi": from_pypi, "npm": from_npm, "go": from_go, "crates": from_crates}
