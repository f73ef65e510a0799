"""Reads the rule that an error message states."""

import json
import re
from typing import Any, NamedTuple

NUMBER = r"(-?\d+(?:\.\d+)?)"
QUOTED = r'"(?:[^"\\]|\\.)*"'

LISTS = re.compile(
    r"(?:^expected \S+ to be one of |^Invalid Attribute Value Match: Attribute .*? value must be one of: )\[(.*?)\], got"
    r"|^Invalid String Enum Value: .*\nValid Values: \[(.*)\]$",
    re.DOTALL,
)
PATTERNS = re.compile(
    rf"^expected value of \S+ to match regular expression ({QUOTED})"
    rf"|^{QUOTED} \({QUOTED}\) doesn't match regexp ({QUOTED})"
    r"|^Invalid Attribute Value Match: Attribute \S+ value must match regular expression '(.*)', got"
)
# Each pattern has two groups, the least and the most. An empty group is an open end.
BOUNDS = {
    "length": [
        rf"^expected length of \S+ to be in the range \({NUMBER} - {NUMBER}\)",
        rf"(?:string length|character count) must be between {NUMBER} and {NUMBER}, got",
        rf"(?:string length|character count) must be at least {NUMBER}(), got",
        rf"(?:string length|character count) must be at most (){NUMBER}, got",
        rf'^"[\w.]+" cannot be (?:longer|greater) than (){NUMBER} characters',
    ],
    "range": [
        rf"^expected \S+ to be in the range \({NUMBER} - {NUMBER}\)",
        rf"^expected \S+ to be at least \({NUMBER}()\)",
        rf"^expected \S+ to be at most \((){NUMBER}\)",
        rf"value must be between {NUMBER} and {NUMBER}, got",
        rf"value must be at least {NUMBER}(), got",
        rf"value must be at most (){NUMBER}, got",
    ],
    "items": [
        rf"^Too many list items: Attribute \S+ supports (){NUMBER} item maximum",
        rf"^Not enough list items: Attribute \S+ requires {NUMBER}() item minimum",
        rf"(?:list|set) must contain at least {NUMBER} elements and at most {NUMBER} elements",
        rf"(?:list|set) must contain at least {NUMBER}() elements, got",
        rf"(?:list|set) must contain at most (){NUMBER} elements, got",
    ],
}
FORMS = {
    "arn": r"is an invalid ARN: arn: invalid prefix|^Invalid ARN Value|value must be a valid ARN$",
    "json": r"contains an invalid JSON|^Invalid JSON String Value|^Invalid IAM Policy Value",
    "cidr": r"is not a valid CIDR block|to contain a valid Value, got|to be a valid (CIDR|IPv4) Value|^Invalid CIDR",
    "ip": r"to contain a valid (IP|IPv4 address|IPv6 address), got",
    "rfc3339": r"to be a valid RFC3339 date|^Invalid RFC3339 String Value",
    "uuid": r"to be a valid UUID, got",
}
# Many validators are "this, or else empty". The empty string is tried by itself, so that half says nothing.
OR_EMPTY = re.compile(r"to be an empty string")


class Rule(NamedTuple):
    """A key of the format, and its value."""

    key: str
    value: Any


def number(text: str) -> float | None:
    if not text:
        return None
    value = float(text)
    # The limits of a machine integer are no limit of the argument's.
    if abs(value) >= 2**53:
        return None
    return int(value) if value.is_integer() else value


def unquote(text: str) -> str | None:
    try:
        return str(json.loads(text))
    except ValueError:
        return None


def listed(text: str) -> list[str] | None:
    """Go prints a list as `"A" "B"` or as `A B`. In the second a value may hold a space, so each word needs a test."""
    if text.startswith('"'):
        values = [unquote(quoted) for quoted in re.findall(QUOTED, text)]
        return None if None in values else list(dict.fromkeys(map(str, values)))
    words = text.split(" ")
    return words if len(set(words)) == len(words) else None


def rule_of(text: str) -> Rule | None:
    if found := LISTS.search(text):
        values = listed(found[1] or found[2] or "")
        return Rule("values", values) if values and any(values) else None

    if found := PATTERNS.search(text):
        pattern = found[3] or unquote(found[1] or found[2])
        return Rule("pattern", pattern) if pattern else None

    for key, patterns in BOUNDS.items():
        for pattern in patterns:
            if found := re.search(pattern, text):
                return Rule(key, [number(found[1]), number(found[2])])

    if "to be a valid port number, got" in text:
        return Rule("range", [1, 65535])

    for form, pattern in FORMS.items():
        if re.search(pattern, text):
            return Rule("form", form)
    return None


def sole_rule(errors: list[str]) -> Rule | None:
    """The rule of an only error. A validator with alternatives fails with one error for each, which proves nothing."""
    distinct = {text for text in errors if not OR_EMPTY.search(text)}
    return rule_of(distinct.pop()) if len(distinct) == 1 else None
