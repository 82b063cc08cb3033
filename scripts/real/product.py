"""Runs the built agent and approve on a project, against a scripted model on loopback."""

import http.server
import json
import os
import subprocess
import threading
import time
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Edit:
    """Replaces text that occurs once in a file."""

    path: str
    old: str
    new: str

    def apply(self, root: Path) -> None:
        file = root / self.path
        text = file.read_bytes().decode()
        if text.count(self.old) != 1:
            raise SystemExit(f"{file} has {self.old!r} {text.count(self.old)} times, not once")
        file.write_bytes(text.replace(self.old, self.new).encode())

    def reverse(self) -> "Edit":
        return Edit(self.path, self.new, self.old)


Patch = Edit | list[Edit] | str  # a text is the whole reply


class ScriptedModel(http.server.ThreadingHTTPServer):
    """An Ollama that proposes each patch in turn, at once, and then gives up."""

    def __init__(self, patches: list[Patch]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.patches = iter(patches)
        self.arrivals: list[float] = []
        self.requests: list[str] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def next_message(self) -> dict:
        patch = next(self.patches, None)
        if patch is None:
            return {"role": "assistant", "content": "GIVE UP: the script has ended."}
        if isinstance(patch, str):
            return {"role": "assistant", "content": patch}
        calls = []
        for edit in patch if isinstance(patch, list) else [patch]:
            arguments = {"relative_path": edit.path, "old_text": edit.old, "new_text": edit.new, "rationale": "Scripted."}
            calls.append({"function": {"name": "propose_patch", "arguments": arguments}})
        return {"role": "assistant", "tool_calls": calls}


class _Handler(http.server.BaseHTTPRequestHandler):
    server: ScriptedModel

    def log_message(self, *_: object) -> None:
        pass

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = {"done": True, "capabilities": ["completion", "tools"]}
        if request.get("messages"):
            self.server.arrivals.append(time.monotonic())
            self.server.requests.append("\n".join(message["content"] for message in request["messages"]))
            reply["message"] = self.server.next_message()
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode() + b"\n")


@dataclass
class Run:
    """One run of agent."""

    code: int
    seconds: float
    arrivals: list[float]  # of each request, from the start
    requests: list[str]
    result: dict
    output: str


class Product:
    """The two programs, with a state folder and a config of their own."""

    def __init__(self, binaries: Path, root: Path, home: Path, config: str = "") -> None:
        self.binaries, self.root = binaries, root
        (home / "countersign").mkdir(parents=True)
        (home / "countersign" / "config.yaml").write_text(config)
        self.env = os.environ | {"COUNTERSIGN_STATE_DIR": str(home / "state"), "XDG_CONFIG_HOME": str(home)}

    def fix(self, patches: list[Patch], *flags: str) -> Run:
        model = ScriptedModel(patches)
        host = f"127.0.0.1:{model.server_address[1]}"
        start = time.monotonic()
        done = self.run("agent", "fix", "--json", "--engine", "model", "--host", host, *flags)
        seconds = time.monotonic() - start
        model.shutdown()
        model.server_close()
        result = json.loads(done.stdout.splitlines()[-1])
        return Run(done.returncode, seconds, [at - start for at in model.arrivals], model.requests, result, done.stdout + done.stderr)

    def run(self, program: str, *args: str) -> subprocess.CompletedProcess:
        return subprocess.run([self.binaries / program, *args], cwd=self.root, env=self.env, capture_output=True, text=True, stdin=subprocess.DEVNULL)


def build(folder: Path) -> Path:
    """Returns the folder with both programs: COUNTERSIGN_BIN, or else this checkout's, built in folder."""
    if "COUNTERSIGN_BIN" in os.environ:
        return Path(os.environ["COUNTERSIGN_BIN"])
    subprocess.run(["go", "build", "-o", f"{folder}/", "./cmd/..."], cwd=REPOSITORY, check=True)
    return folder
