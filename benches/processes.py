"""Times whole processes and single calls."""

import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]

OFFLINE = ["unshare", "-rn", "env", "CHECKPOINT_DISABLE=1", "AWS_EC2_METADATA_DISABLED=true"]


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def median_seconds(work: Callable[[], object], first: float) -> float:
    """Repeats work that took `first` seconds cold: 3 to 41 times, for about a second. Slow work is not repeated."""
    if first > 5:
        return first
    return statistics.median(seconds_of(work) for _ in range(min(41, max(3, round(1 / first)))))


def run(command: Command, stdin: str = "") -> None:
    """Status 1 means findings. Any other failure would make the time meaningless."""
    done = subprocess.run(
        command, input=stdin, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=False
    )
    if done.returncode not in (0, 1):
        raise RuntimeError(f"{command} ended with {done.returncode}: {done.stderr}")


def cost_of(command: Command, stdin: str = "") -> Cost:
    # GNU time, because the peak that wait4 reports starts from this interpreter's own.
    with tempfile.NamedTemporaryFile("r") as peak:
        first = seconds_of(lambda: run(["time", "--quiet", "--format=%M", f"--output={peak.name}", *command], stdin))
        return Cost(median_seconds(lambda: run(command, stdin), first), int(peak.read()) / 1024)


def resident_megabytes(pid: int) -> float:
    """Of a process and its children, since a launcher may start the real server."""
    folder = Path(f"/proc/{pid}")
    own = int((folder / "status").read_text().split("VmRSS:")[1].split()[0]) / 1024
    children = [child for task in folder.glob("task/*/children") for child in task.read_text().split()]
    return own + sum(resident_megabytes(int(child)) for child in children)
