// A thread that says where a test file is as its time runs out.
"use strict";
const { Session } = require("node:inspector");
const { workerData } = require("node:worker_threads");
const { emit } = require("./events.cjs");

function sample() {
  const session = new Session();
  const urls = new Map();
  session.connectToMainThread();
  session.on("Debugger.scriptParsed", ({ params }) => urls.set(params.scriptId, params.url));
  session.on("Debugger.paused", ({ params }) => {
    const stack = params.callFrames.slice(0, 50).map(({ location }) => `${urls.get(location.scriptId)}:${location.lineNumber + 1}`);
    emit("stack", { process: workerData.file, stack: stack.join("\n") });
    session.disconnect();
  });
  session.post("Debugger.enable");
  session.post("Debugger.pause");
}

setTimeout(sample, (workerData.deadline - Date.now()) * 0.7);
setInterval(() => {}, 1 << 30); // a session does not keep its thread alive
