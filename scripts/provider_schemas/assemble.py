"""Puts a provider's schema together with everything that has been learned of it."""

from pathlib import Path

from . import cache, history, output, schema
from .cache import Json
from .config import parent_of
from .relations import Relations
from .releases import Major


def add_facts(types: Json, facts: Json) -> None:
    for kind, by_path in facts.items():
        for path, own in by_path.items():
            if kind in types and (field := schema.find(types[kind], path)):
                field |= own


def add_relations(kind: Json, relations: Relations) -> None:
    needed = sorted(group for group in relations.at_least_one if len(group) > 1)
    kind["exactly_one_of"] = [group for group in needed if group in relations.at_most_one]
    kind["at_least_one_of"] = [group for group in needed if group not in relations.at_most_one]

    conflicts = {path: set(others) for path, others in relations.conflicts.items()}
    for group in relations.at_most_one:
        # A group that spans blocks is checked only when the member that declares it is there, and that is not known.
        if group in needed or len(set(map(parent_of, group))) > 1:
            continue
        for path in group:
            conflicts.setdefault(path, set()).update(set(group) - {path})

    for key, by_path in (("conflicts", conflicts), ("requires", relations.requires)):
        for path, others in by_path.items():
            if field := schema.find(kind, path):
                field[key] = sorted(others)


def allow_environment(provider: Json) -> None:
    """A provider's own argument can be called required only because a variable was not in the environment."""
    for _, field in schema.walk(provider):
        if field["use"] == "required" and "type" in field:
            field["use"] = "optional"


def write(major: Major, folder: Path) -> None:
    tree = schema.read(major)
    types = tree["types"]
    header = {"provider": major.provider, "source": major.source, "release": major.release}

    for kind, relations in cache.load(f"relations-{major.name}").items():
        add_relations(types[kind], Relations(**relations))
    for step in ("limits", "successors", "defaults", "replacements", "imports"):
        add_facts(types, cache.load(f"{step}-{major.name}"))

    for release in reversed(major.earlier):
        history.add_earlier(types, schema.read(major, release)["types"], release)
    if newer := cache.load(f"newer-{major.name}"):
        history.add_newer(types, newer["types"])
        header["newer_release"] = newer["release"]
    allow_environment(types[f"provider.{major.provider}"])

    output.write(folder / f"{major.name}.jsonl.gz", header | {"functions": tree["functions"]}, types)
