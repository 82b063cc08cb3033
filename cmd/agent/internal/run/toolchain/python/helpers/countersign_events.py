"""The parts of an event (see events.go), and what every helper needs to know of the run.

This module imports no other helper. Of the standard library it imports only what
is loaded at start or built in. That is quick, and the project may have its own
json.py or threading.py.
"""

import os
import sys

SCRATCH = os.path.dirname(os.path.abspath(__file__))
ROOT = os.path.join(os.getcwd(), "")
MAX_TEXT = 4000
ESCAPES = {code: "\\u%04x" % code for code in (*range(32), ord('"'), ord("\\"))}

# Tests may mock the original.
_normcase = os.path.normcase


def setting(name: str) -> str:
    return os.environ.pop("COUNTERSIGN_" + name, "")


def encode(value: object) -> str:
    if isinstance(value, str):
        return '"' + value.translate(ESCAPES) + '"'
    if isinstance(value, dict):
        return "{" + ",".join(encode(k) + ":" + encode(v) for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(encode, value)) + "]"
    return str(value).lower()


def is_own(file: str) -> bool:
    return _normcase(file).startswith(_normcase(ROOT)) and "site-packages" not in file


def place(file: str, line: "int | None") -> dict:
    return {"path": file, "line": line or 0}


def declaration(function: object) -> dict:
    for _ in range(20):
        function = getattr(function, "__wrapped__", function)
    code = getattr(function, "__code__", None)
    return place(code.co_filename, code.co_firstlineno) if code else {}


def describe(error: BaseException) -> dict:
    """Return an exception's message, and its frames from the innermost."""
    try:
        text = error.msg if isinstance(error, SyntaxError) else str(error)
    except Exception:
        text = ""
    if isinstance(error, AssertionError) and error.args == (None,):  # as a bare fail() raises it
        text = ""
    if not text or not isinstance(error, AssertionError):
        text = type(error).__name__ + (": %s" % text if text else "")
    frames = []
    for _ in range(3):
        own = []
        trace = error.__traceback__
        while trace:
            own.append(place(trace.tb_frame.f_code.co_filename, trace.tb_lineno))
            trace = trace.tb_next
        if isinstance(error, SyntaxError) and error.filename:
            own.append(place(error.filename, error.lineno))
            text += "\n    " + (error.text or "").strip()
        frames[:0] = [frame for frame in reversed(own) if is_own(frame["path"])]
        if error.__cause__ is None:
            break
        error = error.__cause__
        if isinstance(error, ModuleNotFoundError) and str(error) not in text:
            text += "\ncaused by: %s" % error
    unique = list({(f["path"], f["line"]): f for f in frames}.values())
    return {"message": text[:MAX_TEXT], "frames": unique[:15] + unique[15:][-5:]}


def describe_skip(reason: object, error: "BaseException | None") -> dict:
    """Return why a test is skipped, and the frames that skipped it, if any did."""
    return {"message": str(reason)[:MAX_TEXT], "frames": describe(error)["frames"] if error else []}


def set_path(first: "str | None") -> None:
    """Give sys.path the first entry that the user's own command would, and move this folder to its end."""
    has_folder = not (sys.flags.isolated or getattr(sys.flags, "safe_path", False))
    rest = [entry for entry in sys.path if entry != SCRATCH]
    sys.path[:] = ([first] if first and has_folder else []) + rest + [SCRATCH]


def installed_copy() -> "str | None":
    """Return a package of src/ that was imported from a copy, which no patch reaches."""
    source = ROOT + "src"
    for name in os.listdir(source) if os.path.isdir(source) else []:
        name = name[:-3] if name.endswith(".py") else name
        file = getattr(sys.modules.get(name), "__file__", None) or ""
        if "site-packages" in file and not os.path.exists(os.path.join(source, "__init__.py")):
            return name
    return None


def listed(name: str) -> "set[str]":
    """Return the lines of a file that came with this script, if it did."""
    try:
        with open(os.path.join(SCRATCH, name), encoding="utf-8") as file:
            return set(file.read().split("\n"))
    except FileNotFoundError:
        return set()


def relative(file: str) -> str:
    return file[len(ROOT) :].replace(os.sep, "/") if is_own(file) else ""
