"""Keeps the result of each slow step, so that the files can be put together again without repeating it."""

import gzip
import json
import os
from pathlib import Path
from typing import Any

Json = dict[str, Any]

ROOT = Path(os.environ.get("HARDPAN_PROVIDER_CACHE") or Path.home() / ".cache" / "hardpan-providers")


def path_of(key: str) -> Path:
    return ROOT / "results" / f"{key}.json.gz"


def has(key: str) -> bool:
    return path_of(key).exists()


def load(key: str) -> Json:
    """The stored result, which is empty if its step has not run."""
    if not has(key):
        return {}
    result: Json = json.loads(gzip.decompress(path_of(key).read_bytes()))
    return result


def store(key: str, result: Json) -> None:
    replace_file(path_of(key), gzip.compress(json.dumps(result).encode(), compresslevel=1))


def replace_file(path: Path, content: bytes) -> None:
    """Writes a file so that no reader sees half of it. An equal file is left alone, which spares a rebuild."""
    if path.exists() and path.read_bytes() == content:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.parent.parent / f".{path.name}.draft"
    draft.write_bytes(content)
    draft.replace(path)
