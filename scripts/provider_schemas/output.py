"""Writes a provider's tree as the lines that hardpan embeds."""

import gzip
import json
from pathlib import Path

from . import cache
from .cache import Json

FORMAT = 1
TYPE_KEYS = ["deprecated", "instead", "absent_in", "newer", "dropped", "import", "exactly_one_of", "at_least_one_of"]
SCHEMA_KEYS = ["type", "nesting", "min", "max", "sensitive", "write_only", "deprecated", "instead"]
LIMIT_KEYS = ["values", "any_case", "range", "length", "items", "form", "pattern", "conflicts", "requires"]
FIELD_KEYS = [*SCHEMA_KEYS, *LIMIT_KEYS, "default", "replaces", "absent_in", "newer", "dropped"]


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def stated(facts: Json, keys: list[str]) -> Json:
    """The facts that say something. A default does so even when it is false, 0 or empty."""
    return {key: facts[key] for key in keys if facts.get(key) or (key == "default" and key in facts)}


class Blocks:
    """The blocks of one type. The first is its body, and equal nested blocks are kept once."""

    def __init__(self, fields: Json) -> None:
        self.all: list[list[Json]] = [[]]
        self.index_by_text: dict[str, int] = {}
        self.all[0] = self.rows(fields)

    def rows(self, fields: Json) -> list[Json]:
        rows = []
        for name, field in sorted(fields.items()):
            row = {"name": name, "use": field["use"]}
            if "holds" in field:
                row[field["holds"]] = self.index(field["fields"])
            rows.append(row | stated(field, FIELD_KEYS))
        return rows

    def index(self, fields: Json) -> int:
        rows = self.rows(fields)
        index = self.index_by_text.setdefault(compact(rows), len(self.all))
        if index == len(self.all):
            self.all.append(rows)
        return index


def write(path: Path, header: Json, types: Json) -> None:
    lines = [compact({"format": FORMAT} | stated(header, list(header)))]
    for name, kind in sorted(types.items()):
        lines.append(compact({"name": name} | stated(kind, TYPE_KEYS) | {"blocks": Blocks(kind["fields"]).all}))
    cache.replace_file(path, gzip.compress("".join(f"{line}\n" for line in lines).encode(), mtime=0))
