"""Report a Python test run as events, one JSON object a line (see events.go).

Only modules that are loaded at start or built in are imported here. That is
quick, and the project may have its own json.py or threading.py.
"""

import _thread
import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

SCRATCH = os.path.dirname(os.path.abspath(__file__))
ROOT = os.path.join(os.getcwd(), "")
MAX_TEXT = 4000
MAX_SUBTESTS = 100
MAX_LINES = 1_000_000  # of passing tests in all, so that the events file stays small
ESCAPES = {code: "\\u%04x" % code for code in (*range(32), ord('"'), ord("\\"))}

# Tests mock these.
_write, _getpid, _sleep, _clock, _normcase = os.write, os.getpid, time.sleep, time.monotonic, os.path.normcase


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
    if not text or not isinstance(error, AssertionError):
        text = type(error).__name__ + (": %s" % text if text else "")
    frames = []
    for _ in range(3):
        own, trace = [], error.__traceback__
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
    unique = list({(f["path"], f["line"]): f for f in frames}.values())
    return {"message": text[:MAX_TEXT], "frames": unique[:15] + unique[15:][-5:]}


def set_path() -> None:
    """Import as `python -m` does, and from this view of the project before any installed one."""
    first = [os.getcwd()]
    if os.path.isdir("src") and not os.path.exists("src/__init__.py"):
        first.append(ROOT + "src")
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [first[1], os.environ.get("PYTHONPATH")]))
    sys.path[:] = first + [entry for entry in sys.path if entry != SCRATCH] + [SCRATCH]


def wanted() -> "set[str]":
    """Return the only tests to run, if there are such."""
    try:
        with open(os.path.join(SCRATCH, "only.txt"), encoding="utf-8") as file:
            return set(file.read().split("\n"))
    except FileNotFoundError:
        return set()


def settrace(tracer: object) -> None:
    sys.settrace(tracer)
    if hasattr(sys.modules.get("threading"), "settrace"):
        sys.modules["threading"].settrace(tracer)


class Tracer:
    """Record the lines that run in the project's own files."""

    def __init__(self, seconds: float) -> None:
        self.until = _clock() + seconds
        self.lines: "dict[str, set[int]]" = {}
        self.tracers: dict = {}
        self.importing = 0

    def on_call(self, frame: "FrameType", _event: str, _arg: object) -> object:
        code = frame.f_code
        try:
            tracer = self.tracers[code.co_filename]
        except KeyError:
            tracer = self.tracers[code.co_filename] = self.tracer_for(code.co_filename)
        if tracer is None or self.importing:
            return None
        if code.co_name == "<module>":
            self.importing += 1
            return self.on_import
        return tracer

    def on_import(self, _frame: object, event: str, _arg: object) -> object:
        if event == "return":
            self.importing = 0
        return self.on_import

    def tracer_for(self, file: str) -> object:
        if not is_own(file):
            return None
        add = self.lines.setdefault(file, set()).add

        def on_line(frame: "FrameType", _event: str, _arg: object) -> object:
            add(frame.f_lineno)
            return on_line

        return on_line

    def start(self) -> None:
        """Trace, unless another tool does, or tracing could make the run time out."""
        if sys.gettrace() is None and _clock() < self.until:
            self.importing = 0
            settrace(self.on_call)

    def stop(self) -> None:
        if sys.gettrace() == self.on_call:
            settrace(None)

    def take(self) -> "dict[str, set[int]]":
        taken = {file: lines - {None, 0} for file, lines in list(self.lines.items()) if lines}
        for file in taken:
            self.lines[file].clear()
        return taken


class Reporter:
    """Gather what happens to each test, and write it out when the test ends."""

    def __init__(self) -> None:
        flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND | getattr(os, "O_BINARY", 0)
        self.fd = os.open(os.path.join(SCRATCH, "events.jsonl"), flags)
        self.pid = _getpid()
        timeout = float(setting("TIMEOUT"))
        self.tracer = Tracer(timeout / 4) if setting("COVER") == "true" else None
        self.budget = MAX_LINES
        self.running: "dict[str, dict]" = {}
        _thread.start_new_thread(self.watch, (_thread.get_ident(), timeout))

    def emit(self, event: str, **fields: object) -> None:
        if _getpid() == self.pid:  # not a child that a test forked
            _write(self.fd, (encode(dict(fields, event=event)) + "\n").encode("utf-8", "replace"))

    def unloadable(self, error: BaseException) -> None:
        detail = describe(error)
        if isinstance(error, ModuleNotFoundError):
            detail["message"] += "\n(if it is a dependency, pip install it; if not, correct the import)"
        self.emit("exit" if isinstance(error, SystemExit) else "broken", **detail)

    def watch(self, main: int, timeout: float) -> None:
        """Say where the run is as its time runs out. Unlike faulthandler's timer, this survives a fork."""
        _sleep(timeout / 2)
        while True:
            frames, frame = [], sys._current_frames().get(main)
            while frame:
                if is_own(frame.f_code.co_filename):
                    frames.append(place(frame.f_code.co_filename, frame.f_lineno))
                frame = frame.f_back
            self.emit("stack", frames=frames[:20])
            _sleep(timeout / 10)

    def start(self, name: str, short: str, where: dict) -> None:
        test = {"name": name, "key": name, "short": short, "place": where}
        self.emit("start", **test)
        self.running[name] = dict(test, outcome="", subtests=0, lines={})
        if self.tracer:
            self.tracer.take()
            self.tracer.start()

    def record(self, name: str, outcome: str, **detail: object) -> None:
        """Keep the worst outcome, and the first account of it."""
        order = ["", "pass", "skip", "fail"]
        test = self.running[name]
        if order.index(outcome) > order.index(test["outcome"]) or test.get("echo") and outcome == "fail":
            test.update({"outcome": outcome, "echo": False}, **detail)

    def subtest(self, name: str, label: str, outcome: str, **detail: object) -> None:
        """Name a subtest by its number: its parameters may differ from run to run."""
        test = self.running[name]
        test["subtests"] += 1
        listed = test["subtests"] <= MAX_SUBTESTS
        if outcome == "fail":
            detail["message"] = "%s\nin subtest %s" % (detail["message"], label[:200])
        if outcome != "fail" or test["outcome"] != "fail":
            self.record(name, "fail" if outcome == "fail" else "pass", echo=listed and outcome == "fail", **detail)
        if listed:
            # Before Python 3.11, subtests are reported after their test, so each gets all of its lines.
            own = dict(test, name="%s (subtest %d)" % (name, test["subtests"]), outcome=outcome, echo=False)
            self.finish(dict(own, **{"message": "", "frames": [], **detail}), self.collect(test) or test["lines"])

    def stop(self, name: str) -> None:
        test = self.running.pop(name)
        if self.tracer:
            self.tracer.stop()
        self.collect(test)
        self.finish(test, test["lines"])

    def collect(self, test: dict) -> dict:
        taken = self.tracer.take() if self.tracer else {}
        for file, lines in taken.items():
            test["lines"].setdefault(file, set()).update(lines)
        return taken

    def finish(self, test: dict, lines: dict) -> None:
        self.budget -= sum(map(len, lines.values()))
        if self.budget < (-MAX_LINES if test["outcome"] == "fail" else 0):
            lines = {}
        self.emit("result", **dict(test, lines={file: sorted(numbers) for file, numbers in lines.items()}))
