// The smallest test framework that can stand in for node:test, Mocha, Jest and Vitest.
// It runs just the wanted tests. dialects.cjs gives it each tool's own names.
"use strict";
const { guarded, catching, isOutOfTime } = require("./confine.cjs");
const { load } = require("./reload.cjs");

const skip = Symbol("skip"); // thrown by a test that skips itself
let current;

function newSuite(name, parent) {
  const hooks = { before: [], after: [], beforeEach: [], afterEach: [] };
  return { name, parent, hooks, members: [], context: Object.create(parent?.context ?? mochaContext()) };
}

function mochaContext() {
  const context = {
    skip() {
      throw skip;
    },
  };
  for (const setting of ["timeout", "slow", "retries"]) context[setting] = () => context;
  return context;
}

// The declarations take a title, perhaps options, and a function.
function parts(args) {
  const body = args.find((arg) => typeof arg === "function");
  const options = args.find((arg) => typeof arg === "object") ?? {};
  return { title: typeof args[0] === "string" ? args[0] : (args[0]?.name ?? ""), body: options.skip || options.todo ? undefined : body };
}

function describe(...args) {
  const { title, body } = parts(args);
  const suite = newSuite(`${current.name} > ${title}`, current);
  current.members.push(suite);
  current = suite;
  try {
    body?.call(suite.context);
  } finally {
    current = suite.parent;
  }
  return suite.context;
}

function test(...args) {
  const { title, body } = parts(args);
  current.members.push({ name: `${current.name} > ${title}`, body });
  return mochaContext();
}

function hook(kind) {
  return (...args) => void current.hooks[kind].push(args.find((arg) => typeof arg === "function"));
}

// A Run is the tests of one file on one edit.
class Run {
  checks = new Map();

  constructor(dialect, wanted, newCheck) {
    Object.assign(this, { dialect, wanted, newCheck });
  }

  // The tests of a name are that test, its subtests, and its namesakes.
  testsOf(name) {
    const extendsName = (t) => t.name.startsWith(`${name} > `) || t.name.startsWith(`${name} #`);
    return this.wanted.filter((t) => t.name === name || extendsName(t));
  }

  // call runs a test or hook, which may end by a callback, and returns whether it went well.
  async call(body, suite, check) {
    const { args, end } = this.dialect.enter((inner) => this.call(inner, suite, check));
    const start = (...more) => guarded(() => body.call(suite.context, ...args, ...more));
    const byCallback = () => new Promise((resolve, reject) => start((error) => (error ? reject(error) : resolve())));
    try {
      await catching(async () => {
        await (body.length > args.length ? byCallback() : start());
        await end?.();
      });
      return true;
    } catch (error) {
      if (isOutOfTime(error)) throw error;
      if (error !== skip) check.fail(error);
      return false;
    }
  }

  async callHooks(kind, suites, context, check) {
    for (const body of suites.flatMap((suite) => suite.hooks[kind])) if (!(await this.call(body, context, check))) return false;
    return true;
  }

  async suite(suite, outer) {
    const suites = [...outer, suite];
    const setUp = this.newCheck();
    if (!(await this.callHooks("before", [suite], suite, setUp))) {
      for (const wanted of this.testsOf(suite.name)) this.checks.set(wanted, setUp);
      return;
    }
    for (const member of suite.members) {
      const tests = this.testsOf(member.name);
      if (tests.length > 0) await (member.members ? this.suite(member, suites) : this.test(member, suites, tests));
    }
    await this.callHooks("after", [suite], suite, setUp);
  }

  async test({ body }, suites, tests) {
    const suite = suites.at(-1);
    const check = this.checks.get(tests[0]) ?? this.newCheck();
    if (body && (await this.callHooks("beforeEach", suites, suite, check))) await this.call(body, suite, check);
    if (body) await this.callHooks("afterEach", [...suites].reverse(), suite, check);
    check.end();
    for (const wanted of tests) this.checks.set(wanted, check);
  }
}

// newTool returns what the worker needs of a tool. The dialect's files are loaded first.
function newTool(dialect) {
  return {
    mayHold: (file, wanted) => wanted.group === file,
    async run(file, wanted, newCheck) {
      const root = (current = newSuite(file));
      for (const name of [...(dialect.files ?? []), file]) await load(name);
      const run = new Run(dialect, wanted, newCheck);
      await run.suite(root, []);
      return run.checks;
    },
  };
}

module.exports = { describe, test, hook, parts, newTool };
