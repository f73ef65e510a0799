"""Checks the examples of rules against the AWS provider and cfn-lint.

    python3 scripts/check_rules.py [FOLDER...] [--hardpan BINARY] [--only hcl|yaml] [--fixed]

With --fixed, it validates the failing examples as their rules' fixes leave them.

Needs `tofu` on PATH, able to install the AWS provider, and the Python package cfn-lint. Exits with 1 on any problem.

An example whose first line is `# Provider 3.x` or `# Invalid: why` is not validated.
"""

# cfn-lint does not declare that it is typed.
# mypy: disable-error-code="import-untyped"

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cfnlint.api import lint
from cfnlint.config import ConfigMixIn
from cfnlint.runner import Runner

Json = dict[str, Any]

RULES = Path(__file__).resolve().parent.parent / "corpus" / "rules" / "aws"
REGION = "us-east-1"
ROOT_MODULE = """
terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "6.46.0" }
  }
}
variable "unknown" {}
"""

EXAMPLE = re.compile(r"^```(hcl|yaml) (fail|pass)\b[^\n]*\n(.*?)^```$", re.MULTILINE | re.DOTALL)
EXEMPT = re.compile(r"# (Provider \d|Invalid: \S)")
# These would need a download, or a root module of their own.
NOT_A_CHILD_MODULE = re.compile(
    r'^(module\s|terraform\s|provider\s+"(?!aws")|(resource|data|ephemeral)\s+"(?!aws_|terraform_))', re.MULTILINE
)
VARIABLE = re.compile(r'^variable\s+"([^"]+)"', re.MULTILINE)
MODULE_NAME = re.compile(r"\bexample_\d+\b")


@dataclass(frozen=True)
class Example:
    page: Path
    line: int
    language: str
    text: str
    role: str

    def problem(self, message: str) -> str:
        what = "example, after its fix" if self.role == "fixed" else "example"
        return f"{self.page}:{self.line}: {self.language} {what}: {' '.join(message.split())}"


def run(*command: str, cwd: Path | None = None, statuses: Sequence[int] = (0,)) -> str:
    """The output of a command that has to succeed."""
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    if done.returncode not in statuses:
        sys.exit(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def init_root(root: Path) -> None:
    (root / "root.tf").write_text(ROOT_MODULE, encoding="utf-8")
    run("tofu", "init", "-no-color", cwd=root)


def provider_schema(file: Path | None) -> Json:
    if file:
        text = file.read_text(encoding="utf-8")
    else:
        with tempfile.TemporaryDirectory() as root:
            init_root(Path(root))
            text = run("tofu", "providers", "schema", "-json", cwd=Path(root))
    schema: Json = next(iter(json.loads(text)["provider_schemas"].values()))
    return schema


def read_examples(folders: Sequence[Path]) -> Iterator[Example]:
    for page in sorted(page for folder in folders for page in folder.rglob("*.md")):
        text = page.read_text(encoding="utf-8")
        for found in EXAMPLE.finditer(text):
            yield Example(page, text.count("\n", 0, found.start()) + 1, found[1], found[3], found[2])


def fixed_examples(hardpan: str, folders: Sequence[Path]) -> Iterator[Example]:
    failing = defaultdict(list)
    for example in read_examples(folders):
        if example.role == "fail":
            failing[example.page.stem, example.language].append(example)
    # A rule that fails its tests gives status 1, and the others' fixes are still worth validating.
    command = [hardpan, "rules", "test", *map(str, folders), "--show-fixed", "--format", "json"]
    for fixed in json.loads(run(*command, statuses=(0, 1))).get("fixed", []):
        language = "hcl" if fixed["file"].endswith(".tf") else "yaml"
        for example in failing[fixed["rule"], language][fixed["example"] - 1 : fixed["example"]]:
            yield replace(example, text=fixed["code"], role="fixed")


def write_module_calls(root: Path, modules: dict[str, Example]) -> None:
    calls = {
        name: {"source": f"./{name}", **dict.fromkeys(VARIABLE.findall(example.text), "${var.unknown}")}
        for name, example in modules.items()
    }
    (root / "calls.tf.json").write_text(json.dumps({"module": calls} if calls else {}), encoding="utf-8")


def tofu_errors(root: Path, command: str) -> Iterator[tuple[str, str]]:
    """Each error of `tofu get` or `tofu validate`: the module that it is about (or "") and its message."""
    done = subprocess.run(["tofu", command, "-json"], cwd=root, capture_output=True, text=True, check=False)
    if command == "validate":
        diagnostics = json.loads(done.stdout)["diagnostics"]
    else:
        diagnostics = [json.loads(line).get("diagnostic", {}) for line in done.stdout.splitlines() if line]
    errors = [diagnostic for diagnostic in diagnostics if diagnostic.get("severity") == "error"]
    if done.returncode != 0 and not errors:
        sys.exit(f"tofu {command} failed:\n{done.stdout}{done.stderr}")
    for error in errors:
        module = MODULE_NAME.search(json.dumps(error))
        yield module[0] if module else "", f"{error['summary']}: {error.get('detail', '')}"


def check_hcl(examples: Sequence[Example]) -> list[str]:
    """Validates the examples as child modules of one root, because starting the provider takes seconds."""
    modules = {f"example_{number}": example for number, example in enumerate(examples)}
    problems: list[str] = []
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        init_root(root)
        for name, example in modules.items():
            (root / name).mkdir()
            (root / name / "main.tf").write_text(example.text, encoding="utf-8")

        def drop_invalid(command: str) -> bool:
            write_module_calls(root, modules)
            errors = list(tofu_errors(root, command))
            problems.extend(modules[name].problem(text) if name in modules else text for name, text in errors)
            invalid = modules.keys() & {name for name, _ in errors}
            for name in invalid:
                del modules[name]
            return bool(invalid)

        # A module that does not load would hide every other's errors, so those are left out first.
        while drop_invalid("get"):
            pass
        drop_invalid("validate")
    return sorted(set(problems))


def check_yaml(examples: Sequence[Example]) -> Iterator[str]:
    rules = Runner(ConfigMixIn(regions=[REGION])).rules
    for example in examples:
        for match in lint(example.text, rules, [REGION]):
            if match.rule.severity == "error":
                yield example.problem(f"{match.rule.id} {match.message}")


def add_common_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", nargs="*", type=Path, default=[RULES])
    parser.add_argument("--hardpan", default="hardpan", help="the binary")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_common_arguments(parser)
    parser.add_argument("--only", action="append", choices=["hcl", "yaml"], help="run just this part")
    parser.add_argument("--fixed", action="store_true", help="validate the failing examples after their fixes")
    arguments = parser.parse_args()
    for folder in arguments.folders:
        if not any(folder.rglob("*.md")):
            parser.error(f"no rules in {folder}")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    parts = arguments.only or ["hcl", "yaml"]
    problems: list[str] = []

    folders = arguments.folders
    found = fixed_examples(arguments.hardpan, folders) if arguments.fixed else read_examples(folders)
    examples = [example for example in found if example.language in parts]
    wanted = [example for example in examples if not EXEMPT.match(example.text)]
    hcl = [example for example in wanted if example.language == "hcl" and not NOT_A_CHILD_MODULE.search(example.text)]
    yaml = [example for example in wanted if example.language == "yaml"]
    with ThreadPoolExecutor() as pool:
        hcl_problems = pool.submit(check_hcl, hcl) if hcl else None
        problems += check_yaml(yaml)
        problems += hcl_problems.result() if hcl_problems else []

    for problem in problems:
        print(problem)
    print(
        f"{len(problems)} problems. Validated {len(hcl)} hcl and {len(yaml)} yaml examples; "
        f"skipped {len(examples) - len(wanted)} marked as legacy or invalid, and "
        f"{len(wanted) - len(hcl) - len(yaml)} with a module call, a terraform block or another provider."
    )
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
