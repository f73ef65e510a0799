"""Chooses sets of arguments that a provider accepts together, for plans."""

from . import config, schema
from .cache import Json
from .config import Trial, lineage, parent_of
from .questions import Subject

# Planning one resource of a larger type takes seconds.
MAX_FIELDS = 5000


def resource_kinds(subject: Subject) -> list[str]:
    resources = [kind for kind in subject.settable if "." not in kind]
    return [kind for kind in resources if sum(1 for _ in schema.walk(subject.types[kind])) <= MAX_FIELDS]


def completed(subject: Subject, kind: str, paths: list[str], choice: int = 0) -> set[str]:
    """The paths with all that they need: blocks around them, required arguments, and a member of each one-of."""
    fields, relations = subject.settable[kind], subject.relations[kind]
    present: set[str] = set().union(*map(relations.company, paths))
    while True:
        count = len(present)
        for path, field in fields.items():
            if field["use"] == "required" and ("." not in path or parent_of(path) in present):
                present |= relations.company(path)

        for group in relations.at_least_one:
            around = set.intersection(*(set(lineage(path)[:-1]) for path in group))
            if around <= present and present.isdisjoint(group):
                free = [path for path in group if present.isdisjoint(relations.rivals(path))] or group
                present |= relations.company(free[choice % len(free)])
        if len(present) == count:
            return present


def compatible_sets(subject: Subject, kind: str, paths: list[str]) -> list[list[str]]:
    """Parts the paths into few sets, none of which holds two that conflict."""
    relations = subject.relations[kind]
    sets: list[tuple[list[str], set[str]]] = []
    for path in paths:
        company = relations.company(path)
        barred = set().union(*map(relations.rivals, company))
        for members, present in sets:
            if barred.isdisjoint(present):
                members.append(path)
                present |= company
                break
        else:
            sets.append(([path], company))
    return [members for members, _ in sets]


def unknown_trial(subject: Subject, kind: str, present: set[str]) -> Trial:
    """A trial in which every argument is unknown."""
    fields = subject.settable[kind]
    values: Json = {path: config.UNKNOWN if "type" in fields[path] else None for path in present}
    return Trial(kind, values)
