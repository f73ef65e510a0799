"""Times whole processes. Linux only."""

import os
import statistics
import subprocess
import time
from pathlib import Path


def measure(command: list[str], stdin: Path = Path(os.devnull)) -> tuple[float, float]:
    """Seconds and peak resident MB of one run. Status 1 means findings."""
    with stdin.open("rb") as source:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdin=source, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1):
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def typical(command: list[str], runs: int, stdin: Path = Path(os.devnull)) -> tuple[float, float]:
    """The medians of several runs, after one that warms the page cache. A slow command is run only once."""
    first = measure(command, stdin)
    if first[0] > 5:
        return first
    seconds, memory = zip(*[measure(command, stdin) for _ in range(runs)], strict=True)
    return statistics.median(seconds), statistics.median(memory)
