"""Asks a provider for single plans over the plugin protocol, with no network.

Through OpenTofu, one resource that crashes the provider or waits for a service would spoil a whole batch.
"""

import subprocess
import tempfile
from collections.abc import Iterator
from typing import Any

import grpc  # type: ignore[import-not-found, import-untyped, unused-ignore]
import msgpack  # type: ignore[import-not-found, import-untyped, unused-ignore]

from . import cache, tofu
from .cache import Json
from .releases import Major

UNKNOWN = msgpack.ExtType(0, b"\0")
# Fixed by the protocol. It only tells a provider that it was not started by hand.
HANDSHAKE = {
    "TF_PLUGIN_MAGIC_COOKIE": "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
    "PLUGIN_PROTOCOL_VERSIONS": "5,6",
}
START_SECONDS = 120
PLAN_SECONDS = 3


class NoAnswer(Exception):
    """The provider crashed, or is waiting for a service."""


def encode(*values: bytes) -> bytes:
    """A protobuf message whose fields 1, 2 and so on are strings or messages."""
    message = bytearray()
    for number, value in enumerate(values, start=1):
        message.append(number << 3 | 2)
        length = len(value)
        while length > 0x7F:
            message.append(length & 0x7F | 0x80)
            length >>= 7
        message += bytes([length]) + value
    return bytes(message)


def decode(message: bytes, wanted: int) -> Iterator[Any]:
    """The values of one field of a protobuf message that has only integers, strings and messages."""
    at = 0
    while at < len(message):
        tag, value, shift = message[at], 0, 0
        while True:
            at += 1
            value |= (message[at] & 0x7F) << shift
            shift += 7
            if message[at] < 0x80:
                break
        at += 1

        length = value if tag & 7 == 2 else 0
        if tag >> 3 == wanted:
            yield message[at : at + length] if tag & 7 == 2 else value
        at += length


def dynamic_value(value: Any) -> bytes:
    return encode(msgpack.packb(value))


def errors(response: bytes, number: int) -> list[str]:
    """The summaries of the errors among the diagnostics in a field."""
    found = [diagnostic for diagnostic in decode(response, number) if 1 in decode(diagnostic, 1)]
    return [summary.decode() for diagnostic in found for summary in decode(diagnostic, 2)]


class Plugin:
    def __init__(self, major: Major, settings: Json) -> None:
        (program,) = tofu.install(major.provider, major.release).iterdir()
        self.home = tempfile.TemporaryDirectory(dir=cache.ROOT)
        environment = tofu.environment(self.home.name) | HANDSHAKE | {"TMPDIR": self.home.name, "TF_LOG": "off"}
        self.process = subprocess.Popen(
            ["unshare", "-rn", program], env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        )
        assert self.process.stdout
        _, self.version, _, socket, *_ = self.process.stdout.readline().split("|")
        self.channel = grpc.insecure_channel(f"unix:{socket}", [("grpc.default_authority", "localhost")])

        method = "Configure" if self.version == "5" else "ConfigureProvider"
        try:
            refusals = errors(self.call(method, encode(b"1.11.0", dynamic_value(settings)), START_SECONDS), 1)
        except NoAnswer as error:
            refusals = [str(error)]
        if refusals:
            self.close()
            raise RuntimeError(f"{major.name} does not start: {refusals}")

    def call(self, method: str, request: bytes, seconds: int) -> bytes:
        try:
            return bytes(self.channel.unary_unary(f"/tfplugin{self.version}.Provider/{method}")(request, seconds))
        except grpc.RpcError as error:
            raise NoAnswer(error.code()) from error

    def plan(self, kind: str, prior: Json | None, proposed: Json, written: Json, seconds: int = PLAN_SECONDS) -> Json:
        """The values "after", where an unknown one is None, and the dotted "replace_paths". Nothing if it is refused."""
        request = encode(kind.encode(), dynamic_value(prior), dynamic_value(proposed), dynamic_value(written))
        response = self.call("PlanResourceChange", request, seconds)
        states = [packed for state in decode(response, 1) for packed in decode(state, 1)]
        if errors(response, 4) or not states:
            return {}

        paths = [[name for step in decode(path, 1) for name in decode(step, 1)] for path in decode(response, 2)]
        after = msgpack.unpackb(states[0], ext_hook=lambda _code, _data: None)
        return {"after": after, "replace_paths": {b".".join(names).decode() for names in paths}}

    def close(self) -> None:
        self.channel.close()
        self.process.kill()
        self.process.wait()
        self.home.cleanup()
