"""Checks the examples that `hardpan reference` gives, with OpenTofu, cfn-lint and hardpan's own scan.

    python3 scripts/check_examples.py aws [--version 6] [--every N] [--only TYPE...] [--data-sources] [--verbose]
    python3 scripts/check_examples.py cloudformation

With `--version` and `--learn`, the fields that the provider missed are added to crates/schemas/data/required.tsv.
Build and run it again, until that file stays the same.

`tofu` must find the provider's release with no network, as it does after `source .ci/tools.sh`.
"""

import argparse
import gzip
import json
import re
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT / "crates/schemas/data"
REQUIRED = ROOT / "crates/schemas/data/required.tsv"
# The first names a whole path, and the second a field of the block that the error points to.
MISSING_PATH = re.compile(r"Block (\S+) must have a configuration value")
MISSING_NAME = re.compile(r'The argument "(\w+)" is required|Insufficient (\w+) blocks')
MISSING_CHOICE = re.compile(r"one of `(\S+)` must be specified")
# A provider stops answering after about a thousand types.
BATCH = 400
GATE = {"medium", "high", "critical"}


@dataclass
class Example:
    name: str
    code: str
    reply_bytes: int
    seconds: float
    findings: list[dict[str, Any]]
    refusals: list[str] = field(default_factory=list)
    missing: set[str] = field(default_factory=set)
    choices: set[str] = field(default_factory=set)

    def note_missing(self, error: str, line: int) -> None:
        if found := MISSING_PATH.search(error):
            self.missing.add(re.sub(r"\[.*?\](?=\.|$)", "", found[1]))
        elif found := MISSING_CHOICE.search(error):
            paths = found[1].replace(".0.", ".").split(",")
            self.choices.add(min(paths, key=lambda path: path.count(".")))
        elif found := MISSING_NAME.search(error):
            blocks: list[str] = []
            for text in self.code.splitlines()[:line]:
                if opening := re.match(r"( *)(\w+) [^=]*{", text):
                    blocks[len(opening[1]) // 2 :] = [opening[2]]
            self.missing.add(".".join([*blocks[1:], found[1] or found[2]]))


class Server:
    """One `hardpan mcp`, asked one thing at a time."""

    def __init__(self, binary: str) -> None:
        self.process = subprocess.Popen([binary, "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        client = {"name": "check_examples", "version": "1"}
        self.request("initialize", {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client})

    def request(self, method: str, params: dict[str, Any]) -> Any:
        assert self.process.stdin and self.process.stdout
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        print(json.dumps(message), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())["result"]

    def call(self, tool: str, **arguments: Any) -> Any:
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        if result["isError"]:
            raise SystemExit(f"{tool}: {result['content'][0]['text']}")
        return result["structuredContent"]

    def example(self, name: str, version: str) -> Example:
        started = time.perf_counter()
        reply = self.call("get_reference", name=name, version=version)
        seconds = time.perf_counter() - started

        code = reply.get("example", "")
        files = {"template.yaml" if "::" in name else "main.tf": code}
        report = self.call("scan", files=files)
        findings = report["findings"]
        while "next_offset" in report:
            report = self.call("scan", files=files, offset=report["next_offset"])
            findings += report["findings"]

        size = len(json.dumps(reply, separators=(",", ":")))
        return Example(name, code, size, seconds, findings, [] if code else ["there is no example"])


def type_names(path: Path, prefix: str) -> list[str]:
    """The types that the file's own release has."""
    types = [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()[1:]]
    names = [kind["name"] for kind in types if not kind.get("newer") and not kind.get("dropped")]
    return [name for name in names if name.startswith(prefix) and "." not in name.removeprefix(prefix)]


def validate_terraform(examples: list[Example], folder: Path) -> None:
    """Each example is a module of one root, so that the provider starts once."""
    calls = []
    for number, example in enumerate(examples):
        (folder / str(number)).mkdir()
        (folder / str(number) / "main.tf").write_text(example.code)
        lines = example.code.splitlines()
        inputs = [line.split('"')[1] for line in lines if line.startswith('variable "')]
        arguments = "".join(f"  {name} = var.unknown\n" for name in inputs)
        calls.append(f'module "m{number}" {{\n  source = "./{number}"\n{arguments}}}\n')
    (folder / "main.tf").write_text('variable "unknown" {}\n' + "".join(calls))

    subprocess.run(["tofu", "init", "-backend=false"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    output = subprocess.run(["tofu", "validate", "-json"], cwd=folder, check=False, capture_output=True).stdout
    for diagnostic in json.loads(output)["diagnostics"]:
        if diagnostic["severity"] != "error":
            continue
        text = f"{diagnostic['summary']}: {diagnostic.get('detail', '')}"
        module = diagnostic.get("range", {}).get("filename", "").partition("/")[0]
        if not module.isdigit():
            raise SystemExit(f"the whole batch failed: {text}")
        examples[int(module)].refusals.append(text)
        examples[int(module)].note_missing(text, diagnostic["range"]["start"]["line"])


def validate_templates(examples: list[Example], folder: Path) -> None:
    for number, example in enumerate(examples):
        (folder / f"{number}.yaml").write_text(example.code)

    files = sorted(path.name for path in folder.iterdir())
    output = subprocess.run(["cfn-lint", "-f", "json", "--", *files], cwd=folder, check=False, capture_output=True)
    for match in json.loads(output.stdout):
        if match["Level"] == "Error":
            examples[int(Path(match["Filename"]).stem)].refusals.append(f"{match['Rule']['Id']} {match['Message']}")


def report(examples: list[Example], verbose: bool) -> None:
    counts: Counter[str] = Counter()
    for example in examples:
        severities = {finding["severity"] for finding in example.findings}
        counts["accepted"] += not example.refusals
        counts["with nothing at medium or above"] += not severities & GATE
        counts["with nothing at low or above"] += not severities - {"info"}
        counts["with no finding"] += not severities

        for refusal in example.refusals:
            print(example.name, "refused:", " ".join(refusal.split()))
        for finding in example.findings:
            if verbose or finding["severity"] in GATE:
                print(example.name, finding["severity"], finding["rule"], finding["message"])

    for title, count in counts.items():
        print(f"{count} of {len(examples)} ({count / len(examples):.1%}) {title}")
    times = [example.seconds * 1000 for example in examples]
    print(f"a reply takes {statistics.median(times):.1f} ms at the median, and {max(times):.0f} ms at most")
    print(f"the largest has {max(example.reply_bytes for example in examples)} bytes")


def learn(examples: list[Example], major: str) -> None:
    rows = set(REQUIRED.read_text().splitlines())
    rows |= {f"{example.name}\t{major}\t{path}" for example in examples for path in example.missing}
    rows |= {f"{example.name}\tchoice\t{path}" for example in examples for path in example.choices}
    REQUIRED.write_text("".join(f"{row}\n" for row in sorted(rows)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("provider")
    parser.add_argument("--version", default="")
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--only", nargs="+")
    parser.add_argument("--data-sources", action="store_true")
    parser.add_argument("--learn", action="store_true")
    parser.add_argument("--verbose", action="store_true")
    parser.add_argument("--hardpan", default=str(ROOT / "target/release/hardpan"))
    options = parser.parse_args()

    is_template = options.provider == "cloudformation"
    pattern = "cloudformation/*.gz" if is_template else f"providers/{options.provider}-{options.version}*.gz"
    names = options.only or type_names(max(DATA.glob(pattern)), "data." if options.data_sources else "")

    server = Server(options.hardpan)
    examples = [server.example(name, options.version) for name in names[:: options.every]]
    validate = validate_templates if is_template else validate_terraform
    for start in range(0, len(examples), BATCH):
        with tempfile.TemporaryDirectory() as folder:
            validate(examples[start : start + BATCH], Path(folder))
    report(examples, options.verbose)
    if options.learn:
        learn(examples, options.version)


if __name__ == "__main__":
    main()
