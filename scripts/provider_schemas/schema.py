"""A provider's schema as a tree: types by name, each with "fields" by name, which may have "fields" in turn."""

from collections.abc import Iterator

from . import cache, tofu
from .cache import Json
from .releases import Major

SECTIONS = {"": "resource_schemas", "data.": "data_source_schemas", "ephemeral.": "ephemeral_resource_schemas"}


def use_of(attribute: Json) -> str:
    if attribute.get("required"):
        return "required"
    if attribute.get("optional"):
        return "computed" if attribute.get("computed") else "optional"
    return "read-only"


def fields_of(block: Json) -> Json:
    fields: Json = {}
    for name, attribute in block.get("attributes", {}).items():
        field: Json = {"use": use_of(attribute)}
        if nested := attribute.get("nested_type"):
            field |= {"holds": "nested", "nesting": nested["nesting_mode"], "fields": fields_of(nested)}
        else:
            field["type"] = attribute["type"]
        for flag in ("sensitive", "write_only", "deprecated"):
            if attribute.get(flag):
                field[flag] = True
        fields[name] = field

    for name, nested in block.get("block_types", {}).items():
        field = {"use": "required" if nested.get("min_items") else "optional", "holds": "block"}
        field |= {"nesting": nested["nesting_mode"], "fields": fields_of(nested["block"])}
        for limit in ("min", "max"):
            if nested.get(f"{limit}_items"):
                field[limit] = nested[f"{limit}_items"]
        if nested["block"].get("deprecated"):
            field["deprecated"] = True
        fields[name] = field
    return fields


def convert(provider: str, dump: Json) -> Json:
    schemas = {f"provider.{provider}": dump.get("provider", {})}
    for prefix, section in SECTIONS.items():
        for name, schema in dump.get(section, {}).items():
            schemas[prefix + name] = schema

    types: Json = {}
    for name, schema in schemas.items():
        block = schema.get("block", {})
        types[name] = {"fields": fields_of(block), "version": schema.get("version", 0)}
        if block.get("deprecated"):
            types[name]["deprecated"] = True
    return {"types": types, "functions": sorted(dump.get("functions", {}))}


def read(major: Major, release: str | None = None) -> Json:
    """The "types" and "functions" of a release, by default the one that is embedded."""
    release = release or major.release
    key = f"schema-{major.provider}-{release}"
    if not cache.has(key):
        cache.store(key, convert(major.provider, tofu.dump_schema(major, release)))
    return cache.load(key)


def walk(parent: Json, prefix: str = "") -> Iterator[tuple[str, Json]]:
    """Every field under a type or a field, with its dotted path."""
    for name, field in parent.get("fields", {}).items():
        yield prefix + name, field
        yield from walk(field, f"{prefix}{name}.")


def find(parent: Json, path: str) -> Json | None:
    """The field at a dotted path. The empty path is the parent itself."""
    for name in path.split(".") if path else []:
        if name not in parent.get("fields", {}):
            return None
        parent = parent["fields"][name]
    return parent
