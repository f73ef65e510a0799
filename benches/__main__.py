"""Measures hardpan beside its peers, through each interface, and under load. Prints Markdown. Linux only."""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

import chart
import interfaces
import load
import peers
import validation
from processes import run
from settings import Settings

PARTS = ["peers", "validation", "interfaces", "load"]


def absolute(text: str) -> Path:
    return Path(text).absolute()


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 benches", description=__doc__)
    parser.add_argument("hardpan", type=absolute, help="the binary")
    for language in ("terraform", "cloudformation"):
        about = "real repositories; the first is also used for every feature, and copied ten times"
        parser.add_argument(f"--{language}", type=absolute, nargs="+", default=[], metavar="DIR", help=about)
    for peer in ("trivy", "checkov", "tfmodsearch", "osv-scanner", "tofu"):
        parser.add_argument(f"--{peer}", type=absolute, metavar="PROGRAM", help="a peer to compare with")
    parser.add_argument("--cloudformation-validate", type=absolute, metavar="PYTHON", help="a Python with that package")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw the comparisons in this SVG file")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="the parts to run")
    return parser.parse_args()


def main() -> None:
    args = arguments()
    test_data = os.environ.get("HARDPAN_TEST_DATA")
    host_data = absolute(test_data) / "host" if test_data else None
    programs = args.trivy, args.checkov, args.tfmodsearch, args.osv_scanner, args.tofu, args.cloudformation_validate
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(HARDPAN_DATA_DIR=scratch, HARDPAN_CACHE_DIR=scratch, XDG_STATE_HOME=scratch)
        settings = Settings(args.hardpan, Path(scratch), args.terraform, args.cloudformation, host_data, *programs)
        subprocess.run([args.hardpan, "info"], check=True)
        if host_data:
            run([args.hardpan, "feeds", "import", host_data / "osv/Debian/all.zip"])
        if "peers" in args.only:
            comparisons = peers.measure(settings)
            if args.chart:
                args.chart.write_text(chart.svg(comparisons))
        if "validation" in args.only:
            validation.measure(settings)
        if "interfaces" in args.only:
            interfaces.measure(settings)
        if "load" in args.only:
            load.measure(settings)


if __name__ == "__main__":
    main()
