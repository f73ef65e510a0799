"""Learns what replaces a deprecated type or argument, from the provider's warnings."""

import re

from . import config, schema
from .cache import Json
from .config import Trial, parent_of
from .questions import Subject
from .relations import trial_of, without_indexes
from .validate import validate

NAMED = re.compile(
    r"(?:\b[Uu]se|\busing|in favou?r of|(?:replaced|super[sc]eded) (?:by|with)|renamed to|moved to)"
    r"(?: the| new| property| field| attribute| argument| resource| data source| block)* [`'\"]?([a-z][\w.]*\w)"
    r"(?![\w`'\"]*(?:,| and| or) [`'\"]?\w+_)"
)


def successor(types: Json, kind: str, path: str, warning: str) -> str | None:
    """The field or type that the warning says to use, unless it offers several."""
    for name in NAMED.findall(without_indexes(warning)):
        sibling = f"{parent_of(path)}.{name}".lstrip(".")
        for candidate in (sibling, name) if path else ():
            field = schema.find(types[kind], candidate)
            if field and not field.get("deprecated") and field["use"] != "read-only":
                return candidate

        mode = kind[: kind.rfind(".") + 1]
        if mode + name in types and mode + name != kind and not types[mode + name].get("deprecated"):
            return str(mode + name)
    return None


def learn(subject: Subject) -> Json:
    """Facts by type and path. The empty path is the type itself."""
    places: list[tuple[str, str]] = []
    trials = []
    for kind, fields in subject.settable.items():
        if subject.types[kind].get("deprecated"):
            places.append((kind, ""))
            trials.append(Trial(kind, {}, filler=config.UNKNOWN))
        for path, field in fields.items():
            if field.get("deprecated"):
                places.append((kind, path))
                trials.append(trial_of(kind, fields, sorted(subject.relations[kind].company(path))))

    facts: Json = {}
    for (kind, path), messages in zip(places, validate(subject.major, subject.types, trials), strict=True):
        # A warning about a block is put on the block around it, which must then have no warning of its own.
        lines = {path}
        around = schema.find(subject.types[kind], parent_of(path)) or {}
        if path and "fields" in subject.settable[kind][path] and not around.get("deprecated"):
            lines.add(parent_of(path))

        for message in messages:
            if message.is_error or message.path not in lines:
                continue
            if name := successor(subject.types, kind, path, message.text):
                facts.setdefault(kind, {})[path] = {"instead": name}
    return facts
