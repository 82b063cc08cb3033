"""Makes one refactoring of the Go project in the current folder, with gopls.

usage: with_gopls.py GOPLS SEED KIND FILE...

It prints what a user would have done first, the definition's own change, as JSON.
"""

import json
import random
import re
import subprocess
import sys
from pathlib import Path

DEFINITIONS = {
    "function": r"^func (?!init\b|main\b)(\w+)[(\[]",
    "method": r"^func \([^)]*\) (\w+)\(",
    "class": r"^type (\w+) ",
    "constant": r"^(?:const|var) (\w+) |^\t(Err\w+|[A-Za-z]\w+) +(?:\w+ )?= (?:errors|iota|\"|\d)",
    "parameter": r"^func \w+\((\w\w+) ",
}


def main(gopls: str, seed: str, kind: str, *paths: str) -> None:
    texts = {path: Path(path).read_bytes().decode("latin-1") for path in paths}  # so that an offset counts bytes
    found = [(path, match) for path, text in texts.items() for match in re.finditer(DEFINITIONS[kind], text, re.MULTILINE)]
    path, match = random.Random(seed).choice(found)
    start, end = match.span(match.lastindex)
    name = match[match.lastindex]
    subprocess.run([gopls, "rename", "-w", f"{path}:#{start}", name + "Now"], check=True)
    begun = (texts[path][:end] + "Now" + texts[path][end:]).encode("latin-1").decode()
    print(json.dumps({"label": f"{path} {name}", "begun": {path: begun}}))


if __name__ == "__main__":
    main(*sys.argv[1:])
