"""Call the old and the new version of a function on arguments like those that the tests give it (see trial/effects).

Each changed function starts with a call of enter. The process forks there, so the calls
have the test's own objects and mocks, and the test sees nothing of them.
"""

import gc
import json
import os
import resource
import select
import signal
import sys
import time
from typing import Callable, Iterator

import countersign_events as events
from countersign_call import CPU_TIME, ENDLESS, Call, difference, is_plain, unsteady_parts
from countersign_older import Older
from countersign_vary import Variant, variants

MAX_CALLS = 300  # that are noted of one function
MAX_CHECKED = 40  # of those, how many are made with both versions, once one has differed
LOOKING_TIME = 2  # seconds more, to find a first call that differs among many
MAX_VARIANTS = 160
MAX_SHARE = 0.3  # of the time, for the variants of one call
MORE_MEMORY = 1 << 30
PATIENCE = 8  # seconds of waiting that count as one of work

# Tests mock the originals, and stop the other clocks.
_fork, _exit, _write, _read, _dumps, _loads = os.fork, os._exit, os.write, os.read, json.dumps, json.loads
_clock = time.clock_gettime


def now() -> float:
    return _clock(time.CLOCK_MONOTONIC)


def effort() -> float:
    """Return a clock of work done, so that a busy machine makes the same calls as an idle one."""
    uses = [resource.getrusage(whose) for whose in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    return sum(use.ru_utime + use.ru_stime for use in uses) + now() / PATIENCE


def send(fd: int, value: object) -> None:
    data = (_dumps(value) + "\n").encode()
    while data:
        data = data[_write(fd, data) :]


def start(work: Callable[[int], None]) -> "tuple[int, int]":
    """Do some work in a child. Return its ID, and the pipe from which its answers come."""
    answers, answers_end = os.pipe()
    child = _fork()
    if child == 0:
        try:
            work(answers_end)
        finally:
            _exit(0)
    os.close(answers_end)
    return child, answers


def finish(children: "list[tuple[int, int]]", deadline: float) -> "list[list]":
    """Return what each child has answered by the deadline."""
    said = {pipe: b"" for _, pipe in children}
    waiting = list(said)
    while waiting and now() < deadline:
        for pipe in select.select(waiting, [], [], max(deadline - now(), 0))[0]:
            more = _read(pipe, 1 << 16)
            said[pipe] += more
            if not more:
                waiting.remove(pipe)
    for child, pipe in children:
        os.close(pipe)
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
    return [[_loads(line) for line in text.split(b"\n")[:-1]] for text in said.values()]


def cap_memory() -> None:
    """One greedy call then fails alone, where the sandbox's own cap would end the run."""
    if sys.platform == "linux":
        most = int(_read(os.open("/proc/self/statm", os.O_RDONLY), 100).split()[0]) * resource.getpagesize() + MORE_MEMORY
        resource.setrlimit(resource.RLIMIT_AS, (most, most))


class Comparer:
    def __init__(self, running: dict) -> None:
        with open(os.path.join(events.SCRATCH, "compare.json"), encoding="utf-8") as file:
            self.plan = json.load(file)
        self.out = os.open(os.path.join(events.SCRATCH, "compared.jsonl"), os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self.running = running
        self.older = Older(self.plan["old"])
        self.made: "list[dict[str, Call]]" = [{} for _ in self.plan["functions"]]
        self.entered = [0] * len(self.made)
        self.varied: set = set()
        self.spent = 0.0
        self.looking_time = LOOKING_TIME  # what is left of it; 0 once a call has differed
        self.busy = False

    def enter(self, number: int) -> None:
        self.entered[number] += 1
        if self.busy or self.entered[number] > 10 * MAX_CALLS:
            return
        self.busy = True
        try:
            self.note(number, sys._getframe(1))
        except Exception:  # this call is not compared
            return
        finally:
            self.busy = False

    def note(self, number: int, frame: object) -> None:
        made = self.made[number]
        call = Call.at(frame, self.plan["functions"][number], self.older)
        text = call.text()
        if text in made or len(made) >= MAX_CALLS:
            return
        made[text] = call
        send(self.out, {"function": number, "call": text})
        # Half of the time is kept for the tests that the patch mends.
        is_mended = any(test in self.plan["mended"] for test in self.running)
        left = self.plan["seconds"] * (1 if is_mended else 0.5) - self.spent
        news = {(number, tuple(self.running)), (number, call.shape())} - self.varied
        is_looking = is_mended and not news and self.looking_time > 0
        is_worth_a_look = news or is_mended and len(made) <= MAX_CHECKED
        if not is_looking and (left <= 0 or not is_worth_a_look):
            return
        self.varied |= news
        began = effort()
        share = MAX_SHARE * self.plan["seconds"]
        if not is_looking:
            share = min(left, share)
        child = start(lambda pipe: send(pipe, self.examine(number, call, bool(news), share)))
        differs = any(finish([child], now() + PATIENCE * share + 3)[0])
        took = (effort() - began) / 2  # the two versions run side by side
        if differs:
            self.looking_time = 0
        if is_looking and not differs:
            self.looking_time -= took
        else:
            self.spent += took

    def examine(self, number: int, call: Call, is_new: bool, share: float) -> bool:
        """Report on one call, and on its variants if it is of a new kind or the two versions differ on it. Return whether they do."""
        gc.disable()  # it would copy every page
        sys.settrace(None)
        cap_memory()
        own = Variant(call, "", "")
        (old, new), = self.both([own], share, apart=False)
        differs = difference(old, new)
        tried = [(own, old, new)]
        if differs or is_new:
            others = variants(call, self.plan["functions"][number]["constants"], list(self.made[number].values()))[:MAX_VARIANTS]
            tried += [(variant, *pair) for variant, pair in zip(others, self.both(others, share, apart=not is_plain(call.state())))]
        rows = list(self.rows(tried, MAX_SHARE * self.plan["seconds"]))
        send(self.out, {"function": number, "call": call.text(), "tried": rows, "equalsAnything": "equals anything" in new})
        return bool(differs)

    def rows(self, tried: list, share: float) -> Iterator[dict]:
        """Tell how each call went. A difference counts only if it is the same in fresh processes."""
        differing = sorted((row for row in tried if difference(*row[1:])), key=lambda row: len(row[0].call.text()))
        is_plain_call = is_plain(tried[0][0].call.state())
        again = self.both([row[0] for row in differing], share, apart=not is_plain_call)
        steady = {
            id(variant): difference(old, new, unsteady_parts(old, old_again) | unsteady_parts(new, new_again))
            for (variant, old, new), (old_again, new_again) in zip(differing, again)
        }
        for variant, old, new in tried:
            row = {"path": variant.path, "how": variant.how, "works": "raises" not in old or "raises" not in new}
            if steady.get(id(variant)):
                before, after = steady[id(variant)]
                yield dict(row, call=variant.call.text(), before=before, after=after, failed="raises" in old, fails="raises" in new)
            elif old and new:
                yield dict(row, unsteady=id(variant) in steady)

    def both(self, calls: "list[Variant]", share: float, apart: bool) -> list:
        """Return the old and the new outcome of each call, as far as the time lasts. With apart, no call sees what another left."""

        def make_calls(is_old: bool, pipe: int) -> None:
            self.older.prepare(is_old)
            end = effort() + share
            spare = CPU_TIME  # for the first call that does not end
            for variant in calls:
                if apart:
                    child = start(lambda inner, call=variant.call: send(inner, call.outcome(is_old)))
                    outcome = (finish([child], now() + 1)[0] or [{}])[0]
                else:
                    outcome = variant.call.outcome(is_old)
                send(pipe, outcome)
                if outcome == ENDLESS:
                    end, spare = end + spare, 0
                if effort() > end:
                    return

        if not calls:
            return []
        children = [start(lambda pipe: make_calls(True, pipe)), start(lambda pipe: make_calls(False, pipe))]
        return list(zip(*finish(children, now() + PATIENCE * share + 1)))
