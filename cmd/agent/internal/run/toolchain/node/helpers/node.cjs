// Loaded first by `node --test`, where it offers the reporter, and by each test
// file's process, where it notes what that process cannot report in time.
"use strict";
const { isTraced, emit, progress, relative, identify, describe, describeText, withValuesFirst, watchForHang, watchReads } = require("./events.cjs");
const { isMainThread } = require("node:worker_threads");

const maxPrinted = 8000;

const runsTestFile = isMainThread && process.env.NODE_TEST_CONTEXT;
if (runsTestFile && !process.env.COUNTERSIGN_WATCHED) {
  process.env.COUNTERSIGN_WATCHED = "1"; // not the processes that a test starts
  const file = process.argv[1] ?? "";
  if (isTraced) traceTests(file);
  else onEachTest(file, (named) => named && emit("start", { ...named, process: file }));
  noteExit(file);
  watchForHang(file);
  watchReads();
}

// onEachTest calls begins as each test begins, and with no name as each hook does. A file's
// own events wait for its event loop, and an endless loop never lets them out.
function onEachTest(file, begins) {
  const tests = new Map();
  const titlesOf = (test) => (test.parent ? [...titlesOf(test.parent), test.name] : []);
  require("node:async_hooks")
    .createHook({
      init(id, type, _trigger, resource) {
        if (type === "Test") tests.set(id, resource);
      },
      before(id) {
        const test = tests.get(id);
        if (!test || test.reportedType === "suite") return;
        if (test.parent) tests.delete(id);
        begins(test.parent && identify(test.loc?.file ?? file, titlesOf(test), test.loc?.line), test);
      },
    })
    .enable();
}

// Nothing says in time that a test has ended, so it lasts until the next begins.
function traceTests(file) {
  const trace = require("./trace.cjs");
  let running;
  const outcome = () => {
    if (running?.skipped || running?.isTodo) return "skip";
    return running?.error ? "fail" : "pass";
  };
  const end = () => trace.end(outcome());
  onEachTest(file, (named, test) => {
    if (!named && test.hookType !== "beforeEach") return;
    end();
    running = test;
    if (named && !test.skipped) trace.begin(named);
    else if (!named) trace.prepare();
  });
  process.on("exit", end);
}

// Node counts a file that exits with 0 as a pass, and loses its results.
function noteExit(file) {
  process.on("exit", (code) => {
    const { stack } = describe(new Error());
    // Libraries wrap process.emit, so only the callers of process.exit count.
    const [, callers = ""] = stack.split(/ at process\.exit \(node:.*\n/);
    if (callers.split("\n").some((line) => line && !line.includes("node:"))) {
      emit("exit", { message: `process.exit(${code}) was called while ${relative(file)} ran`, stack, code });
    } else {
      emit("stop", { process: file });
    }
  });
}

function outcomeOf(type, data) {
  const isLeftOut = data.skip !== undefined || data.todo !== undefined;
  if (isLeftOut || data.expectFailure) return "skip";
  return type === "test:pass" ? "pass" : "fail";
}

function failureOf(error) {
  if (!error) return {};
  if (error.failureType === "subtestsFailed") return { message: "a subtest failed", echo: true };
  const failure = describe(error.cause ?? error);
  failure.message = withValuesFirst(failure.message);
  // Below the test's own frames lie those of the parent that started it.
  failure.stack = failure.stack.replace(/\n.*Test\.runInAsyncScope[^]*/, "");
  return failure;
}

globalThis.countersignReporter = async function* (source) {
  emit("began");
  const titles = [];
  const printed = new Map();
  const loaded = new Set();
  for await (const { type, data } of source) {
    if (type === "test:stdout" || type === "test:stderr") {
      const file = relative(data.file);
      if (type === "test:stderr") printed.set(file, ((printed.get(file) ?? "") + data.message).slice(-maxPrinted));
      yield data.message;
    } else if (type === "test:start") {
      titles.splice(data.nesting, Infinity, data.name);
    } else if (type === "test:pass" || type === "test:fail") {
      const file = data.file ?? data.name;
      const error = data.details?.error;
      if (data.nesting === 0 && relative(data.name) === relative(file)) {
        if (error) emit(loaded.has(file) ? "problem" : "broken", describeText(printed.get(relative(file)) || `${relative(file)}: ${error.message}`));
      } else if (data.details?.type !== "suite") {
        const test = identify(file, [...titles.slice(0, data.nesting), data.name], data.line);
        loaded.add(file);
        emit("result", { ...test, outcome: outcomeOf(type, data), ...failureOf(error) });
        yield progress(outcomeOf(type, data) === "fail");
      } else if (error && error.failureType !== "subtestsFailed") {
        emit("problem", failureOf(error));
      }
    }
  }
  emit("done");
};
