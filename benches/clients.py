"""A client for each interface that a server has: MCP on stdio, MCP over HTTP, and REST."""

import http.client
import json
import os
import secrets
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from processes import Command

Json = dict[str, Any]

REST_ROUTES = {
    "search_corpus": ("POST", "/v1/search"),
    "get_guidance": ("POST", "/v1/guidance"),
    "scan": ("POST", "/v1/scan"),
    "list_sources": ("GET", "/v1/sources"),
}


def request(method: str, params: Json, number: int = 1) -> Json:
    return {"jsonrpc": "2.0", "id": number, "method": method, "params": params}


def tool_call(tool: str, arguments: Json) -> Json:
    return request("tools/call", {"name": tool, "arguments": arguments})


def result_of(response: Json) -> Any:
    if "error" in response or response["result"].get("isError"):
        raise RuntimeError(f"the call failed: {response}")
    return response["result"]


class Stdio:
    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin and process.stdout
        self.pid, self.input, self.output, self.last_id = process.pid, process.stdin, process.stdout, 0
        client = {"name": "bench", "version": "1"}
        self.ask("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
        self.send({"jsonrpc": "2.0", "method": "notifications/initialized"})

    def send(self, message: Json) -> None:
        self.input.write(json.dumps(message).encode() + b"\n")
        self.input.flush()

    def ask(self, method: str, params: Json) -> Any:
        self.last_id += 1
        self.send(request(method, params, self.last_id))
        return result_of(next(reply for reply in map(json.loads, self.output) if reply.get("id") == self.last_id))

    def call(self, tool: str, arguments: Json) -> Any:
        return self.ask("tools/call", {"name": tool, "arguments": arguments})


class Daemon:
    def __init__(self, process: subprocess.Popen[bytes], token: str) -> None:
        assert process.stderr
        self.pid, self.port = process.pid, int(process.stderr.readline().rsplit(b":", 1)[1])
        self.connection = http.client.HTTPConnection("127.0.0.1", self.port)
        self.headers = {
            "Authorization": f"Bearer {token}",
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
        }

    def fetch(self, method: str, path: str, body: Json) -> Any:
        self.connection.request(method, path, json.dumps(body).encode() if method == "POST" else None, self.headers)
        response = self.connection.getresponse()
        if response.status != 200:
            raise RuntimeError(f"{path} answered {response.status}: {response.read()!r}")
        return response.read()

    def call(self, tool: str, arguments: Json) -> Any:
        return result_of(json.loads(self.fetch("POST", "/mcp", tool_call(tool, arguments))))

    def rest(self, tool: str, arguments: Json) -> Any:
        return self.fetch(*REST_ROUTES[tool], arguments)


@contextmanager
def stdio(command: Command) -> Iterator[Stdio]:
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            yield Stdio(process)
        finally:
            process.kill()


@contextmanager
def daemon(hardpan: Path, flags: Command = ()) -> Iterator[Daemon]:
    token = secrets.token_hex(16)
    environment = {**os.environ, "HARDPAN_TOKEN": token}
    with subprocess.Popen(
        [hardpan, "serve", "--port", "0", *flags], stderr=subprocess.PIPE, env=environment
    ) as process:
        try:
            yield Daemon(process, token)
        finally:
            process.kill()
