"""Measures how much of what `tofu validate` refuses `hardpan validate` reports, by breaking valid modules.

    python3 scripts/mutate_terraform.py --hardpan target/release/hardpan --count 1000 FOLDER...

It takes each module under the folders that calls no other, uses only the AWS provider and is valid for `tofu`. Each
mutant is a copy with one edit, made on the text with no knowledge of any schema. `tofu` is the judge, and must have the
provider in a filesystem mirror (see .ci/tools.sh). A mutant that no longer parses is left out.
"""

import argparse
import json
import random
import re
import shutil
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

BATCH = 250
MAX_MODULE_BYTES = 20_000
ROOT = 'variable "unknown" {}\nterraform {\n  required_providers {\n    aws = { source = "hashicorp/aws" }\n  }\n}\n'
INVENTED = ["enable_encryption = true", 'owner_team = "web"', "retention_days = 7", 'arn = "x"', 'name_prefix = "a"']
REPORTED = {"medium", "high", "critical"}

Files = dict[str, str]


class Mutation(NamedTuple):
    pattern: str
    replace: Callable[[re.Match[str], random.Random], str]


class Mutant(NamedTuple):
    kind: str
    source: Path
    files: Files
    edit: str


def slip(word: str, chance: random.Random) -> str:
    """The word with a letter dropped, or with its last part replaced or added to."""
    at = chance.randrange(len(word))
    stem = word.rsplit("_", 1)[0]
    return chance.choice([word[:at] + word[at + 1 :], f"{stem}_config", f"{word}_value", f"{word}s"])


def misspell(match: re.Match[str], chance: random.Random) -> str:
    return match[1] + slip(match[2], chance)


REFERENCE = r"\b((?:data\.)?aws_\w+\.[\w-]+)"
MUTATIONS = {
    "argument name": Mutation(r"(?m)^( +)(\w{3,})(?= +=)", misspell),
    "block name": Mutation(r"(?m)^( +)(\w{3,})(?= \{$)", misspell),
    "argument added": Mutation(
        r'(?m)^resource ".*\{$', lambda match, chance: f"{match[0]}\n  {chance.choice(INVENTED)}"
    ),
    "argument removed": Mutation(r"(?m)^ +\w+ += .*[^\[{(,]\n", lambda *_: ""),
    "block removed": Mutation(r"(?ms)^(  +)\w+ \{\n.*?^\1\}\n", lambda *_: ""),
    "block repeated": Mutation(r'(?ms)^( *)\w+[ "\w-]* \{\n.*?^\1\}\n', lambda match, _: match[0] * 2),
    "block as argument": Mutation(r"(?m)^( +\w+) \{$", lambda match, _: f"{match[1]} = {{"),
    "argument as block": Mutation(r"(?m)^( +\w+) += \{$", lambda match, _: f"{match[1]} {{"),
    "value in a list": Mutation(r'(?m)^( +\w+ += )([\w."/:-]+)$', lambda match, _: f"{match[1]}[{match[2]}]"),
    "value out of its list": Mutation(r"(?m)^( +\w+ += )\[([^,\n\]]+)\]$", lambda match, _: match[1] + match[2]),
    "bool as a word": Mutation(r"(?m)= (true|false)$", lambda *_: '= "yes"'),
    "text": Mutation(
        r'(?m)= "([\w-]+)"$', lambda match, chance: f'= "{chance.choice([match[1].swapcase(), "OTHER"])}"'
    ),
    "number": Mutation(r"(?m)= \d+$", lambda _, chance: f"= {chance.choice([-7, 99_999_999])}"),
    "type name": Mutation(r'(?m)^((?:resource|data) "aws_)(\w+)', misspell),
    "variable name": Mutation(r"\b(var\.)(\w{3,})", misspell),
    "local name": Mutation(r"\b(local\.)(\w{3,})", misspell),
    "resource name": Mutation(r"\b(aws_\w+\.)(\w{3,})", misspell),
    "attribute name": Mutation(r"\b(aws_\w+\.[\w-]+(?:\[[^\]]+\])?\.)(\w{2,})", misspell),
    "index added": Mutation(REFERENCE + r"(?=\.)", lambda match, _: f"{match[1]}[0]"),
    "index removed": Mutation(REFERENCE + r"\[[^\]]+\]", lambda match, _: match[1]),
    "function name": Mutation(r"([ (\[{])([a-z]{4,})(?=\()", misspell),
    "function argument": Mutation(r"(\b[a-z]{4,}\()[\w.]+, ", lambda match, _: match[1]),
    "variable removed": Mutation(r'(?ms)^variable "[^\n]*\{\n.*?^\}\n', lambda *_: ""),
    "variable type": Mutation(r"(?m)^(  type += )string$", lambda match, _: f"{match[1]}list(string)"),
}


def read_modules(folders: list[Path]) -> dict[Path, Files]:
    modules = {}
    for folder in sorted({path.parent for top in folders for path in top.rglob("*.tf")}):
        files = {path.name: path.read_text(errors="replace") for path in sorted(folder.glob("*.tf")) if path.is_file()}
        text = "\n".join(files.values())
        providers = set(re.findall(r'(?m)^ *(?:resource|data|provider) +"?([a-z0-9]+)', text))
        providers |= set(re.findall(r"(\w+) += \{\s+(?:source|version) ", text))
        sources = set(re.findall(r'(?m)\bsource += "([^"]+)"', text))
        constraints = re.findall(r'(?m)\b(?:required_)?version += "([^"]*\.[^"]*)"', text)
        is_open = all(re.fullmatch(r">= ?[\d.]+|~> ?(6\.0|1\.\d)", constraint) for constraint in constraints)
        is_plain = not re.search(r"(?m)^(module|import) |configuration_aliases", text)
        if (
            providers == {"aws"}
            and sources <= {"hashicorp/aws"}
            and is_open
            and is_plain
            and len(text) < MAX_MODULE_BYTES
        ):
            modules[folder] = files
    return modules


def mutate(source: Path, files: Files, chance: random.Random) -> Mutant | None:
    kind = chance.choice(list(MUTATIONS))
    mutation = MUTATIONS[kind]
    matches = [(name, match) for name, text in files.items() for match in re.finditer(mutation.pattern, text)]
    if not matches:
        return None

    name, match = chance.choice(matches)
    new = mutation.replace(match, chance)
    text = files[name][: match.start()] + new + files[name][match.end() :]
    return Mutant(kind, source, files | {name: text}, f"{name}: {match[0][:60]!r} -> {new[:60]!r}")


def write(folder: Path, modules: list[Files]) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    for number, files in enumerate(modules):
        (folder / f"m{number}").mkdir(parents=True)
        for name, text in files.items():
            (folder / f"m{number}" / name).write_text(text)


def ask_tofu(root: Path, modules: list[Files]) -> dict[int, str]:
    """Why each module that is refused is. They are called from one root, with every variable unknown as in a root."""
    write(root / "modules", modules)
    refusals: dict[int, str] = {}

    # A fault in loading one module hides those of the others, so it goes on until the rest are accepted.
    while True:
        calls = ROOT
        manifest = [{"Key": "", "Source": "", "Dir": "."}]
        for number in set(range(len(modules))) - set(refusals):
            names = set(re.findall(r'(?m)^variable "?([\w-]+)', "\n".join(modules[number].values())))
            inputs = "".join(f"  {name} = var.unknown\n" for name in sorted(names))
            calls += f'module "m{number}" {{\n  source = "./modules/m{number}"\n{inputs}}}\n'
            manifest.append({"Key": f"m{number}", "Source": f"./modules/m{number}", "Dir": f"modules/m{number}"})
        (root / "main.tf").write_text(calls)
        (root / ".terraform/modules").mkdir(exist_ok=True)
        (root / ".terraform/modules/modules.json").write_text(json.dumps({"Modules": manifest}))

        before = len(refusals)
        answer = subprocess.run(["tofu", "validate", "-json"], cwd=root, capture_output=True, check=False)
        errors = [item for item in json.loads(answer.stdout)["diagnostics"] if item["severity"] == "error"]
        for error in errors:
            context = (error.get("snippet") or {}).get("context") or ""
            place = f"{error.get('range', {}).get('filename')} {context} {error['summary']} {error['detail']}"
            if found := re.search(r'modules/m(\d+)/|module[. "]+m(\d+)', place):
                refusals.setdefault(int(found[1] or found[2]), f"{error['summary']}: {error['detail']}")
            elif lacking := re.search(r"requires provider \S+/(\w+),", error["detail"]):
                # This error names no module.
                for number, files in enumerate(modules):
                    if any(re.search(rf"\b{lacking[1]}", text) for text in files.values()):
                        refusals.setdefault(number, error["summary"])
        if not errors:
            return refusals
        if len(refusals) == before:
            raise SystemExit(f"tofu refuses the batch as a whole: {errors[0]}")


def ask_hardpan(hardpan: Path, folder: Path, modules: list[Files]) -> tuple[list[Counter[str]], set[int]]:
    """The number of each module's findings by severity, and the modules that do not parse."""
    write(folder, modules)
    answer = subprocess.run([hardpan, "validate", "--format", "json"], cwd=folder, capture_output=True, check=False)
    report = json.loads(answer.stdout)

    def number_of(entry: dict[str, Any]) -> int:
        return int(entry["file"].split("/")[0].removeprefix("m"))

    findings: list[Counter[str]] = [Counter() for _ in modules]
    for finding in report["findings"]:
        if finding["severity"] in REPORTED:
            findings[number_of(finding)][finding["severity"]] += 1
    return findings, {number_of(error) for error in report["errors"] if "cycle" not in error["message"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--hardpan", type=Path, required=True)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    chance = random.Random(options.seed)
    hardpan = options.hardpan.resolve()

    with tempfile.TemporaryDirectory() as name:
        root, scanned = Path(name) / "root", Path(name) / "scanned"
        root.mkdir()
        (root / "main.tf").write_text(ROOT)
        subprocess.run(["tofu", "init"], cwd=root, capture_output=True, check=True)

        modules = read_modules(options.folders)
        sources = chance.sample(list(modules), min(len(modules), BATCH))
        refused = ask_tofu(root, [modules[source] for source in sources])
        sources = [source for number, source in enumerate(sources) if number not in refused]
        baseline = dict(
            zip(sources, ask_hardpan(hardpan, scanned, [modules[source] for source in sources])[0], strict=True)
        )
        for source in sources:
            if baseline[source]["high"]:
                print(f"valid for tofu, with a high finding: {source}")

        mutants: list[Mutant] = []
        while len(mutants) < options.count:
            source = chance.choice(sources)
            mutants.extend(filter(None, [mutate(source, modules[source], chance)]))

        totals: Counter[tuple[str, str]] = Counter()
        for start in range(0, len(mutants), BATCH):
            batch = mutants[start : start + BATCH]
            findings, unparsed = ask_hardpan(hardpan, scanned, [mutant.files for mutant in batch])
            parsed = [(mutant, findings[number]) for number, mutant in enumerate(batch) if number not in unparsed]
            refusals = ask_tofu(root, [mutant.files for mutant, _ in parsed])
            for number, (mutant, found) in enumerate(parsed):
                tally(mutant, found - baseline[mutant.source], refusals.get(number), totals)

    print(f"{len(sources)} valid modules\nkind\trefused\treported\thigh")
    for kind in [*MUTATIONS, "all"]:
        print(kind, *(totals[kind, outcome] for outcome in ["refused", "reported", "high"]), sep="\t")
    print(
        f"accepted by tofu: {totals['all', 'accepted']}, of which {totals['all', 'high though accepted']} have a high finding"
    )


def tally(mutant: Mutant, new: Counter[str], refusal: str | None, totals: Counter[tuple[str, str]]) -> None:
    """Counts one mutant by its new findings, and prints it if the two tools disagree."""
    if refusal is None:
        outcomes = ["accepted", "high though accepted"] if new["high"] else ["accepted"]
    else:
        outcomes = ["refused", *(["reported"] if new else []), *(["high"] if new["high"] else [])]
    for outcome in outcomes:
        totals.update([(mutant.kind, outcome), ("all", outcome)])

    if outcomes[-1] in {"refused", "high though accepted"}:
        verdict = "missed" if refusal else "high though accepted"
        print(f"{verdict}: {mutant.source}/{mutant.edit}: {(refusal or '')[:200]!r}")


if __name__ == "__main__":
    main()
