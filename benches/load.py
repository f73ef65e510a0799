"""Loads a daemon on loopback with MCP clients, each calling search, scan and get_module with no pause."""

import asyncio
import itertools
import json
import statistics
import time
from collections import defaultdict

from clients import Daemon, daemon, tool_call
from inputs import SHOP
from peers import QUERIES
from processes import resident_megabytes
from settings import Settings
from tables import duration, heading, row

CALLS = [
    *[tool_call("search_corpus", {"query": query}) for query in QUERIES[:3]],
    tool_call("scan", {"files": {"main.tf": (SHOP / "main.tf").read_text()}}),
    tool_call("get_module", {"module": "vpc"}),
]


async def client(server: Daemon, deadline: float, times: dict[str, list[float]]) -> None:
    bodies = itertools.cycle(map(json.dumps, CALLS))
    headers = "".join(f"{name}: {value}\r\n" for name, value in {"Host": "localhost", **server.headers}.items())
    while time.monotonic() < deadline:
        reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
        while time.monotonic() < deadline:
            body, start = next(bodies), time.monotonic()
            writer.write(f"POST /mcp HTTP/1.1\r\n{headers}Content-Length: {len(body)}\r\n\r\n{body}".encode())
            head = (await reader.readuntil(b"\r\n\r\n")).decode().lower()
            reply = await reader.readexactly(int(head.split("content-length:")[1].split()[0]))
            status = head.split()[1]
            is_tool_error = status == "200" and b'"isError":false' not in reply
            times["tool error" if is_tool_error else status].append(time.monotonic() - start)
            if status == "503":
                await asyncio.sleep(1)
                break
        writer.close()


async def load(server: Daemon, clients: int, seconds: int) -> None:
    times: dict[str, list[float]] = defaultdict(list)
    running = asyncio.gather(*[client(server, time.monotonic() + seconds, times) for _ in range(clients)])
    megabytes = []
    for _ in range(6):
        await asyncio.sleep(seconds / 6)
        megabytes.append(f"{resident_megabytes(server.pid):.0f}")
    await running
    for status, each in sorted(times.items()):
        replies = [status, f"{len(each):,}", duration(statistics.median(each)), duration(max(each))]
        row(f"{clients} clients for {seconds} s", *replies, ", ".join(megabytes) if status == "200" else "")


def measure(settings: Settings) -> None:
    heading("The daemon under load", "Load", "Status", "Replies", "Median", "Worst", "MB at each sixth of the run")
    # The second is over the limit on requests, so the surplus should get 503 at once.
    for clients, seconds in [(200, 60), (600, 6)]:
        with daemon(settings.hardpan) as server:
            asyncio.run(load(server, clients, seconds))
