"""Runs pytest's collected tests for a worker, with none of its reporting."""

from time import perf_counter
from typing import Callable

import pytest
from countersign_worker import Check, Worker


class Screening:
    """A mixin for the usual plugin, which still picks the files."""

    worker: Worker
    describe: Callable[[BaseException], dict]

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: "pytest.Session") -> None:
        self.items = {item.nodeid: item for item in session.items}
        self.worker.serve(self.run_tests)

    def run_tests(self, keys: "list[str]", begin: Callable[[str], None]) -> "dict[str, Check]":
        items = [self.items[key] for key in keys if key in self.items]
        checks = {}
        for item, following in zip(items, [*items[1:], None]):
            self.check = checks[item.nodeid] = Check()
            began = perf_counter()
            begin(item.nodeid)
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
            self.check["seconds"] = perf_counter() - began
        return checks

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: "pytest.Item", nextitem: "pytest.Item | None") -> bool:
        if getattr(item, "_request", True) is False:  # it has run in this process before
            item._initrequest()
        hook = item.ihook
        if self.attempt(lambda: hook.pytest_runtest_setup(item=item)):
            self.attempt(lambda: hook.pytest_runtest_call(item=item))
        self.attempt(lambda: hook.pytest_runtest_teardown(item=item, nextitem=nextitem))
        for caught in item.__dict__.pop("_excinfo", None) or []:  # a TestCase keeps its errors
            self.note(caught.value)
        if hasattr(item, "_request"):
            item._request, item.funcargs = False, None
        return True

    def attempt(self, step: Callable[[], object]) -> bool:
        try:
            step()
        except BaseException as error:
            self.note(error)
            return False
        return True

    def note(self, error: BaseException) -> None:
        if type(error).__name__ not in ("Skipped", "SkipTest", "XFailed"):
            self.check.fail(self.describe(error))

    def pytest_runtest_logreport(self, report: "pytest.TestReport") -> None:
        """Only subtests come here."""
        if report.failed:
            crash = getattr(report.longrepr, "reprcrash", None)
            self.check.fail({"message": crash.message if crash else "a subtest failed"})
