// Runs `node ARGS` in a package's folder, as its package manager would. Under
// Plug'n'Play, the argument "package:NAME" stands for that tool's script.
"use strict";
const { spawnSync } = require("node:child_process");
const { existsSync } = require("node:fs");
const { constants } = require("node:os");
const path = require("node:path");
const { pathToFileURL } = require("node:url");

const [dir, ...args] = process.argv.slice(2);
const cwd = path.resolve(dir);
const map = path.resolve(".pnp.cjs");
const loader = path.resolve(".pnp.loader.mjs");

function entryOf(tool) {
  const api = require(map);
  api.setup();
  const manifest = api.resolveToUnqualified(`${tool}/package.json`, cwd + path.sep);
  const { bin } = require(manifest);
  return path.join(path.dirname(manifest), bin[tool] ?? bin);
}

if (existsSync(map)) {
  const options = ["--require", JSON.stringify(map)];
  if (existsSync(loader)) options.push("--experimental-loader", pathToFileURL(loader).href);
  process.env.NODE_OPTIONS = [...options, process.env.NODE_OPTIONS ?? ""].join(" ");
  const at = args.findIndex((arg) => arg.startsWith("package:"));
  if (at >= 0) args[at] = entryOf(args[at].slice("package:".length));
}

const { status, signal, error } = spawnSync(process.execPath, args, { cwd, env: { ...process.env, PWD: cwd }, stdio: "inherit" });
if (error) throw error;
process.exitCode = status ?? 128 + constants.signals[signal];
