"""Widens a schema by the other releases of its major, so that what any of them accepts is not reported."""

from typing import Any

from . import schema
from .cache import Json


def loosen(field: Json, other: Json) -> None:
    """Lets a field be left out, or be set, if it can be in the other release."""
    if field["use"] == "required" and other["use"] != "required":
        field["use"] = "optional"
        field.pop("min", None)
    if field["use"] == "read-only" and other["use"] != "read-only":
        field["use"] = "computed"


def make_optional(field: Json) -> None:
    loosen(field, {"use": "optional"})


def fits(old: Any, new: Any) -> bool:
    """Whether a value written for the old type is of the right sort for the new one."""
    if isinstance(old, str) or isinstance(new, str):
        return bool(old == new or (new == "string" and isinstance(old, str)))
    return (old[0] in ("list", "set")) == (new[0] in ("list", "set"))


def add_earlier(entries: Json, earlier: Json, release: str) -> None:
    """Compares types, or the fields of a block, with those of an earlier release. Call it with the newest first."""
    for name, entry in entries.items():
        if name not in earlier:
            if not entry.get("dropped"):
                entry.setdefault("absent_in", release)
            # The earlier release accepts the block without it.
            if "use" in entry:
                make_optional(entry)
            continue

        old = earlier[name]
        if "use" in entry:
            loosen(entry, old)
        if "type" in entry and "type" in old and old["use"] != "read-only" and not fits(old["type"], entry["type"]):
            entry["type"] = "dynamic"
        if "fields" in entry and "fields" in old:
            if "max" in entry:
                entry["max"] = old.get("max") and max(entry["max"], old["max"])
            if "min" in entry:
                entry["min"] = min(entry["min"], old.get("min", 0))
            add_earlier(entry["fields"], old["fields"], release)

    for name, old in earlier.items():
        if name not in entries:
            entries[name] = old | {"dropped": True}
            if "use" in old:
                make_optional(entries[name])


def add_newer(entries: Json, newer: Json) -> None:
    """Compares types, or the fields of a block, with those of the later release."""
    for name, new in newer.items():
        if name not in entries or entries[name].get("dropped"):
            entries[name] = new | {"newer": True}
            # The bindings tell that an argument is optional, but not for certain that it is required.
            for _, field in schema.walk({"fields": {name: entries[name]}}):
                if "use" in field:
                    make_optional(field)
            continue

        entry = entries[name]
        if "use" in entry:
            loosen(entry, new)
        if entry.get("max") == 1 and new.get("repeats"):
            del entry["max"]
        if "fields" in entry and "fields" in new:
            add_newer(entry["fields"], new["fields"])
