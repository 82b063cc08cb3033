"""Runs unittest's loaded tests for a worker, with none of its reporting."""

import unittest
from time import perf_counter
from typing import Callable

import countersign_events as events
from countersign_worker import Check, Worker


class Result(unittest.TestResult):
    def __init__(self, keys: "list[str]", begin: Callable[[str], None]) -> None:
        super().__init__()
        self.checks = {key: Check() for key in keys}
        self.waiting = list(keys)
        self.begin = begin

    def startTest(self, test: unittest.TestCase) -> None:
        self.waiting.remove(test.id())
        self.began = perf_counter()
        self.begin(test.id())

    def stopTest(self, test: unittest.TestCase) -> None:
        self.checks[test.id()]["seconds"] = perf_counter() - self.began

    def addError(self, test: unittest.TestCase, err: tuple) -> None:
        # A class that cannot be set up is charged to the next test.
        for key in [test.id()] if test.id() in self.checks else self.waiting[:1]:
            self.checks[key].fail(events.describe(err[1]))

    addFailure = addError

    def addSubTest(self, test: unittest.TestCase, subtest: unittest.TestCase, err: "tuple | None") -> None:
        if err:
            self.addError(test, err)

    def addExpectedFailure(self, test: unittest.TestCase, err: tuple) -> None:
        """Do nothing, since the base class would take time to format the traceback."""


def serve(worker: Worker, tests: "list[unittest.TestCase]") -> None:
    by_key = {test.id(): test for test in tests}

    def run_tests(keys: "list[str]", begin: Callable[[str], None]) -> "dict[str, Check]":
        keys = [key for key in keys if key in by_key]
        result = Result(keys, begin)
        unittest.TestSuite(by_key[key] for key in keys).run(result)
        return result.checks

    worker.serve(run_tests)
