// Loaded first in a traced run of Vitest. A reporter hears of a test too late, and in
// another process, so this watches which test the worker says that it is running.
"use strict";
const { promiseHooks } = require("node:v8");
const { identify } = require("./events.cjs");
const { titlesOf } = require("./vitest.cjs");

let trace, running;

promiseHooks.onInit(() => {
  const worker = globalThis.__vitest_worker__;
  if (!worker) return;
  trace ??= require("./trace.cjs");
  if (worker.current === running) return;
  const ended = running;
  running = worker.current;
  trace.end({ pass: "pass", fail: "fail" }[ended?.result?.state] ?? "skip");
  if (running?.type === "test" && running.mode === "run") trace.begin(identify(running.file.filepath, titlesOf(running)));
});
