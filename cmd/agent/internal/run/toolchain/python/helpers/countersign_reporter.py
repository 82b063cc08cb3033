"""Report a Python test run as events, one JSON object a line.

Like countersign_events, this imports only what is loaded at start or built in. The
tracer and the worker need more, so each is imported only by a run that uses it.
"""

import _thread
import os
import sys
import time

from countersign_choose import matching, nearest
from countersign_events import ROOT, SCRATCH, describe, encode, installed_copy, is_own, listed, place, setting
from countersign_watch import watch

MAX_SUBTESTS = 100
RUN_AGAIN_AFTER = 6  # tests of the sample
ENDED, FAILED = b"\x06", b"\x15"  # the marks of progress.go

# Tests may mock the originals.
_write, _getpid, _exit, _normcase = os.write, os.getpid, os._exit, os.path.normcase
_sleep, _clock = time.sleep, time.monotonic

BEGAN = _clock()


def is_standard_library(file: str) -> bool:
    return not is_own(file) and "site-packages" not in file


class Reporter:
    """Gather what happens to each test, and write it out when the test ends."""

    def __init__(self) -> None:
        flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND | getattr(os, "O_BINARY", 0)
        self.fd = os.open(os.path.join(SCRATCH, "events.jsonl"), flags)
        self.stdout = os.dup(1)  # the framework may capture the original
        self.pid = _getpid()
        self.running: "dict[str, dict]" = {}
        self.only, self.files = listed("only.txt"), listed("files.txt")
        self.tracer = None
        self.any_failed = False
        timeout = float(setting("TIMEOUT"))
        tracing = setting("TRACE").split()
        if tracing:
            self.prepare_trace(*map(float, tracing[:3]), int(tracing[3]))
        else:
            watch(timeout, self.note_stack)
            self.watch_reads(listed("patched.txt"))
        if setting("COMPARE"):
            from countersign_effects import Comparer

            sys.countersign_enter = Comparer(self.running).enter
        self.worker = None
        if setting("WORKER"):
            from countersign_worker import Worker

            self.worker = Worker(self.stdout)

    def watch_reads(self, names: "set[str]") -> None:
        """Report who opens a file of the patch, which tells the tests' data from the program's."""
        watched = {_normcase(os.path.normpath(ROOT + name)): name for name in names if not name.endswith(".py")}
        absolute = os.path.abspath  # tests may mock the original
        told = set()

        def hear(event: str, args: tuple) -> None:
            if event != "open" or not isinstance(args[0], (str, os.PathLike)):
                return
            name = watched.get(_normcase(absolute(args[0])))
            if name is None:
                return
            frame = sys._getframe(1)
            while frame and is_standard_library(frame.f_code.co_filename):
                frame = frame.f_back
            reader = frame.f_code.co_filename if frame else ""
            if (name, reader) not in told:
                told.add((name, reader))
                self.emit("read", name=name, place=place(reader, 1))

        if watched and hasattr(sys, "addaudithook"):
            sys.addaudithook(hear)

    def prepare_trace(self, failing_time: float, sample_time: float, sample_share: float, sample_size: int) -> None:
        from countersign_trace import Tracer

        self.tracer = Tracer()
        self.sample: "set[str]" = set()
        self.begun: "set[str]" = set()
        self.sample_size, self.sample_share = sample_size, sample_share
        self.times = {False: failing_time, True: sample_time}  # the time of each part that has not begun; True is the sample
        self.deadline = float("inf")
        _thread.start_new_thread(self.end_trace_in_time, ())

    def end_trace_in_time(self) -> None:
        """Keep what a slow test has run so far, and leave."""
        while _clock() < self.deadline:
            _sleep(0.01)
        for test in list(self.running.values()):
            self.collect(test)
            self.finish(dict(test, outcome="skip"), test["lines"])
        self.done()

    def choose(self, tests: list, identify: object) -> list:
        """Return the tests to run. identify gives a test's ID and its file."""
        if not self.only:
            return tests
        wanted = matching(self.only, dict(map(identify, tests)))
        if wanted is None:
            return tests
        chosen = [test for test in tests if identify(test)[0] in wanted]
        if self.tracer:
            sample = [tests[i] for i in nearest([identify(test)[0] for test in tests], wanted, self.sample_size)]
            self.sample = {identify(test)[0] for test in sample}
            # The first test also fills the caches. A second run of it tells those lines apart.
            chosen += sample[:RUN_AGAIN_AFTER] + (chosen[:1] if sample else []) + sample[RUN_AGAIN_AFTER:]
        return chosen

    def done(self) -> None:
        copied = self.any_failed and installed_copy()
        if copied:
            cause = "the tests import an installed copy of %s, and would see no patch to src/" % copied
            self.emit("missing", message="%s; run: %s -m pip install -e ." % (cause, sys.executable))
        self.emit("done")
        if self.tracer:  # nobody waits for the framework's own summary
            _exit(0)

    def emit(self, event: str, **fields: object) -> None:
        if _getpid() == self.pid:  # not a child that a test forked
            _write(self.fd, (encode(dict(fields, event=event)) + "\n").encode("utf-8", "replace"))

    def unloadable(self, error: BaseException) -> None:
        detail = describe(error)
        if isinstance(error, ModuleNotFoundError):
            detail["message"] += "\n(if it is a dependency, pip install it; if not, correct the import)"
        self.emit("exit" if isinstance(error, SystemExit) else "broken", **detail)

    def note_stack(self, frame: object) -> None:
        frames = []
        while frame:
            if is_own(frame.f_code.co_filename):
                frames.append(place(frame.f_code.co_filename, frame.f_lineno))
            frame = frame.f_back
        self.emit("stack", frames=frames[:20])

    def start(self, name: str, file: str, short: str, where: dict) -> None:
        test = {"name": name, "key": name, "group": file, "short": short, "place": where}
        again = bool(self.tracer) and name in self.begun
        if not again:
            self.emit("start", **test)
        self.running[name] = dict(test, outcome="", subtests=0, lines={}, again=again)
        if self.tracer:
            self.begun.add(name)
            sampled = name in self.sample or again
            if sampled in self.times:
                self.deadline = _clock() + max(self.times.pop(sampled), sampled * self.sample_share * (_clock() - BEGAN))
            self.tracer.prepare(short, where.get("path", ""), in_detail=not sampled)
            self.tracer.start()

    def locals_at(self, error: BaseException) -> dict:
        """Return the variables at a failure, if they are wanted."""
        if not self.tracer or not self.tracer.recorder:
            return {}
        from countersign_steps import locals_of

        return {"locals": locals_of(error)}

    def record(self, name: str, outcome: str, **detail: object) -> None:
        """Keep the worst outcome, and the first account of it."""
        order = ["", "pass", "skip", "fail"]
        test = self.running[name]
        is_worse = order.index(outcome) > order.index(test["outcome"])
        replaces_echo = test.get("echo") and outcome == "fail"
        if is_worse or replaces_echo:
            test.update({"outcome": outcome, "echo": False}, **detail)

    def subtest(self, name: str, label: str, outcome: str, **detail: object) -> None:
        """Name a subtest by its number: its parameters may differ from run to run."""
        test = self.running[name]
        test["subtests"] += 1
        is_listed = test["subtests"] <= MAX_SUBTESTS
        if outcome == "fail":
            detail["message"] = "%s\nin subtest %s" % (detail["message"], label[:200])
        if outcome != "fail" or test["outcome"] != "fail":
            self.record(name, "fail" if outcome == "fail" else "pass", echo=is_listed and outcome == "fail", **detail)
        if is_listed:
            # Before Python 3.11, subtests are reported after their test, so each gets all of its lines.
            own = dict(test, name="%s (subtest %d)" % (name, test["subtests"]), outcome=outcome, echo=False)
            own.update({"message": "", "frames": [], "locals": [], "compared": [], "assertion": False, **detail})
            lines = self.collect(test) or test["lines"]
            self.finish(self.with_steps(own) if self.tracer and self.tracer.in_test() else dict(own, locals=[]), lines)

    def stop(self, name: str) -> None:
        test = self.running.pop(name)
        if self.tracer:
            self.tracer.stop()
        self.collect(test)
        self.finish(self.with_steps(test) if self.tracer else test, test["lines"])
        self.any_failed |= test["outcome"] == "fail"
        if _getpid() == self.pid:
            _write(self.stdout, FAILED if test["outcome"] == "fail" else ENDED)

    def collect(self, test: dict) -> dict:
        taken = self.tracer.take() if self.tracer else {}
        for file, lines in taken.items():
            test["lines"].setdefault(file, set()).update(lines)
        return taken

    def with_steps(self, test: dict) -> dict:
        return dict(test, steps=[step.account() for step in self.tracer.steps if test["outcome"] == "fail"])

    def finish(self, test: dict, lines: dict) -> None:
        self.emit("again" if test["again"] else "result", **dict(test, lines={file: sorted(numbers) for file, numbers in list(lines.items())}))
