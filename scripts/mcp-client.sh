#!/usr/bin/env bash
# Has the official TypeScript MCP client build a change of four files, across a restart
# of the server, and have it tried on a slow suite. The client checks each result against
# its schema. It keeps its usual time-out of 60 seconds, and resets it on progress.
#
# usage: scripts/mcp-client.sh [SECONDS]     how long the suite takes; 70 by default
#
# BIN is a folder with the agent to measure. By default it is built.
set -euo pipefail
cd "$(dirname "$0")/.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
if [ -n "${BIN:-}" ]; then cp "$BIN/agent" "$work"; else go build -o "$work" ./cmd/agent; fi
cp -r fixtures/calculator "$work/project"
cd "$work"
cat >project/test_slow.py <<PYTHON
import time
import unittest


class Slow(unittest.TestCase):
    def test_slow(self):
        time.sleep(${1:-70})
PYTHON
npm install --silent --no-audit --no-fund --ignore-scripts --prefix . @modelcontextprotocol/sdk@1.25.1

node --input-type=module <<'JS'
import assert from "node:assert";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

async function connect() {
  const client = new Client({ name: "script", version: "1" });
  client.onerror = (error) => assert.fail(error);
  await client.connect(new StdioClientTransport({ command: "./agent", args: ["-C", "project", "--state-dir", "state", "mcp"], stderr: "ignore" }));
  await client.listTools(); // it learns the schemas
  return client;
}

const create = (relative_path, new_text) => ({ relative_path, old_text: "", new_text });
let client = await connect();
const half = { trial: false, rationale: "A start.", edits: [create("share.py", "def share(a, b):\n    return a / b\n"), create("NOTES.md", "Shares.\n")] };
const { proposal } = (await client.callTool({ name: "propose_patch", arguments: half })).structuredContent;
await client.close();

client = await connect();
const found = await client.callTool({ name: "search_files", arguments: { pattern: "def share", draft: true } });
assert.deepEqual(found.structuredContent.matches, ["share.py:1:def share(a, b):"]);

const start = Date.now();
let notices = 0;
const edits = [{ relative_path: "calculator.py", old_text: "//", new_text: "/" }, create("names.py", "from share import share\n")];
const rest = { proposal, edits, rationale: "Keep the fraction." };
const trial = client.callTool({ name: "propose_patch", arguments: rest }, undefined, { resetTimeoutOnProgress: true, onprogress: () => notices++ });

await new Promise((resolve) => setTimeout(resolve, 3000));
const asked = Date.now();
const read = await client.callTool({ name: "read_file", arguments: { relative_path: "calculator.py" } });
assert.match(read.content[0].text, /def divide/);
console.log(`a read during the run took ${Date.now() - asked} ms`);

const { verdict, files } = (await trial).structuredContent;
assert.equal(files.length, 4);
console.log(`the verdict ${verdict} came after ${Math.round((Date.now() - start) / 1000)} s and ${notices} notices of progress`);
assert.equal(verdict, "passes");
await client.close();
JS
