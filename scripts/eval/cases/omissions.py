"""Lists the cases that a file's functions could have forgotten: each is an `if` with no `else`.

Most real faults lack some logic, and no small edit is their fix. These faults are like
that, and many can be made. They show how often an edit passes by chance.
"""

import re
from pathlib import Path

from cases.slips import Slip

OMISSION = {"omission": 1}
MOST_RED_TESTS = 3  # a real fault has got past nearly all the tests

# The lines of an `if` that is indented, and its closing brace if it has one.
INDENTED = re.compile(rb"^( +)if [^\n]*:\n(?:\1 [^\n]*\n)++(?!\n*\1(?: |elif\b|else\b))", re.MULTILINE)
BRACED = re.compile(rb"^([ \t]+)if\b[^\n]*\{\n(?:\1[ \t][^\n]*\n)++\1\}\n", re.MULTILINE)


def omissions(root: Path, path: str) -> list[Slip]:
    source = (root / path).read_bytes().partition(b"#[cfg(test)]\nmod ")[0]
    pattern = INDENTED if path.endswith(".py") else BRACED
    starts = (line.start() for line in re.finditer(rb"^[ \t]+if\b", source, re.MULTILINE))
    return [Slip("omission", path, *found.span(), "") for start in starts if (found := pattern.match(source, start))]
