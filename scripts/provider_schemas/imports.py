"""Finds an example of each type's import ID in Pulumi's package, which wraps the provider under names of its own."""

import re
import shlex
from dataclasses import dataclass

from .cache import Json
from .questions import Subject
from .releases import PULUMI
from .wheels import open_wheel

COMMAND = re.compile(r"\$ pulumi import (\w+:(\w+)/[\w/]+:(\w+)) \S+ (.+)")
PROPERTY = re.compile(r'__props__\.__dict__\["(\w+)"\]')

# The least share of arguments that two types must have in common: with the same name, and with a name that ends alike.
SAME_NAME_LIKENESS = 0.6
LIKENESS = 0.8
# How far the best match must be ahead of the next.
MARGIN = 0.15


@dataclass
class Wrapped:
    module: str
    name: str
    properties: set[str]
    example: str


def stem(name: str) -> str:
    """Pulumi makes the names of lists plural, and parts words differently."""
    return re.sub(r"(ies|es|s|y|e)$", "", name.replace("_", ""))


def read_wrapped(code: str) -> Wrapped | None:
    found = COMMAND.search(code)
    # Some pages show the command of another type.
    if not found or f"'{found[1]}'" not in code:
        return None
    try:
        words = shlex.split(found[4])
    except ValueError:
        return None
    if len(words) != 1 or "\\" in found[4] or not words[0].isascii():
        return None
    return Wrapped(found[2].lower(), found[3].lower(), set(map(stem, PROPERTY.findall(code))), words[0])


def matches(wrapped: Wrapped, properties: dict[str, set[str]]) -> list[str]:
    """The types that are surely the wrapped one. There are two if one is an alias, as `aws_alb` is."""
    likeness = {
        kind: len(own & wrapped.properties) / len(own | wrapped.properties)
        for kind, own in properties.items()
        if not own.isdisjoint(wrapped.properties)
    }
    squashed = {kind: kind.partition("_")[2].replace("_", "") for kind in likeness}
    for kind, share in likeness.items():
        if squashed[kind] == wrapped.module + wrapped.name and share >= SAME_NAME_LIKENESS:
            return [kind]

    # With many arguments in common, the name does not matter: `aws_lb` is `LoadBalancer`.
    named = [kind for kind in likeness if squashed[kind].endswith(wrapped.name) or len(properties[kind]) > 20]
    best = max((likeness[kind] for kind in named), default=0)
    close = [kind for kind in named if likeness[kind] > best - MARGIN]
    is_sure = len(close) == 1 or len({kind.replace("_alb", "_lb") for kind in close}) == 1
    return close if best >= LIKENESS and is_sure else []


def learn(subject: Subject) -> Json:
    """Facts by type, under the empty path."""
    if subject.major.name not in PULUMI:
        return {}

    properties = {}
    for name, kind in subject.types.items():
        if "." not in name:
            properties[name] = {stem(field) for field in kind["fields"] if field not in ("id", "timeouts")}

    claims: dict[str, list[Wrapped]] = {}
    wheel = open_wheel(PULUMI[subject.major.name])
    for file in wheel.namelist():
        wrapped = read_wrapped(wheel.read(file).decode()) if file.endswith(".py") else None
        if not wrapped:
            continue
        for kind in matches(wrapped, properties):
            claims.setdefault(kind, []).append(wrapped)

    facts: Json = {}
    for kind, claimants in claims.items():
        squashed = kind.partition("_")[2].replace("_", "")
        exact = [wrapped for wrapped in claimants if wrapped.module + wrapped.name == squashed]
        examples = {wrapped.example for wrapped in exact or claimants}
        if len(examples) == 1:
            facts[kind] = {"": {"import": examples.pop()}}
    return facts
