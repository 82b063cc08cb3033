// Given to `node -e`: exits with 0 just if a file parses, and runs none of it.
"use strict";
const { existsSync, readFileSync } = require("node:fs");
const { basename, dirname, join, resolve } = require("node:path");
const { compileFunction, SourceTextModule } = require("node:vm");

const [file, compiler] = process.argv.slice(1);
const text = readFileSync(file, "utf8").replace(/^\uFEFF?(#!.*)?/, "");

function byTypeScript() {
  const ts = require(compiler);
  const source = ts.createSourceFile(basename(file), text, ts.ScriptTarget.Latest);
  return source.parseDiagnostics.map(({ start, messageText }) => {
    const { line } = source.getLineAndCharacterOfPosition(start);
    return `${file}:${line + 1}: ${ts.flattenDiagnosticMessageText(messageText, "\n")}`;
  })[0];
}

function errorOf(parse) {
  try {
    parse();
  } catch (error) {
    const [first] = error.stack.split("\n");
    return `${first.startsWith(file) ? first : file}: ${error.name}: ${error.message}`;
  }
}

function isInModulePackage(dir) {
  const manifest = join(dir, "package.json");
  if (existsSync(manifest)) return /"type"\s*:\s*"module"/.test(readFileSync(manifest, "utf8"));
  return dir !== dirname(dir) && isInModulePackage(dirname(dir));
}

function byNode() {
  const asScript = () => errorOf(() => compileFunction(text, [], { filename: file }));
  const asModule = () => errorOf(() => new SourceTextModule(text, { identifier: file }));
  if (file.endsWith(".cjs")) return asScript();
  if (file.endsWith(".mjs") || isInModulePackage(dirname(resolve(file)))) return asModule();
  return /^\s*(import|export)\s/m.test(text) ? asScript() && asModule() : asModule() && asScript();
}

const error = compiler ? byTypeScript() : byNode();
if (error) {
  console.error(error);
  process.exitCode = 1;
}
