"""Finds functions in source text, apart from the product's own parsers."""

import ast
import difflib
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from files import write

# Outside Python this relies on formatted code: a block ends at the next brace with its own indentation.
HEADS = {
    ".go": [r"func (?:\(\w* ?\*?(?P<owner>\w+)\) )?(?P<name>\w+)\("],
    ".rs": [r"\s*(?:pub(?:\(\w+\))? )?(?:const )?(?:unsafe )?fn (?P<name>\w+)"],
    ".js": [
        r"\s*function (?P<name>\w+) ?\(",
        r"\s*(?:var |let |const )?(?P<name>[\w.]+) = function\b",
        r"\s*(?:\w+\.)?test\((?P<quote>['\"])(?P<name>.+?)(?P=quote), ",
    ],
}
RUST_OWNER = re.compile(r"impl\b.*?(\w+)(?:<.*>)? \{$")


@dataclass(frozen=True)
class Function:
    name: str
    first: int  # lines count from 1
    last: int
    text: str
    suffix: str  # of its file

    def code(self) -> dict[int, str]:
        """Returns the lines that are neither blank, a comment nor a docstring, by number and without spaces."""
        prose = docstring_lines(self.text) if self.suffix == ".py" else set()
        comment = ("#",) if self.suffix == ".py" else ("//", "/*", "* ", "*/")
        return {
            self.first + i: "".join(line.split())
            for i, line in enumerate(lines_of(self.text))
            if line.strip() and i not in prose and not line.strip().startswith(comment)
        }

    def behaviour(self) -> str:
        """Returns a text that is the same for Python functions that differ only in layout and annotations."""
        if self.suffix != ".py":
            return self.text
        function = parse(self.text)
        if ast.get_docstring(function) is not None:
            del function.body[0]
        for node in ast.walk(function):
            for part in {"annotation", "returns"} & set(node._fields):
                setattr(node, part, None)
        return ast.dump(function)

    def parameters(self) -> list[str]:
        if self.suffix == ".py":
            return [node.arg for node in ast.walk(parse(self.text).args) if isinstance(node, ast.arg)]
        return re.findall(r"\w+", self.text.split("{")[0])

    def changes_to(self, other: "Function") -> tuple[list[int], int]:
        """Returns the lines of code that differ, and how many go and come. An insertion marks both its neighbours."""
        code = self.code()
        numbers = list(code)
        changed: set[int] = set()
        size = 0
        for start, end, other_start, other_end in differences(list(code.values()), list(other.code().values())):
            neighbours = numbers[max(start - 1, 0) : start + 1]
            changed.update(numbers[start:end] or neighbours)
            size += (end - start) + (other_end - other_start)
        return sorted(changed), size


def differences(old: list[str], new: list[str]) -> list[list[int]]:
    """Returns the start and end of each changed stretch: first in old, and then in new."""
    matcher = difflib.SequenceMatcher(None, old, new, autojunk=False)
    return [bounds for tag, *bounds in matcher.get_opcodes() if tag != "equal"]


def lines_of(text: str) -> list[str]:
    """Unlike str.splitlines, it ends a line only where a compiler would."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def parse(text: str) -> ast.FunctionDef:
    """Parses one Python function, on lines that count from 2."""
    if text[0].isspace():
        return ast.parse("if 1:\n" + text).body[0].body[0]
    return ast.parse("\n" + text).body[0]


def docstring_lines(text: str) -> set[int]:
    function = parse(text)
    if ast.get_docstring(function) is None:
        return set()
    return set(range(function.body[0].lineno - 2, function.body[0].end_lineno - 1))


def functions(file: Path) -> dict[str, Function]:
    """Returns a file's functions by name, less those that share one. A JavaScript test's name is its title."""
    lines = lines_of(file.read_text())
    spans = list(python_spans(ast.parse("".join(lines))) if file.suffix == ".py" else braced_spans(lines, file.suffix))
    counts = Counter(name for name, _, _ in spans)
    return {
        name: Function(name, first, last, "".join(lines[first - 1 : last]), file.suffix)
        for name, first, last in spans
        if counts[name] == 1
    }


def python_spans(scope: ast.Module | ast.ClassDef, prefix: str = "") -> Iterator[tuple[str, int, int]]:
    for node in scope.body:
        if isinstance(node, ast.ClassDef):
            yield from python_spans(node, f"{prefix}{node.name}.")
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            if not any(ast.unparse(decorator).endswith("overload") for decorator in node.decorator_list):
                yield prefix + node.name, min(part.lineno for part in [node, *node.decorator_list]), node.end_lineno


def braced_spans(lines: list[str], suffix: str) -> Iterator[tuple[str, int, int]]:
    owner = None
    for i, line in enumerate(lines):
        if suffix == ".rs" and line[0] not in " \n":
            impl = RUST_OWNER.match(line)
            owner = impl[1] if impl else None
        head = next(filter(None, (re.match(pattern, line) for pattern in HEADS[suffix])), None)
        if not head or line.rstrip().endswith((";", "}")):
            continue
        end = re.compile(re.match(r"\s*", line)[0] + r"\}\)?;?$")
        last = next((j for j in range(i, len(lines)) if end.match(lines[j])), None)
        if last is not None:
            yield ".".join(filter(None, [head.groupdict().get("owner", owner), head["name"]])), i + 1, last + 1


def replace(file: Path, function: Function, text: str) -> None:
    lines = lines_of(file.read_text())
    write(file, "".join([*lines[: function.first - 1], text, *lines[function.last :]]))
