"""A scripted model: a server on loopback that speaks enough of Ollama's protocol to be asked a question."""

import json
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self

from cases.case import Edit

NAME = "mock"
CHAT = "/api/chat"
GENERATE = "/api/generate"
FIXED_ANSWERS = {
    "/api/version": {"version": "0.24.0"},
    "/api/tags": {"models": [{"name": f"{NAME}:latest", "digest": "0"}]},
    "/api/show": {
        "capabilities": ["completion", "tools"],
        "model_info": {"general.architecture": "llama", "llama.context_length": 32768},
        "template": "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}<|im_start|>assistant\n",
    },
}

Reply = str | list[Edit]  # a text to say, or edits to propose


class Server(ThreadingHTTPServer):
    """Serves on a free port of loopback, inside a with statement."""

    daemon_threads = False  # so that closing waits for each answer

    def __init__(self, answer: Callable[["Exchange"], None]) -> None:
        super().__init__(("127.0.0.1", 0), Exchange)
        self.answer = answer
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()


class Exchange(BaseHTTPRequestHandler):
    """One request, and the means to answer it."""

    server: Server

    def serve(self) -> None:
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.answer(self)

    do_GET = do_HEAD = do_POST = do_CONNECT = serve

    def log_message(self, *_: object) -> None:
        pass

    def prompt(self) -> str:
        """Returns all that the model is given to read. A request that only loads the model has nothing."""
        if self.path not in (CHAT, GENERATE):
            return ""
        request = json.loads(self.body)
        chat = "".join(message.get("content", "") + "\n" for message in request.get("messages") or [])
        return chat + request.get("prompt", "") + request.get("suffix", "")

    def begin(self, status: int, content_type: str = "application/json") -> None:
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        with suppress(ConnectionError):
            self.end_headers()

    def send(self, text: str) -> None:
        with suppress(ConnectionError):
            self.wfile.write(text.encode())

    def send_json(self, value: dict) -> None:
        self.begin(HTTPStatus.OK)
        self.send(json.dumps(value) + "\n")

    def wait_until_client_leaves(self) -> None:
        with suppress(OSError):
            self.connection.recv(1)


@dataclass(frozen=True)
class Request:
    path: str
    text: str
    size: int  # of the whole body, with the tools' schemas
    arrival: float  # in seconds since the model was made


class ScriptedModel(Server):
    """Answers each chat with its next reply, at once, and refuses to complete a line.

    With no reply left it gives up. Or, given at_end, it calls that and never answers.
    """

    def __init__(self, replies: Sequence[Reply], at_end: Callable[[], None] | None = None) -> None:
        super().__init__(self.follow_script)
        self.replies = deque(replies)
        self.at_end = at_end
        self.requests: list[Request] = []
        self.start = time.monotonic()

    def follow_script(self, exchange: Exchange) -> None:
        if prompt := exchange.prompt():
            self.requests.append(Request(exchange.path, prompt, len(exchange.body), time.monotonic() - self.start))
            self.answer_prompt(exchange)
        elif exchange.path in (CHAT, GENERATE):
            exchange.send_json(whole_answer(""))
        elif exchange.path in FIXED_ANSWERS:
            exchange.send_json(FIXED_ANSWERS[exchange.path])
        else:
            exchange.begin(HTTPStatus.NOT_FOUND)

    def answer_prompt(self, exchange: Exchange) -> None:
        if self.at_end and not self.replies:
            self.at_end()
            exchange.wait_until_client_leaves()
        elif exchange.path == GENERATE:
            exchange.begin(HTTPStatus.NOT_FOUND)
            exchange.send("404 page not found\n")
        else:
            reply = self.replies.popleft() if self.replies else "GIVE UP: the script has ended."
            exchange.send_json(whole_answer(reply))


def whole_answer(reply: Reply) -> dict:
    message = {"content": reply} if isinstance(reply, str) else {"tool_calls": [proposing(edit) for edit in reply]}
    return {"message": {"role": "assistant"} | message, "done": True, "done_reason": "stop"}


def proposing(edit: Edit) -> dict:
    arguments = {"relative_path": edit.path, "old_text": edit.old_text, "new_text": edit.new_text, "rationale": "Scripted."}
    return {"function": {"name": "propose_patch", "arguments": arguments}}


def code_block(code: str, language: str = "") -> str:
    fence = "```"
    while fence in code:
        fence += "`"
    return fence + language + "\n" + code.rstrip("\n") + "\n" + fence + "\n"
