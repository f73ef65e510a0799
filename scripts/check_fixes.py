"""Checks that every fix changes something, and that it says so exactly when it replaces the resource.

    python3 scripts/check_fixes.py [FOLDER...] [--hardpan BINARY] [--schema FILE] [--verbose]

Each `fix` block is judged for each resource type of its check: in Terraform by the AWS provider's plan of the failing
examples, and in CloudFormation by cfn-lint's schemas. A type that has no example is planned with the arguments of the
block's other examples. What neither can judge must be in fix_exceptions.toml, with the reason.

Needs what check_rules.py needs. Exits with 1 on any problem.
"""

# cfn-lint does not declare that it is typed.
# mypy: disable-error-code="import-untyped"

import argparse
import json
import os
import re
import sys
import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from cfnlint.schema import PROVIDER_SCHEMA_MANAGER
from check_rules import EXEMPT, REGION, RULES, Json, add_common_arguments, provider_schema, run
from plan_edits import Edit, Effect, is_within, leaves, plan_edits

EXCEPTIONS = Path(__file__).resolve().parent / "fix_exceptions.toml"
EXCEPTED = f"listed in {EXCEPTIONS.name}"
# A consequence in these words would claim a replacement that nothing checks.
UNCHECKED_CLAIM = re.compile(r"\b(replaces|re-?creates|(can|may) replace|(is|are|be) (replaced|re-?created))\b")


class Replacement(Enum):
    NEVER = "neither `replaces` nor `may_replace`"
    SOMETIMES = "`may_replace`"
    ALWAYS = "`replaces`"


@dataclass
class Branch:
    """One `fix` block of a rule, for one resource type."""

    rule: str
    number: int
    kind: str
    # As `hardpan rules test --show-fixed` describes it.
    block: Json
    edits: list[Edit] = field(default_factory=list)
    has_example: bool = False

    def __str__(self) -> str:
        return f"{self.rule}: fix {self.number + 1} on {self.kind}"

    def paths(self) -> list[str]:
        return [*self.block["set"], *self.block["remove"]]

    def stated(self) -> Replacement:
        # Where the built-in schemas know of a replacement, hardpan states it unasked.
        if self.block["replaces"] or self.kind in self.block["replaced_types"]:
            return Replacement.ALWAYS
        return Replacement.SOMETIMES if self.block["may_replace"] else Replacement.NEVER


@dataclass
class Verdict:
    method: str
    # None if the method cannot tell.
    replacement: Replacement | None = None
    problems: list[str] = field(default_factory=list)


def read_branches(tested: Json) -> list[Branch]:
    branches = []
    for rule, blocks in tested["fix_blocks"].items():
        for number, block in enumerate(blocks):
            branches += [Branch(rule, number, kind, block) for kind in block["types"]]

    by_key = {(branch.rule, branch.number, branch.kind): branch for branch in branches}
    for example in tested["fixed"]:
        if example["file"] != "main.tf" or EXEMPT.match(example["code"]):
            continue
        for resource in example["before"]:
            offered = [by_key[example["rule"], number, resource["type"]] for number in resource["fix_blocks"]]
            record_fix(example, resource["address"], offered)

    for branch in branches:
        if not branch.has_example and not branch.block["edits_others"]:
            siblings = [by_key[branch.rule, branch.number, kind] for kind in branch.block["types"]]
            borrowed = [edit for sibling in siblings if sibling.has_example for edit in sibling.edits]
            branch.edits = [Edit(branch.kind, edit.before, edit.after) for edit in borrowed]
    return branches


def record_fix(example: Json, address: str, offered: Sequence[Branch]) -> None:
    """Gives an example's edits to the branch that made them: the first on offer that accounts for them all."""
    before = {resource["address"]: resource["values"] for resource in example["before"]}
    edits = {}
    for resource in example["after"]:
        if resource["address"] in before:
            edit = Edit(resource["type"], before[resource["address"]], resource["values"])
            if edit.paths():
                edits[resource["address"]] = edit
    is_any_added = len(example["after"]) > len(example["before"])

    for branch in offered:
        made = [edit for at, edit in edits.items() if (at != address) == branch.block["edits_others"]]
        paths = [path for edit in made for path in edit.paths()]
        is_accounted_for = all(any(is_within(path, own) for own in branch.paths()) for path in paths)
        if is_accounted_for and bool(made) == bool(branch.paths()) and (is_any_added or not branch.block["adds"]):
            branch.edits += made
            branch.has_example = True
            return


def judge_plans(branch: Branch, effects: Sequence[Effect]) -> Verdict:
    verdict = Verdict("planned" if branch.has_example else "planned with another type's example")
    for edit, effect in zip(branch.edits, effects, strict=True):
        if effect.error:
            verdict.problems.append(f"it cannot be planned, so give it an example that can: {effect.error}")
        elif not effect.replaces:
            verdict.problems += [f"the plan ignores its edit of {path}" for path in ignored_paths(branch, edit, effect)]
    if any(effect.error for effect in effects):
        return verdict

    replaces = {effect.replaces for effect in effects}
    if len(replaces) > 1:
        verdict.replacement = Replacement.SOMETIMES
    else:
        verdict.replacement = Replacement.ALWAYS if True in replaces else Replacement.NEVER
    return verdict


def ignored_paths(branch: Branch, edit: Edit, effect: Effect) -> list[str]:
    """The fix's paths that should show in the plan, and do not."""
    edited = covering(branch.paths(), edit.paths())
    planned = covering(edited, effect.changed_paths)
    if not planned:
        return edited

    # Beside a real change, a removal may only clear the way, and a new argument may only repeat its default.
    overwritten = covering(branch.block["set"], dict(leaves(edit.before)).keys() & edit.paths())
    return [path for path in overwritten if path not in planned]


def covering(fix_paths: Sequence[str], paths: set[str]) -> list[str]:
    return [own for own in fix_paths if any(is_within(path, own) for path in paths)]


def judge_terraform(branches: Sequence[Branch], schemas: Json) -> Iterator[tuple[Branch, Verdict]]:
    plannable = []
    for branch in branches:
        if branch.kind not in schemas:
            yield branch, Verdict("none", problems=["the provider has no such resource type"])
        elif branch.edits:
            plannable.append(branch)
        elif branch.has_example:
            yield branch, Verdict("only adds a resource", Replacement.NEVER)
        else:
            yield branch, Verdict("none", problems=["no valid failing example takes this fix"])
    if not plannable:
        return

    effects = iter(plan_edits(schemas, [edit for branch in plannable for edit in branch.edits]))
    for branch in plannable:
        yield branch, judge_plans(branch, [next(effects) for _ in branch.edits])


def touches(branch: Branch, schema: Json, listing: str) -> bool:
    """Whether the fix writes in or over a property of one of the schema's lists, such as `createOnlyProperties`."""
    for pointer in schema.get(listing, []):
        listed = ".".join(step for step in pointer.split("/")[2:] if step != "*")
        if any(is_within(path, listed) or is_within(listed, path) for path in branch.paths()):
            return True
    return False


def judge_cloudformation(branch: Branch) -> Verdict:
    if branch.kind not in PROVIDER_SCHEMA_MANAGER.get_resource_types(REGION):
        return Verdict("none", problems=["cfn-lint has no such resource type"])
    if branch.block["edits_others"] or not branch.paths():
        return Verdict("none", problems=["what it edits cannot be told from its text"])

    schema = PROVIDER_SCHEMA_MANAGER.get_resource_schema(REGION, branch.kind).schema
    verdict = Verdict("held to CloudFormation's schema", Replacement.NEVER)
    if touches(branch, schema, "createOnlyProperties"):
        verdict.replacement = Replacement.ALWAYS
    elif touches(branch, schema, "conditionalCreateOnlyProperties"):
        verdict.replacement = Replacement.SOMETIMES
    elif schema.get("handlers") and "update" not in schema["handlers"]:
        verdict.replacement = Replacement.ALWAYS

    # No schema says whether an update resets a property that is left out, and some services keep the old value.
    if not branch.block["set"] and verdict.replacement is not Replacement.ALWAYS:
        verdict.problems.append("it only removes properties, which may change nothing: set the secure value")
    return verdict


def is_excepted(branch: Branch, exception: Json) -> bool:
    is_its_block = "paths" not in exception or set(branch.paths()) <= set(exception["paths"])
    return branch.rule in exception["rules"] and branch.kind in exception["types"] and is_its_block


def stale_exceptions(branches: Sequence[Branch], exceptions: Sequence[Json]) -> Iterator[str]:
    """An entry that outlives its fix would excuse the next fix that is written in its place."""
    for exception in exceptions:
        excepted = [branch for branch in branches if is_excepted(branch, exception)]
        used = {branch.rule for branch in excepted} | {branch.kind for branch in excepted}
        for name in [*exception["rules"], *exception["types"]]:
            if name not in used:
                yield f"{EXCEPTIONS.name}: the entry for {name} matches no fix"


def judge(branches: Sequence[Branch], exceptions: Sequence[Json], schemas: Json) -> list[tuple[Branch, Verdict]]:
    judged = []
    terraform = []
    for branch in branches:
        exception = next((exception for exception in exceptions if is_excepted(branch, exception)), None)
        if exception:
            judged.append((branch, Verdict(EXCEPTED, Replacement[exception["replaces"].upper()])))
        elif branch.kind.startswith("AWS::"):
            judged.append((branch, judge_cloudformation(branch)))
        else:
            terraform.append(branch)
    return judged + list(judge_terraform(terraform, schemas))


def problems_of(branch: Branch, verdict: Verdict) -> Iterator[str]:
    yield from dict.fromkeys(verdict.problems)
    if verdict.replacement is not None and verdict.replacement is not branch.stated():
        yield f"it has {branch.stated().value}, and should have {verdict.replacement.value}"
    elif branch.block["is_safe"] and verdict.replacement is Replacement.ALWAYS:
        yield "it has `safe = true`, and should have `replaces` or a consequence"
    if claim := UNCHECKED_CLAIM.search(branch.block["consequence"] or ""):
        yield f'its consequence says "{claim[0]}": state that with `replaces` or `may_replace`'


def count_blocks(branches: Iterable[Branch]) -> int:
    return len({(branch.rule, branch.number) for branch in branches})


def print_coverage(judged: Sequence[tuple[Branch, Verdict]]) -> None:
    """A block whose types are judged in different ways counts in each of their rows."""
    print("blocks  pairs of a block and a type")
    for method, pairs in Counter(verdict.method for _, verdict in judged).most_common():
        blocks = count_blocks(branch for branch, verdict in judged if verdict.method == method)
        print(f"{blocks:6} {pairs:6}  {method}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_common_arguments(parser)
    parser.add_argument(
        "--schema",
        type=Path,
        default=os.environ.get("HARDPAN_PROVIDER_SCHEMA"),
        help="saved output of `tofu providers schema -json` (or HARDPAN_PROVIDER_SCHEMA)",
    )
    parser.add_argument("--verbose", action="store_true", help="print how each fix was judged")
    arguments = parser.parse_args()

    folders = map(str, arguments.folders)
    tested = json.loads(run(arguments.hardpan, "rules", "test", *folders, "--show-fixed", "--format", "json"))
    if "fix_blocks" not in tested:
        parser.error("none of these rules has a fix")
    branches = read_branches(tested)
    exceptions = tomllib.loads(EXCEPTIONS.read_text(encoding="utf-8"))["exception"]
    judged = judge(branches, exceptions, provider_schema(arguments.schema)["resource_schemas"])

    for branch, verdict in judged:
        if arguments.verbose or verdict.method == EXCEPTED:
            print(f"{branch}: {verdict.method}")
    print_coverage(judged)

    problems = [f"{branch}: {problem}" for branch, verdict in judged for problem in problems_of(branch, verdict)]
    if arguments.folders == [RULES]:
        problems += stale_exceptions(branches, exceptions)
    for problem in problems:
        print(problem)

    always = count_blocks(branch for branch in branches if branch.stated() is Replacement.ALWAYS)
    sometimes = count_blocks(branch for branch in branches if branch.stated() is Replacement.SOMETIMES)
    print(
        f"{len(problems)} problems in {count_blocks(branches)} fix blocks of {len(tested['fix_blocks'])} rules. "
        f"{always} blocks replace the resource, and {sometimes} may."
    )
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
