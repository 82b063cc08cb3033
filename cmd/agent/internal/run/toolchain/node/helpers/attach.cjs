// Loaded first by every Node process of a script. In a test tool's, it adds the
// arguments that make the tool report.
"use strict";

const entry = (process.argv[1] ?? "").replaceAll("\\", "/");
const [, byFile] = /\/_?(\w+)(?:\.[cm]?js)?$/.exec(entry) ?? [];
const [, byPackage] = /\/(ava|tap)\/(?:entrypoints\/|dist\/esm\/|bin\/)?(?:cli|run)\.m?js$/.exec(entry) ?? [];
const setting = process.env[`COUNTERSIGN_ATTACH_${(byPackage ?? byFile ?? "").toUpperCase()}`];

if (setting || process.env.NODE_TEST_CONTEXT) {
  // The tools that a test starts are no part of the suite.
  for (const name of Object.keys(process.env)) if (name.startsWith("COUNTERSIGN_ATTACH_")) delete process.env[name];
}
if (setting && !process.env.NODE_TEST_CONTEXT) {
  const [displaced, ...added] = setting.split("\n");
  const kept = ["", ...process.argv.slice(2)].join("\n").replace(new RegExp(displaced, "gm"), "").split("\n").slice(1);
  process.argv.splice(2, Infinity, ...kept, ...added);
}
