"""Record the lines that each test runs in the project's own files."""

import sys

from countersign_events import is_own
from countersign_steps import Recorder, by_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType


def settrace(tracer: object) -> None:
    sys.settrace(tracer)
    if hasattr(sys.modules.get("threading"), "settrace"):
        sys.modules["threading"].settrace(tracer)


def is_for_report(frame: "FrameType") -> bool:
    """Tell whether the framework made this call, to describe a failure."""
    caller = frame.f_back.f_globals.get("__name__", "") if frame.f_back else ""
    return caller.startswith(("_pytest.", "unittest.", "pprint", "reprlib"))


class Tracer:
    def __init__(self) -> None:
        self.lines: "dict[str, set[int]]" = {}
        self.tracers: dict = {}
        self.aside = False  # what is running is no part of the test
        self.recorder: "Recorder | None" = None
        self.steps: list = []  # of the lines that were taken last

    def on_call(self, frame: "FrameType", _event: str, _arg: object) -> object:
        code = frame.f_code
        try:
            tracer = self.tracers[code.co_filename]
        except KeyError:
            tracer = self.tracers[code.co_filename] = self.tracer_for(code.co_filename)
        if tracer is None or self.aside:
            return None
        describes_failure = code.co_name == "__repr__" and is_for_report(frame)
        if describes_failure or code.co_name == "<module>":
            self.aside = True
            return self.on_aside
        return self.recorder.enter(frame) if self.recorder else tracer

    def on_aside(self, _frame: object, event: str, _arg: object) -> object:
        if event == "return":
            self.aside = False
        return self.on_aside

    def tracer_for(self, file: str) -> object:
        if not is_own(file):
            return None
        add = self.lines.setdefault(file, set()).add

        def on_line(frame: "FrameType", _event: str, _arg: object) -> object:
            add(frame.f_lineno)
            return on_line

        return on_line

    def prepare(self, function: str, file: str, in_detail: bool) -> None:
        """Make ready for a test, which is declared as this function of this file."""
        self.take()
        self.recorder = Recorder(file, function) if in_detail else None

    def in_test(self) -> bool:
        return bool(self.recorder and self.recorder.in_test)

    def start(self) -> None:
        """Trace, unless another tool does."""
        if sys.gettrace() is None:
            self.aside = False
            settrace(self.on_call)

    def stop(self) -> None:
        if sys.gettrace() == self.on_call:
            settrace(None)

    def take(self) -> "dict[str, set[int]]":
        self.steps = self.recorder.take() if self.recorder else []
        if self.recorder:
            return by_file(set().union(*(step.lines for step in self.steps)))
        taken = {file: lines - {None, 0} for file, lines in list(self.lines.items()) if lines}
        for file in taken:
            self.lines[file].clear()
        return taken
