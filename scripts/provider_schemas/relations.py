"""Learns which arguments exclude or need one another, from the provider's errors."""

import re
from dataclasses import asdict, dataclass, field

from . import config, shortcuts
from .cache import Json
from .config import Trial, lineage, parent_of
from .releases import Major
from .validate import Message, validate

MAX_ROUNDS = 12

# The first of each kind is the wording of the plugin SDK, and the others are the plugin framework's.
CONFLICT = re.compile(
    r'"([\w.]+)": conflicts with ([\w.]+)|"([\w.]+)" cannot be specified when "([\w.]+)" is specified'
)
NOT_TOGETHER = re.compile(r"only one of `([\w.,]+)` can be specified|cannot be configured together: \[([\w.,]+)\]")
ALL_OF = re.compile(r'"([\w.]+)": all of `([\w.,]+)` must be specified')
NEEDED_BY = re.compile(r'"([\w.]+)" must be specified when "([\w.]+)" is specified')
AT_LEAST_ONE = re.compile(
    r": one of `([\w.,]+)` must be specified"
    r"|At least one of these attributes must be configured: \[([\w.,]+)\]"
    r"|At least one attribute out of \[([\w.]+\.<[\w.,<]+)\] must be specified"
)
EXACTLY_ONE = re.compile(
    r"Missing Attribute Configuration: Exactly one of these attributes must be configured: \[([\w.,]+)\]"
    r"|No attribute specified when one \(and only one\) of \[([\w.]+\.<[\w.,<]+)\] is required"
)
ANY_RELATION = re.compile(
    r"Conflicting configuration arguments|Invalid combination of arguments|Missing required argument"
    r"|Invalid Attribute Combination|Missing Attribute Configuration|Invalid Block: .* must have a configuration value"
)


@dataclass
class Relations:
    """Those of one type."""

    conflicts: dict[str, list[str]] = field(default_factory=dict)
    requires: dict[str, list[str]] = field(default_factory=dict)
    at_least_one: list[list[str]] = field(default_factory=list)
    at_most_one: list[list[str]] = field(default_factory=list)

    def rivals(self, path: str) -> set[str]:
        """What cannot be set together with the path."""
        found = set(self.conflicts.get(path, []))
        found.update(other for other, theirs in self.conflicts.items() if path in theirs)
        for group in self.at_most_one:
            if path in group:
                found.update(group)
        return found - {path}

    def company(self, path: str) -> set[str]:
        """The path, the blocks around it, and all that those require."""
        found: set[str] = set()
        waiting = lineage(path)
        while waiting:
            member = waiting.pop()
            if member not in found:
                found.add(member)
                for needed in self.requires.get(member, []):
                    waiting += lineage(needed)
        return found


def without_indexes(text: str) -> str:
    text = re.sub(r"\[Value\(.*?\)\]", "", text)
    return re.sub(r"(?<=\w)(\[(\d+|\*)\]|\.\d+\b)", "", text)


def members(found: re.Match[str]) -> list[str]:
    """The paths in a message's list. `a.b.<.c` is how the validator of `a.b` names `a.c`, so it stands for both."""
    paths = set()
    for expression in "".join(filter(None, found.groups())).split(","):
        paths.add(expression.partition(".<")[0])
        names: list[str] = []
        for name in expression.split("."):
            names = names[:-1] if name == "<" else [*names, name]
        paths.add(".".join(names))
    return sorted(paths)


def add(items: list[str], item: str) -> None:
    if item not in items:
        items.append(item)
        items.sort()


def note_pairs(relations: Relations, fields: Json, message: Message) -> None:
    text = without_indexes(message.text)
    if found := CONFLICT.search(text):
        path, other = filter(None, found.groups())
        if path in fields and other in fields and path != other:
            add(relations.conflicts.setdefault(path, []), other)
    elif found := NOT_TOGETHER.search(text):
        group = [path for path in members(found) if path in fields]
        if len(group) > 1 and group not in relations.at_most_one:
            relations.at_most_one.append(group)
    elif found := ALL_OF.search(text):
        for needed in found[2].split(","):
            if found[1] in fields and needed in fields and needed not in lineage(found[1]):
                add(relations.requires.setdefault(found[1], []), needed)
    elif (found := NEEDED_BY.search(text)) and found[1] in fields and found[2] in fields:
        add(relations.requires.setdefault(found[2], []), found[1])


def note_groups(relations: Relations, fields: Json, block: str, message: Message) -> None:
    """Reads what was said of an empty block. A group is kept only for the innermost block that holds all of it."""
    text = without_indexes(message.text)
    exactly = EXACTLY_ONE.search(text)
    found = exactly or AT_LEAST_ONE.search(text)
    if not found:
        return

    group = members(found)
    if not all(path in fields for path in group):
        return
    shared = set.intersection(*({"", *lineage(path)[:-1]} for path in group))
    if max(shared, key=len) != block:
        return

    if group not in relations.at_least_one:
        relations.at_least_one.append(group)
    if exactly and group not in relations.at_most_one:
        relations.at_most_one.append(group)


def trial_of(kind: str, fields: Json, paths: list[str]) -> Trial:
    return Trial(kind, {path: config.sample(fields[path].get("type")) for path in paths})


def mixtures(fields: Json) -> list[list[str]]:
    """Sets of paths such that any two siblings are met together, and each without the other."""
    siblings: dict[str, list[str]] = {}
    for path, child in fields.items():
        if child["use"] != "required":
            siblings.setdefault(parent_of(path), []).append(path)
    if not siblings:
        return []

    sets = [paths for paths in siblings.values() if len(paths) > 1]
    if len(siblings) > 1:
        sets.append(list(fields))

    # Two positions differ in some bit, so choosing by each bit parts every pair.
    position = {path: index for paths in siblings.values() for index, path in enumerate(paths)}
    for bit in range(max(1, max(position.values()).bit_length())):
        for side in (0, 1):
            half = [path for path, index in position.items() if (index >> bit) & 1 == side]
            sets.append([path for path in half if "." not in path])
            sets.append([path for path in half if "." in path])
    return [paths for paths in sets if paths]


class Learner:
    def __init__(self, major: Major, types: Json, settable: Json) -> None:
        self.major, self.types, self.settable = major, types, settable
        self.relations = {kind: Relations() for kind in settable}

    def try_empty_blocks(self) -> None:
        blocks = []
        for kind, fields in self.settable.items():
            parents = {parent_of(path) for path, child in fields.items() if child["use"] != "required"}
            blocks += [(kind, parent) for parent in sorted(parents)]

        trials = [Trial(kind, {block: None} if block else {}) for kind, block in blocks]
        for (kind, block), messages in zip(blocks, validate(self.major, self.types, trials), strict=True):
            for message in messages:
                if message.is_error:
                    note_groups(self.relations[kind], self.settable[kind], block, message)
                    note_pairs(self.relations[kind], self.settable[kind], message)

    def try_together(self, trials: list[Trial]) -> None:
        for trial, messages in zip(trials, validate(self.major, self.types, trials), strict=True):
            for message in messages:
                if message.is_error:
                    note_pairs(self.relations[trial.kind], self.settable[trial.kind], message)

    def try_further_conflicts(self) -> None:
        """The SDK names only an argument's first conflict, so each is tried again without those that are known."""
        tried: set[tuple[str, str, int]] = set()
        for _ in range(MAX_ROUNDS):
            trials = []
            for kind, relations in self.relations.items():
                for path, known in relations.conflicts.items():
                    if (kind, path, len(known)) in tried:
                        continue
                    tried.add((kind, path, len(known)))
                    barred = set(known).union(*(relations.rivals(block) for block in lineage(path)[:-1]))
                    barred.update(*(set(group) - {path} for group in relations.at_most_one if path in group))
                    paths = [other for other in self.settable[kind] if barred.isdisjoint(lineage(other))]
                    trials.append(trial_of(kind, self.settable[kind], paths))
            self.try_together(trials)

    def confirm_conflicts(self) -> None:
        """Keeps a conflict only if the two are refused with nothing else set."""
        pairs = []
        for kind, relations in self.relations.items():
            pairs += [(kind, path, other) for path, others in relations.conflicts.items() for other in others]

        trials = []
        for kind, path, other in pairs:
            paths = self.relations[kind].company(path) | self.relations[kind].company(other)
            trials.append(trial_of(kind, self.settable[kind], sorted(paths)))

        for (kind, path, other), messages in zip(pairs, validate(self.major, self.types, trials), strict=True):
            errors = [message.text for message in messages if message.is_error]
            if not any(CONFLICT.search(without_indexes(text)) or "only one" in text for text in errors):
                self.relations[kind].conflicts[path].remove(other)


def learn(major: Major, types: Json, settable: Json) -> Json:
    learner = Learner(major, types, shortcuts.without_unrelated(major, settable))
    learner.try_empty_blocks()
    learner.try_together(
        [trial_of(kind, fields, paths) for kind, fields in learner.settable.items() for paths in mixtures(fields)]
    )
    learner.try_further_conflicts()
    learner.confirm_conflicts()
    return {kind: asdict(learner.relations.get(kind, Relations())) for kind in settable}
