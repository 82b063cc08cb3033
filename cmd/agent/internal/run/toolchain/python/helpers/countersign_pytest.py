"""Run `python -m pytest ARGS`, and report each test as an event."""

import os
import sys

sys.path.append(os.path.dirname(__file__))
import countersign_events as events
from countersign_reporter import Reporter

if __name__ == "__main__":
    events.set_path(None if events.setting("AS_SCRIPT") else os.getcwd())
    reporter = Reporter()

try:
    import pytest
except ModuleNotFoundError as error:
    if error.name == "pytest":
        reporter.emit("missing", message="pytest is not installed; run: %s -m pip install pytest" % sys.executable)
    raise

# Drawing a traceback takes longer than most tests do, and each failure's event has its frames.
MAX_TRACEBACKS = 3
# What syrupy, pytest-snapshot, pytest-regressions, pytest-golden and hand-made plug-ins call their update mode.
UPDATE_OPTIONS = ("update_snapshots", "snapshot_update", "force_regen", "update_goldens", "update_golden")


def crash(result: "pytest.TestReport") -> dict:
    """Describe a failure from its report, which is all that an xdist worker sends."""
    where = getattr(result.longrepr, "reprcrash", None)
    if where is None:
        return {"message": str(result.longrepr)[-events.MAX_TEXT :]}
    return {"message": where.message[: events.MAX_TEXT], "frames": [events.place(str(where.path), where.lineno)]}


def describe(error: BaseException) -> dict:
    """Describe an exception. A doctest's says nothing but the test's name, so look inside."""
    if type(error).__name__ == "MultipleDoctestFailures":
        error = error.failures[0]
    if type(error).__name__ == "FixtureLookupError" and not error.msg:
        return dict(events.describe(error), message="fixture %r not found" % error.argname)
    if type(error).__module__ != "doctest":
        detail = events.describe(error)
        lines = detail["message"].splitlines()
        return dict(detail, message="\n".join(line for line in lines if line.strip() not in ("", "Use -v to get more diff")))
    example = error.example
    detail = events.describe(error.exc_info[1]) if hasattr(error, "exc_info") else {"message": error.got, "frames": []}
    detail["message"] = "%s gave %s, not %s" % tuple(text.strip() or "nothing" for text in (example.source, detail["message"], example.want))
    return dict(detail, message=detail["message"][: events.MAX_TEXT])


class Plugin:
    def __init__(self) -> None:
        self.files = {os.path.normpath(events.ROOT + name) for name in reporter.files}
        self.error: "BaseException | None" = None
        self.root = ""
        self.failures = 0
        self.compared: "list[str]" = []  # the values of the assertion that failed last

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self, early_config: "pytest.Config", args: "list[str]") -> object:
        options = early_config.known_args_namespace
        if reporter.only and getattr(options, "numprocesses", None):  # xdist's workers would run every test
            args.append("-n0")
            options.numprocesses = 0
        is_measuring = reporter.tracer or reporter.worker
        if reporter.only or is_measuring:
            # pytest-cov's threshold would fail a part of the suite, and its tracer would displace ours.
            options.cov_fail_under = 0
            if not getattr(options, "numprocesses", None) and not getattr(options, "tx", None):  # xdist's workers expect it
                options.cov_source = []
        failure = (yield).excinfo
        if failure and failure[0].__name__ == "ConftestImportFailure":
            reporter.unloadable(failure[1].__cause__ or failure[1])

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: "pytest.Config") -> None:
        self.root = str(config.rootdir)
        # Every test needs an outcome, so the run goes on after a failure.
        config.option.maxfail = 0
        config.option.stepwise = config.option.stepwise_skip = False
        if events.setting("UPDATE"):
            for option in UPDATE_OPTIONS:
                if hasattr(config.option, option):
                    setattr(config.option, option, True)

    def file_of(self, nodeid: str) -> str:
        return events.relative(os.path.normpath(os.path.join(self.root, nodeid.partition("::")[0])))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collect_file(self) -> object:
        """Keep files that have no wanted test from being imported."""
        outcome = yield
        if reporter.files and "" not in reporter.files:
            outcome.force_result([node for node in outcome.get_result() if str(getattr(node, "path", None) or node.fspath) in self.files])

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: "list[pytest.Item]") -> None:
        items[:] = reporter.choose(items, lambda item: (item.nodeid, self.file_of(item.nodeid)))

    def pytest_collectreport(self, report: "pytest.CollectReport") -> None:
        """A file that is skipped as it loads counts as one skipped test."""
        if report.skipped:
            file, line, reason = report.longrepr
            reporter.start(report.nodeid, self.file_of(report.nodeid), report.nodeid, {})
            reporter.record(report.nodeid, "skip", message=reason, frames=[events.place(str(file), line)])
            reporter.stop(report.nodeid)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_assertrepr_compare(self, op: str, left: object, right: object) -> object:
        """pytest cuts each side to 30 characters, which often leaves them alike."""
        sides = (side.expected if type(side).__name__.startswith("Approx") else side for side in (left, right))
        self.compared = events.written(*sides) if op == "==" else []
        for lines in (yield).get_result():
            summary = lines[0] if lines else ""
            if "..." in summary and " %s " % op in summary:
                try:
                    sides = repr(left), repr(right)
                except Exception:
                    return
                if max(map(len, sides)) <= 200:
                    lines[0] = "%s %s %s" % (sides[0], op, sides[1])

    def pytest_exception_interact(self, call: "pytest.CallInfo") -> None:
        if call.when == "collect":
            error = call.excinfo.value
            reporter.unloadable(error.__cause__ or error)

    def pytest_runtest_logstart(self, nodeid: str, location: tuple) -> None:
        short = nodeid.partition("[")[0].rpartition("::")[2]
        reporter.start(nodeid, self.file_of(nodeid), short, events.place(os.path.join(self.root, location[0]), (location[1] or 0) + 1))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: "pytest.Item", call: "pytest.CallInfo") -> object:
        self.failures += bool(call.excinfo)
        if self.failures > MAX_TRACEBACKS:
            item.config.option.tbstyle = "no"
        if reporter.tracer:  # drawing a traceback is slow enough untraced
            reporter.tracer.stop()
        yield
        self.error = call.excinfo.value if call.excinfo else None
        if reporter.tracer:
            reporter.tracer.start()

    def pytest_runtest_logreport(self, report: "pytest.TestReport") -> None:
        error, self.error = self.error, None
        compared, self.compared = self.compared, []
        if report.nodeid not in reporter.running:
            self.pytest_runtest_logstart(report.nodeid, report.location)
        failure_is_hidden = report.passed and error  # a conftest.py can rewrite a report
        if report.skipped:
            outcome, detail = "skip", events.describe_skip("expected failure" if hasattr(report, "wasxfail") else report.longrepr[-1], error)
        elif report.failed or failure_is_hidden:
            outcome, detail = "fail", dict(describe(error), **reporter.locals_at(error)) if error else crash(report)
            if isinstance(error, AssertionError) and compared:
                detail["compared"] = compared
        elif hasattr(report, "wasxfail"):  # it may fail again, and the suite would be as green
            outcome, detail = "skip", events.describe_skip("expected failure", None)
        else:
            outcome, detail = "pass", {}
        if outcome == "fail" or reporter.only:
            detail["printed"] = (report.capstdout + report.capstderr)[-events.MAX_TEXT :]
        is_call = report.when == "call"
        failed_without_error = report.failed and not error
        may_be_echo = is_call and failed_without_error
        decides_outcome = is_call or outcome != "pass"
        if hasattr(report, "context"):
            reporter.subtest(report.nodeid, report.head_line.partition(" ")[2], outcome, **detail)
        elif may_be_echo and reporter.running[report.nodeid].get("echo"):
            pass  # pytest's own note that a subtest failed
        elif decides_outcome and report.outcome != "rerun":
            reporter.record(report.nodeid, outcome, **detail)
        if report.when == "teardown":
            if not reporter.running[report.nodeid]["outcome"]:  # never called, as under --setup-only
                reporter.record(report.nodeid, "skip")
            reporter.stop(report.nodeid)

    def pytest_keyboard_interrupt(self, excinfo: "pytest.ExceptionInfo") -> None:
        if excinfo.typename != "Interrupted":  # pytest's own, after too many failures
            reporter.emit("exit", **events.describe(excinfo.value))

    def pytest_internalerror(self, excinfo: "pytest.ExceptionInfo") -> None:
        reporter.emit("exit", **events.describe(excinfo.value))

    def pytest_sessionfinish(self, session: "pytest.Session") -> None:
        report_coverage(session.config.pluginmanager.getplugin("_cov"))
        reporter.done()


def report_coverage(plugin: object) -> None:
    """Report pytest-cov's threshold as a step, if there is one."""
    total = getattr(plugin, "cov_total", None)
    if total is None or not plugin.options.cov_fail_under:
        return
    from coverage.results import should_fail_under

    least = plugin.options.cov_fail_under
    precision = getattr(plugin.options, "cov_precision", 0) or 0
    message = "the tests cover %.2f%% of the code, and must cover %g%%" % (total, least)
    reporter.emit("step", name="the coverage threshold", outcome="fail" if should_fail_under(total, least, precision) else "pass", message=message)


def main() -> None:
    quiet = ["--tb=no"] if reporter.tracer or reporter.worker else []
    plugin = Plugin()
    if reporter.worker:
        from countersign_screen_pytest import Screening

        plugin = type("Plugin", (Screening, Plugin), {"worker": reporter.worker, "describe": staticmethod(describe)})()
    # As "python -m pytest" has it. A usage error starts with this name, and lines that name a helper are dropped.
    sys.argv[0] = os.path.join(os.path.dirname(pytest.__file__), "__main__.py")
    sys.exit(pytest.main(["--continue-on-collection-errors", *sys.argv[1:], *quiet], plugins=[plugin]))


if __name__ == "__main__":
    main()
