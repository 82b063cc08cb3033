"""Record a failing test step by step: the lines that each of its own lines runs, and the calls."""

from countersign_events import is_own, place
from countersign_values import show, variables

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

MAX_STEPS = 40  # earlier ones are merged
MAX_CALLS = 2000  # of a test, since writing values takes time
FIRST_REPEATS = 4  # of one function in one step
MAX_REPEATS = 60
MAX_LATER_CALLS = 500  # of a test, past those first ones
MAX_YIELDS = 8
MAX_LOCALS = 30
MAX_FRAMES = 5
HAS_ARGS, HAS_KEYWORDS, RESUMABLE = 0x04, 0x08, 0x2A0  # flags of a code object
RETURNS = {function.__code__.co_code[-2] for function in (lambda: None, lambda value: value)}  # opcodes


class Step:
    def __init__(self, where: dict) -> None:
        self.place = where
        self.lines: "set[tuple[str, int]]" = set()
        self.calls: "list[Call]" = []
        self.counts: dict = {}

    def account(self) -> dict:
        lines = {file: sorted(numbers) for file, numbers in by_file(self.lines).items()}
        return {"place": self.place, "lines": lines, "calls": [call.account() for call in self.calls]}


def by_file(lines: "set[tuple[str, int]]") -> "dict[str, set[int]]":
    files: "dict[str, set[int]]" = {}
    for file, line in list(lines):
        if line:
            files.setdefault(file, set()).add(line)
    return files


def has_ended(frame: "FrameType") -> bool:
    """Tell the end of a frame from a yield, which a tracer also sees as a return."""
    return frame.f_code.co_code[frame.f_lasti] in RETURNS or not frame.f_code.co_flags & RESUMABLE


def is_variable(name: object) -> bool:
    if type(name) is not str:
        return False
    return name.isidentifier() and not name.startswith("__")


class Call:
    """Traces one frame, and keeps what went in and what came out."""

    def __init__(self, recorder: "Recorder", frame: "FrameType") -> None:
        code = frame.f_code
        count = code.co_argcount + code.co_kwonlyargcount + bool(code.co_flags & HAS_ARGS) + bool(code.co_flags & HAS_KEYWORDS)
        self.recorder = recorder
        self.name = code.co_name
        self.arguments = variables(code.co_varnames[:count], frame.f_locals)
        self.depth = recorder.depth_of(frame)
        self.place = place(code.co_filename, frame.f_lineno)
        self.result, self.error = "", ""
        self.yields: "list[str]" = []
        self.lines: "set[int]" = set()

    def __call__(self, frame: "FrameType", event: str, arg: object) -> object:
        if event == "line":
            self.recorder.on_line(frame, event, arg)
            self.place["line"] = frame.f_lineno
            self.lines.add(frame.f_lineno)
        elif event == "exception":
            self.error = show(arg[1]) if isinstance(arg[1], BaseException) else show(arg[0])
        elif event == "return":
            self.leave(frame, arg)
        return self

    def leave(self, frame: "FrameType", value: object) -> None:
        code = frame.f_code
        is_raising = value is None and self.error
        if code.co_code[frame.f_lasti] in RETURNS:
            self.result = show(value)
            self.error = ""
        elif code.co_flags & RESUMABLE and not is_raising:
            self.error = ""
            if len(self.yields) <= MAX_YIELDS:
                self.yields.append(show(value) if len(self.yields) < MAX_YIELDS else "...")

    def account(self) -> dict:
        error = "" if self.error.startswith("GeneratorExit") else self.error
        ending = {"result": self.result, "error": error, "yields": self.yields}
        return dict(ending, name=self.name, place=self.place, depth=self.depth, arguments=self.arguments, lines=sorted(self.lines - {None}))


class Recorder:
    def __init__(self, file: str, function: str) -> None:
        self.file, self.function = file, function
        self.steps = [Step({})]
        self.calls_left = MAX_CALLS
        self.later_calls_left = MAX_LATER_CALLS
        self.in_test = False

    def enter(self, frame: "FrameType") -> object:
        """Return the tracer for a frame of the project's own."""
        code = frame.f_code
        step = self.steps[-1]
        if frame.f_trace is not None:  # a generator goes on
            return frame.f_trace
        may_be_test = code.co_name == self.function and not self.in_test
        if may_be_test and self.depth_of(frame) <= 1:
            self.file = code.co_filename
            self.in_test = True
            return self.on_test
        count = step.counts[code] = step.counts.get(code, 0) + 1
        is_product = not code.co_name.startswith("<") and code.co_filename != self.file
        if not is_product or not self.admits(count):
            return self.on_line
        step.calls.append(Call(self, frame))
        return step.calls[-1]

    def admits(self, repeat: int) -> bool:
        """Count a call in, if there is room. A busy function must not use up the room of the others."""
        if repeat <= FIRST_REPEATS:
            self.calls_left -= 1
            return self.calls_left >= 0
        self.later_calls_left -= repeat <= MAX_REPEATS
        return repeat <= MAX_REPEATS and self.later_calls_left >= 0

    def depth_of(self, frame: "FrameType") -> int:
        """Count the frames of the project's code, from this one out to the test's file."""
        depth = 0
        while frame and depth < MAX_STEPS:
            if frame.f_code.co_filename == self.file:
                break
            depth += is_own(frame.f_code.co_filename) and not frame.f_code.co_name.startswith("<")
            frame = frame.f_back
        return depth

    def on_line(self, frame: "FrameType", _event: str, _arg: object) -> object:
        self.steps[-1].lines.add((frame.f_code.co_filename, frame.f_lineno))
        return self.on_line

    def on_test(self, frame: "FrameType", event: str, arg: object) -> object:
        if event == "line":
            self.begin(place(self.file, frame.f_lineno))
            self.on_line(frame, event, arg)
        elif event == "return" and has_ended(frame):
            self.in_test = False
            self.begin({})
        return self.on_test

    def begin(self, where: dict) -> None:
        if len(self.steps) == MAX_STEPS:
            self.steps[0].lines |= self.steps.pop(1).lines
        self.steps.append(Step(where))

    def take(self) -> "list[Step]":
        taken, self.steps = self.steps, [Step(self.steps[-1].place)]
        return taken


def locals_of(error: BaseException) -> "list[dict]":
    """Return the variables of the innermost frames of the project's own, and of the outermost."""
    traces = []
    trace = error.__traceback__
    while trace:
        if is_own(trace.tb_frame.f_code.co_filename):
            traces.insert(0, trace)
        trace = trace.tb_next
    found = []
    for trace in traces[:MAX_FRAMES] + traces[MAX_FRAMES:][-1:]:
        frame = trace.tb_frame
        names = [name for name in frame.f_locals if is_variable(name)]
        found.append({"place": place(frame.f_code.co_filename, trace.tb_lineno), "variables": variables(names[:MAX_LOCALS], frame.f_locals)})
    return found
