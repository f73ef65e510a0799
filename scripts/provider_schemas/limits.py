"""Learns the values that each argument allows: wrong values bring out a rule, and a second pass tries to disprove it."""

import re
from dataclasses import dataclass, field
from typing import Any

from . import shortcuts
from .cache import Json
from .complaints import NUMBER, Rule, number, rule_of, sole_rule
from .questions import Question, Subject

WRONG_STRINGS = ["zq!~ Zq", "a" * 4200]
WRONG_NUMBERS = [1_999_999_999, -1_999_999_999]
MANY_ITEMS = 61
FEW_ITEMS = 6
LONG_LIST = 12

# What a hand-written validator is likeliest to let through beside its rule.
ARN = "arn:aws:iam::123456789012:role/example"
OTHER_STRINGS = ["*", "123456789012", "10.0.0.1", "10.0.0.0/16"]
OTHER_NUMBERS = [0, -1]
NOT_TRIED = {"arn": ["10.0.0.1", "10.0.0.0/16"], "cidr": ["10.0.0.0/16"], "ip": ["10.0.0.1"], "json": ["123456789012"]}

# In a character class these mean themselves to Go, but are operators or errors to Rust.
CLASS_OPERATORS = re.compile(r"&&|--|~~|\\[wds]-(?!\])|\[[^\]]*(?<!\\)\[(?!:)")


def scalar_type(cty: Any) -> str | None:
    """The type of an argument, or of its elements, if that is a string or a number."""
    if is_sequence(cty):
        cty = cty[1]
    return cty if cty in ("string", "number") else None


def is_sequence(cty: Any) -> bool:
    return isinstance(cty, list) and cty[0] in ("list", "set")


@dataclass
class Argument:
    kind: str
    path: str
    cty: Any
    # By scalar value: for a list or a set, by its one element.
    answers: dict[Any, Question] = field(default_factory=dict)
    sizes: list[Question] = field(default_factory=list)

    def questions(self, values: list[Any]) -> list[Question]:
        new = []
        for value in values:
            if value not in self.answers:
                self.answers[value] = Question(self.kind, self.path, [value] if is_sequence(self.cty) else value)
                new.append(self.answers[value])
        return new

    def refuses(self, value: Any) -> bool:
        """Whether the value was refused by a rule that is understood. Any other error may have another cause."""
        rules = [rule_of(text) for text in self.answers[value].errors]
        return any(rule and rule.key != "items" for rule in rules)

    def rules(self) -> Json:
        """The rules that the wrong values brought out. Two bounds of one kind are joined."""
        is_number = scalar_type(self.cty) == "number"
        wrong = WRONG_NUMBERS if is_number else WRONG_STRINGS
        keys = ("values", "range") if is_number else ("values", "length", "form", "pattern")

        rules: Json = {}
        for value in wrong:
            rule = sole_rule(self.answers[value].errors)
            if rule and rule.key in keys:
                join(rules, rule)

        if is_number and "values" in rules:
            words = rules.pop("values")
            if all(re.fullmatch(NUMBER, word) for word in words):
                rules["values"] = [number(word) for word in words]
        # The format has lengths, ranges, forms and patterns only for an argument that is one value.
        if is_sequence(self.cty) or "values" in rules:
            return {key: rules[key] for key in rules if key == "values"}
        return rules


def join(rules: Json, rule: Rule) -> None:
    known: Any = rules.setdefault(rule.key, rule.value)
    if rule.key in ("length", "range", "items"):
        rules[rule.key] = [old if old is not None else new for old, new in zip(known, rule.value, strict=True)]


def other_case(values: list[Any]) -> list[str]:
    """One allowed value in a case that the list does not have."""
    for value in values:
        if isinstance(value, str) and value.swapcase() not in values:
            return [value.swapcase()]
    return []


def must_refuse(key: str, rule: Any, is_number: bool) -> list[Any]:
    if key == "values":
        others = OTHER_NUMBERS if is_number else ["*", ARN]
        return [value for value in others if value not in rule]
    if key == "form":
        return [value for value in OTHER_STRINGS if value not in NOT_TRIED.get(rule, [])]
    if key == "pattern":
        return WRONG_STRINGS[:1]

    least, most = rule
    if key == "length":
        lengths = [(least or 0) - 1, most + 1 if most and most < len(WRONG_STRINGS[1]) else 0]
        return ["a" * length for length in lengths if length > 0]
    below = [] if least is None else [value for value in (least - 1, *OTHER_NUMBERS) if value < least]
    return below + ([] if most is None else [most + 1])


def must_accept(argument: Argument, key: str, rule: Any) -> list[Any]:
    if key != "values":
        return []
    is_quoted = any('["' in text for answer in argument.answers.values() for text in answer.errors)
    if is_quoted:
        return list(rule[:1])
    # In a long list, a word like `m5.large` is taken to be a whole value.
    return [value for value in rule if len(rule) <= LONG_LIST or not re.search(r"\w[._-]\w", str(value))]


def confirmed(argument: Argument, key: str, rule: Any) -> Json:
    """The rule as the format states it, widened by what the provider let through, or nothing if it was disproved."""
    is_number = scalar_type(argument.cty) == "number"
    if not all(argument.refuses(value) for value in must_refuse(key, rule, is_number)):
        return {}
    if any(argument.refuses(value) for value in must_accept(argument, key, rule)):
        return {}

    allows_empty = not is_number and not argument.answers[""].errors
    if key == "values":
        values = [*rule, ""] if allows_empty and "" not in rule else rule
        return {"values": values, "any_case": any(not argument.refuses(value) for value in other_case(rule))}
    if key == "length":
        bounds = [None if allows_empty else rule[0] or None, rule[1]]
        return {"length": bounds} if any(bounds) else {}
    if key == "pattern":
        if CLASS_OPERATORS.search(rule):
            return {}
        return {"pattern": f"^$|(?:{rule})" if allows_empty else rule}
    return {key: rule} if rule != [None, None] else {}


def size_questions(argument: Argument) -> list[Question]:
    if not is_sequence(argument.cty):
        return []
    is_number = scalar_type(argument.cty) == "number"
    # Every wrong element brings an error of its own, which is slow.
    count = FEW_ITEMS if any(answer.errors for answer in argument.answers.values()) else MANY_ITEMS
    many = [index if is_number else f"a{index}" for index in range(1, count + 1)]
    argument.sizes = [Question(argument.kind, argument.path, value) for value in ([], many)]
    return argument.sizes


def size_limits(argument: Argument) -> Json:
    if not argument.sizes:
        return {}
    rules: Json = {}
    for question in argument.sizes:
        # The errors of the elements are no alternative to an error about their number.
        sized = [rule for rule in map(rule_of, set(question.errors)) if rule and rule.key == "items"]
        if len(sized) == 1:
            join(rules, sized[0])
    if rules and not argument.sizes[0].errors:
        rules["items"][0] = None
    return rules


def learn(subject: Subject) -> Json:
    """Facts by type and path."""
    arguments = []
    for kind, fields in shortcuts.without_unlimited(subject.major, subject.settable).items():
        arguments += [Argument(kind, path, it["type"]) for path, it in fields.items() if scalar_type(it.get("type"))]

    questions = []
    for argument in arguments:
        questions += argument.questions(WRONG_NUMBERS if scalar_type(argument.cty) == "number" else WRONG_STRINGS)
    subject.ask(questions)

    questions = []
    for argument in arguments:
        questions += size_questions(argument)
        for key, rule in argument.rules().items():
            questions += argument.questions([] if scalar_type(argument.cty) == "number" else [""])
            questions += argument.questions(must_refuse(key, rule, scalar_type(argument.cty) == "number"))
            questions += argument.questions(must_accept(argument, key, rule))
            questions += argument.questions(other_case(rule) if key == "values" else [])
    subject.ask(questions)

    facts: Json = {}
    for argument in arguments:
        own = size_limits(argument)
        for key, rule in argument.rules().items():
            own |= confirmed(argument, key, rule)
        if own:
            facts.setdefault(argument.kind, {})[argument.path] = own
    return facts
