// Calls the old and the new version of a function on arguments like those that the tests give
// it (see trial/effects). Each changed function has both bodies, and asks enter which to run.
"use strict";
const { AsyncLocalStorage } = require("node:async_hooks");
const { appendFileSync, readFileSync } = require("node:fs");
const path = require("node:path");
const vm = require("node:vm");
const { copy, written, described, difference, isObject } = require("./outcome.cjs");
const { variants } = require("./vary.cjs");

const MAX_CALLS = 300; // that are noted of one function
const MAX_VARIANTS = 160;
const MAX_YIELDS = 20;
const MAX_SHARE = 0.3; // of the time, for the variants of one call
const CALL_TIME = 150; // milliseconds
const PATIENCE = 8; // seconds of waiting that count as one of work
const ENDLESS = "does not end in time";

const plan = JSON.parse(readFileSync(path.join(__dirname, "compare.json"), "utf8"));
const made = plan.functions.map(() => new Map());
const shapes = new Set();
const version = new AsyncLocalStorage(); // it is set only inside a call that is being compared
const { hrtime, cpuUsage } = process; // tests replace the clocks
let spent = 0;
let spare = CALL_TIME / 250; // seconds, for the four runs of the first call that does not end

// now is a clock of work done, so that a busy machine makes the same calls as an idle one.
function now() {
  const { user, system } = cpuUsage();
  return (user + system) / 1e6 + Number(hrtime.bigint()) / 1e9 / PATIENCE;
}

// Only vm can stop a loop.
const context = vm.createContext({});
const runWork = new vm.Script("work()");
function inTime(work) {
  context.work = work;
  return runWork.runInContext(context, { timeout: CALL_TIME });
}

function send(value) {
  appendFileSync(path.join(__dirname, "compared.jsonl"), JSON.stringify(value) + "\n");
}

// memberOf finds a method, a getter or a setter by the mark in its code.
function memberOf(receiver, { name, number }) {
  for (let owner = receiver; isObject(owner) || typeof owner === "function"; owner = Object.getPrototypeOf(owner)) {
    const { value, get, set } = Object.getOwnPropertyDescriptor(owner, name) ?? {};
    const mark = new RegExp(`countersignEnter\\D{0,200}?\\b${number}\\b`);
    const found = [value, get, set].find((member) => typeof member === "function" && mark.test(member));
    if (found) return found;
  }
  return undefined;
}

function textOf({ plan: { name, names }, receiver, args, isNew, target }) {
  const list = args.map((value) => written(value, names)).join(", ");
  if (isNew) return `new ${target.name}(${list})`;
  return `${receiver === undefined ? "" : written(receiver, names) + "."}${name}(${list})`;
}

function failure(error) {
  if (error?.code === "ERR_SCRIPT_EXECUTION_TIMEOUT") return { raises: ENDLESS };
  return { raises: "throws " + (error?.message === undefined ? written(error, []) : `${error.name}: ${error.message}`) };
}

// outcomeOf makes one call on copies. For a function that returns a promise, it returns one too.
function outcomeOf(call, isOld) {
  const [receiver, ...args] = copy([call.receiver, ...call.args]);
  const state = { isOld, entered: false };
  const success = (result) => {
    const parts = Object.fromEntries(args.map((value, i) => [call.plan.parameters[i] ?? `arguments[${i}]`, value]));
    return state.entered ? { gives: written(result), ...described({ result, this: receiver, ...parts }) } : {};
  };
  try {
    const result = inTime(() => version.run(state, () => settled(call.isNew ? new call.target(...args) : call.target.apply(receiver, args))));
    return typeof result?.then === "function" ? Promise.resolve(result).then(success, failure) : success(result);
  } catch (error) {
    return failure(error);
  }
}

function settled(result) {
  if (result?.[Symbol.toStringTag] !== "Generator") return result;
  const items = [];
  for (const item of result) if (items.push(item) === MAX_YIELDS) break;
  return items;
}

// whenAll goes on at once if it can, since the process may end before any promise is settled.
function whenAll(values, then) {
  if (!values.some((value) => value instanceof Promise)) return then(values);
  const unknown = new Promise((resolve) => version.run({}, () => require("node:timers").setTimeout(resolve, CALL_TIME, {}).unref()));
  return Promise.all(values.map((value) => Promise.race([value, unknown]))).then(then);
}

// rowOf tells how a call went. A difference counts only if each version gives the same again.
function rowOf({ call, path: where, how }) {
  return whenAll([outcomeOf(call, true), outcomeOf(call, false)], ([old, fresh]) => {
    const row = { path: where, how, works: "gives" in old || "gives" in fresh };
    if (!difference(old, fresh)) return row;
    return whenAll([outcomeOf(call, false), outcomeOf(call, true)], ([freshAgain, oldAgain]) => {
      const found = difference(old, fresh, (key) => old[key] === oldAgain[key] && fresh[key] === freshAgain[key]);
      if (!found) return { ...row, unsteady: true };
      return { ...row, call: textOf(call), before: found[0], after: found[1], failed: "raises" in old, fails: "raises" in fresh };
    });
  });
}

// examine reports on one call, and on its variants if it is of a new kind or the two versions differ on it.
function examine(call, text) {
  let began = now();
  const { number, constants, names, parameters } = call.plan;
  const shape = number + call.args.map((value) => (isObject(value) ? Object.keys(value).slice(0, 8) : typeof value)).join();
  const rows = [rowOf({ call, path: "", how: "" })];
  const differs = rows[0] instanceof Promise || rows[0].call;
  // Half of the time is kept for the calls that the patch changes.
  const left = plan.seconds * (differs ? 1 : 0.5) - spent;
  if (left > 0 && (differs || !shapes.has(shape) || made[number].size <= 8)) {
    shapes.add(shape);
    const share = Math.min(left, MAX_SHARE * plan.seconds);
    const seen = new Set([text]);
    for (const variant of variants(call, { constants, names, parameters }, [...made[number].values()])) {
      if (now() > began + share || rows.length > MAX_VARIANTS) break;
      if (seen.size < seen.add(textOf(variant.call)).size) rows.push(rowOf(variant));
      if ([rows.at(-1).before, rows.at(-1).after].includes(ENDLESS)) [began, spare] = [Math.min(began + spare, now()), 0];
    }
  }
  whenAll(rows, (tried) => send({ function: number, call: text, tried }));
  spent += now() - began;
}

// enter returns whether the old body is to run. find returns the function itself, if it is no method.
function enter(number, receiver, args, find, newTarget) {
  const state = version.getStore();
  if (state) {
    state.entered = true;
    return state.isOld;
  }
  const own = { ...plan.functions[number], number };
  if (made[number].size >= MAX_CALLS || spent > plan.seconds) return false;
  try {
    version.run({ isOld: false }, () => {
      const usesReceiver = isObject(receiver) && own.names.includes("this");
      const target = newTarget ?? (find ? find() : memberOf(receiver, own));
      const keepsReceiver = !newTarget && (usesReceiver || typeof receiver === "function");
      const call = { plan: own, receiver: keepsReceiver ? receiver : undefined, args: copy([...args]), target, isNew: Boolean(newTarget) };
      const text = textOf(call);
      if (made[number].has(text) || typeof target !== "function") return;
      made[number].set(text, call.args);
      send({ function: number, call: text });
      examine(call, text);
    });
  } catch {
    // This call is not compared.
  }
  return false;
}

process.countersignEnter = enter;
