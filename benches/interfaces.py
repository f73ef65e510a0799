"""Times each feature through each interface that has it."""

import json
from collections.abc import Callable
from pathlib import Path

from clients import REST_ROUTES, Daemon, Json, Stdio, daemon, stdio
from processes import Cost, cost_of, median_seconds, seconds_of
from settings import Settings
from tables import duration, heading, memory, number, row
from works import TENFOLD, Work, features

INTERFACES = ["CLI", "stdio", "HTTP", "REST", "Hook"]


def call_seconds(work: Work, client: Stdio | Daemon, call: Callable[[str, Json], object]) -> float:
    arguments = dict(work.arguments)
    if work.inventory:
        reply = client.call("inventory_host", {"rootfs": str(work.inventory)})
        arguments["handle"] = reply["structuredContent"]["handle"]

    def once() -> None:
        call(work.tool, arguments)

    return median_seconds(once, seconds_of(once))


def time_everywhere(hardpan: Path, work: Work) -> tuple[dict[str, float], float]:
    """Seconds by interface, and the peak megabytes of the command, or else of the hook."""
    processes: dict[str, Cost] = {}
    if work.command:
        processes["CLI"] = cost_of([hardpan, *work.command])
    if work.hook_event:
        processes["Hook"] = cost_of([hardpan, "hook"], json.dumps(work.hook_event))
    seconds = {interface: cost.seconds for interface, cost in processes.items()}
    if work.tool:
        with stdio([hardpan, "mcp", *work.server_flags]) as session:
            seconds["stdio"] = call_seconds(work, session, session.call)
        with daemon(hardpan, work.server_flags) as server:
            seconds["HTTP"] = call_seconds(work, server, server.call)
            if work.tool in REST_ROUTES:
                seconds["REST"] = call_seconds(work, server, server.rest)
    return seconds, next(iter(processes.values())).megabytes


def measure(settings: Settings) -> None:
    heading("Every feature and interface", "Feature", "Input", *INTERFACES, "Memory", "Growth: time, memory")
    for feature, works in features(settings):
        earlier: tuple[dict[str, float], float] = ({}, 0)
        for at, (label, work) in enumerate(works.items()):
            seconds, megabytes = time_everywhere(settings.hardpan, work)
            growth = ""
            if label == TENFOLD:
                worst = max(seconds[interface] / earlier[0][interface] for interface in seconds)
                growth = f"{worst:.1f}, {number(megabytes / earlier[1])}"
            times = [duration(seconds[interface]) if interface in seconds else "" for interface in INTERFACES]
            row("" if at else feature, label, *times, memory(megabytes), growth)
            earlier = seconds, megabytes
