"""Run `python manage.py test ARGS`, and report each test as an event.

Django's runner, and a project's own, end in unittest's. This script listens
there, so manage.py is the first to import Django, as it is for the user.
"""

import os
import sys

sys.path.append(os.path.dirname(__file__))
import countersign_events as events
from countersign_reporter import Reporter

if __name__ == "__main__":
    events.set_path(os.path.dirname(os.path.abspath(sys.argv[1])))
    report = Reporter()

import runpy
import unittest

import countersign_unittest as results


def listen() -> None:
    run = unittest.TextTestRunner.run

    def reporting_run(runner: unittest.TextTestRunner, suite: unittest.TestSuite) -> unittest.TestResult:
        if report.running:  # a test has started a runner of its own
            return run(runner, suite)
        runner.resultclass = type("Result", (results.Reporting, runner.resultclass), {})
        result = run(runner, results.plan(suite))
        results.conclude(result)
        return result

    unittest.TextTestRunner.run = reporting_run


def explain(error: Exception) -> None:
    if getattr(error.__cause__ or error, "name", None) == "django":
        report.emit("missing", message="Django is not installed; run: %s -m pip install django" % sys.executable)
    elif type(error).__name__ == "OperationalError" and "connect" in str(error).lower():
        cause = str(error).strip().splitlines()[0]
        report.emit("missing", message="the tests cannot reach their database (%s); start it and set sandbox.network, or test with SQLite" % cause)
    else:
        report.unloadable(error)


def main() -> None:
    results.prepare(report)
    listen()
    sys.argv[:] = [*sys.argv[1:], "--noinput"]
    try:
        runpy.run_path(os.path.abspath(sys.argv[0]), run_name="__main__")
    except Exception as error:
        explain(error)
        raise


if __name__ == "__main__":
    main()
