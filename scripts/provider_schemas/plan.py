"""Has the provider plan changes offline, from no state or from a made-up one."""

import json
import sys
from dataclasses import dataclass, field
from typing import Any

from . import cache, config, plugin, schema
from .cache import Json
from .config import Trial
from .plugin import NoAnswer, Plugin
from .questions import Subject

# Settings with which a provider starts without asking any service. None is a credential.
SETTINGS: dict[str, Json] = {
    "aws": {
        "region": "ca-west-1",
        "access_key": "none",
        "secret_key": "none",
        "max_retries": 1,
        "skip_credentials_validation": True,
        "skip_metadata_api_check": "true",
        "skip_region_validation": True,
        "skip_requesting_account_id": True,
    },
    "google": {
        "project": "trial-project",
        "region": "trial-region1",
        "zone": "trial-region1-a",
        # Outside Google's own universe, the provider does not ask who the user is.
        "universe_domain": "example.invalid",
        "credentials": '{"type": "authorized_user", "universe_domain": "example.invalid"}',
    },
}
# The first two sign in as they start, whatever their settings. The last is no program of its own.
NOT_PLANNED = ("azurerm", "azuread", "terraform")

# An old and a new value of each form.
EXAMPLES = {
    "arn": ("arn:aws:iam::123456789012:role/a", "arn:aws:iam::123456789012:role/b"),
    "json": ("{}", '{"b":1}'),
    "cidr": ("10.0.0.0/16", "10.1.0.0/16"),
    "ip": ("10.0.0.1", "10.0.0.2"),
    "rfc3339": ("2020-01-01T00:00:00Z", "2021-01-01T00:00:00Z"),
}


@dataclass
class Change:
    trial: Trial
    # The values in the state, by path. None is a resource that is yet to be created.
    before: Json | None = None
    # What `Plugin.plan` gave, which is empty if the provider refused.
    planned: Json = field(default_factory=dict)


def example(cty: Any, limits: Json, which: int) -> Any:
    """The first or the second of two values of an argument. A plan does not validate it, but may have to parse it."""
    if limits.get("form") in EXAMPLES:
        return EXAMPLES[limits["form"]][which]
    if values := [value for value in limits.get("values", []) if value != ""]:
        return values[-which] if isinstance(cty, str) else [values[-which]]
    if isinstance(cty, str):
        return {"number": (1, 2), "bool": (True, False)}.get(cty, ("a", "b"))[which]
    if cty[0] in ("list", "set"):
        return [example(cty[1], {}, which)]
    return {"a": example(cty[1], {}, which)} if cty[0] == "map" else config.sample(cty)


def body(parent: Json, values: Json, prefix: str = "") -> Json:
    """The object that has the given paths, where a block's value is None."""
    result: Json = {}
    for name, child in parent["fields"].items():
        path = prefix + name
        if "fields" not in child:
            value = values.get(path)
            if value == config.UNKNOWN:
                value = plugin.UNKNOWN
            elif value is not None and child["type"] == "dynamic":
                value = [json.dumps("string").encode(), value]
            result[name] = value
        elif path in values:
            inner = body(child, values, f"{path}.")
            result[name] = {"single": inner, "group": inner, "map": {"key": inner}}.get(child["nesting"], [inner])
        else:
            result[name] = [] if child["holds"] == "block" and child["nesting"] in ("list", "set") else None
    return result


class Planner:
    """Keeps the provider running, and remembers the types that it did not answer for."""

    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.limits = cache.load(f"limits-{subject.major.name}")
        self.running: Plugin | None = None
        self.failures: set[tuple[str, bool]] = set()

    def example(self, kind: str, path: str, which: int) -> Any:
        return example(self.subject.settable[kind][path]["type"], self.limits.get(kind, {}).get(path, {}), which)

    def attempt(self, change: Change, values: Json, is_known: bool) -> Json:
        kind = change.trial.kind
        if (kind, is_known) in self.failures:
            return {}

        tree = self.subject.types[kind]
        prior, proposed = None, values
        if change.before is not None:
            # What the provider computes is proposed to stay as it is.
            prior = body(tree, change.before)
            computed = {path: old for path, old in change.before.items() if is_computed(tree, path)}
            proposed = computed | values

        # A provider loads its schemas in its first plan.
        seconds = plugin.PLAN_SECONDS if self.running else plugin.START_SECONDS // 8
        if not self.running:
            provider = self.subject.major.provider
            settings = body(self.subject.types[f"provider.{provider}"], SETTINGS.get(provider, {}))
            self.running = Plugin(self.subject.major, settings)
        try:
            return self.running.plan(kind, prior, body(tree, proposed), body(tree, values), seconds)
        except NoAnswer as error:
            print(f"  no answer for {kind}: {error}", file=sys.stderr)
            self.failures.add((kind, is_known))
            if "DEADLINE" not in str(error):
                self.close()
            return {}

    def plan(self, changes: list[Change]) -> None:
        """Fills in what was planned. A change that fails with unknown values is tried again with examples."""
        if self.subject.major.provider in NOT_PLANNED:
            return
        for change in changes:
            kind, values = change.trial.kind, change.trial.values
            change.planned = self.attempt(change, values, is_known=False)
            if not change.planned:
                known = {path: self.example(kind, path, 1) for path in values if values[path] == config.UNKNOWN}
                change.planned = self.attempt(change, values | known, is_known=True)
        print(f"  {sum(bool(change.planned) for change in changes)} of {len(changes)} planned", file=sys.stderr)

    def close(self) -> None:
        if self.running:
            self.running.close()
        self.running = None


def is_computed(tree: Json, path: str) -> bool:
    return (schema.find(tree, path) or {}).get("use") in ("computed", "read-only")
