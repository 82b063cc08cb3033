// A Jest reporter.
"use strict";
const { isTraced, emit, progress, relative, identify, describeText, comparedIn } = require("./events.cjs");

const trace = isTraced ? require("./trace.cjs") : undefined;
const outcomes = { passed: "pass", failed: "fail" };

function failureOf(text) {
  const failure = describeText(text);
  // The first line is the gist, and Jest's has no values in it.
  failure.message = failure.message.replace(/^(expect\(.*?)(?: \/\/ .*)?\n(Expected.*)\n(Received.*)/, "$2, $3\n$1");
  return failure;
}

// faultOf drops the page of advice before a syntax error, and puts Babel's place in the usual form.
function faultOf(text) {
  return describeText(text.replace(/Jest encountered an unexpected token.*?Details:/s, "").replace(/(SyntaxError: .*?): (.*) \((\d+):\d+\)/, "$1:$3: $2"));
}

module.exports = class {
  onRunStart() {
    emit("began");
  }

  onTestCaseStart(file, test) {
    if (test.mode === "skip" || test.mode === "todo") return;
    const named = identify(file.path, [...test.ancestorTitles, test.title]);
    emit("start", named);
    trace?.begin(named);
  }

  onTestCaseResult(file, test) {
    trace?.end(outcomes[test.status] ?? "skip");
    emit("stop", identify(file.path, [...test.ancestorTitles, test.title]));
    process.stdout.write(progress(test.status === "failed"));
  }

  onTestFileResult(file, result) {
    for (const entry of result.console ?? []) process.stdout.write(entry.message + "\n");
    if (result.testExecError) {
      emit(result.testResults.length ? "problem" : "broken", faultOf(result.failureMessage ?? `${relative(file.path)} failed`));
    }
    for (const test of result.testResults) {
      emit("result", {
        ...identify(file.path, [...test.ancestorTitles, test.title], test.location?.line),
        ...(test.failureMessages.length ? failureOf(test.failureMessages[0]) : {}),
        compared: comparedIn(test.failureDetails?.[0]?.matcherResult ?? test.failureDetails?.[0]),
        outcome: test.failing && test.status === "passed" ? "skip" : (outcomes[test.status] ?? "skip"),
      });
    }
  }

  onRunComplete(_contexts, results) {
    emit(results.numTotalTestSuites ? "done" : "empty");
  }
};
