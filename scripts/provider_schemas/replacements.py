"""Learns which arguments force a resource to be replaced, from plans against made-up states.

Some force it only for certain changes, such as a disk that shrinks. So an argument counts only if it forces replacement
both when it had a value and when it had none, and if no change between two allowed values was planned in place.
"""

from itertools import pairwise
from typing import Any

from . import cache, config, shapes
from .cache import Json
from .config import lineage, parent_of
from .plan import Change, plan
from .questions import Subject

STATE_OF_FORM = {
    "arn": "arn:aws:iam::123456789012:role/example",
    "json": "{}",
    "cidr": "10.0.0.0/16",
    "ip": "10.0.0.1",
    "rfc3339": "2020-01-01T00:00:00Z",
}
MAX_VALUES = 4


def old_value(field: Json, limits: Json) -> Any:
    """A value for the state. The provider does not validate it, but may have to parse it."""
    cty = field["type"]
    if cty == "dynamic":
        return {"value": "a", "type": "string"}
    if limits.get("form") in STATE_OF_FORM:
        return STATE_OF_FORM[limits["form"]]
    if values := [value for value in limits.get("values", []) if value != ""]:
        return values[0] if isinstance(cty, str) else values[:1]
    return config.sample(cty)


def state_body(parent: Json, prefix: str, values: Json) -> Json:
    """The attributes of a state that has the given paths, where a block's value is None."""
    body: Json = {}
    for name, field in parent["fields"].items():
        path = prefix + name
        if "fields" not in field:
            body[name] = values.get(path)
        elif path in values:
            inner = state_body(field, f"{path}.", values)
            body[name] = {"single": inner, "group": inner, "map": {"key": inner}}.get(field["nesting"], [inner])
        elif field["holds"] == "block" and field["nesting"] in ("list", "set"):
            body[name] = []
    return body


def replaced_paths(change: Change) -> set[str]:
    paths = change.planned.get("replace_paths", [])
    return {".".join(step for step in path if isinstance(step, str)) for path in paths}


class Learner:
    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.limits = cache.load(f"limits-{subject.major.name}")

    def change(self, kind: str, paths: list[str], before: Json, after: Json) -> Change:
        """A change of the paths from some value to an unknown one, except as `before` and `after` say."""
        fields = self.subject.settable[kind]
        present = shapes.completed(self.subject, kind, paths)
        trial = shapes.unknown_trial(self.subject, kind, present)
        trial.values |= after

        old: Json = {}
        for path in present:
            limits = self.limits.get(kind, {}).get(path, {})
            old[path] = old_value(fields[path], limits) if "type" in fields[path] else None
        state = state_body(self.subject.types[kind], "", old | before)
        if self.subject.types[kind]["fields"].get("id", {}).get("type") == "string":
            state["id"] = "a"
        return Change(trial, state)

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
        plan(self.subject, from_value)

        forcing = [(group, change) for group, change in zip(groups, from_value, strict=True) if replaced_paths(change)]
        from_none = [self.change(kind, paths, dict.fromkeys(paths), {}) for (kind, paths), _ in forcing]
        plan(self.subject, from_none)

        found: dict[str, set[str]] = {}
        for ((kind, paths), first), second in zip(forcing, from_none, strict=True):
            both = replaced_paths(first) & replaced_paths(second)
            # The framework can put the rule on a whole block, and then the plan names only that block.
            found.setdefault(kind, set()).update(path for path in paths if not both.isdisjoint(lineage(path)))
        return found

    def allowed_values(self, kind: str, path: str) -> list[Any]:
        limits = self.limits.get(kind, {}).get(path, {})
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
        plan(self.subject, [change for _, _, change in trials])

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
        plan(self.subject, [change for _, _, gains, loses in trials for change in (gains, loses)])

        return [
            (kind, path) for kind, path, gains, loses in trials if path in replaced_paths(gains) & replaced_paths(loses)
        ]


def learn(subject: Subject) -> Json:
    """Facts by type and path."""
    learner = Learner(subject)
    found = learner.candidates()
    learner.drop_conditional(found)
    for kind, path in learner.forcing_sets():
        found.setdefault(kind, set()).add(path)
    return {kind: {path: {"replaces": True} for path in sorted(paths)} for kind, paths in found.items() if paths}
