"""Learns defaults: what the provider plans for an argument that is left out."""

import json
from contextlib import closing
from typing import Any

from . import config, shapes
from .cache import Json
from .config import parent_of
from .plan import SETTINGS, Change, Planner
from .questions import Subject


def planned_value(after: Any, path: str) -> Any:
    for name in path.split("."):
        if isinstance(after, list):
            after = after[0] if after else None
        if not isinstance(after, dict):
            return None
        after = after.get(name)
    return after if isinstance(after, str | int | float) else None


def changes_for(subject: Subject, kind: str) -> list[Change]:
    """The resource at its barest, with either of two choices for each one-of, and then with each block in it."""
    fields = subject.settable[kind]
    wanted = [shapes.completed(subject, kind, [], choice) for choice in (0, 1)]

    # A block at the top is tried apart from the others, so that one that is refused does not hide the rest.
    blocks_by_top: dict[str, list[str]] = {}
    for path, field in fields.items():
        if "fields" in field:
            blocks_by_top.setdefault(path.partition(".")[0], []).append(path)
    for top, blocks in blocks_by_top.items():
        for paths in [[top], *shapes.compatible_sets(subject, kind, blocks)]:
            wanted.append(shapes.completed(subject, kind, paths))

    distinct = sorted({tuple(sorted(present)) for present in wanted})
    return [Change(shapes.unknown_trial(subject, kind, set(present))) for present in distinct]


def is_default(subject: Subject, fields: Json, path: str, value: Any) -> bool:
    if value is None:
        return False
    # The SDK fills in "", 0 and false for whatever is left out of a block in a set.
    if not value and config.is_in_set(fields, path):
        return False
    # A region or a project comes from the provider's block.
    settings = SETTINGS.get(subject.major.provider, {})
    return not any(settings[key] in str(value) for key in ("region", "project") if key in settings)


def learn(subject: Subject) -> Json:
    """Facts by type and path. A value counts only if every plan that left the argument out gave it."""
    changes = [change for kind in shapes.resource_kinds(subject) for change in changes_for(subject, kind)]
    with closing(Planner(subject)) as planner:
        planner.plan(changes)

    seen: dict[tuple[str, str], set[str]] = {}
    for change in changes:
        kind, written = change.trial.kind, change.trial.values
        for path, field in subject.settable[kind].items() if change.planned else ():
            if "type" in field and path not in written and ("." not in path or parent_of(path) in written):
                seen.setdefault((kind, path), set()).add(json.dumps(planned_value(change.planned["after"], path)))

    facts: Json = {}
    for (kind, path), values in seen.items():
        value = json.loads(min(values))
        if len(values) == 1 and is_default(subject, subject.settable[kind], path, value):
            facts.setdefault(kind, {})[path] = {"default": value}
    return facts
