"""Fetches packages with their own tests, by name and version, from the usual registries."""

import json
import os
import shutil
import sys
import tarfile
from pathlib import Path

from files import PACKAGES, REPOSITORY, building, temporary
from process import must_run

BACK_ENDS = "setuptools==80.9.0 setuptools-scm==8.1.0 wheel==0.45.1 flit-core==3.12.0 hatchling==1.27.0 hatch-vcs==0.4.0 poetry-core==2.1.3"
INSTALLERS = {
    "npm": ["npm", "install", "--silent", "--no-audit", "--no-fund", "--ignore-scripts"],
    "go": ["go", "mod", "download"],
    "crates": ["cargo", "fetch", "-q"],
}
PYTEST = [".venv/bin/python", "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider"]  # in what make_environment installs


def source(registry: str, name: str, version: str) -> Path:
    """Returns the folder of a release as it was published. It is downloaded only once."""
    kept = PACKAGES / "sources" / f"{registry}-{name.replace('/', '-')}-{version}"
    if not kept.exists():
        kept.parent.mkdir(parents=True, exist_ok=True)
        with temporary(PACKAGES) as work:
            FETCHERS[registry](name, version, work).rename(kept)
    return kept


def unpack(registry: str, name: str, version: str, to: Path) -> None:
    """Puts a package's source in a new folder, with what its tests depend on."""
    kept = PACKAGES / f"{registry}-{name.replace('/', '-')}-{version}"
    if not kept.exists():
        with building(kept, PACKAGES) as root:
            shutil.copytree(source(registry, name, version), root, symlinks=True)
            if registry in INSTALLERS:
                must_run(*INSTALLERS[registry], cwd=root)
    shutil.copytree(kept, to, symlinks=True)


def extract(work: Path) -> Path:
    with tarfile.open(next(work.glob("*gz"))) as archive:
        archive.extractall(work / "source", filter="data")
    return next((work / "source").iterdir())


def builder() -> Path:
    """Returns a Python that has the build back ends, which pip would otherwise install for each download."""
    kept = PACKAGES / "builder"
    if not kept.exists():
        with building(kept, PACKAGES) as venv:
            must_run(sys.executable, "-m", "venv", venv, cwd=PACKAGES)
            must_run("bin/python", "-m", "pip", "install", "-q", *BACK_ENDS.split(), cwd=venv)
    return kept / "bin" / "python"


def from_pypi(name: str, version: str, work: Path) -> Path:
    pip = [builder(), "-m", "pip", "--disable-pip-version-check"]
    must_run(*pip, "download", "-q", "--no-deps", "--no-build-isolation", "--no-binary", name, f"{name}=={version}", cwd=work)
    return extract(work)


def from_npm(name: str, version: str, work: Path) -> Path:
    must_run("npm", "pack", "--silent", f"{name}@{version}", cwd=work)
    return extract(work)


def from_go(name: str, version: str, work: Path) -> Path:
    module = json.loads(must_run("go", "mod", "download", "-json", f"{name}@{version}", cwd=REPOSITORY))
    root = Path(shutil.copytree(module["Dir"], work / "source", copy_function=shutil.copyfile))
    for folder, _, _ in os.walk(root):
        os.chmod(folder, 0o755)
    return root


def from_crates(name: str, version: str, work: Path) -> Path:
    must_run("cargo", "new", "-q", "--vcs", "none", "user", cwd=work)
    must_run("cargo", "add", "-q", f"{name}@={version}", cwd=work / "user")
    found = json.loads(must_run("cargo", "metadata", "-q", "--format-version", "1", cwd=work / "user"))["packages"]
    manifest = next(Path(package["manifest_path"]) for package in found if package["name"] == name)
    return Path(shutil.copytree(manifest.parent, work / "source"))


def make_environment(root: Path, needs: list[str]) -> None:
    """Installs a Python package in .venv as its developers do: editable, with pytest."""
    must_run(sys.executable, "-m", "venv", "--without-pip", ".venv", cwd=root)
    must_run(sys.executable, "-m", "pip", "--python", ".venv", "install", "-q", "-e", ".", "pytest==8.4.2", *needs, cwd=root)


FETCHERS = {"pypi": from_pypi, "npm": from_npm, "go": from_go, "crates": from_crates}
