"""Lists the small faults that a file's functions could have, apart from the product's own edits."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from cases.functions import functions
from cases.python_slips import Fault, Module

# The weights follow studies of real fixes of one statement: wrong names are the commonest by far, and wrong operators are few.
SINGLE_TOKEN = {"wrong-name": 24, "wrong-function": 12, "wrong-attribute": 10, "wrong-constant": 12, "wrong-operator": 10, "missing-not": 3}
# Only Python files get these.
ONE_LINE = {"missing-operand": 7, "missing-condition": 7, "missing-argument": 6, "missing-call": 5, "swapped-arguments": 4}
OPERATORS = {
    "<": "<= >", "<=": "<", ">": ">= <", ">=": ">", "==": "!=", "!=": "==", "===": "!==", "!==": "===", "&&": "||", "||": "&&",
    "+": "-", "-": "+", "*": "+", "/": "% *", "%": "/", "<<": ">>", ">>": "<<", "&": "|", "|": "&", "+=": "= -=", "-=": "+=",
}
BOOLEANS = {"true": "false", "false": "true"}
JUMPS = {"break": "continue", "continue": "break"}
CONFUSED = [
    "min max", "push unshift", "pop shift", "indexOf lastIndexOf", "startsWith endsWith", "toLowerCase toUpperCase", "some every",
    "floor ceil", "HasPrefix HasSuffix", "TrimPrefix TrimSuffix", "TrimLeft TrimRight", "Index LastIndex",
    "starts_with ends_with", "trim_start trim_end", "first last", "any all", "find rfind", "is_some is_none", "skip take",
]
TOKEN = re.compile(
    r"//[^\n]*|/\*.*?\*/"  # a comment
    r"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`"""  # a string
    r"|\d[\w.]*|[\w$]+|[-+*/%<>=!&|]+|\S",  # a number, a word, an operator, or anything else
    re.DOTALL,
)
DECLARED = re.compile(r"\b(?:var|let|const|for)\s+(?:mut\s+)?(\w+)|(\w+)(?=(?:, \w+)* :=)")


@dataclass(frozen=True)
class Slip:
    kind: str
    path: str
    start: int  # bytes
    end: int
    text: str

    def applied_to(self, source: bytes) -> bytes:
        return source[: self.start] + self.text.encode() + source[self.end :]

    def line_in(self, source: bytes) -> int:
        return 1 + source.count(b"\n", 0, self.start)


def slips(root: Path, path: str) -> list[Slip]:
    source = (root / path).read_bytes()
    found = Module(source).faults() if path.endswith(".py") else in_braces(root / path)
    return [Slip(kind, path, start, end, text) for kind, start, end, text in found if source[start:end].decode() != text]


def in_braces(file: Path) -> Iterator[Fault]:
    """Goes by tokens alone, for JavaScript, Go and Rust. So many of its faults do not compile."""
    # In Latin-1 a character is a byte, so the offsets count bytes. Rust's inline tests are left out.
    text = file.read_bytes().decode("latin-1").partition("#[cfg(test)]\nmod ")[0]
    lines = text.split("\n")
    own_functions = [function for function in functions(file).values() if function.last <= len(lines)]
    function_names = {function.name.rpartition(".")[2] for function in own_functions}
    for function in own_functions:
        start, end = (len("\n".join(lines[:n])) for n in (function.first, function.last))
        parameters = re.findall(r"[(,]\s*(?:mut )?([a-z_]\w*)", lines[function.first - 1])
        tokens = list(TOKEN.finditer(text, start, end))
        for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
            declared = ["".join(groups) for groups in DECLARED.findall(text, start, token.start())]
            variables = {*parameters, *declared} - {"_", "self"}
            kind, others = replacements(before[0], token, after[0], variables, function_names)
            for other in sorted(others):
                yield kind, token.start(), token.end(), other


def replacements(before: str, token: re.Match, after: str, variables: set[str], function_names: set[str]) -> tuple[str, set[str]]:
    """Returns the kind of fault that a token can have, and what could stand in its place."""
    word = token[0]
    text = token.string
    if word in OPERATORS and text[token.start() - 1] == text[token.end()] == " ":
        return "wrong-operator", set(OPERATORS[word].split())
    if word in JUMPS:
        return "wrong-operator", {JUMPS[word]}
    if word in BOOLEANS:
        return "wrong-constant", {BOOLEANS[word]}
    if word == "!" and not text[token.start() - 1].isalnum():
        return "missing-not", {""}
    if word.isdigit() and before != ".":
        return "wrong-constant", {str(int(word) + 1), str(abs(int(word) - 1))}
    if after == "(" and word.isidentifier():
        confused = {name for group in CONFUSED if word in group.split() for name in group.split()}
        return "wrong-function", confused | (function_names if word in function_names else set())
    if before == "." and word.isidentifier():
        return "wrong-attribute", other_attributes(token)
    is_being_set = after in ("=", ":", ":=") or before in ("var", "let", "const", "mut")
    return "wrong-name", variables if word in variables and not is_being_set else set()


def other_attributes(token: re.Match) -> set[str]:
    """Returns the fields that the file uses of the name before the token's dot."""
    owner = re.search(r"\w+\.$", token.string[max(0, token.start() - 40) : token.start()])
    return set(re.findall(rf"\b{re.escape(owner[0])}(\w+)\b(?!\()", token.string)) if owner else set()


def draw(pool: list[Slip], weights: dict[str, int], rng: random.Random) -> Iterator[Slip]:
    """Picks a kind by weight, then a place, then a fault there. So a function with many names gets no more than its share."""
    places: dict[str, dict[tuple[str, int], list[Slip]]] = {}
    for slip in pool:
        places.setdefault(slip.kind, {}).setdefault((slip.path, slip.start), []).append(slip)
    while kinds := [kind for kind in weights if places.get(kind)]:
        kind = rng.choices(kinds, [weights[kind] for kind in kinds])[0]
        place = rng.choice(sorted(places[kind]))
        yield rng.choice(places[kind].pop(place))
