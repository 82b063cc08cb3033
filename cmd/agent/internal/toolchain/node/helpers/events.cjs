// Reports a JavaScript test run as events, one JSON object a line (see events.go).
"use strict";
const { appendFileSync } = require("node:fs");
const path = require("node:path");
const { fileURLToPath } = require("node:url");

const file = path.join(__dirname, "events.jsonl");
const root = process.cwd();
const { stringify } = JSON; // tests mock things
const maxText = 4000;

function emit(event, fields) {
  appendFileSync(file, stringify({ ...fields, event }) + "\n");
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
  if (error?.name && !/^(Assertion)?Error$/.test(error.name) && !message.startsWith(error.name)) {
    message = `${error.name}: ${message}`;
  }
  const stack = String(error?.stack ?? "").split("\n").filter((line) => /^\s+at /.test(line));
  return { message: message.replace(/\n\s*\n/g, "\n").slice(0, maxText), stack: stack.slice(0, 50).join("\n") };
}

// describeText takes an error that has been printed already, perhaps with an excerpt of the source.
function describeText(text) {
  const lines = text.replace(/\x1b\[[0-9;]*m/g, "").split("\n");
  if (/Cannot find (module|package) '[@\w]/.test(text)) lines.push("(if it is a dependency, run npm install; if not, correct the import)");
  const message = lines.filter((line) => !/^\s+at |^\s*(>? *\d+)? \||^Node\.js v|^\s*● /.test(line)).join("\n");
  return { ...describe({ message: message.trim().replace(/^Error: /, "") }), stack: lines.slice(0, 200).join("\n").slice(0, 5 * maxText) };
}

// progress returns the mark to print as a test ends (see progress.go).
function progress(failed) {
  return failed ? "\x15" : "\x06";
}

module.exports = { emit, progress, relative, identify, describe, describeText };
