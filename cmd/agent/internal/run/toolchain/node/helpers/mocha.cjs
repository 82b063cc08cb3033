// A Mocha reporter. It also picks the tests, since Mocha's own files add to those of its config.
"use strict";
const { existsSync, writeSync } = require("node:fs");
const { join } = require("node:path");
const { inspect } = require("node:util");
const { isTraced, emit, progress, relative, identify, describe, withValuesFirst, watchForHang, watchReads } = require("./events.cjs");

const trace = isTraced ? require("./trace.cjs") : undefined;
const onlyFile = join(__dirname, "only.json");
const processName = `mocha ${process.pid}`;

function titlesOf(test) {
  return test.titlePath?.() ?? (test.parent ? [...titlesOf(test.parent), test.title] : []); // before Mocha 4
}

function nameOf(test) {
  return { ...identify(test.file ?? test.parent?.file ?? "", titlesOf(test)), process: processName };
}

function testsIn(suite) {
  return [...(suite.tests ?? []), ...(suite.suites ?? []).flatMap(testsIn)];
}

function keepOnly(suite, only) {
  const titles = new RegExp(only.titles);
  suite.tests = suite.tests.filter((test) => only.files.includes(relative(test.file ?? "")) && titles.test(test.title));
  for (const inner of suite.suites) keepOnly(inner, only);
}

// With --bail, the failures behind the first would look like a patch's doing.
function runToTheEnd(suite) {
  suite.bail(false);
  suite.suites.forEach(runToTheEnd);
}

function failureOf(error) {
  const failure = describe(error);
  failure.message = withValuesFirst(failure.message);
  // Chai cuts long values short, and leaves the rest to the reporter.
  if (error?.showDiff && /…|\.\.\.|Array\(|Object \(/.test(failure.message)) {
    failure.message += `\nactual: ${inspect(error.actual).slice(0, 1000)}\nexpected: ${inspect(error.expected).slice(0, 1000)}`;
  }
  return failure;
}

module.exports = function Reporter(runner) {
  const ended = new WeakSet();
  const failedSetups = [];

  function end(test, outcome, failure = {}) {
    ended.add(test);
    trace?.end(outcome);
    emit("result", { ...nameOf(test), ...failure, outcome });
    try {
      writeSync(1, progress(outcome === "fail"));
    } catch {
      // A full pipe costs only the mark.
    }
  }

  emit("began");
  watchForHang(processName);
  watchReads();
  runToTheEnd(runner.suite);
  if (existsSync(onlyFile)) keepOnly(runner.suite, require(onlyFile));

  runner.on("test", (test) => {
    emit("start", nameOf(test));
    trace?.begin(nameOf(test));
  });
  runner.on("pass", (test) => end(test, "pass"));
  runner.on("pending", (test) => end(test, "skip"));
  runner.on("fail", (runnable, error) => {
    const failure = failureOf(error);
    const inHook = { ...failure, message: `${failure.message}\nin ${runnable.title}` };
    const isSetUp = runnable.type === "hook" && runnable.title.startsWith('"before');
    if (runnable.type === "test" && !ended.has(runnable)) {
      end(runnable, "fail", failure);
    } else if (isSetUp && runnable.parent?.tests) {
      failedSetups.push({ suite: runnable.parent, failure: inHook });
    } else {
      emit("problem", inHook);
    }
  });
  runner.on("end", () => {
    // A failed hook is charged to the tests that it kept from running.
    for (const { suite, failure } of failedSetups) {
      const kept = testsIn(suite).filter((test) => !ended.has(test));
      for (const test of kept) end(test, test.pending ? "skip" : "fail", failure);
      if (kept.length === 0) emit("problem", failure);
    }
    emit("stop", { process: processName });
    emit("done");
  });
};
