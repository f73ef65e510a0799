"""Measures how much of what cfn-lint refuses in a template hardpan reports.

It takes the templates under some folders in which cfn-lint finds no error, and makes copies with one mutation each.
A copy counts if cfn-lint refuses it for its schema or references, and is caught if hardpan has a new `invalid-*`
finding of medium severity or above in it.
"""

# mypy: disable-error-code="import-untyped"

from __future__ import annotations

import argparse
import copy
import json
import random
import re
import subprocess
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cfnlint.decode import decode

Template = dict[str, Any]

# cfn-lint takes seconds for a larger one.
MAX_BYTES = 30_000
# cfn-lint's other errors are about what works together, such as an engine and its versions, or about policies.
SCHEMA_OR_REFERENCE = re.compile(r"E[012678]...|E30[012].|E303[0-7]|E3058")
WORDS = ["Archive", "Backup", "Cluster", "Default", "Primary", "Secure", "Shared"]


@dataclass
class Spot:
    """A value in a template, and the map or list that holds it."""

    holder: Any
    path: tuple[Any, ...]

    @property
    def key(self) -> Any:
        return self.path[-1]

    @property
    def value(self) -> Any:
        return self.holder[self.key]

    def set(self, value: Any) -> None:
        self.holder[self.key] = value

    def rename(self, key: str) -> None:
        self.holder[key] = self.holder.pop(self.key)

    def is_at(self, *pattern: str) -> bool:
        return len(pattern) == len(self.path) and all(
            want in ("*", step) for want, step in zip(pattern, self.path, strict=False)
        )

    def is_property(self) -> bool:
        inside = len(self.path) > 3 and (self.path[0], self.path[2]) == ("Resources", "Properties")
        return inside and isinstance(self.key, str) and not any(is_function(step) for step in self.path)

    def is_text_of(self, key: str) -> bool:
        return self.key == key and isinstance(self.value, str)

    def is_argument(self, function: str, position: int) -> bool:
        return self.path[-2:] == (function, position) and isinstance(self.value, str)


def is_function(key: Any) -> bool:
    return isinstance(key, str) and (key == "Ref" or key.startswith("Fn::"))


def spots(node: Any, path: tuple[Any, ...] = ()) -> Iterator[Spot]:
    keys = list(node) if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else []
    for key in keys:
        yield Spot(node, (*path, key))
        yield from spots(node[key], (*path, key))


def misspelt(name: str, rng: random.Random) -> str:
    at = rng.randrange(max(len(name) - 1, 1))
    swapped = name[:at] + name[at + 1 : at + 2] + name[at : at + 1] + name[at + 2 :]
    return rng.choice([name[:at] + name[at + 1 :], swapped, name + "s", name + rng.choice(WORDS), rng.choice(WORDS)])


def is_word(spot: Spot) -> bool:
    return spot.is_property() and isinstance(spot.value, str) and re.fullmatch(r"[\w.-]{2,30}", spot.value) is not None


def is_plain_map(value: Any) -> bool:
    return isinstance(value, dict) and bool(value) and not any(map(is_function, value))


# Each takes the spot to change, the template, and the source of chance.
Change = Callable[[Spot, Template, random.Random], Any]


def misspell_key(spot: Spot, _: Template, rng: random.Random) -> None:
    spot.rename(misspelt(spot.key, rng))


def misspell_value(spot: Spot, _: Template, rng: random.Random) -> None:
    spot.set(misspelt(spot.value, rng))


def remove(spot: Spot, *_: Any) -> None:
    del spot.holder[spot.key]


def move_up(spot: Spot, template: Template, _: random.Random) -> None:
    outer = [other for other in spots(template) if other.path == spot.path[: len(other.path)]]
    maps = [other.holder for other in outer if isinstance(other.holder, dict)]
    maps[-2].setdefault(spot.key, spot.holder.pop(spot.key))


def misspell_variable(spot: Spot, _: Template, rng: random.Random) -> None:
    name = rng.choice(re.findall(r"\$\{([\w:.]+)\}", spot.value))
    spot.set(spot.value.replace("${" + name + "}", "${" + misspelt(name, rng) + "}", 1))


def refer_to_other(spot: Spot, template: Template, rng: random.Random) -> None:
    spot.set(rng.choice([*template["Resources"], *template.get("Parameters", {})]))


def borrow_property(spot: Spot, template: Template, rng: random.Random) -> None:
    others = [other for other in spots(template) if other.is_at("Resources", "*", "Properties", "*")]
    other = rng.choice(others)
    spot.holder.setdefault(other.key, copy.deepcopy(other.value))


def close_cycle(spot: Spot, template: Template, _: random.Random) -> None:
    target = template["Resources"].get(spot.value)
    if target:
        target["DependsOn"] = spot.path[1]


MUTATIONS: dict[str, tuple[Callable[[Spot], Any], Change]] = {
    "section name": (lambda s: s.is_at("*") and s.key != "Resources", misspell_key),
    "resource key": (lambda s: s.is_at("Resources", "*", "*"), misspell_key),
    "resource type": (lambda s: s.is_at("Resources", "*", "Type"), misspell_value),
    "property name": (Spot.is_property, misspell_key),
    "property of another type": (lambda s: s.is_at("Resources", "*", "Properties", "*"), borrow_property),
    "property removed": (Spot.is_property, remove),
    "property moved up": (Spot.is_property, move_up),
    "attribute among properties": (
        lambda s: s.is_at("Resources", "*", "Properties") and is_plain_map(s.value),
        lambda s, _, rng: s.value.update([rng.choice([("DeletionPolicy", "Retain"), ("DependsOn", [])])]),
    ),
    "word": (is_word, misspell_value),
    "text with symbols": (is_word, lambda s, *_: s.set(s.value + " (new)!")),
    "long text": (is_word, lambda s, *_: s.set(s.value * 100)),
    "number out of range": (
        lambda s: s.is_property() and type(s.value) is int,
        lambda s, _, rng: s.set(rng.choice([-5, s.value * 1000 + 7])),
    ),
    "text for number or boolean": (
        lambda s: s.is_property() and isinstance(s.value, int),
        lambda s, _, rng: s.set(rng.choice(["enabled", "ten", "5m"])),
    ),
    "wrapped in a list": (Spot.is_property, lambda s, *_: s.set([s.value])),
    "item for its list": (
        lambda s: s.is_property() and isinstance(s.value, list) and s.value,
        lambda s, *_: s.set(s.value[0]),
    ),
    "text for a map": (lambda s: s.is_property() and is_plain_map(s.value), lambda s, *_: s.set("Enabled")),
    "null": (Spot.is_property, lambda s, *_: s.set(None)),
    "Ref target": (lambda s: s.is_text_of("Ref"), misspell_value),
    "Ref to another name": (lambda s: s.is_text_of("Ref"), refer_to_other),
    "GetAtt resource": (lambda s: s.is_argument("Fn::GetAtt", 0), misspell_value),
    "GetAtt attribute": (lambda s: s.is_argument("Fn::GetAtt", 1), misspell_value),
    "Sub variable": (lambda s: s.is_text_of("Fn::Sub") and re.search(r"\$\{[\w:.]+\}", s.value), misspell_variable),
    "DependsOn": (lambda s: s.is_text_of("DependsOn") or s.is_argument("DependsOn", 0), misspell_value),
    "condition name": (lambda s: s.is_text_of("Condition") or s.is_argument("Fn::If", 0), misspell_value),
    "FindInMap key": (lambda s: any(s.is_argument("Fn::FindInMap", at) for at in range(3)), misspell_value),
    "function name": (
        lambda s: is_function(s.key) and s.key != "Ref",
        lambda s, _, rng: s.rename("Fn::" + misspelt(s.key[4:], rng)),
    ),
    "argument removed": (lambda s: isinstance(s.key, int) and is_function(s.path[-2]), remove),
    "declaration removed": (lambda s: len(s.path) == 2 and s.path[0] != "Metadata", remove),
    "parameter key": (lambda s: s.is_at("Parameters", "*", "*"), misspell_key),
    "parameter type": (lambda s: s.is_at("Parameters", "*", "Type"), misspell_value),
    "parameter default": (lambda s: s.is_at("Parameters", "*", "Default"), lambda s, *_: s.set("not set!")),
    "output key": (lambda s: s.is_at("Outputs", "*", "*"), misspell_key),
    "cycle": (lambda s: s.path[0] == "Resources" and s.is_text_of("Ref"), close_cycle),
}


def read_templates(folders: list[Path], rng: random.Random, count: int) -> list[Template]:
    """Up to `count` from each folder, as plain JSON."""
    templates = []
    for folder in folders:
        paths = sorted(path for path in folder.rglob("*") if path.suffix in (".yaml", ".yml", ".json", ".template"))
        rng.shuffle(paths)
        found: list[Template] = []
        for path in paths:
            if len(found) == count or not path.is_file() or path.stat().st_size > MAX_BYTES:
                continue
            template = decode(str(path))[0] if b"Resources" in path.read_bytes() else None
            if isinstance(template, dict) and is_plain_map(template.get("Resources")):
                found.append(json.loads(json.dumps(template, default=str)))
        templates += found
    return templates


@dataclass
class Verdict:
    errors: set[str]
    findings: set[tuple[str, ...]]


def judge(templates: list[Template], folder: Path, hardpan: str) -> list[Verdict]:
    """Runs each tool once on all of them, cfn-lint with no network."""
    folder.mkdir(parents=True)
    names = [f"{number}.json" for number in range(len(templates))]
    for name, template in zip(names, templates, strict=False):
        (folder / name).write_text(json.dumps(template, indent=1))

    def output_of(*command: str) -> Any:
        return json.loads(subprocess.run(command, cwd=folder, capture_output=True, check=False).stdout)

    verdicts = {name: Verdict(set(), set()) for name in names}
    for match in output_of("unshare", "-rn", "cfn-lint", "--format=json", "--ignore-checks=W", "--", *names):
        verdicts[Path(match["Filename"]).name].errors.add(match["Rule"]["Id"])

    report = output_of(hardpan, "validate", "--format=json", ".")
    for finding in report["findings"]:
        if finding["rule"].startswith("invalid-") and finding["severity"] in ("medium", "high", "critical"):
            fault = (finding["severity"], finding["rule"], finding["resource"], finding["message"])
            verdicts[Path(finding["file"]).name].findings.add(fault)
    for error in report["errors"]:
        verdicts[Path(error["file"]).name].findings.add(("high", "error"))
    return list(verdicts.values())


def has_macro(template: Template) -> bool:
    """Whether someone's own macro may rewrite the whole template, which hardpan then does not judge."""
    transforms = template.get("Transform", [])
    return any(
        not str(name).startswith("AWS::") for name in (transforms if isinstance(transforms, list) else [transforms])
    )


def mutants_of(templates: list[Template], rng: random.Random, count: int) -> Iterator[tuple[str, int, Template]]:
    """`count` of each kind, with the kind and the position of the original."""
    for kind, (applies, change) in MUTATIONS.items():
        fitting = [at for at, template in enumerate(templates) if any(map(applies, spots(template)))]
        for position in rng.choices(fitting, k=count) if fitting else []:
            mutant = copy.deepcopy(templates[position])
            change(rng.choice([spot for spot in spots(mutant) if applies(spot)]), mutant, rng)
            yield kind, position, mutant


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--hardpan", default="hardpan")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--templates", type=int, default=20, help="how many to take from each folder")
    parser.add_argument("--mutants", type=int, default=20, help="how many to make of each kind")
    parser.add_argument("--keep", type=Path, help="a new folder to leave the templates in")
    arguments = parser.parse_args()
    rng = random.Random(arguments.seed)

    with tempfile.TemporaryDirectory() as temporary:
        folder = arguments.keep or Path(temporary)
        templates = read_templates(arguments.folders, rng, arguments.templates)
        judged = zip(templates, judge(templates, folder / "originals", arguments.hardpan), strict=False)
        valid = [(template, verdict) for template, verdict in judged if not verdict.errors]
        mutants = list(mutants_of([template for template, _ in valid], rng, arguments.mutants))
        verdicts = judge([mutant for _, _, mutant in mutants], folder / "mutants", arguments.hardpan)

    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for number, ((kind, position, mutant), verdict) in enumerate(zip(mutants, verdicts, strict=False)):
        new = verdict.findings - valid[position][1].findings
        is_high = any(finding[0] != "medium" for finding in new)
        if any(map(SCHEMA_OR_REFERENCE.fullmatch, verdict.errors)):
            rows = [kind, "all"] + ([] if has_macro(mutant) else ["all without a macro"])
            if not new:
                print(f"missed {number}.json: {kind}, {' '.join(sorted(verdict.errors))}")
        else:
            rows = ["(refused for other reasons)" if verdict.errors else "(not refused)"]
        for row in rows:
            counts[row].update(mutants=1, caught=bool(new), high=is_high)

    print(f"{len(valid)} valid templates of {len(templates)}")
    for row in [*MUTATIONS, "all", "all without a macro", "(refused for other reasons)", "(not refused)"]:
        if count := counts[row]:
            share = count["caught"] / count["mutants"]
            print(f"{row:30}{count['caught']:5} of {count['mutants']:4} {share:7.1%}{count['high']:5} high")


if __name__ == "__main__":
    main()
