"""Learns which arguments force a resource to be replaced, from plans against made-up states.

Some force it only for certain changes, such as a disk that shrinks. So an argument counts only if it forces replacement
both when it had a value and when it had none, and if no change between two allowed values was planned in place.
"""

from contextlib import closing
from itertools import pairwise
from typing import Any

from . import config, shapes
from .cache import Json
from .config import lineage, parent_of
from .plan import Change, Planner
from .questions import Subject

MAX_VALUES = 4


def replaced_paths(change: Change) -> set[str]:
    return set(change.planned.get("replace_paths", []))


class Learner:
    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.planner = Planner(subject)

    def change(self, kind: str, paths: list[str], before: Json, after: Json) -> Change:
        """A change of the paths from some value to an unknown one, except as `before` and `after` say."""
        fields = self.subject.settable[kind]
        present = shapes.completed(self.subject, kind, paths)
        trial = shapes.unknown_trial(self.subject, kind, present)
        trial.values |= after

        old = {path: self.planner.example(kind, path, 0) if "type" in fields[path] else None for path in present}
        return Change(trial, {"id": "a"} | old | before)

    def groups(self, kind: str) -> list[list[str]]:
        """The arguments to change together: those at the top, and those under each block at the top."""
        fields = self.subject.settable[kind]
        by_top: dict[str, list[str]] = {}
        for path, field in fields.items():
            # A plan cannot point into a set.
            if "type" in field and not config.is_in_set(fields, path):
                by_top.setdefault(lineage(path)[0] if "." in path else "", []).append(path)
        return [group for paths in by_top.values() for group in shapes.compatible_sets(self.subject, kind, paths)]

    def candidates(self) -> dict[str, set[str]]:
        """The paths that force replacement when they become unknown, from a value and from none."""
        groups = [(kind, paths) for kind in shapes.resource_kinds(self.subject) for paths in self.groups(kind)]
        from_value = [self.change(kind, paths, {}, {}) for kind, paths in groups]
        self.planner.plan(from_value)

        forcing = [(group, change) for group, change in zip(groups, from_value, strict=True) if replaced_paths(change)]
        from_none = [self.change(kind, paths, dict.fromkeys(paths), {}) for (kind, paths), _ in forcing]
        self.planner.plan(from_none)

        found: dict[str, set[str]] = {}
        for ((kind, paths), first), second in zip(forcing, from_none, strict=True):
            both = replaced_paths(first) & replaced_paths(second)
            # The framework can put the rule on a whole block, and then the plan names only that block.
            found.setdefault(kind, set()).update(path for path in paths if not both.isdisjoint(lineage(path)))
        return found

    def allowed_values(self, kind: str, path: str) -> list[Any]:
        limits = self.planner.limits.get(kind, {}).get(path, {})
        cty = self.subject.settable[kind][path]["type"]
        if cty == "bool":
            return [False, True]
        if cty in ("string", "number") and "values" in limits:
            distinct = {str(value).lower(): value for value in limits["values"] if value != ""}
            return list(distinct.values())[:MAX_VALUES]
        if cty == "number":
            least = max(limits.get("range", [1])[0] or 1, 1)
            return [least, least + 1]
        return []

    def drop_conditional(self, found: dict[str, set[str]]) -> None:
        """Changes each candidate that has known values both ways between them, and drops it if one is done in place."""
        trials: list[tuple[str, str, Change]] = []
        for kind, paths in found.items():
            for path in sorted(paths):
                for one, other in pairwise(self.allowed_values(kind, path)):
                    for old, new in ((one, other), (other, one)):
                        trials.append((kind, path, self.change(kind, [path], {path: old}, {path: new})))
        self.planner.plan([change for _, _, change in trials])

        for kind, path, change in trials:
            if change.planned and replaced_paths(change).isdisjoint(lineage(path)):
                found[kind].discard(path)

    def forcing_sets(self) -> list[tuple[str, str]]:
        """The sets of blocks that force replacement when they gain a first member, and when they lose their last."""
        trials: list[tuple[str, str, Change, Change]] = []
        for kind in shapes.resource_kinds(self.subject):
            fields = self.subject.settable[kind]
            for path, field in fields.items():
                if field.get("nesting") != "set" or config.is_in_set(fields, path):
                    continue
                gains = self.change(kind, [path], {}, {})
                loses = self.change(kind, [path], {}, {})
                around = self.change(kind, lineage(parent_of(path)) if "." in path else [], {}, {})
                gains.before, loses.trial = around.before, around.trial
                trials.append((kind, path, gains, loses))
        self.planner.plan([change for _, _, gains, loses in trials for change in (gains, loses)])

        return [
            (kind, path) for kind, path, gains, loses in trials if path in replaced_paths(gains) & replaced_paths(loses)
        ]


def learn(subject: Subject) -> Json:
    """Facts by type and path."""
    learner = Learner(subject)
    with closing(learner.planner):
        found = learner.candidates()
        learner.drop_conditional(found)
        for kind, path in learner.forcing_sets():
            found.setdefault(kind, set()).add(path)
    return {kind: {path: {"replaces": True} for path in sorted(paths)} for kind, paths in found.items() if paths}
