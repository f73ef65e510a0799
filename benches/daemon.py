"""Starts a daemon on loopback, loads it with MCP clients, and reports errors, latency and memory. Linux only.

    python3 benches/daemon.py target/release/hardpan [--clients 200] [--seconds 60]

Each client keeps one connection and calls search, scan and get_module in turn. With more clients than the daemon's
--max-requests, the surplus should get 503 at once.
"""

import argparse
import asyncio
import itertools
import json
import statistics
import subprocess
import time
from collections import defaultdict
from pathlib import Path

from search import QUERIES, resident_mb

CODE = (Path(__file__).parent.parent / "examples" / "shop" / "main.tf").read_text()
CALLS = [
    *[("search_corpus", {"query": query}) for query in QUERIES[:3]],
    ("scan", {"files": {"main.tf": CODE}}),
    ("get_module", {"module": "vpc"}),
]


async def client(port: int, deadline: float, times: dict[str, list[float]]) -> None:
    calls = itertools.cycle(CALLS)
    while time.monotonic() < deadline:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        while time.monotonic() < deadline:
            name, arguments = next(calls)
            params = {"name": name, "arguments": arguments}
            body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
            start = time.monotonic()
            writer.write(
                f"POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
                f"Accept: application/json, text/event-stream\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
            )
            head = (await reader.readuntil(b"\r\n\r\n")).decode().lower()
            reply = await reader.readexactly(int(head.split("content-length:")[1].split()[0]))
            status = head.split()[1]
            is_tool_error = status == "200" and b'"isError":false' not in reply
            times["tool error" if is_tool_error else status].append(time.monotonic() - start)
            if status == "503":
                await asyncio.sleep(1)
                break
        writer.close()


async def load(pid: int, port: int, clients: int, seconds: int) -> None:
    times: dict[str, list[float]] = defaultdict(list)
    running = asyncio.gather(*[client(port, time.monotonic() + seconds, times) for _ in range(clients)])
    memory = []
    for _ in range(6):
        await asyncio.sleep(seconds / 6)
        memory.append(f"{resident_mb(pid):.0f}")
    await running
    for status, all_times in sorted(times.items()):
        median, worst = statistics.median(all_times) * 1000, max(all_times) * 1000
        print(f"{status}: {len(all_times)} replies, median {median:.0f} ms, worst {worst:.0f} ms")
    print(f"resident MB at each sixth of the run: {', '.join(memory)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", help="the hardpan binary")
    parser.add_argument("--clients", type=int, default=200)
    parser.add_argument("--seconds", type=int, default=60)
    args = parser.parse_args()
    with subprocess.Popen([args.binary, "serve", "--port", "0"], stderr=subprocess.PIPE, text=True) as daemon:
        try:
            assert daemon.stderr
            port = int(daemon.stderr.readline().rsplit(":", 1)[1])
            asyncio.run(load(daemon.pid, port, args.clients, args.seconds))
        finally:
            daemon.terminate()


if __name__ == "__main__":
    main()
