// Reports a JavaScript test run as events, one JSON object a line (see events.go).
"use strict";
const { appendFileSync, realpathSync } = require("node:fs");
const path = require("node:path");
const { fileURLToPath } = require("node:url");

const file = path.join(__dirname, "events.jsonl");
const root = realpathSync(process.env.COUNTERSIGN_ROOT ?? ".");
const { stringify } = JSON; // tests mock things
const maxText = 4000;
const maxValue = 20000;
const isTraced = Boolean(process.env.COUNTERSIGN_TRACE);

function write(event, fields) {
  appendFileSync(file, stringify({ ...fields, event }) + "\n");
}

// In a traced run only trace.cjs reports.
function emit(event, fields) {
  if (!isTraced) write(event, fields);
}

function relative(name) {
  return path.relative(root, name.startsWith("file:") ? fileURLToPath(name) : name).replaceAll("\\", "/");
}

// identify names a test by its file and the titles from the outermost suite in.
function identify(name, titles, line) {
  const group = relative(name);
  return { name: [group, ...titles].join(" > "), short: titles.at(-1), group, key: group, place: { path: group, line: line ?? 0 } };
}

// describe takes an error, or whatever else was thrown.
function describe(error) {
  let message = typeof error?.message === "string" ? error.message : String(error);
  const nameSaysMore = error?.name && !/^(Assertion)?Error$/.test(error.name);
  if (nameSaysMore && !message.startsWith(error.name)) {
    message = `${error.name}: ${message}`;
  }
  const stack = String(error?.stack ?? "").split("\n").filter((line) => /^\s+at /.test(line));
  return { message: message.replace(/\n\s*\n/g, "\n").slice(0, maxText), stack: stack.slice(0, 50).join("\n"), libraries: librariesIn(stack), compared: comparedIn(error) };
}

// librariesIn returns the packages of the frames that come before the project's own.
function librariesIn(frames) {
  const own = frames.findIndex((line) => line.includes(root) && !line.includes("node_modules"));
  return frames.slice(0, own < 0 ? undefined : own).flatMap((line) => /.*node_modules[\\/]((?:@[^\\/]+[\\/])?[^\\/]+)/.exec(line)?.slice(1) ?? []);
}

// comparedIn returns, as code, the two values that an assertion found unequal.
function comparedIn(error) {
  const hasBoth = error && typeof error === "object" && "actual" in error && "expected" in error;
  if (!hasBoth) return undefined;
  const whole = { depth: null, maxArrayLength: null, maxStringLength: null, breakLength: Infinity, compact: true };
  const texts = [error.actual, error.expected].map((value) => require("node:util").inspect(value, whole));
  return texts.every((text) => text.length <= maxValue) ? texts : undefined;
}

// describeText takes an error that has been printed already, perhaps with an excerpt of the source.
function describeText(text) {
  const lines = text.replace(/\x1b\[[0-9;]*m/g, "").split("\n");
  if (/Cannot find (module|package) '[@\w]/.test(text)) lines.push("(if it is a dependency, run npm install; if not, correct the import)");
  const message = lines.filter((line) => !/^\s+at |^\s*(>? *\d+)? \||^Node\.js v|^\s*● /.test(line)).join("\n");
  const libraries = librariesIn(lines.filter((line) => /^\s+at /.test(line)));
  return { ...describe({ message: message.trim().replace(/^Error: /, "") }), stack: lines.slice(0, 200).join("\n").slice(0, 5 * maxText), libraries };
}

// withValuesFirst puts the values of a failure of node:assert in its first line, which is the gist.
function withValuesFirst(message) {
  return message
    .replace(/^Expected values to be (strictly|loosely) equal:\n(?=.* !==? )/, "")
    .replace(/^(Expected values to be loosely deep-equal:)\n([^]{0,200})$/, (_, head, rest) => `${head} ${rest.replace(/\s+/g, " ")}`);
}

// watchForHang starts the thread that says where a process is as its time runs out.
function watchForHang(file) {
  if (!process.env.COUNTERSIGN_DEADLINE) return;
  const { Worker } = require("node:worker_threads");
  const workerData = { file, deadline: Number(process.env.COUNTERSIGN_DEADLINE) };
  const env = { COUNTERSIGN_ROOT: root };
  new Worker(require.resolve("./stack.cjs"), { workerData, env, execArgv: [], stdout: true, stderr: true }).on("error", () => {}).unref();
}

if (process.env.COUNTERSIGN_TIMEOUT) process.env.COUNTERSIGN_DEADLINE ??= Date.now() + Number(process.env.COUNTERSIGN_TIMEOUT);

// watchReads reports who opens a file of the patch, which tells the tests' data from the program's.
function watchReads() {
  const fs = require("node:fs");
  const list = path.join(__dirname, "patched.txt");
  if (isTraced || !fs.existsSync(list)) return;
  const watched = new Map(fs.readFileSync(list, "utf8").split("\n").map((name) => [path.join(root, name), name]));
  const hear = (target) => {
    const isPath = typeof target === "string" || target?.protocol === "file:";
    const name = isPath && watched.get(path.resolve(target.href ? fileURLToPath(target) : target));
    if (!name) return;
    const frames = String(new Error().stack).split("\n").filter((line) => /^\s+at /.test(line) && !line.includes(__filename));
    const isImport = !name.endsWith(".json") && frames[0]?.includes("node:internal/modules");
    const caller = frames.find((line) => !line.includes("node:"))?.replace(/^\s+at (async )?/, "");
    const [, reader = ""] = /([^(\s][^(]*?):\d+:\d+\)?$/.exec(caller ?? "") ?? [];
    emit("read", { name, place: { path: isImport || !reader ? "" : relative(reader), line: 1 } });
  };
  for (const [owner, name] of [[fs, "readFileSync"], [fs, "readFile"], [fs, "createReadStream"], [fs.promises, "readFile"]]) {
    const original = owner[name];
    owner[name] = function (target, ...rest) {
      hear(target);
      return original.call(this, target, ...rest);
    };
  }
  require("node:module").syncBuiltinESMExports();
}

// progress returns the mark to print as a test ends (see progress.go).
function progress(failed) {
  return failed ? "\x15" : "\x06";
}

module.exports = { isTraced, write, emit, progress, relative, identify, describe, describeText, comparedIn, withValuesFirst, watchForHang, watchReads };
