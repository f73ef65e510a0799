"""Writes docs/rules.md from the rules in corpus/rules. With --check, only says whether it is current."""

import argparse
import json
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import TypedDict

ROOT = Path(__file__).resolve().parent.parent
RULES = ROOT / "corpus" / "rules"
REFERENCE = ROOT / "docs" / "rules.md"
SEVERITIES = ["critical", "high", "medium", "low", "info"]
INTRODUCTION = """\
`python3 scripts/rule_reference.py` generates this page from `corpus/rules`. `hardpan explain NAME` prints a rule by
its ID or by any of its other names, which are those of checkov, Trivy and Security Hub.
[Writing rules](writing-rules.md) defines the severities."""


class Rule(TypedDict):
    id: str
    title: str
    severity: str
    aliases: list[str]
    controls: dict[str, list[str]]
    fixable: bool


def table(columns: list[str], rows: list[list[str]]) -> str:
    lines = [columns, ["---"] * len(columns), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def listed(name: str) -> list[list[str]]:
    return [line.split("\t") for line in (RULES / name).read_text(encoding="utf-8").splitlines()]


def languages(page: Path) -> str:
    starts = {line.partition(' "')[0] for line in page.read_text(encoding="utf-8").splitlines()}
    # A rule with no check of its own is about Terraform's module calls.
    template = bool(starts & {"cloudformation", "both"})
    terraform = not template or bool(starts & {"terraform", "both"})
    return ", ".join(["TF"] * terraform + ["CFN"] * template)


def row(rule: Rule, page: Path) -> list[str]:
    link = f"[{rule['id']}](../{page.relative_to(ROOT).as_posix()})"
    names = " ".join(rule["aliases"] + rule["controls"].get("securityhub", []))
    return [link, rule["severity"], rule["title"], languages(page), "yes" if rule["fixable"] else "", names]


def reference(rules: list[Rule]) -> str:
    pages = {page.stem: page for page in RULES.glob("*/*.md")}
    services: dict[str, list[list[str]]] = defaultdict(list)
    for rule in sorted(rules, key=lambda rule: rule["id"]):
        services[pages[rule["id"]].parent.name].append(row(rule, pages[rule["id"]]))
    severities = Counter(rule["severity"] for rule in rules)
    written = [languages(pages[rule["id"]]) for rule in rules]
    counts = {
        "All": len(rules),
        **{severity.capitalize(): severities[severity] for severity in SEVERITIES},
        "Terraform (TF)": sum("TF" in names for names in written),
        "CloudFormation (CFN)": sum("CFN" in names for names in written),
        "With a fix": sum(rule["fixable"] for rule in rules),
    }
    parts = [
        "# Rules",
        INTRODUCTION,
        table(list(counts), [[str(count) for count in counts.values()]]),
    ]
    for service, rows in sorted(services.items()):
        parts += [f"## {service}", table(["Rule", "Severity", "Fault", "Languages", "Fix", "Other names"], rows)]
    parts += [
        "## Not covered",
        "No rule carries these Security Hub controls and checkov and Trivy checks.",
        table(["Name", "Kind", "Why"], listed("not-covered.tsv")),
        "## Terraform only",
        "These rules about AWS resources have no CloudFormation check.",
        table(["Rule", "Why"], listed("terraform-only.tsv")),
    ]
    return "\n\n".join(parts) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--hardpan", default="hardpan", help="the binary that reads the rules")
    arguments = parser.parse_args()
    command = [arguments.hardpan, "rules", "list", "--only", str(RULES), "--format", "json"]
    text = reference(json.loads(subprocess.check_output(command))["rules"])
    if not arguments.check:
        REFERENCE.write_text(text, encoding="utf-8")
    elif REFERENCE.read_text(encoding="utf-8") != text:
        sys.exit("docs/rules.md is out of date; run scripts/rule_reference.py")


if __name__ == "__main__":
    main()
