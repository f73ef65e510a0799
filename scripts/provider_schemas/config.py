"""Writes trial configurations. They are in native syntax, so that an error's line tells which argument it is about."""

import json
from dataclasses import dataclass, field
from typing import Any

from . import schema
from .cache import Json

UNKNOWN = "local.unknown"
# `timestamp()` has no value before an apply, and `jsondecode` makes that fit any type.
LOCALS = "locals {\n  unknown = jsondecode(timestamp())\n}\n"

# Each call on one of the recursive types (wafv2, quicksight) is slow, so only their top is tried.
HUGE_TYPE_FIELDS = 1500
HUGE_TYPE_DEPTH = 2
# Beyond this a call takes a second.
MAX_FIELDS = 30_000

# Validation of these crashes when a required argument is null.
CRASHES_ON_NULL = (
    "aws_dynamodb_global_secondary_index",
    "aws_dynamodb_table",
    "aws_medialive_multiplex_program",
    "aws_quicksight_refresh_schedule",
    "data.terraform_remote_state",
)


@dataclass
class Trial:
    """One resource. A path whose value is None is a block that is written with nothing in it."""

    kind: str
    values: Json
    # What stands for each required argument that `values` leaves out.
    filler: str = "null"
    lines: list[str] = field(default_factory=list)
    path_by_line: dict[int, str] = field(default_factory=dict)

    def render(self, types: Json, label: str) -> str:
        mode, _, name = self.kind.rpartition(".")
        self.lines = [f'{mode or "resource"} "{name}" "{label}" {{']
        present = {ancestor for path in self.values for ancestor in lineage(path)}
        self.render_body(types[self.kind], "", present)
        self.lines.append("}\n")
        return "\n".join(self.lines)

    def expression(self, path: str, argument: Json) -> str:
        if path in self.values:
            return literal(self.values[path])
        if self.filler == "null" and self.kind in CRASHES_ON_NULL:
            return literal(sample(argument["type"]))
        return self.filler

    def render_body(self, parent: Json, prefix: str, present: set[str]) -> None:
        for name, child in parent["fields"].items():
            path = prefix + name
            if path not in present and child["use"] != "required":
                continue

            self.path_by_line[len(self.lines) + 1] = path
            if "fields" not in child:
                self.lines.append(f"{name} = {self.expression(path, child)}")
                continue

            opening, closing = brackets(child)
            for _ in range(child.get("min", 1)):
                self.lines.append(f"{name} {opening}")
                self.render_body(child, f"{path}.", present)
                self.lines.append(closing)


def brackets(nest: Json) -> tuple[str, str]:
    if nest["holds"] == "block":
        return ('"key" {' if nest["nesting"] == "map" else "{"), "}"
    return {"single": ("= {", "}"), "map": ("= { key = {", "} }")}.get(nest["nesting"], ("= [{", "}]"))


def literal(value: Any) -> str:
    return UNKNOWN if value == UNKNOWN else json.dumps(value).replace("${", "$${").replace("%{", "%%{")


def lineage(path: str) -> list[str]:
    """`a.b.c` gives `a`, `a.b` and `a.b.c`."""
    names = path.split(".")
    return [".".join(names[: count + 1]) for count in range(len(names))]


def parent_of(path: str) -> str:
    return path.rpartition(".")[0]


def sample(cty: Any) -> Any:
    """Some value of a type. A block, which has no type, has None."""
    if cty is None or isinstance(cty, str):
        return {None: None, "number": 1, "bool": True}.get(cty, "a")
    if cty[0] == "object":
        return {name: sample(inner) for name, inner in cty[1].items()}
    if cty[0] == "tuple":
        return [sample(inner) for inner in cty[1]]
    return {"a": sample(cty[1])} if cty[0] == "map" else [sample(cty[1])]


def settable(kind: Json) -> Json:
    """The fields of a type that are worth trying, by path."""
    fields = dict(schema.walk(kind))
    if len(fields) > MAX_FIELDS:
        return {}
    is_huge = len(fields) > HUGE_TYPE_FIELDS

    kept: Json = {}
    for path, child in fields.items():
        if child["use"] == "read-only" or path == "timeouts" or (path == "id" and child["use"] == "computed"):
            continue
        if is_huge and path.count(".") >= HUGE_TYPE_DEPTH:
            continue
        if "." not in path or parent_of(path) in kept:
            kept[path] = child
    return kept


def is_in_set(fields: Json, path: str) -> bool:
    return any(fields[ancestor]["nesting"] == "set" for ancestor in lineage(path)[:-1])
