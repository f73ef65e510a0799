"""Asks the provider what it thinks of single values, packing those that cannot disturb one another into one trial."""

import re
from dataclasses import dataclass, field
from typing import Any

from . import config
from .cache import Json
from .complaints import rule_of
from .config import Trial, parent_of
from .relations import ANY_RELATION, Relations, without_indexes
from .releases import Major
from .validate import Message, validate

# The places where a message names its argument, by its path or by its last name.
SUBJECT = re.compile(
    r'(?:^"|^expected (?:length of |value of )?"?|^invalid value for |: Attribute |^Path: )([\w.]+)', re.MULTILINE
)


@dataclass
class Question:
    kind: str
    path: str
    value: Any
    errors: list[str] = field(default_factory=list)


@dataclass
class Pack:
    questions: list[Question] = field(default_factory=list)
    paths: set[str] = field(default_factory=set)
    # An error inside a set of blocks has no line, so such a question is asked alone.
    is_alone: bool = False

    def askers(self, message: Message) -> list[Question]:
        """The questions that an error is about.

        In nested blocks the SDK can report an error on a neighbour's line, so the name in the text counts for more.
        """
        on_line = [question for question in self.questions if question.path == message.path]
        if on_line and "." not in message.path:
            return on_line

        for found in SUBJECT.finditer(without_indexes(message.text)):
            named = [it for it in self.questions if "." in it.path and f".{it.path}".endswith(f".{found[1]}")]
            named = [it for it in named if it.path == found[1]] or named
            if named:
                return named if len(named) == 1 else []
            if found[1] in self.paths or rule_of(message.text):
                return []

        # The framework's lines are right. An error that is not understood keeps any rule from being learned.
        if rule_of(message.text):
            return on_line
        if self.is_alone:
            return self.questions
        return [
            question for question in self.questions if on_line and parent_of(question.path) == parent_of(message.path)
        ]


@dataclass
class Subject:
    """A provider, and what is known of it so far."""

    major: Major
    types: Json
    settable: Json
    relations: dict[str, Relations]

    def pack(self, kind: str, questions: list[Question]) -> list[Pack]:
        relations = self.relations[kind]
        namesakes: dict[str, set[str]] = {}
        for question in questions:
            namesakes.setdefault(question.path.rpartition(".")[2], set()).add(question.path)

        alone: list[Pack] = []
        shared: list[Pack] = []
        for question in questions:
            company = relations.company(question.path)
            if config.is_in_set(self.settable[kind], question.path):
                alone.append(Pack([question], company, is_alone=True))
                continue

            barred = {question.path}.union(*(relations.rivals(path) for path in company))
            # Many of AWS's errors give only the last name, which must then be the only one of its kind.
            if self.major.provider == "aws" and "." in question.path:
                barred |= namesakes[question.path.rpartition(".")[2]]
            pack = next((pack for pack in shared if barred.isdisjoint(pack.paths)), None)
            if pack is None:
                pack = Pack()
                shared.append(pack)
            pack.questions.append(question)
            pack.paths |= company
        return alone + shared

    def ask(self, questions: list[Question]) -> None:
        """Fills in each question's errors."""
        by_kind: dict[str, list[Question]] = {}
        for question in questions:
            by_kind.setdefault(question.kind, []).append(question)
        packs = [pack for kind, own in by_kind.items() for pack in self.pack(kind, own)]

        trials = []
        for pack in packs:
            kind = pack.questions[0].kind
            values = {path: config.sample(self.settable[kind][path].get("type")) for path in pack.paths}
            trials.append(Trial(kind, values | {question.path: question.value for question in pack.questions}))

        for pack, messages in zip(packs, validate(self.major, self.types, trials), strict=True):
            for message in messages:
                if message.is_error and not ANY_RELATION.match(message.text):
                    for question in pack.askers(message):
                        question.errors.append(message.text)
