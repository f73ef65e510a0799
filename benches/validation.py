"""Times `hardpan validate` beside `tofu validate` and cloudformation-validate. The peers get no network."""

import json
import shutil
import statistics
import subprocess
from functools import partial
from pathlib import Path

from inputs import SHOP
from processes import OFFLINE, Command, cost_of, run, seconds_of
from settings import Settings
from tables import duration, heading, memory, number, row

# Prints the seconds that the library takes to start, and then those for each template.
LIBRARY_TIMER = """
import json, sys, time
clock = [time.perf_counter()]
from cloudformation_validate import CompositeEngine
engine = CompositeEngine()
clock.append(time.perf_counter())
for path in sys.argv[1:]:
    engine.validate_template(path)
    clock.append(time.perf_counter())
print(json.dumps([later - earlier for earlier, later in zip(clock, clock[1:])]))
"""


def beside_tofu(settings: Settings, tofu: Path) -> None:
    """`tofu` must find the AWS provider in a filesystem mirror. Its `init` is not timed."""
    root = shutil.copytree(SHOP, settings.scratch / "shop")
    ours = cost_of([settings.hardpan, "validate", root])
    run([*OFFLINE, tofu, f"-chdir={root}", "init", "-backend=false"])
    theirs = cost_of([*OFFLINE, tofu, f"-chdir={root}", "validate"])

    times = [duration(ours.seconds), duration(theirs.seconds), number(theirs.seconds / ours.seconds)]
    row("examples/shop, beside tofu", *times, memory(ours.megabytes), memory(theirs.megabytes))


def beside_library(settings: Settings, python: Path, tree: Path) -> None:
    """The peer is a library that is started once, and that start is left out. hardpan is started for each template."""
    templates = [path for path in sorted(tree.rglob("*.y*ml")) if b"AWSTemplateFormatVersion" in path.read_bytes()]
    timer: Command = [*OFFLINE, python, "-c", LIBRARY_TIMER, *templates]
    _start, *theirs = json.loads(subprocess.run(timer, capture_output=True, check=True).stdout)

    validate = partial(subprocess.run, capture_output=True, check=False)
    ours = [seconds_of(partial(validate, [settings.hardpan, "validate", path])) for path in templates]
    whole = seconds_of(partial(validate, [settings.hardpan, "validate", *templates]))

    for work, our_seconds, their_seconds in [
        (f"The median template of {tree.name}", statistics.median(ours), statistics.median(theirs)),
        (f"All {len(templates)} in one run", whole, sum(theirs)),
    ]:
        row(work, duration(our_seconds), duration(their_seconds), number(their_seconds / our_seconds), "", "")


def measure(settings: Settings) -> None:
    heading("Validation", "Work", "hardpan", "The peer", "Times faster", "Memory", "The peer's")
    if settings.tofu:
        beside_tofu(settings, settings.tofu)
    if settings.cloudformation_validate:
        for tree in settings.cloudformation:
            beside_library(settings, settings.cloudformation_validate, tree)
