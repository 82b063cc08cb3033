"""Note the values of an edited function, to tell how much the edit changes for passing tests."""

import os
import sys
from collections import Counter
from types import FrameType
from typing import Callable

import countersign_events as events

MAX_RETURNS = 60  # of one test
PLAIN = (bool, int, float, str, bytes, type(None))


def sketch(value: object, depth: int = 2) -> str:
    """Describe a value, and run no code of its own."""
    kind = type(value)
    if kind in PLAIN:
        if kind is int and value.bit_length() > 512:
            return "big"
        return repr(value[:80] if kind in (str, bytes) else value)
    if kind in (list, tuple, dict) and depth:
        items = list(value.items())[:8] if kind is dict else value[:8]
        return "%d[%s]" % (len(value), ",".join(sketch(item, depth - 1) for item in items))
    return kind.__name__


class Observer:
    def __init__(self, watched: "tuple[str, tuple[str, ...]] | None") -> None:
        self.file, self.names = watched or ("", ())
        self.seen: "dict[str, list[tuple[str, str, str]]]" = {}  # by test: each return's type, value and locals

    def begin(self, test: str) -> None:
        if self.names:
            self.returns = self.seen[test] = []
            sys.settrace(self.on_call)

    def end(self) -> None:
        if self.names:
            sys.settrace(None)

    def on_call(self, frame: FrameType, _event: str, _argument: object) -> object:
        if frame.f_code.co_name not in self.names or os.path.abspath(frame.f_code.co_filename) != self.file:
            return None
        frame.f_trace_lines = False
        return self.on_event

    def on_event(self, frame: FrameType, event: str, value: object) -> object:
        if event == "return" and len(self.returns) < MAX_RETURNS:
            variables = ";".join(sketch(frame.f_locals[name]) for name in sorted(frame.f_locals))
            self.returns.append((type(value).__name__, sketch(value), variables))
            if len(self.returns) == MAX_RETURNS:
                sys.settrace(None)
        return self.on_event


def compare(before: dict, after: dict) -> dict:
    """Compare what the tests that pass both times have seen. A changed result counts twice as much as a changed local."""
    tests = [test for test in before if before[test] and test in after]
    changed = 0.0
    retyped = False
    for test in tests:
        if [seen[:2] for seen in before[test]] != [seen[:2] for seen in after[test]]:
            changed += 1
        elif before[test] != after[test]:
            changed += 0.5
        for old, new in zip(before[test], after[test]):
            retyped |= {old[0], new[0]} in ({"bool", "int"}, {"bool", "NoneType"}, {"list", "tuple"})
    return {"changed": changed / max(len(tests), 1), "retyped": retyped}


def count_lines(work: Callable[[], dict]) -> "tuple[dict, Counter]":
    """Return what the work gives, and how many lines of each of the project's functions it ran."""
    counts: Counter = Counter()

    def on_line(frame: FrameType, _event: str, _argument: object) -> object:
        counts[frame.f_code] += 1
        return on_line

    sys.settrace(lambda frame, _event, _argument: on_line if events.is_own(frame.f_code.co_filename) else None)
    try:
        return work(), counts
    finally:
        sys.settrace(None)
