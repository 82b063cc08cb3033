"""Refactorings of real packages, each made whole by a tool of that language's own."""

import ast
import json
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from cases import packages
from cases.projects import TOOLCHAINS
from cases.subjects import Subject
from files import PACKAGES, building, read, write
from process import SUITE_LIMIT, Clock, git, must_run, run

HELPERS = Path(__file__).parents[1] / "refactor"
KINDS = {
    "pypi": ["function", "method", "class", "constant", "module", "parameter", "move"],
    "npm": ["function", "constant", "module", "parameter", "move"],
    "go": ["function", "method", "class", "constant", "parameter"],
}
IGNORED = ".venv\nnode_modules\ntarget\n__pycache__\n*.pyc\n"

Texts = dict[str, str | None]  # by path; None is a file that is gone


@dataclass(frozen=True)
class Refactoring:
    kind: str
    label: str
    begun: Texts  # the definition's own change
    whole: Texts


def tools() -> Path:
    kept = PACKAGES / "refactoring-tools"
    if not kept.exists():
        with building(kept, PACKAGES) as folder:
            folder.mkdir()
            must_run(sys.executable, "-m", "pip", "install", "-q", "--target", "python", "rope==1.14.0", cwd=folder)
            must_run(*packages.INSTALLERS["npm"], "--prefix", ".", "typescript@5.9.3", cwd=folder)
            must_run("go", "install", "golang.org/x/tools/gopls@v0.20.0", cwd=folder, env={"GOBIN": str(folder)})
    return kept


def commit_all(root: Path) -> None:
    git(root, "init")
    write(root / ".git/info/exclude", IGNORED)
    git(root, "add", "--all")
    git(root, "commit", "--message", "Start")


def changed_texts(root: Path) -> Texts:
    """Returns what differs from the last commit."""
    listed = git(root, "status", "--porcelain", "--untracked-files=all", "--no-renames").splitlines()
    return {line[3:]: read(root / line[3:]) if (root / line[3:]).exists() else None for line in listed}


def reset(root: Path, texts: Texts | None = None) -> None:
    git(root, "reset", "--hard")
    git(root, "clean", "-fd")
    for path, text in (texts or {}).items():
        if text is None:
            (root / path).unlink()
        else:
            write(root / path, text)


def refactor(s: Subject, root: Path, kind: str, seed: str) -> Refactoring | None:
    """Leaves the whole refactoring in a committed project. Returns None if the tool cannot make it, or nothing uses the name."""
    helper = {
        "pypi": [sys.executable, HELPERS / "with_rope.py"],
        "npm": ["node", HELPERS / "with_typescript.cjs"],
        "go": [sys.executable, HELPERS / "with_gopls.py", tools() / "gopls"],
    }[s.registry]
    reset(root)
    sources = [path for path in TOOLCHAINS[s.registry].files(root, tests=False) if not re.match(r"setup\.py|\.|eslint", path)]
    env = {"PYTHONPATH": str(tools() / "python"), "NODE_PATH": str(tools() / "node_modules")}
    done = run([*helper, seed, kind, *sources], root, Clock(SUITE_LIMIT), env)
    if not done.ok:
        return None
    told = json.loads(done.stdout)
    made = Refactoring(kind, told["label"], told["begun"], changed_texts(root))
    try:
        return made if differing(made.begun, made.whole, root) else None
    except SyntaxError:  # The tool has broken the code.
        return None


def code_of(path: str, text: str | None) -> list[str]:
    """Returns a file without its comments and spacing. Of Python it keeps only the names, as rope leaves strings alone."""
    if text is None:
        return []
    if path.endswith(".py"):
        fields = ("id", "attr", "name", "asname", "arg", "module")
        return [name for node in ast.walk(ast.parse(text)) for field in fields if isinstance(name := getattr(node, field, None), str)]
    tokens = re.findall(r"""//.*|/\*[\s\S]*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\w+|\S""", text)
    return [token for token in tokens if not token.startswith(("//", "/*"))]


def differing(ours: Texts, theirs: Texts, root: Path) -> list[str]:
    """Returns the files whose code differs between two changes of a commit."""

    def code(texts: Texts, path: str) -> list[str]:
        if path in texts:
            return code_of(path, texts[path])
        return code_of(path, git(root, "show", "HEAD:" + path) if git(root, "ls-tree", "HEAD", path) else None)

    return sorted(path for path in ours.keys() | theirs.keys() if code(ours, path) != code(theirs, path))
