"""Run `python -m unittest ARGS`, and report each test as an event."""

import os
import sys

sys.path.append(os.path.dirname(__file__))
import countersign_events as events
from countersign_choose import matching
from countersign_reporter import Reporter

if __name__ == "__main__":
    events.set_path(os.getcwd())
    report = Reporter()

import unittest

planned: "list[tuple[str, str, str, dict, type]]" = []


def locate(test: unittest.TestCase) -> "tuple[str, str]":
    """Return a test's ID and its file."""
    module = sys.modules.get(type(test).__module__)
    return test.id(), events.relative(os.path.abspath(getattr(module, "__file__", None) or os.sep))


def identify(test: unittest.TestCase) -> "tuple[str, str, str, dict]":
    method = getattr(test, "_testMethodName", "")
    doctest = getattr(test, "_dt_test", None)
    if doctest:
        return (*locate(test), doctest.name.rpartition(".")[2], events.place(doctest.filename or "", (doctest.lineno or 0) + 1))
    return (*locate(test), method, events.declaration(getattr(type(test), method, None)))


def flatten(suite: unittest.TestSuite) -> "list[unittest.TestCase]":
    return [t for item in suite for t in (flatten(item) if isinstance(item, unittest.TestSuite) else [item])]


def unloadable(test: unittest.TestCase) -> bool:
    return type(test).__name__ == "_FailedTest"


def plan(suite: unittest.TestSuite) -> unittest.TestSuite:
    """Return the tests to run, and remember them. In a worker it never returns."""
    if report.only:
        tests = flatten(suite)
        broken = [test for test in tests if unloadable(test)]
        suite = unittest.TestSuite(broken + report.choose([test for test in tests if not unloadable(test)], locate))
    if report.worker:
        from countersign_screen_unittest import serve

        serve(report.worker, flatten(suite))
    planned.extend((*identify(t), type(t)) for t in flatten(suite))
    return suite


def conclude(result: unittest.TestResult) -> None:
    if not result.shouldStop or not result.wasSuccessful():
        report.done()


class Reporting(unittest.TestResult):
    """A mixin for a runner's own class of results."""

    def startTest(self, test: unittest.TestCase) -> None:
        super().startTest(test)
        self.failfast = False  # every test needs an outcome
        self.begin(test)

    def begin(self, test: unittest.TestCase) -> None:
        if not unloadable(test):
            report.start(*identify(test))

    def stopTest(self, test: unittest.TestCase) -> None:
        if test.id() in report.running:
            report.stop(test.id())
        super().stopTest(test)

    def record(self, test: unittest.TestCase, outcome: str, **detail: object) -> None:
        if unloadable(test):
            report.unloadable(test._exception.original)
        elif type(test).__name__ == "_SubTest":
            report.subtest(test.test_case.id(), test._subDescription(), outcome, **detail)
        elif isinstance(test, unittest.TestCase):
            if test.id() not in report.running:  # Python 3.12.1 does not start a skipped test
                self.begin(test)
            report.record(test.id(), outcome, **detail)
        else:
            self.record_fixture(test.id(), outcome, detail)

    def record_fixture(self, description: str, outcome: str, detail: dict) -> None:
        """Charge "setUpClass (module.Class)" to the tests that it kept from running."""
        fixture, _, owner = description.rstrip(")").partition(" (")
        kept = [t for *t, cls in planned if owner in (cls.__module__, unittest.util.strclass(cls))]
        if not fixture.startswith("setUp") or not kept:
            if outcome == "fail":
                report.emit("problem", **dict(detail, message="%s: %s" % (description, detail["message"])))
            return
        for name, *rest in kept:
            report.start(name, *rest)
            report.record(name, outcome, **detail)
            report.stop(name)

    def addSuccess(self, test: unittest.TestCase) -> None:
        self.record(test, "pass")
        super().addSuccess(test)

    def addError(self, test: unittest.TestCase, err: tuple) -> None:
        self.record(test, "fail", **events.describe(err[1]), **report.locals_at(err[1]))
        super().addError(test, err)

    def addFailure(self, test: unittest.TestCase, err: tuple) -> None:
        self.record(test, "fail", **events.describe(err[1]), **report.locals_at(err[1]))
        super().addFailure(test, err)

    def addSkip(self, test: unittest.TestCase, reason: str) -> None:
        self.record(test, "skip", **events.describe_skip(reason, getattr(test, "skipped_by", None) or sys.exc_info()[1]))
        super().addSkip(test, reason)

    def addExpectedFailure(self, test: unittest.TestCase, err: tuple) -> None:
        self.record(test, "skip", message="expected failure")
        super().addExpectedFailure(test, err)

    def addUnexpectedSuccess(self, test: unittest.TestCase) -> None:
        self.record(test, "fail", message="unexpected success: the test is marked as an expected failure")
        super().addUnexpectedSuccess(test)

    def addSubTest(self, test: unittest.TestCase, subtest: unittest.TestCase, err: "tuple | None") -> None:
        if err:
            self.record(subtest, "fail", **events.describe(err[1]), **report.locals_at(err[1]))
        else:
            report.subtest(test.id(), "", "pass")
        super().addSubTest(test, subtest, err)


class Result(Reporting, unittest.TextTestResult):
    pass


class Runner(unittest.TextTestRunner):
    resultclass = Result


class Loader(unittest.TestLoader):
    modules: "set[str]" = set()

    def _match_path(self, path: str, full_path: str, pattern: str) -> bool:
        return super()._match_path(path, full_path, pattern) and (not self.modules or path[:-3] in self.modules)


class Program(unittest.TestProgram):
    def createTests(self, *args: object, **kwargs: object) -> None:
        starts = [start for start in events.setting("MORE_STARTS").split("|") if start]
        # Importing just the named files is usually enough.
        for Loader.modules in ({os.path.basename(name)[:-3] for name in report.files if name}, set()):
            super().createTests(*args, **kwargs)
            for start in starts:
                self.discover_also(start)
            tests = flatten(self.test)
            broken = [test for test in tests if unloadable(test)]
            if broken or not Loader.modules:
                break
            if matching(report.only, dict(map(locate, tests))):
                break
        self.test = plan(self.test)

    def discover_also(self, start: str) -> None:
        for name in os.listdir(start):  # an earlier folder may have a test file of the same name
            if "test" in name and name.endswith(".py"):
                sys.modules.pop(name[:-3], None)
        sys.path.insert(0, os.path.abspath(start))
        self.test.addTests(Loader().discover(start, self.pattern))


def keep_import_errors() -> None:
    """Keep the exception itself, which unittest turns into text."""
    make = unittest.loader._make_failed_test

    def keeping(name: str, exception: Exception, *args: object) -> tuple:
        exception.original = sys.exc_info()[1] or exception
        return make(name, exception, *args)

    unittest.loader._make_failed_test = keeping


def keep_module_skips() -> None:
    """Keep the exception with which a module skipped itself."""
    make = unittest.loader._make_skipped_test

    def keeping(name: str, exception: Exception, *args: object) -> unittest.TestSuite:
        suite = make(name, exception, *args)
        for test in suite:
            test.skipped_by = exception
        return suite

    unittest.loader._make_skipped_test = keeping


def prepare(reporter: Reporter) -> None:
    global report
    report = reporter
    keep_import_errors()
    keep_module_skips()


def main() -> None:
    prepare(report)
    try:
        program = Program(module=None, argv=["python -m unittest", *sys.argv[1:]], testLoader=Loader(), testRunner=Runner, exit=False)
    except Exception as error:  # a module named on the command line does not load
        report.unloadable(error)
        raise
    conclude(program.result)
    sys.exit(0 if program.result.wasSuccessful() else 1)


if __name__ == "__main__":
    main()
