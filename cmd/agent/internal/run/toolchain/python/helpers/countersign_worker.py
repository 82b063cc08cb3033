"""Run a few loaded tests on edit after edit (see run/worker).

An edit runs in a forked child, so that the next does not see what it left behind.
Copying pages for that child takes longer than most tests. So edits of functions that
keep no state between runs share one child. It ends with a run of the unedited code, to
check that no edit left anything behind. Where there is no fork, each edit is made and
taken back in this process.
"""

import functools
import gc
import json
import os
import select
import signal
import sys
import threading
from importlib import import_module
from typing import Callable, Iterator

import countersign_events as events
from countersign_observe import Observer, compare, count_lines
from countersign_swap import Code, Swap, Unable

MARK = b"\n\x1ecountersign "
MAX_MESSAGE = 600
QUICK = 0.5  # seconds; a child is shared only for tests whose limit is this short
STARTS_PROCESS = {"subprocess.Popen", "os.exec", "os.system", "os.posix_spawn", "os.spawn", "_winapi.CreateProcess"}

# Tests mock these.
_write, _exit, _dumps = os.write, os._exit, json.dumps


class Check(dict):
    """How one test went."""

    def __init__(self) -> None:
        super().__init__(failures=0, line=0, message="", seconds=0.0)

    def fail(self, detail: dict) -> None:
        if not self["failures"]:
            frames = detail.get("frames")
            self.update(message=detail["message"][:MAX_MESSAGE], line=frames[-1]["line"] if frames else 0)
        self["failures"] += 1


# Runs the tests of these IDs, calls the function with each ID as it begins, and returns the checks by ID.
RunTests = Callable[["list[str]", Callable[[str], None]], "dict[str, Check]"]


Work = Callable[[], dict]


def outline(result: dict) -> list:
    """Return what is the same from run to run."""
    return [[check["failures"], check["line"], "0x" in check["message"] or check["message"]] for check in result.get("checks", [])]


class OutOfTime(BaseException):
    pass


class Worker:
    def __init__(self, stdout: int) -> None:
        """Call this before the project loads, and before a framework captures the streams."""
        self.stdout = stdout
        self.requests = os.fdopen(os.dup(0), "rb")
        null = os.open(os.devnull, os.O_RDWR)
        for stream in range(3):
            os.dup2(null, stream)
        self.code = Code()
        self.code.watch_loading()
        self.on_disk = False  # the tests read the code from its file again
        self.caches: list = []
        self.unedited: dict = {}
        self.stateful: "dict[tuple, set | None]" = {}  # by tests: the names of functions that keep state, or None if any may

    def serve(self, run_tests: RunTests) -> None:
        """Answer requests until there are no more, and then end the process."""
        self.run_tests = run_tests
        self.code.stop_watching()
        for line in self.requests:
            request = json.loads(line)
            for result in self.screen(request):
                self.send(self.stdout, MARK + _dumps(result).encode() + b"\n")
        _exit(0)

    @staticmethod
    def send(fd: int, data: bytes) -> None:
        while data:
            data = data[_write(fd, data) :]

    def screen(self, request: dict) -> "list[dict]":
        keys = [test["key"] for test in request["tests"]]
        seconds = request["seconds"]
        is_only_edit = len(request["edits"]) == 1
        results = []
        sharing = []
        for edit in request["edits"]:
            results.append({})
            try:
                swap = self.code.prepare(edit, self.on_disk) if edit["hunks"] else None
            except (SyntaxError, ValueError, Unable) as error:
                results[-1]["state"] = "unable" if isinstance(error, Unable) else "unbuilt"
                continue
            if swap is None:
                results[-1].update(self.warm_up(keys, seconds))
            elif request["observe"]:
                results[-1].update(self.observe(keys, swap, seconds), unsure=swap.unsure)
            elif not hasattr(os, "fork"):
                unsure = swap.unsure or self.may_keep_state(swap, keys, seconds)
                results[-1].update(self.apart(functools.partial(self.run, keys, swap), seconds), unsure=unsure)
            elif is_only_edit or self.needs_own_child(swap, keys, seconds):
                results[-1].update(self.apart(functools.partial(self.run, keys, swap), seconds), unsure=swap.unsure)
            else:
                results[-1]["unsure"] = swap.unsure
                sharing.append((results[-1], functools.partial(self.run, keys, swap)))
        for (result, _), found in zip(sharing, self.together([work for _, work in sharing], keys, seconds)):
            result.update(found)
        return results

    def observe(self, keys: "list[str]", swap: Swap, seconds: float) -> dict:
        result = self.apart(lambda: self.run(keys, swap, swap.watched), seconds)
        if "seen" in result:
            key = (swap.watched, tuple(keys))
            if key not in self.unedited:
                self.unedited[key] = self.apart(lambda: self.run(keys, Swap(), swap.watched), seconds).get("seen", {})
            result.update(compare(self.unedited[key], result.pop("seen")))
        return result

    def needs_own_child(self, swap: Swap, keys: "list[str]", seconds: float) -> bool:
        return self.on_disk or self.may_keep_state(swap, keys, seconds)

    def may_keep_state(self, swap: Swap, keys: "list[str]", seconds: float) -> bool:
        """Report whether an edited function may behave differently the second time that the tests run, as with a cache."""
        if seconds > QUICK:
            return hasattr(os, "fork")
        if tuple(keys) not in self.stateful:
            found = self.apart(lambda: self.run_twice(keys), 20 * seconds)
            self.stateful[tuple(keys)] = set(found["stateful"]) if "stateful" in found else None
            self.unedited[tuple(keys)] = found.get("outline")
        stateful = self.stateful[tuple(keys)]
        return stateful is None or not stateful.isdisjoint(swap.watched[1])

    def run_twice(self, keys: "list[str]") -> dict:
        (result, first), (again, second) = (count_lines(lambda: self.run(keys, Swap())) for _ in range(2))
        if outline(result) != outline(again):
            return {}
        return {"outline": outline(result), "stateful": [code.co_name for code in {*first, *second} if first[code] != second[code]]}

    def together(self, works: "list[Work]", keys: "list[str]", seconds: float) -> Iterator[dict]:
        """Do the works in one child, and again one by one if the unedited code then gives other results."""
        while works:
            results = self.in_child([*works, lambda: self.run(keys, Swap())], seconds)
            if len(results) <= len(works):  # the last one did not end
                works = works[len(results) :]
                yield from results
            elif outline(results.pop()) == self.unedited[tuple(keys)]:
                yield from results
                return
            else:
                yield from (self.apart(work, seconds) for work in works)
                return

    def warm_up(self, keys: "list[str]", seconds: float) -> dict:
        """Run the code as it is, and import here whatever the tests import late."""
        result = self.apart(lambda: self.run_audited(keys), seconds)
        modules = result.pop("modules", [])
        if not self.code.functions:
            self.import_all(modules)
            if result.get("reads_again"):  # that may have been only a late import
                return self.warm_up(keys, seconds)
        self.on_disk |= result.pop("reads_again", False)
        return result

    def import_all(self, modules: "list[str]") -> None:
        self.code.watch_loading()
        for name in modules:
            try:
                if name not in sys.modules:
                    import_module(name)
            except BaseException:  # a test made it up
                continue
        self.code.stop_watching()
        self.code.find_functions()
        caches = [item for item in gc.get_objects() if type(item) is functools._lru_cache_wrapper]
        self.caches = [cache for cache in caches if events.is_own(events.declaration(cache).get("path", ""))]
        self.clear_caches()
        gc.freeze()  # a child then copies fewer pages

    def clear_caches(self) -> None:
        for cache in self.caches:
            cache.cache_clear()

    def run_audited(self, keys: "list[str]") -> dict:
        seen = []

        def audit(event: str, arguments: tuple) -> None:
            loads_own_code = event == "exec" and events.is_own(getattr(arguments[0], "co_filename", ""))
            if loads_own_code or event in STARTS_PROCESS:
                seen.append(event)

        sys.addaudithook(audit)
        return dict(self.run(keys, Swap()), reads_again=bool(seen), modules=list(sys.modules))

    def run(self, keys: "list[str]", swap: Swap, watched: "tuple | None" = None) -> dict:
        observer = Observer(watched)
        swap.apply()
        try:
            checks = self.run_tests(list(dict.fromkeys(keys)), observer.begin)
        finally:
            observer.end()
            swap.undo()
            self.clear_caches()
        result = {"state": "ran", "checks": [checks.get(key) or Check() for key in keys]}
        if watched:
            result["seen"] = {key: seen for key, seen in observer.seen.items() if not checks[key]["failures"]}
        return result

    def apart(self, work: Work, seconds: float) -> dict:
        try:
            return self.in_child([work], seconds)[0] if hasattr(os, "fork") else self.in_place(work, seconds)
        finally:
            self.code.restore_file()

    def in_child(self, works: "list[Work]", seconds: float) -> "list[dict]":
        """Return the results as far as the child gets. The work during which it dies counts as slow."""
        answer, answer_end = os.pipe()
        child = os.fork()
        if child == 0:
            try:
                signal.signal(signal.SIGPROF, signal.SIG_DFL)
                for work in works:
                    # The limit is on processor time, which a busy machine does not use up.
                    signal.setitimer(signal.ITIMER_PROF, seconds)
                    self.send(answer_end, _dumps(work()).encode() + b"\n")
            finally:
                _exit(0)
        os.close(answer_end)
        said = b""
        while said.count(b"\n") < len(works) and select.select([answer], [], [], 3 * seconds + 0.2)[0]:
            more = os.read(answer, 1 << 16)
            if not more:
                break
            said += more
        os.close(answer)
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
        return [*map(json.loads, said.split(b"\n")[:-1]), {"state": "slow"}][: len(works)]

    def in_place(self, work: Work, seconds: float) -> dict:
        import ctypes

        main = threading.get_ident()
        ended = threading.Event()
        late = []

        def interrupt() -> None:
            while not ended.wait(0.05 if late else 3 * seconds):  # the code may catch it
                late.append(True)
                ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(main), ctypes.py_object(OutOfTime))

        timer = threading.Thread(target=interrupt, daemon=True)
        timer.start()
        try:
            try:
                result = work()
            finally:
                ended.set()
                timer.join()
        except OutOfTime:
            pass
        return {"state": "slow"} if late else result
