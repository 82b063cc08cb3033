// Says which lines of the project's files have run, from V8's own counters.
"use strict";
const { readFileSync } = require("node:fs");
const { Session } = require("node:inspector");
const { SourceMap } = require("node:module");
const { relative } = require("./events.cjs");

const session = new Session();
const scripts = new Map(); // by ID; null for one that is not the project's

// A session with its own thread answers at once.
function ask(method, params) {
  let answer;
  session.post(method, params, (_error, result) => (answer = result));
  return answer;
}

// start must come before the project's code is compiled, or V8 counts only whole functions.
function start() {
  session.connect();
  ask("Profiler.enable");
  ask("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
}

function sourceOf(scriptId) {
  ask("Debugger.enable");
  ask("Debugger.setSkipAllPauses", { skip: true });
  return ask("Debugger.getScriptSource", { scriptId }).scriptSource;
}

// Where a statement may begin. A closing brace still belongs to the block before it.
const statementStart = /(?:^|[;{}]|=>)[\s}]*(?=[^\s}])/g;

// pointsOf returns the offsets at which statements begin, each with its line in the file.
function pointsOf(source, text) {
  const [, encoded] = /\n\/\/# sourceMappingURL=data:[^,\n]*base64,(\S+)[^,]*$/.exec(source) ?? [];
  const verbatim = source.indexOf(text);
  if (verbatim < 0 && !encoded) return []; // transformed, with no way back
  const map = verbatim < 0 && new SourceMap(JSON.parse(Buffer.from(encoded, "base64")));
  const wrapperLines = source.slice(0, Math.max(verbatim, 0)).split("\n").length - 1;
  const points = [];
  let offset = 0;
  source.split("\n").forEach((line, row) => {
    for (const match of line.startsWith("//#") ? [] : line.matchAll(statementStart)) {
      const column = match.index + match[0].length;
      const entry = map ? map.findEntry(row, column) : { generatedLine: row, originalLine: row - wrapperLines };
      if (entry.generatedLine === row) points.push({ offset: offset + column, line: entry.originalLine + 1 });
    }
    offset += line.length + 1;
  });
  return points;
}

function open({ scriptId, url, functions }) {
  if (!/^(file:|\/|\w:[\\/])/.test(url) || url.includes("node_modules")) return null;
  try {
    const file = relative(url);
    if (file.startsWith("../")) return null;
    const text = readFileSync(url.startsWith("file:") ? new URL(url) : url, "utf8").replace(/^\uFEFF/, "");
    // Asking for the source starts the debugger, which is slow. A script of the file's length is that file.
    const [{ startOffset, endOffset }] = functions[0].ranges;
    return { file, points: pointsOf(startOffset === 0 && endOffset === text.length ? text : sourceOf(scriptId), text) };
  } catch {
    return null; // it is no file, or its map is broken
  }
}

function firstFrom(points, offset) {
  let [low, high] = [0, points.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (points[middle].offset < offset) low = middle + 1;
    else high = middle;
  }
  return low;
}

// V8 lists a range before those inside it, so the last that covers a point holds.
function linesOf(points, functions) {
  const ran = new Uint8Array(points.length);
  for (const { ranges } of functions) {
    const isWholeScript = ranges[0].startOffset === 0 && functions[0].ranges === ranges;
    if (isWholeScript && !functions[0].functionName) continue; // the module is loading
    for (const { startOffset, endOffset, count } of ranges) {
      ran.fill(count > 0 ? 1 : 0, firstFrom(points, startOffset), firstFrom(points, endOffset));
    }
  }
  return points.filter((_, i) => ran[i]).map((point) => point.line);
}

// take returns the lines that have run since the last call, by file.
function take() {
  const lines = {};
  for (const covered of ask("Profiler.takePreciseCoverage")?.result ?? []) {
    if (!scripts.has(covered.scriptId)) scripts.set(covered.scriptId, open(covered));
    const script = scripts.get(covered.scriptId);
    if (script) merge(lines, { [script.file]: linesOf(script.points, covered.functions) });
  }
  return lines;
}

function merge(into, lines) {
  for (const [file, numbers] of Object.entries(lines)) {
    if (numbers.length) into[file] = [...new Set([...(into[file] ?? []), ...numbers])].sort((a, b) => a - b);
  }
  return into;
}

module.exports = { start, take, merge };
