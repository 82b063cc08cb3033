// Loads the project's own modules, CommonJS or not, with one file edited.
"use strict";
const { readFileSync, writeFileSync, realpathSync } = require("node:fs");
const Module = require("node:module");
const path = require("node:path");
const { fileURLToPath, pathToFileURL } = require("node:url");
const vm = require("node:vm");
const { guarded, millisecondsLeft, keepPrototypes } = require("./confine.cjs");

const root = realpathSync(process.env.COUNTERSIGN_ROOT) + path.sep;
const parameters = ["exports", "require", "module", "__filename", "__dirname"];
const startsProcess = /child_process|worker_threads|execa/;

const standIns = new Map(); // by name, for the test tools
const sources = new Map();
const compiled = new Map(); // a function, or null for a module that is not CommonJS
const resolved = new Map();
const packages = new Map();
let required = [];
let imported = new Map();
let edited = {};
let onDisk = false; // the tests may read the code from its file again
let resolveImport;

function isOwn(file) {
  return file.startsWith(root) && !file.includes(`${path.sep}node_modules${path.sep}`, root.length - 1);
}

// Node runs TypeScript as it is from version 22.18 on.
const isTyped = (file) => /\.[cm]?ts$/.test(file) && Boolean(process.features.typescript);
const withoutTypes = (file, text) => (isTyped(file) ? Module.stripTypeScriptTypes(text) : text);

function canEdit(name) {
  return /\.[cm]?js$/.test(name) || isTyped(name);
}

function original(file) {
  if (!sources.has(file)) {
    sources.set(file, readFileSync(file, "utf8").replace(/^\ufeff/, ""));
    onDisk ||= startsProcess.test(sources.get(file));
  }
  return sources.get(file);
}

function begin({ path: name, hunks }) {
  if (!hunks) return;
  const file = path.join(root, name);
  const lines = original(file).split(/(?<=\n)/);
  for (const hunk of [...hunks].reverse()) lines.splice(hunk.line - 1, hunk.count, hunk.text);
  edited = { file, text: lines.join(""), written: onDisk };
  if (onDisk) writeFileSync(file, edited.text);
}

function end() {
  if (edited.written) writeFileSync(edited.file, original(edited.file));
  for (const file of required) delete Module._cache[file];
  required = [];
  imported = new Map();
  edited = {};
}

function textOf(file) {
  return file === edited.file ? edited.text : original(file);
}

function compile(file, text) {
  return vm.compileFunction(withoutTypes(file, text), parameters, { filename: file, importModuleDynamically: (name) => importFrom(file, name) });
}

function isCommonJS(file) {
  if (!compiled.has(file)) {
    try {
      compiled.set(file, /\.m[jt]s$/.test(file) ? null : compile(file, original(file)));
    } catch {
      compiled.set(file, null);
    }
  }
  return compiled.get(file) !== null;
}

const loadScript = Module._extensions[".js"];
Module._extensions[".js"] = (module, file) => {
  if (!isOwn(file)) return keepPrototypes(() => loadScript(module, file));
  if (!isCommonJS(file)) return loadScript(module, file);
  required.push(file);
  const require = Module.createRequire(file);
  const own = (name) => (standIns.has(name) ? standIns.get(name) : module.require(name));
  const run = file === edited.file ? compile(file, edited.text) : compiled.get(file);
  run.call(module.exports, module.exports, Object.assign(own, require), module, file, path.dirname(file));
};

function synthetic(exports, fallback) {
  const values = { default: fallback, ...exports };
  return new vm.SyntheticModule(Object.keys(values), function () {
    for (const [name, value] of Object.entries(values)) this.setExport(name, value);
  });
}

// resolve lets a relative name leave out its extension, as bundlers do.
function resolve(from, name) {
  const key = `${from}\n${name}`;
  if (!resolved.has(key)) {
    const isPath = name.startsWith(".");
    resolved.set(key, isPath ? pathToFileURL(Module.createRequire(from).resolve(name)).href : resolveImport(name, pathToFileURL(from).href));
  }
  return resolved.get(key);
}

async function open(url) {
  const file = url.startsWith("file:") ? fileURLToPath(url) : "";
  if (!isOwn(file)) {
    if (!packages.has(url)) packages.set(url, await import(url));
    return synthetic(packages.get(url));
  }
  if (file.endsWith(".json") || isCommonJS(file)) {
    const exports = guarded(() => Module._load(file));
    return synthetic(exports, exports);
  }
  return new vm.SourceTextModule(withoutTypes(file, textOf(file)), {
    identifier: url,
    initializeImportMeta: (meta) => Object.assign(meta, { url, filename: file, dirname: path.dirname(file) }),
    importModuleDynamically: (name) => importFrom(file, name),
  });
}

function find(from, name) {
  if (standIns.has(name)) return synthetic(standIns.get(name), standIns.get(name));
  const url = resolve(from, name);
  if (!imported.has(url)) imported.set(url, open(url));
  return imported.get(url);
}

async function importFrom(from, name) {
  const module = await find(from, name);
  if (module.status === "unlinked") await module.link((inner, { identifier }) => find(fileURLToPath(identifier), inner));
  await module.evaluate({ timeout: millisecondsLeft() });
  return module;
}

// load runs a file, which is named from the root.
function load(name) {
  const file = path.resolve(root, name);
  return isCommonJS(file) ? guarded(() => void Module._load(file)) : importFrom(file, `./${path.basename(file)}`);
}

async function setUp() {
  resolveImport = (await import("data:text/javascript,export default (name, from) => import.meta.resolve(name, from)")).default;
}

module.exports = { standIns, setUp, canEdit, begin, end, load };
