// Keeps the run of one edit within its time, and clears what it leaves behind before the next.
"use strict";
const { Script } = require("node:vm");

const { setTimeout, clearTimeout, setImmediate } = globalThis;
const exit = process.exit.bind(process, 0);
const now = performance.now.bind(performance);
const slot = Symbol.for("countersign");
const call = new Script('globalThis[Symbol.for("countersign")]()');
const shared = [Object.prototype, Array.prototype, Function.prototype, String.prototype];
const known = shared.map((object) => new Set(Reflect.ownKeys(object)));
const outOfTime = Object.assign(new Error("out of time"), { code: "ERR_SCRIPT_EXECUTION_TIMEOUT" });

let deadline = 0;
let pending = [];
let onError = () => {};

for (const [set, clear] of [["setTimeout", "clearTimeout"], ["setInterval", "clearInterval"], ["setImmediate", "clearImmediate"]]) {
  const [start, stop] = [globalThis[set], globalThis[clear]];
  globalThis[set] = new Proxy(start, {
    apply(_, self, args) {
      const timer = Reflect.apply(start, self, args);
      pending.push(() => stop(timer));
      return timer;
    },
  });
}
process.on("uncaughtException", (error) => onError(error));
process.on("unhandledRejection", (error) => onError(error));
process.exit = (code) => {
  throw new Error(`process.exit(${code}) was called`);
};

function isOutOfTime(error) {
  return error?.code === outOfTime.code;
}

function millisecondsLeft() {
  const left = Math.ceil(deadline - now());
  if (left <= 0) throw outOfTime;
  return left;
}

// guarded calls a function that may loop for ever. A loop after an await escapes
// this, and the agent then ends the process.
function guarded(work) {
  globalThis[slot] = work;
  return call.runInThisContext({ timeout: millisecondsLeft(), displayErrors: false });
}

// catching awaits work, and also rejects if one of its callbacks throws.
function catching(work) {
  const outer = onError;
  return new Promise((resolve, reject) => {
    onError = reject;
    resolve(Promise.race([work(), new Promise((_, fail) => (onError = fail))]));
  }).finally(() => (onError = outer));
}

async function within(seconds, work) {
  deadline = now() + 1000 * seconds;
  let timer;
  try {
    return await Promise.race([work(), new Promise((_, reject) => (timer = setTimeout(reject, 1000 * seconds, outOfTime)))]);
  } finally {
    clearTimeout(timer);
    deadline = 0;
    for (const stop of pending) stop();
    pending = [];
    await new Promise(setImmediate); // a late error is no fault of the next edit
    shared.forEach((object, i) => {
      for (const key of Reflect.ownKeys(object)) if (!known[i].has(key)) Reflect.deleteProperty(object, key);
    });
  }
}

// keepPrototypes accepts what packages have added to the built-in prototypes as they loaded.
function keepPrototypes(load) {
  const before = shared.map((object) => new Set(Reflect.ownKeys(object)));
  const loaded = load();
  shared.forEach((object, i) => Reflect.ownKeys(object).forEach((key) => before[i].has(key) || known[i].add(key)));
  return loaded;
}

module.exports = { within, guarded, catching, isOutOfTime, millisecondsLeft, keepPrototypes, exit };
