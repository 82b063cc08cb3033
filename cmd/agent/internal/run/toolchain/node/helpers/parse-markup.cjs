// Given to `node -e`: exits with 1 if a component's compiler cannot parse its markup.
"use strict";
const { readFileSync } = require("node:fs");
const { createRequire } = require("node:module");
const { resolve } = require("node:path");

const [file] = process.argv.slice(1);
const text = readFileSync(file, "utf8").replace(/^\uFEFF/, "");
const fromProject = createRequire(resolve(file));

function byVue() {
  if (parseInt(fromProject("vue/package.json").version) < 3) return undefined;
  const [error] = fromProject("vue/compiler-sfc").parse(text, { filename: file, sourceMap: false }).errors;
  return error && { line: error.loc?.start.line, message: error.message };
}

// A preprocessor may rewrite these blocks before Svelte sees them, so only their lines are kept.
const foreignBlock = /(<(script|style|template(?=\s+lang))(?:\s(?:"[^"]*"|'[^']*'|[^"'>/]|\/(?!>))*)?>)([^]*?)(?=<\/\2\s*>)/g;

function bySvelte() {
  const { parse } = fromProject("svelte/compiler");
  try {
    parse(text.replace(foreignBlock, (_, tag, _name, body) => tag + body.replace(/[^\n]/g, "")));
  } catch (error) {
    return { line: error.start?.line, message: error.message };
  }
}

try {
  const error = file.endsWith(".vue") ? byVue() : bySvelte();
  if (error) {
    console.error(`${file}:${error.line ?? 1}: ${error.message.split("\n")[0]}`);
    process.exitCode = 1;
  }
} catch {
  // A compiler that does not load says nothing about the file.
}
