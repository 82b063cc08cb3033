// Gives framework.cjs the names of each test tool. What is missing here makes a
// test's result differ from a fresh run's, and the worker is then not used.
"use strict";
const assert = require("node:assert");
const { createRequire } = require("node:module");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const { format, inspect } = require("node:util");
const framework = require("./framework.cjs");
const { standIns } = require("./reload.cjs");

const { hook, parts, newTool } = framework;
const fromProject = () => createRequire(path.resolve("package.json"));
const noArguments = () => ({ args: [] });

// titleOf fills in the title of one row of a table.
function titleOf(template, row, index) {
  const values = [...row];
  const fillMark = (mark) => {
    if (mark === "%#") return index;
    if (mark === "%p") return JSON.stringify(values.shift()) ?? "undefined";
    return format(mark, values.shift());
  };
  const fillKey = (whole, key) => {
    const value = row[0]?.[key];
    if (value === undefined) return whole;
    return typeof value === "string" ? value : inspect(value);
  };
  return template.replace(/%[sdifjop#]/g, fillMark).replace(/\$(\w+)/g, fillKey);
}

function withVariants(declare) {
  const variant = (...args) => declare(...args);
  const each = (table) => (title, body) => {
    table.map((row) => (Array.isArray(row) ? row : [row])).forEach((row, i) => declare(titleOf(title, row, i), () => body(...row)));
  };
  return Object.assign(variant, { only: variant, concurrent: variant, skip() {}, todo() {}, each });
}

const [describe, test] = [withVariants(framework.describe), withVariants(framework.test)];
const common = { describe, suite: describe, test, it: test, beforeEach: hook("beforeEach"), afterEach: hook("afterEach") };
const likeMocha = { ...common, before: hook("before"), after: hook("after") };
const likeJest = { ...common, beforeAll: hook("before"), afterAll: hook("after") };

function nodeTest() {
  const { mock } = require("node:test");
  standIns.set("node:test", Object.assign((...args) => test(...args), test, likeMocha, { mock }));
  return {
    enter(runInner) {
      const cleanUps = [];
      let subtests = Promise.resolve();
      const context = {
        assert: { ...assert },
        signal: new AbortController().signal,
        get mock() {
          const own = new mock.constructor();
          cleanUps.push(() => own.reset());
          return Object.defineProperty(context, "mock", { value: own }).mock;
        },
        after: (cleanUp) => cleanUps.push(cleanUp),
        test: (...args) => (subtests = subtests.then(() => parts(args).body && runInner(parts(args).body))),
      };
      for (const ignored of ["diagnostic", "plan", "skip", "todo"]) context[ignored] = () => {};
      const end = async () => {
        await subtests;
        for (const cleanUp of cleanUps) await cleanUp(context);
      };
      return { args: [context], end };
    },
  };
}

function mocha({ args }) {
  Object.assign(globalThis, likeMocha, { context: describe, specify: test, xit() {}, xdescribe() {} });
  let names = args.filter((_, i) => ["-r", "--require"].includes(args[i - 1]));
  try {
    names = fromProject()("mocha/lib/cli/options").loadOptions(args).require ?? [];
  } catch {
    // Before Mocha 6 there are only the arguments.
  }
  return { enter: noArguments, files: names.map((name) => fromProject().resolve(name, { paths: ["."] })) };
}

function jest() {
  const beside = createRequire(fromProject().resolve("jest"));
  const { fn, spyOn } = beside("jest-mock");
  const globals = { ...likeJest, expect: beside("expect").expect ?? beside("expect"), jest: { fn, spyOn, setTimeout() {} } };
  Object.assign(globalThis, globals);
  standIns.set("@jest/globals", globals);
  return { enter: noArguments };
}

async function vitest() {
  globalThis.__vitest_worker__ = { config: { expect: {} }, environment: { name: "node" } };
  const { expect, assert: chaiAssert, vi } = await import(pathToFileURL(path.join(fromProject().resolve("vitest/package.json"), "../dist/index.js")));
  const globals = { ...likeJest, expect, assert: chaiAssert, vi };
  Object.assign(globalThis, globals);
  standIns.set("vitest", globals);
  return { enter: () => ({ args: [{ expect }] }) };
}

async function setUp(plan) {
  return newTool(await { "node --test": nodeTest, mocha, jest, vitest }[plan.tool](plan));
}

module.exports = { setUp };
