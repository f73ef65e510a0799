"""Runs hardpan and its peers on the same work, one after the other. The peers get no network."""

import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from time import perf_counter

from clients import stdio
from inputs import SHOP, code_bytes
from processes import OFFLINE, Command, Cost, cost_of, resident_megabytes, seconds_of
from settings import Settings
from tables import duration, heading, memory, number, row

# The floors: the hcl-edit crate parsing on one core, and the model alone.
PARSED_BYTES_A_SECOND = 39e6
SECONDS_TO_EMBED = 0.0016

TRIVY = ["config", "--skip-check-update", "--skip-version-check", "--disable-telemetry", "--quiet", "--format=json"]
TRIVY_SCANNERS = "--misconfig-scanners=terraform,cloudformation"
CHECKOV = ["--skip-download", "--framework", "terraform", "cloudformation", "--output", "json", "--directory"]
OSV_SCANNER = ["scan", "source", "--offline", "--all-vulns", "--format=json", "--lockfile"]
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


@dataclass(frozen=True)
class Comparison:
    work: str
    ours: Cost
    peer: str
    theirs: Cost
    floor: float = 0

    @property
    def speedup(self) -> float:
        return self.theirs.seconds / self.ours.seconds


def scans(settings: Settings) -> Iterator[Comparison]:
    for tree in [SHOP, *settings.terraform, *settings.cloudformation]:
        commands: dict[str, Command] = {}
        if settings.trivy:
            commands["Trivy"] = [settings.trivy, *TRIVY, TRIVY_SCANNERS]
        # checkov takes many minutes on a large repository.
        if settings.checkov and tree == SHOP:
            commands["checkov"] = [settings.checkov, *CHECKOV]
        for peer, command in commands.items():
            ours = cost_of([settings.hardpan, "scan", "--format=json", tree])
            theirs = cost_of([*OFFLINE, *command, tree])
            yield Comparison(f"Scan {tree.name}", ours, peer, theirs, code_bytes(tree) / PARSED_BYTES_A_SECOND)


def search_session(command: Command, tool: str) -> tuple[float, float, float]:
    """Seconds from spawn to the first result, seconds for a warm search, and resident megabytes."""
    spawned = perf_counter()
    with stdio(command) as session:
        session.ask("tools/list", {})
        session.call(tool, {"query": "store files for a static website"})
        first = perf_counter() - spawned
        # No query repeats, so that no cache can answer it.
        queries = [{"query": f"{query} {turn}"} for turn in range(5) for query in QUERIES]
        warm = statistics.median(seconds_of(partial(session.call, tool, query)) for query in queries)
        return first, warm, resident_megabytes(session.pid)


def search_costs(command: Command, tool: str, sessions: int) -> tuple[Cost, Cost]:
    search_session(command, tool)
    samples = [search_session(command, tool) for _ in range(sessions)]
    first, warm, megabytes = map(statistics.median, zip(*samples, strict=True))
    return Cost(first, megabytes), Cost(warm, megabytes)


def searches(settings: Settings) -> Iterator[Comparison]:
    if settings.tfmodsearch:
        their_first, their_warm = search_costs([*OFFLINE, settings.tfmodsearch], "search_modules", 3)
        for tool in ("search_corpus", "search_modules"):
            first, warm = search_costs([settings.hardpan, "mcp"], tool, 7)
            yield Comparison(f"Spawn to first {tool}", first, "tfmodsearch", their_first)
            yield Comparison(f"Warm {tool}", warm, "tfmodsearch", their_warm, SECONDS_TO_EMBED)


def cve_matches(settings: Settings) -> Iterator[Comparison]:
    if settings.osv_scanner and (data := settings.host_data):
        ours = cost_of([settings.hardpan, "host", "cves", data / "inventories/debian-12.0", "--all", "--format=json"])
        (settings.scratch / "osv-scanner").symlink_to(data / "osv")
        cache = f"OSV_SCANNER_LOCAL_DB_CACHE_DIRECTORY={settings.scratch}"
        query = f"osv-scanner:{data / 'expected/debian-12.0.query.json'}"
        theirs = cost_of([*OFFLINE, cache, settings.osv_scanner, *OSV_SCANNER, query])
        yield Comparison("Match the CVEs of Debian 12.0", ours, "osv-scanner", theirs)


def measure(settings: Settings) -> list[Comparison]:
    times = ["Work", "Floor", "hardpan", "Peer", "Its time", "Times faster"]
    heading("Beside the peers", *times, "Memory", "The peer's", "Times less")
    comparisons = [*scans(settings), *searches(settings), *cve_matches(settings)]
    for each in comparisons:
        ours, theirs = each.ours, each.theirs
        times = [each.work, duration(each.floor) if each.floor > 0.0001 else "", duration(ours.seconds)]
        times += [each.peer, duration(theirs.seconds), number(each.speedup)]
        row(*times, memory(ours.megabytes), memory(theirs.megabytes), number(theirs.megabytes / ours.megabytes))
    return comparisons
