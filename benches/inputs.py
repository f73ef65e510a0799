"""Inputs of a chosen size: generated text, and copies of real repositories."""

import json
import os
import shutil
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

EXAMPLES = Path(__file__).parent.parent / "examples"
SHOP = EXAMPLES / "shop"


def written(path: Path, pieces: Iterable[str]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        file.writelines(pieces)
    return path


def copies(source: Path, count: int, into: Path) -> Path:
    for number in range(count):
        shutil.copytree(source, into / str(number), symlinks=True, ignore=shutil.ignore_patterns(".git"))
    return into


def markdown_of(source: Path, into: Path) -> Path:
    for number, path in enumerate(sorted(source.rglob("*.md"))):
        written(into / f"{number}.md", [path.read_text()])
    return into


def code_bytes(target: Path) -> int:
    """The size of the Terraform and the CloudFormation in a file or folder."""

    def is_code(path: Path) -> bool:
        may_be_template = path.suffix in (".yaml", ".yml", ".json", ".template")
        return path.suffix == ".tf" or (may_be_template and b"AWS::" in path.read_bytes())

    return sum(path.stat().st_size for path in [target, *target.rglob("*")] if path.is_file() and is_code(path))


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


def one_group_and_role(count: int) -> Iterator[str]:
    """Rules that all belong to one security group, and policies that all belong to one role."""
    yield 'resource "aws_security_group" "one" {}\nresource "aws_iam_role" "one" {}\n'
    for at in range(count // 2):
        yield f"""
resource "aws_vpc_security_group_ingress_rule" "r{at}" {{
  security_group_id = aws_security_group.one.id
  ip_protocol       = "tcp"
  from_port         = {10_000 + at}
  to_port           = {10_000 + at}
  cidr_ipv4         = "10.0.0.0/8"
}}
resource "aws_iam_role_policy" "p{at}" {{
  role   = aws_iam_role.one.id
  policy = jsonencode({{ Statement = [{{ Effect = "Allow", Action = "s3:GetObject", Resource = "arn:aws:s3:::b{at}/*" }}] }})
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


def osv_record(number: int) -> str:
    """One in four names 300 kernels. The rest name 8 releases of one of 20,000 packages, each with 10 binaries."""
    entry = (
        '{"package":{"ecosystem":"Ubuntu:%d.04:LTS","name":"%s"},"ecosystem_specific":{"binaries":[%s]},'
        '"ranges":[{"type":"ECOSYSTEM","events":[{"introduced":"0"},{"fixed":"5.15.0-%d"}]}]}'
    )
    if number % 4 == 0:
        affected = [entry % (12 + kernel % 8 * 2, f"linux-flavour{kernel // 8}", "", number) for kernel in range(300)]
    else:
        name = f"package{number % 20_000 + number // 20_000 % 2}"
        binaries = ",".join(f'{{"binary_name":"{name}-part{part}","binary_version":"1"}}' for part in range(10))
        affected = [entry % (12 + release * 2, name, binaries, number) for release in range(8)]
    return f'{{"id":"UBUNTU-CVE-2025-{number}","details":"{os.urandom(400).hex()}","affected":[{",".join(affected)}]}}'


def osv_dump(path: Path, records: int) -> Path:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as dump:
        for number in range(records):
            dump.writestr(f"{number}.json", osv_record(number))
    return path


def roles(count: int) -> Iterator[str]:
    """Roles that may each pass any role to a function, so that every pair of them is a step."""
    for at in range(count):
        yield f"""
resource "aws_iam_role" "r{at}" {{
  assume_role_policy = jsonencode({{
    Statement = [{{ Effect = "Allow", Action = "sts:AssumeRole", Principal = {{ Service = "lambda.amazonaws.com" }} }}]
  }})
}}
resource "aws_iam_role_policy" "r{at}" {{
  role   = aws_iam_role.r{at}.id
  policy = jsonencode({{ Statement = [{{ Effect = "Allow", Action = ["iam:PassRole", "lambda:*"], Resource = "*" }}] }})
}}
"""
    yield """
resource "aws_iam_role_policy_attachment" "administrator" {
  role       = aws_iam_role.r0.id
  policy_arn = "arn:aws:iam::aws:policy/AdministratorAccess"
}
"""
