// Runs the wanted tests of a file with tape's own assertions, and with no harness.
"use strict";
const { createRequire } = require("node:module");
const path = require("node:path");
const { inspect } = require("node:util");
const { guarded, catching, isOutOfTime } = require("./confine.cjs");
const { standIns, load } = require("./reload.cjs");

const { Test } = createRequire(path.resolve("package.json"))("tape");
const layouts = new Map(); // by file: for each title, those of the tests round it, and its own
let declared = [];

const tape = (...args) => void declared.push(args);
standIns.set("tape", Object.assign(tape, { test: tape, only: tape, skip() {}, onFinish() {}, onFailure() {}, Test }));

function errorOf({ name, expected, actual, error }) {
  const failure = new Error(`expected ${inspect(expected)}, actual ${inspect(actual)}\n${name}`);
  return Object.assign(failure, { stack: error?.stack ?? "" });
}

// follow runs a test and its subtests, of which only those that lead to a wanted one get their body.
function follow(test, outer, run) {
  const titles = [...outer, test.name];
  const body = test._cb;
  run.layout?.set(test.name, [...(run.layout.get(test.name) ?? []), ...titles]);
  test._cb = (t) => {
    if (!run.needs(test.name)) return t.end();
    const check = run.checkOf(test.name);
    test.on("result", (result) => {
      if (typeof result !== "object") return; // a comment
      if (!result.ok && !result.todo) check.fail(errorOf(result));
    });
    test.on("end", () => check.end());
    return guarded(() => body.call(t, t));
  };
  test.on("test", (inner) => follow(inner, titles, run));
}

async function runAll(run) {
  for (const args of declared) {
    const test = new Test(...args);
    if (!run.needs(test.name)) continue;
    follow(test, [], run);
    try {
      await catching(() => new Promise((resolve) => test.once("end", resolve).run()));
    } catch (error) {
      if (isOutOfTime(error)) throw error;
      run.last?.fail(error);
    }
  }
}

module.exports = {
  mayHold: (file, wanted) => (wanted.file ? wanted.file === file : (layouts.get(file)?.has(wanted.short) ?? true)),

  // The first run of a file runs all of it, to learn where each title is.
  async run(file, wanted, newCheck) {
    const known = layouts.get(file);
    const needed = new Set(wanted.flatMap((test) => known?.get(test.short) ?? []));
    const checks = new Map();
    const run = {
      layout: known ? undefined : new Map(),
      needs: (title) => !known || needed.has(title),
      checkOf: (title) => (run.last = checks.get(title) ?? checks.set(title, newCheck()).get(title)),
    };
    declared = [];
    await load(file);
    if (!known) layouts.set(file, run.layout);
    await runAll(run);
    const unreached = newCheck();
    unreached.fail(new Error("the test was not reached"));
    return wanted.filter((test) => layouts.get(file).has(test.short)).map((test) => [test, checks.get(test.short) ?? unreached]);
  },
};
