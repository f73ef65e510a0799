"""Measures MCP start-up, search and memory over stdio, for hardpan and optionally for tfmodsearch beside it.

    python3 benches/search.py target/release/hardpan [--tfmodsearch COMMAND]

Each figure is a median over fresh processes, after one run that warms the page cache. Memory is read from /proc.
"""

import argparse
import json
import shlex
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

QUERIES = [
    "private network with subnets and a NAT gateway",
    "postgres database with automatic failover",
    "bucket with versioning and encryption",
    "run containers without managing servers",
    "keep a fleet of VMs alive and add more under load",
    "kubernetes cluster",
    "rotate encryption keys every year",
    "queue with a dead letter queue",
    "let a pipeline assume a role without stored credentials",
    "TLS certificate for a load balancer",
]
WARM_ROUNDS = 5


@dataclass(frozen=True)
class Server:
    name: str
    command: list[str]
    tool: str


class Session:
    def __init__(self, command: list[str]) -> None:
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        self.last_id = 0

    def send(self, message: dict[str, Any]) -> None:
        assert self.process.stdin
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def request(self, method: str, params: dict[str, Any]) -> Any:
        assert self.process.stdout
        self.last_id += 1
        self.send({"id": self.last_id, "method": method, "params": params})
        for line in self.process.stdout:
            message = json.loads(line)
            if message.get("id") == self.last_id:
                if "error" in message or message["result"].get("isError"):
                    raise RuntimeError(f"{method} failed: {message}")
                return message["result"]
        raise RuntimeError(f"{self.process.args!r} ended before it answered {method}")

    def close(self) -> None:
        try:
            self.process.communicate(timeout=10)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()


def resident_mb(pid: int) -> float:
    """The resident memory of a process and its children, since a launcher may start the real server."""
    folder = Path(f"/proc/{pid}")
    own = int((folder / "status").read_text().split("VmRSS:")[1].split()[0]) / 1024
    children = [child for task in folder.glob("task/*/children") for child in task.read_text().split()]
    return own + sum(resident_mb(int(child)) for child in children)


def ms_since(start: float) -> float:
    return (time.perf_counter() - start) * 1000


def measure(server: Server) -> dict[str, float]:
    figures = {}
    spawned = time.perf_counter()
    session = Session(server.command)

    def search(query: str) -> Any:
        return session.request("tools/call", {"name": server.tool, "arguments": {"query": query}})

    try:
        client = {"name": "bench", "version": "1"}
        session.request("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
        figures["spawn to initialize (ms)"] = ms_since(spawned)
        session.send({"method": "notifications/initialized"})
        session.request("tools/list", {})
        figures["spawn to tools/list (ms)"] = ms_since(spawned)
        search("store files for a static website")
        figures["spawn to first result (ms)"] = ms_since(spawned)

        times, sizes = [], []
        for number in range(WARM_ROUNDS):
            for query in QUERIES:
                start = time.perf_counter()
                # No query repeats, so that no cache can answer it.
                result = search(f"{query} {number}")
                times.append(ms_since(start))
                sizes.append(sum(len(block.get("text", "").encode()) for block in result["content"]))
        figures["warm search (ms)"] = statistics.median(times)
        figures["warm search, 95th percentile (ms)"] = statistics.quantiles(times, n=20)[-1]
        figures["reply text (KB)"] = statistics.median(sizes) / 1000
        figures["resident memory (MB)"] = resident_mb(session.process.pid)
    finally:
        session.close()
    return figures


def medians(server: Server, runs: int) -> dict[str, float]:
    names = measure(server)
    samples = [measure(server) for _ in range(runs)]
    return {name: statistics.median(sample[name] for sample in samples) for name in names}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", help="the hardpan binary")
    parser.add_argument("--tfmodsearch", metavar="COMMAND", help="the command that serves tfmodsearch over stdio")
    parser.add_argument("--tool", default="search_corpus", help="hardpan's tool to time")
    parser.add_argument("--runs", type=int, default=7)
    args = parser.parse_args()

    info = json.loads(subprocess.check_output([args.binary, "info", "--format", "json"]))
    print(f"hardpan {info['version']}, model {info['model']}, {info['pages']} pages, {info['chunks']} chunks\n")
    servers = [Server("hardpan", [args.binary, "mcp"], args.tool)]
    if args.tfmodsearch:
        servers.append(Server("tfmodsearch", shlex.split(args.tfmodsearch), "search_modules"))
    columns = {server.name: medians(server, args.runs) for server in servers}
    ours = columns["hardpan"]
    if args.tfmodsearch:
        columns["ratio"] = {name: theirs / ours[name] for name, theirs in columns["tfmodsearch"].items()}

    print(f"{'':36}" + "".join(f"{title:>14}" for title in columns))
    for name in ours:
        print(f"{name:36}" + "".join(f"{column[name]:14.1f}" for column in columns.values()))


if __name__ == "__main__":
    main()
