"""Has the provider validate trials, many in one run."""

import json
import re
import sys
from dataclasses import dataclass

from . import config, tofu
from .cache import Json
from .config import Trial
from .releases import Major

BATCH = 5000
CRASH = re.compile(r"Plugin did not respond|Plugin error|Request cancelled")
# Required arguments are null in most trials, since the provider does not look into a block that has an unknown value.
MISSING = re.compile(r"is required, but no definition was found|Missing Configuration for Required Attribute")


@dataclass(frozen=True)
class Message:
    # The argument on whose line it was reported, or "".
    path: str
    text: str
    is_error: bool


def write_trials(space: tofu.Workspace, types: Json, trials: list[Trial]) -> None:
    # A file for each, because OpenTofu parses a file again for every message about it.
    for number, trial in enumerate(trials):
        space.write(f"t{number}.tf", trial.render(types, f"t{number}"))
    space.write("locals.tf", config.LOCALS)


def trial_number(diagnostic: Json) -> int | None:
    found = re.fullmatch(r"t(\d+)\.tf", diagnostic.get("range", {}).get("filename", ""))
    found = found or re.search(r"\.t(\d+)$", diagnostic.get("address", ""))
    return int(found[1]) if found else None


def validate_batch(major: Major, types: Json, trials: list[Trial]) -> list[list[Message]]:
    with tofu.workspace(major) as space:
        write_trials(space, types, trials)
        diagnostics = json.loads(space.run("validate", "-json"))["diagnostics"]

    messages: list[list[Message]] = [[] for _ in trials]
    unanswered: set[int] = set()
    for diagnostic in diagnostics:
        number = trial_number(diagnostic)
        text = f"{diagnostic['summary']}: {diagnostic['detail']}"
        is_error = diagnostic["severity"] == "error"
        if number is None:
            continue
        if CRASH.match(text):
            unanswered.add(number)
        elif not MISSING.search(text):
            line = diagnostic.get("range", {}).get("start", {}).get("line")
            messages[number].append(Message(trials[number].path_by_line.get(line, ""), text, is_error))

    # A provider that crashes on one type leaves others unanswered. Halving finds the type, whose trials teach nothing.
    kinds = sorted({trials[number].kind for number in unanswered})
    if len(kinds) == 1:
        print(f"  {major.name} crashes on {kinds[0]}", file=sys.stderr)
    elif kinds:
        for half in (set(kinds[: len(kinds) // 2]), set(kinds[len(kinds) // 2 :])):
            numbers = sorted(number for number in unanswered if trials[number].kind in half)
            answers = validate(major, types, [trials[number] for number in numbers])
            for number, answer in zip(numbers, answers, strict=True):
                messages[number] = answer
    return messages


def validate(major: Major, types: Json, trials: list[Trial]) -> list[list[Message]]:
    """What the provider says of each trial."""
    messages = []
    for start in range(0, len(trials), BATCH):
        messages += validate_batch(major, types, trials[start : start + BATCH])
    return messages
