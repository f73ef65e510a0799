"""Measures `host cves` beside osv-scanner's offline mode, and the memory of an import as the dump grows.

    python3 benches/host.py target/release/hardpan match [--osv-scanner PATH]
    python3 benches/host.py target/release/hardpan import [--records 16000 65000]
    python3 benches/host.py target/release/hardpan wide [--records 16000 65000]

`match` reads Debian 12.0 and Debian's OSV dump from HARDPAN_TEST_DATA. Its figures are medians over fresh processes,
after one run that warms the page cache. osv-scanner runs with no network. Linux only.

`import` has records that are long with versions, which are not stored. `wide` has what is: many packages to a record.
"""

import argparse
import json
import os
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path

from processes import measure, typical

RUNS = 5
RELEASES = ["Ubuntu:20.04:LTS", "Ubuntu:22.04:LTS", "Ubuntu:24.04:LTS", "Ubuntu:Pro:18.04:LTS"]


def report(name: str, command: list[str]) -> None:
    seconds, memory = typical(command, RUNS)
    print(f"{name}: {seconds * 1000:.0f} ms, {memory:.0f} MB")


def match(hardpan: str, osv_scanner: str | None, scratch: Path) -> None:
    data = Path(os.environ["HARDPAN_TEST_DATA"]).resolve() / "host"
    seconds, _ = measure([hardpan, "feeds", "import", str(data / "osv/Debian/all.zip")])
    print(f"hardpan's import, done once: {seconds * 1000:.0f} ms")
    report("hardpan", [hardpan, "host", "cves", str(data / "inventories/debian-12.0"), "--all", "--format", "json"])
    if osv_scanner:
        (scratch / "osv-scanner").symlink_to(data / "osv")
        os.environ["OSV_SCANNER_LOCAL_DB_CACHE_DIRECTORY"] = str(scratch)
        query = f"osv-scanner:{data / 'expected/debian-12.0.query.json'}"
        scan = ["scan", "source", "--offline", "--all-vulns", "--format", "json", "-L", query]
        report("osv-scanner", ["unshare", "-rn", osv_scanner, *scan])


def synthetic_record(number: int) -> str:
    """Shaped like Ubuntu's: one in ten is for the kernel, with many flavours and long lists of versions."""
    kernel = number % 10 == 0
    names = [f"linux-flavour{flavour}" for flavour in range(12)] if kernel else [f"package{number % 9000}"]
    fixed = f"5.15.0-{200 + number % 97}.{number}"
    versions = [f"5.15.0-{build}.{number % 89}" for build in range(80 if kernel else 10)]
    affected = [
        {
            "package": {"ecosystem": release, "name": name},
            "ranges": [{"type": "ECOSYSTEM", "events": [{"introduced": "0"}, {"fixed": fixed}]}],
            "versions": versions,
            "ecosystem_specific": {
                "binaries": [{"binary_name": f"{name}-part{part}", "binary_version": fixed} for part in range(8)]
            },
        }
        for name in names
        for release in RELEASES
    ]
    details = os.urandom(400).hex()
    identifier = f"UBUNTU-CVE-2025-{number}"
    return json.dumps({"id": identifier, "modified": "2025-01-01T00:00:00Z", "details": details, "affected": affected})


def wide_record(number: int) -> str:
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


def import_dump(hardpan: str, record: Callable[[int], str], records: int, scratch: Path) -> None:
    path = scratch / "all.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as dump:
        for number in range(records):
            dump.writestr(f"{number}.json", record(number))
        unzipped = sum(entry.file_size for entry in dump.infolist())
    seconds, memory = measure([hardpan, "feeds", "import", str(path)])
    sizes = f"{path.stat().st_size / 1e6:.0f} MB zipped, {unzipped / 1e6:.0f} MB of JSON"
    print(f"{records} records, {sizes}: {seconds:.1f} s, {memory:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("hardpan")
    parser.add_argument("what", choices=["match", "import", "wide"])
    parser.add_argument("--osv-scanner")
    parser.add_argument("--records", type=int, nargs="+", default=[16_000, 65_000])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["HARDPAN_DATA_DIR"] = scratch
        if arguments.what == "match":
            match(arguments.hardpan, arguments.osv_scanner, Path(scratch))
        else:
            # As on a large machine.
            os.environ["RAYON_NUM_THREADS"] = "32"
            record = wide_record if arguments.what == "wide" else synthetic_record
            for records in arguments.records:
                import_dump(arguments.hardpan, record, records, Path(scratch))


if __name__ == "__main__":
    main()
