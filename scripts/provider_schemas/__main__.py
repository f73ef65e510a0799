"""Runs steps for the named providers."""

import argparse
from pathlib import Path

from . import cache, output, schema
from .releases import MAJORS, Major

DATA = Path(__file__).parents[2] / "crates" / "schemas" / "data" / "providers"


def write(major: Major, folder: Path) -> None:
    tree = schema.read(major)
    header = {"provider": major.provider, "source": major.source, "release": major.release}
    output.write(folder / f"{major.name}.jsonl.gz", header | {"functions": tree["functions"]}, tree["types"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME-MAJOR")
    parser.add_argument("--out", type=Path, default=DATA)
    arguments = parser.parse_args()
    cache.ROOT.mkdir(parents=True, exist_ok=True)
    for major in MAJORS:
        if major.name in arguments.names or not arguments.names:
            write(major, arguments.out)
            print(major.name, flush=True)


if __name__ == "__main__":
    main()
