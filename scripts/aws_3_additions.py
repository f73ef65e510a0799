"""Prints crates/schemas/data/aws-3-additions.tsv: what the fixes write that the AWS provider gained by 4.0.0.

    hardpan rules test corpus/rules --show-fixed --format json | python3 scripts/aws_3_additions.py FOLDER

FOLDER holds the output of `tofu providers schema -json` for 4.0.0 and some earlier releases, as `3.74.1.json` and so on.
A row names the oldest of them from which on the argument is always there. A row with no argument is a type that a fix
adds. For later releases, the built-in schemas tell.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

Json = dict[str, Any]


class Release(NamedTuple):
    name: str
    # The block of each resource type.
    blocks: Json


def read_releases(folder: Path) -> list[Release]:
    """Oldest first."""
    releases = []
    for path in sorted(folder.glob("*.json"), key=lambda path: [int(number) for number in path.stem.split(".")]):
        (provider,) = json.loads(path.read_text())["provider_schemas"].values()
        blocks = {kind: schema["block"] for kind, schema in provider["resource_schemas"].items()}
        releases.append(Release(path.stem, blocks))
    return releases


def has(block: Json | None, path: str) -> bool:
    if block is None or not path:
        return block is not None
    name, _, rest = path.partition(".")
    return name in block.get("attributes", {}) or has(block.get("block_types", {}).get(name, {}).get("block"), rest)


def first_with(releases: list[Release], kind: str, path: str) -> int:
    """The position of the release from which on all have the path. Past the end if the newest lacks it."""
    first = len(releases)
    while first > 0 and has(releases[first - 1].blocks.get(kind), path):
        first -= 1
    return first


def paths_in(value: Any, prefix: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield prefix + name
            yield from paths_in(inner, f"{prefix}{name}.")
    elif isinstance(value, list):
        for item in value:
            yield from paths_in(item, prefix)


def rows(tested: Json, releases: list[Release]) -> dict[tuple[str, str], int]:
    written = set()
    for blocks in tested["fix_blocks"].values():
        for block in blocks:
            written |= {(kind, path) for kind in block["types"] for path in block["set"] if not block["edits_others"]}

    # Only the examples show what a fix writes into other resources, and into those that it adds.
    found: dict[tuple[str, str], int] = {}
    for example in tested["fixed"]:
        before = {resource["address"]: set(paths_in(resource["values"])) for resource in example["before"]}
        for resource in example["after"]:
            kind, paths = resource["type"], set(paths_in(resource["values"]))
            if resource["address"] in before:
                written |= {(kind, path) for path in paths - before[resource["address"]]}
            else:
                firsts = [first_with(releases, kind, path) for path in paths]
                found[kind, ""] = max((first for first in firsts if first < len(releases)), default=0)

    for kind, path in written:
        first = first_with(releases, kind, path)
        # Code that has the resource has a provider that knows its type.
        if first_with(releases, kind, "") < first < len(releases):
            found[kind, path] = first
    return {row: first for row, first in found.items() if first > 0}


def main() -> None:
    releases = read_releases(Path(sys.argv[1]))
    for (kind, path), first in sorted(rows(json.load(sys.stdin), releases).items()):
        print(kind, path, releases[first].name, sep="\t")


if __name__ == "__main__":
    main()
