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
MAX_VALUE = 20000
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
        text = type(error).__name__ + (": %s" % text if text else values_asserted(error))
    frames = []
    detail = {"libraries": sorted(libraries_of(error)), "compared": compared_in(error), "assertion": isinstance(error, AssertionError)}
    text += missing_from_machine(error)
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
    return {"message": text[:MAX_TEXT], "frames": unique[:15] + unique[15:][-5:], **detail}


def values_asserted(error: BaseException) -> str:
    """Return the variables on the line of an assert that gives no account of itself, as one in a helper does not."""
    frames = frames_of(error)
    if not isinstance(error, AssertionError) or not frames or not is_own(frames[-1].f_code.co_filename):
        return ""
    try:
        with open(frames[-1].f_code.co_filename, encoding="utf-8") as file:
            line = file.read().split("\n")[frames[-1].f_lineno - 1].strip()
        words = "".join(c if c.isalnum() or c == "_" else " " for c in line).split()
        values = {name: repr(frames[-1].f_locals[name]) for name in words if name in frames[-1].f_locals}
    except Exception:
        return ""
    return "".join("\n%s = %s" % (name, value[:300]) for name, value in values.items() if " at 0x" not in value)


def frames_of(error: BaseException) -> list:
    """Return the frames that an exception has left, the innermost last."""
    frames = []
    trace = error.__traceback__
    while trace:
        frames.append(trace.tb_frame)
        trace = trace.tb_next
    return frames


def libraries_of(error: BaseException) -> "set[str]":
    """Return the top modules of the exception, of the object that lacks an attribute, and of the code below the project's last frame."""
    subject = getattr(error, "obj", None) if isinstance(error, AttributeError) else None
    is_module = type(subject) is type(os)
    names = {type(error).__module__, subject.__name__ if is_module else type(subject).__module__}
    for frame in reversed(frames_of(error)):
        if is_own(frame.f_code.co_filename):
            break
        names.add(frame.f_globals.get("__name__"))
    return {name.partition(".")[0] for name in names if isinstance(name, str)}


def missing_from_machine(error: BaseException, depth: int = 0) -> str:
    """Say so if a key was a variable of the environment, or a file was a program. Python's own messages do not."""
    frames = frames_of(error)
    raised_in = frames[-1].f_globals.get("__name__") if frames else ""
    if isinstance(error, KeyError) and raised_in == "os":
        return "\nthe environment variable %s is not set" % error.args[0]
    if isinstance(error, FileNotFoundError) and raised_in == "subprocess":
        program = error.filename or str(frames[-1].f_locals.get("args")).split()[0]
        if program != frames[-1].f_locals.get("cwd"):
            return "\ncommand not found: %s" % program
    # Code often catches these, and raises an error in its own words.
    return missing_from_machine(error.__context__, depth + 1) if error.__context__ and depth < 3 else ""


def written(*values: object) -> "list[str]":
    """Return values as code, or nothing if one cannot be written whole."""
    try:
        texts = [repr(value) for value in values]
    except Exception:
        return []
    return texts if max(map(len, texts)) <= MAX_VALUE else []


def compared_in(error: BaseException) -> "list[str]":
    """Return the two values of an assertEqual, or its like, that has failed."""
    for frame in frames_of(error):
        name = frame.f_code.co_name
        if "__unittest" in frame.f_globals and name.startswith("assert"):
            arguments = [frame.f_locals.get(argument) for argument in frame.f_code.co_varnames[1:3]]
            asks_for_equality = name.endswith("Equal") and not any(word in name for word in ("Not", "Less", "Greater", "Count"))
            return written(*arguments) if asks_for_equality else []
    return []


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
