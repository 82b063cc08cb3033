"""Lists the small faults that a file's functions could have, apart from the product's own edits."""

import random
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from functions import functions

sys.path.append(str(Path(__file__).parents[1] / "eval"))
from faults import Module  # noqa: E402

# As in scripts/eval/inject.go: wrong names are the commonest by far.
SINGLE_TOKEN = {"wrong-name": 24, "wrong-function": 12, "wrong-attribute": 10, "wrong-constant": 12, "wrong-operator": 10, "missing-not": 3}
ONE_LINE = {"missing-operand": 7, "missing-condition": 7, "missing-argument": 6, "missing-call": 5, "swapped-arguments": 4}  # in Python
OPERATORS = {
    "<": "<= >", "<=": "<", ">": ">= <", ">=": ">", "==": "!=", "!=": "==", "===": "!==", "!==": "===", "&&": "||", "||": "&&",
    "+": "-", "-": "+", "*": "+", "/": "% *", "%": "/", "<<": ">>", ">>": "<<", "&": "|", "|": "&", "+=": "= -=", "-=": "+=",
}
WORDS = {"true": "false", "false": "true", "break": "continue", "continue": "break"}
CONFUSED = [
    "min max", "push unshift", "pop shift", "indexOf lastIndexOf", "startsWith endsWith", "toLowerCase toUpperCase", "some every", "floor ceil",
    "HasPrefix HasSuffix", "TrimPrefix TrimSuffix", "TrimLeft TrimRight", "Index LastIndex", "starts_with ends_with", "trim_start trim_end",
    "first last", "any all", "find rfind", "is_some is_none", "skip take",
]
TOKEN = re.compile(r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`|\d[\w.]*|[\w$]+|[-+*/%<>=!&|]+|\S""", re.DOTALL)
DECLARED = re.compile(r"\b(?:var|let|const|for)\s+(?:mut\s+)?(\w+)|(\w+)(?=(?:, \w+)* :=)")


@dataclass(frozen=True)
class Slip:
    kind: str
    path: str
    start: int  # bytes
    end: int
    text: str


def slips(root: Path, path: str) -> list[Slip]:
    source = (root / path).read_bytes()
    found = Module(source).faults() if path.endswith(".py") else in_braces(root / path)
    return [Slip(kind, path, start, end, text) for kind, start, end, text in found if source[start:end].decode() != text]


def in_braces(file: Path) -> Iterator[tuple[str, int, int, str]]:
    """Many of these do not compile."""
    text = file.read_bytes().decode("latin-1").partition("#[cfg(test)]\nmod ")[0]
    lines = text.split("\n")
    every = [f for f in functions(file).values() if f.last <= len(lines)]
    names = {f.name.rpartition(".")[2] for f in every}
    for function in every:
        start, end = (len("\n".join(lines[:n])) for n in (function.first, function.last))
        parameters = re.findall(r"[(,]\s*(?:mut )?([a-z_]\w*)", lines[function.first - 1])
        tokens = list(TOKEN.finditer(text, start, end))
        for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
            variables = {*parameters, *("".join(m) for m in DECLARED.findall(text, start, token.start()))} - {"_", "self"}
            for kind, others in others_for(text, before[0], token, after[0], variables, names):
                yield from ((kind, token.start(), token.end(), other) for other in sorted(others))


def others_for(text: str, before: str, token: re.Match, after: str, variables: set[str], names: set[str]) -> Iterator[tuple[str, set[str]]]:
    word = token[0]
    if word in OPERATORS and text[token.start() - 1] == text[token.end()] == " ":
        yield "wrong-operator", set(OPERATORS[word].split())
    elif word in WORDS:
        yield "wrong-constant" if word in ("true", "false") else "wrong-operator", {WORDS[word]}
    elif word == "!" and not text[token.start() - 1].isalnum():
        yield "missing-not", {""}
    elif word.isdigit() and before != ".":
        yield "wrong-constant", {str(int(word) + 1), str(abs(int(word) - 1))}
    elif after == "(" and word.isidentifier():
        yield "wrong-function", {name for group in CONFUSED if word in group.split() for name in group.split()} | (names if word in names else set())
    elif before == "." and word.isidentifier():
        owner = re.search(r"\w*\.$", text[max(0, token.start() - 40) : token.start()])
        yield "wrong-attribute", set(re.findall(rf"\b{re.escape(owner[0])}(\w+)\b(?!\()", text)) if owner and owner[0] != "." else set()
    elif word in variables and after not in ("=", ":", ":=") and before not in ("var", "let", "const", "mut"):
        yield "wrong-name", variables


def draw(pool: list[Slip], weights: dict[str, int], rng: random.Random) -> Iterator[Slip]:
    """Picks a kind by weight, then a place, then a fault there, so that a function with many names gets no more than its share."""
    places: dict[str, dict[tuple[str, int], list[Slip]]] = {}
    for slip in pool:
        places.setdefault(slip.kind, {}).setdefault((slip.path, slip.start), []).append(slip)
    while kinds := [kind for kind in weights if places.get(kind)]:
        kind = rng.choices(kinds, [weights[kind] for kind in kinds])[0]
        yield rng.choice(places[kind].pop(rng.choice(sorted(places[kind]))))
