"""What one run measures, and with which peers."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Settings:
    hardpan: Path
    scratch: Path
    terraform: list[Path]
    cloudformation: list[Path]
    host_data: Path | None
    trivy: Path | None
    checkov: Path | None
    tfmodsearch: Path | None
    osv_scanner: Path | None
    tofu: Path | None
    # A Python that has the package.
    cloudformation_validate: Path | None
