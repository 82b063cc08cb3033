// Runs a few tests on edit after edit (see run/worker). For each edit the
// project's own files are loaded afresh, and its packages are not.
"use strict";
const path = require("node:path");
const { createInterface } = require("node:readline");
const plan = require("./plan.json");
const reload = require("./reload.cjs");
const confine = require("./confine.cjs");
const { describe, withValuesFirst } = require("./events.cjs");

const maxMessage = 600;
const { stringify, parse } = JSON; // tests mock things
const now = performance.now.bind(performance);
const print = process.stdout.write.bind(process.stdout);
process.stdout.write = process.stderr.write = () => true;

// A Check is how one test went.
class Check {
  failures = 0;
  line = 0;
  message = "";
  seconds = 0;
  #file;
  #began = now();

  constructor(file) {
    this.#file = path.basename(file);
  }

  fail(error) {
    if (this.failures++ > 0) return;
    const { message, stack } = describe(error);
    const frame = stack.split("\n").findLast((line) => line.includes(`${this.#file}:`));
    this.line = Number(/:(\d+):\d+\)?$/.exec(frame ?? "")?.[1] ?? 0);
    this.message = withValuesFirst(message.replace(/\x1b\[[0-9;]*m/g, "")).slice(0, maxMessage);
  }

  end() {
    this.seconds = (now() - this.#began) / 1000;
  }
}

async function runTests(tool, tests) {
  const checks = tests.map(() => new Check(""));
  for (const file of plan.files) {
    const own = tests.filter((test) => tool.mayHold(file, test));
    if (own.length === 0) continue;
    const found = await tool.run(file, own, () => new Check(file));
    for (const [test, check] of found) checks[tests.indexOf(test)] = check;
  }
  return { state: "ran", checks };
}

async function screen(tool, edit, request) {
  if (edit.hunks && !reload.canEdit(edit.path)) return { state: "unable" };
  reload.begin(edit);
  try {
    return await confine.within(request.seconds, () => runTests(tool, request.tests));
  } catch (error) {
    return { state: confine.isOutOfTime(error) ? "slow" : "unbuilt" };
  } finally {
    reload.end();
  }
}

async function main() {
  process.chdir(plan.dir);
  const tool = plan.tool === "tape" ? require("./tape-worker.cjs") : await require("./dialects.cjs").setUp(plan);
  await reload.setUp();
  for await (const line of createInterface({ input: process.stdin })) {
    const request = parse(line);
    for (const edit of request.edits) print(`\n\x1ecountersign ${stringify(await screen(tool, edit, request))}\n`);
  }
}

main().finally(confine.exit);
