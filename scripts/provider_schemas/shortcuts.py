"""Spares trials on an older major where the next one had nothing to teach. That can miss a rule, but cannot make one up."""

from . import cache, schema
from .cache import Json
from .releases import MAJORS, Major


def next_major(major: Major, step: str) -> tuple[Json, Json]:
    """The next major's types and what a step learned of it. Both are empty if there is none, or the step has not run."""
    name = f"{major.provider}-{int(major.release.split('.')[0]) + 1}"
    for other in MAJORS:
        if other.name == name and cache.has(f"{step}-{name}"):
            return schema.read(other)["types"], cache.load(f"{step}-{name}")
    return {}, {}


def without_unrelated(major: Major, settable: Json) -> Json:
    """Leaves out the types that have no relations in the next major, and lose no field by it."""
    types, relations = next_major(major, "relations")
    kept = {}
    for kind, fields in settable.items():
        is_spared = kind in relations and not any(relations[kind].values())
        if not is_spared or not all(schema.find(types[kind], path) for path in fields):
            kept[kind] = fields
    return kept


def without_unlimited(major: Major, settable: Json) -> Json:
    """Leaves out the fields that the next major has, with no limit."""
    types, limits = next_major(major, "limits")
    kept = {}
    for kind, fields in settable.items():
        later, limited = types.get(kind, {}), limits.get(kind, {})
        kept[kind] = {path: it for path, it in fields.items() if path in limited or not schema.find(later, path)}
    return kept
