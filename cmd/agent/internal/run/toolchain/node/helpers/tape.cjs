// Loaded first in a traced run of tape, which takes no plug-in. It follows each test and assertion.
"use strict";
const Module = require("node:module");
const { relative } = require("./events.cjs");

// The outermost frame in the project is the test's own, where a helper makes the assertion.
function findPlace() {
  const frames = [...new Error().stack.matchAll(/[( ]((?:file:|\/|\w:\\)[^()\n]*):(\d+):\d+/g)];
  const [, file, line] = frames.findLast(([, name]) => !name.includes("node_modules") && !name.startsWith(__dirname)) ?? [];
  return file ? { path: relative(file), line: Number(line) } : {};
}

function follow(Test) {
  const trace = require("./trace.cjs");
  const { run } = Test.prototype;
  let outcome = "skip"; // a test with no assertion counts as skipped, as it does in tape's output
  Test.prototype.run = function (...args) {
    trace.end(outcome);
    outcome = "skip";
    trace.begin({ name: this.name, short: this.name });
    this.on("result", (result) => {
      if (typeof result !== "object") return; // a comment
      if (outcome !== "fail") outcome = result.ok ? "pass" : "fail";
      trace.step(findPlace, result.ok);
    });
    return run.apply(this, args);
  };
  process.on("uncaughtExceptionMonitor", () => (outcome = "fail"));
  process.on("exit", () => trace.end(outcome));
}

const { load } = Module.prototype;
Module.prototype.load = function (file) {
  load.call(this, file);
  if (/[\\/]tape[\\/]lib[\\/]test\.js$/.test(file)) follow(this.exports);
};
