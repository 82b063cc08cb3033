// A Vitest reporter. Version 3 has both sets of hooks, 4 only the newer.
"use strict";
const { emit, progress, identify, describe } = require("./events.cjs");

// asCode takes a value as Vitest has printed it. Two strings come bare, and the message alone shows that they are strings.
function asCode(printed, message) {
  if (/^expected ['"`]/.test(message)) return JSON.stringify(printed);
  return printed.replace(/\b(Array|Object) (?=[[{])/g, "");
}

function failureOf(error) {
  const failure = describe(error);
  if (error.diff?.includes("\n") && /…|\.\.\.|Array\(/.test(failure.message)) failure.message += "\n" + error.diff.slice(0, 2000);
  failure.compared &&= [error.actual, error.expected].map((printed) => asCode(String(printed), error.message));
  // Only the parsed frames have been through the source map.
  failure.frames = error.stacks?.map(({ file, line }) => ({ path: file, line }));
  const unparsed = error.__vitest_rollup_error__ ?? error;
  if (unparsed.id) failure.frames = [{ path: unparsed.id, line: unparsed.loc?.line ?? 1 }];
  failure.message = failure.message.replace(" // Object.is equality", "");
  return failure;
}

function titlesOf(task) {
  return task && !task.filepath ? [...titlesOf(task.suite), task.name] : [];
}

function report(file, task) {
  const [error] = task.result?.errors ?? [];
  if (task.tasks) {
    if (error) emit(task.tasks.length ? "problem" : "broken", failureOf(error));
    for (const child of task.tasks) report(file, child);
    return;
  }
  const state = task.result?.state;
  let outcome = "skip";
  if (state === "fail") outcome = "fail";
  else if (state === "pass" && !task.fails) outcome = "pass";
  emit("result", { ...identify(file.filepath, titlesOf(task), task.location?.line), ...(error && failureOf(error)), outcome });
}

module.exports = class {
  onInit() {
    emit("began");
  }

  onUserConsoleLog(log) {
    process.stdout.write(log.content);
  }

  onTestCaseReady({ task }) {
    emit("start", identify(task.file.filepath, titlesOf(task)));
  }

  onTestCaseResult({ task }) {
    emit("stop", identify(task.file.filepath, titlesOf(task)));
    process.stdout.write(progress(task.result?.state === "fail"));
  }

  onTestRunEnd(modules, errors) {
    this.onFinished(modules.map((module) => module.task), errors);
  }

  onFinished(files = [], errors = []) {
    if (this.finished) return;
    this.finished = true;
    for (const file of files) report(file, file);
    for (const error of errors) emit("problem", failureOf(error));
    emit(files.length ? "done" : "empty");
  }
};

module.exports.titlesOf = titlesOf;
