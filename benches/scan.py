"""Times scans as whole processes, beside Trivy and checkov, and shows how time and memory grow with the input.

    python3 benches/scan.py target/release/hardpan peers [--trivy PATH] [--checkov PATH] [FOLDER...]
    python3 benches/scan.py target/release/hardpan growth

Every tool writes JSON with all its rules on. The peers run with no network. Linux only.
"""

import argparse
import json
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from processes import typical

EXAMPLE = Path(__file__).parent.parent / "examples" / "shop"
OFFLINE = ["unshare", "-rn", "env", "CHECKPOINT_DISABLE=1", "AWS_EC2_METADATA_DISABLED=true"]
TRIVY = ["config", "--skip-check-update", "--skip-version-check", "--disable-telemetry", "--quiet", "--format", "json"]
TRIVY_SCANNERS = ["--misconfig-scanners", "terraform,cloudformation"]
CHECKOV = ["--skip-download", "--framework", "terraform", "cloudformation", "--output", "json", "--directory"]


def peers(hardpan: str, trivy: str | None, checkov: str | None, folders: list[Path]) -> None:
    commands = {
        "Trivy": [*OFFLINE, trivy, *TRIVY, *TRIVY_SCANNERS] if trivy else None,
        "checkov": [*OFFLINE, checkov, *CHECKOV] if checkov else None,
    }
    seconds, memory = typical([hardpan, "scan", "--format", "json", str(EXAMPLE / "main.tf")], 21)
    print(f"one file: {seconds * 1000:.1f} ms, {memory:.0f} MB")
    for folder in [EXAMPLE, *folders]:
        seconds, memory = typical([hardpan, "scan", "--format", "json", str(folder)], 9)
        line = f"{folder.name}: {seconds * 1000:.1f} ms, {memory:.0f} MB"
        for name, command in commands.items():
            if command:
                theirs, their_memory = typical([*command, str(folder)], 3)
                line += f"; {name} {theirs:.2f} s ({theirs / seconds:.0f}x), {their_memory:.0f} MB"
        print(line, flush=True)


def linked_resources(count: int) -> Iterator[str]:
    """Buckets with their versioning, and security groups with a rule, all in one folder."""
    for at in range(count // 4):
        yield f"""
resource "aws_s3_bucket" "b{at}" {{
  bucket = "bucket-{at}"
}}
resource "aws_s3_bucket_versioning" "b{at}" {{
  bucket = aws_s3_bucket.b{at}.id
  versioning_configuration {{
    status = "Enabled"
  }}
}}
resource "aws_security_group" "g{at}" {{
  name = "group-{at}"
}}
resource "aws_vpc_security_group_ingress_rule" "g{at}" {{
  security_group_id = aws_security_group.g{at}.id
  ip_protocol       = "tcp"
  from_port         = 22
  to_port           = 22
  cidr_ipv4         = "{"0.0.0.0/0" if at % 10 == 0 else "10.0.0.0/8"}"
}}
"""


def volumes(count: int) -> Iterator[str]:
    for at in range(count):
        yield f'resource "aws_ebs_volume" "v{at}" {{\n  availability_zone = "eu-west-1a"\n  size = 8\n}}\n'


def template(count: int) -> Iterator[str]:
    yield "Resources:\n"
    for at in range(count):
        yield f"  Bucket{at}:\n    Type: AWS::S3::Bucket\n    Properties:\n      BucketName: !Sub ${{AWS::Region}}-{at}\n"


def plan(count: int) -> Iterator[str]:
    yield '{"format_version": "1.2", "terraform_version": "1.11.0", "resource_changes": ['
    for at in range(count):
        before = {"encrypted": False, "size": 8, "tags": {f"key{tag}": "x" * 80 for tag in range(20)}}
        change = {"actions": ["delete", "create"], "before": before, "after": {**before, "encrypted": True}}
        entry = {"address": f"aws_ebs_volume.v{at}", "mode": "managed", "type": "aws_ebs_volume", "name": f"v{at}"}
        yield ("," if at else "") + json.dumps({**entry, "change": change})
    yield "]}"


def log(count: int) -> Iterator[str]:
    for at in range(count):
        yield f"aws_instance.web[{at}]: Still creating... [10s elapsed]\n"
        if at % 1000 == 0:
            yield f"\nError: Unsupported argument\n\n  on main.tf line {at % 7000 + 1}:\n\nIt is not expected here.\n\n"


def growth(hardpan: str, scratch: Path) -> None:
    works: list[tuple[str, list[str], str, Callable[[int], Iterator[str]], int]] = [
        ("scan, linked resources", ["scan", "--format", "json"], "main.tf", linked_resources, 2000),
        ("scan, template resources", ["scan", "--format", "json"], "stack.yaml", template, 2000),
        ("scan, plan changes", ["scan", "--format", "json"], "plan.json", plan, 5000),
        ("plan, plan changes", ["plan"], "plan.json", plan, 5000),
        ("fix, volumes", ["fix", "--unsafe"], "main.tf", volumes, 500),
        ("diagnose, log lines", ["diagnose"], "apply.log", log, 200_000),
    ]
    for name, arguments, file_name, generate, count in works:
        path, figures = scratch / file_name, []
        for size in (count, count * 10):
            with path.open("w") as file:
                file.writelines(generate(size))
            seconds, memory = typical([hardpan, *arguments, str(path)], 3)
            figures.append(f"{size} ({path.stat().st_size / 1e6:.1f} MB): {seconds * 1000:.0f} ms, {memory:.0f} MB")
        path.unlink()
        print(f"{name}: {'; '.join(figures)}", flush=True)

    event = scratch / "event.json"
    for name, tool, tool_input in [
        ("PreToolUse", "Bash", {"command": "cd envs/prod && terraform destroy"}),
        ("PostToolUse", "Write", {"file_path": str(EXAMPLE / "main.tf"), "content": (EXAMPLE / "main.tf").read_text()}),
    ]:
        event.write_text(
            json.dumps({"cwd": str(scratch), "hook_event_name": name, "tool_name": tool, "tool_input": tool_input})
        )
        seconds, memory = typical(["env", f"XDG_STATE_HOME={scratch}", hardpan, "hook"], 21, event)
        print(f"hook, {tool}: {seconds * 1000:.1f} ms, {memory:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", help="the hardpan binary")
    parser.add_argument("work", choices=["peers", "growth"])
    parser.add_argument("folders", nargs="*", type=Path, help="real repositories to scan")
    parser.add_argument("--trivy", metavar="PATH")
    parser.add_argument("--checkov", metavar="PATH")
    args = parser.parse_intermixed_args()
    if args.work == "peers":
        peers(args.binary, args.trivy, args.checkov, args.folders)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            growth(args.binary, Path(scratch))


if __name__ == "__main__":
    main()
