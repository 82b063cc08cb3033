// Reports the wanted tests, and a sample of others, each with the lines that it runs.
"use strict";
const { write } = require("./events.cjs");
const coverage = require("./coverage.cjs");
const { wanted, neighbours } = require("./plan.json");

const [failingTime, sampleTime, sampleShare, sampleSize] = process.env.COUNTERSIGN_TRACE.split(" ").map(Number);
const { exit, uptime } = process; // tests mock things
const awaited = new Set(wanted.map((test) => test.name).filter(Boolean));
const left = { wanted: failingTime, sample: undefined, tests: sampleSize };
let hasFailed = false;
let prepared = false;
let current, allowance;

function isWanted(test) {
  const inGroup = (group) => !group || group === test.group;
  return wanted.some(({ group, short }) => inGroup(group) && test.name.includes(short));
}

// prepare notes that the set-up of the next test begins, before that test is known.
function prepare() {
  if (!prepared) coverage.take();
  prepared = true;
}

function begin(test) {
  const kind = isWanted(test) ? "wanted" : "sample";
  allowance ??= left.sample = Math.max(sampleTime, sampleShare * uptime());
  const sampleIsFull = kind === "sample" && left.tests <= 0;
  const isSpent = left[kind] <= 0 || sampleIsFull;
  const nothingToAwait = kind === "wanted" || awaited.size === 0;
  const mayStop = hasFailed && nothingToAwait;
  if (isSpent && mayStop) exit(0);
  const began = uptime();
  // The tests before the failure leave two thirds of the sample for its neighbours.
  const hasPlenty = left.sample > (allowance * 2) / 3 && left.tests > (sampleSize * 2) / 3;
  const takesAnyTest = hasFailed || hasPlenty;
  const suitsSample = takesAnyTest || neighbours.includes(test.short);
  const isSampled = suitsSample && !isSpent;
  const isTraced = kind === "wanted" || isSampled;
  if (isTraced) prepare();
  current = isTraced ? { test, kind, began, steps: [] } : undefined;
  prepared = false;
}

// step closes the lines that led up to a check. What follows the first that fails says nothing about it.
function step(findPlace, held) {
  if (current?.kind !== "wanted" || current.hasFailed) return;
  current.steps.push({ place: findPlace(), lines: coverage.take() });
  current.hasFailed = !held;
}

function end(outcome) {
  if (!current) return;
  const { test, kind, began, steps } = current;
  const rest = current.hasFailed ? {} : coverage.take();
  const lines = [...steps.map((each) => each.lines), rest].reduce(coverage.merge, {});
  if (outcome !== "skip") write("result", { ...test, outcome, lines, steps: current.hasFailed ? steps.slice(-40) : [] });
  if (kind === "wanted" && outcome === "fail") {
    hasFailed = true;
    awaited.delete(test.name);
  }
  if (outcome !== "skip") left[kind] -= uptime() - began;
  if (outcome !== "skip" && kind === "sample") left.tests--;
  current = undefined;
}

coverage.start();

module.exports = { prepare, begin, step, end };
