"""Installs one release of a provider, and runs OpenTofu on it with no network."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from . import cache
from .cache import Json
from .releases import Major

TIMEOUT_SECONDS = 900


def install(provider: str, release: str) -> Path:
    """The folder that holds the provider's program, and nothing else of its package."""
    folder = cache.ROOT / "providers" / f"{provider}-{release}"
    if folder.exists():
        return folder

    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache.ROOT) as scratch:
        package = f"terraform-provider-{provider}=={release}"
        command = ["micromamba", "create", "-qy", "--no-deps", "-r", scratch, "-n", "it", "-c", "conda-forge", package]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        files = Path(scratch, "envs").rglob(f"terraform-provider-{provider}*")
        program = max((file.resolve() for file in files), key=lambda file: file.stat().st_size)
        folder.mkdir()
        program.rename(folder / f"terraform-provider-{provider}_v{release}")
    return folder


def uninstall(provider: str, release: str) -> None:
    shutil.rmtree(cache.ROOT / "providers" / f"{provider}-{release}", ignore_errors=True)


def environment(home: str) -> dict[str, str]:
    """It is made afresh, so that no default is taken from this user's settings or credentials."""
    offline = {"CHECKPOINT_DISABLE": "1", "AWS_EC2_METADATA_DISABLED": "true"}
    return {"PATH": os.environ["PATH"], "HOME": home, "GOGC": "500"} | offline


@dataclass
class Workspace:
    """A root module that uses one provider."""

    folder: Path

    def write(self, name: str, text: str) -> None:
        (self.folder / name).write_text(text)

    def run(self, *arguments: str) -> str:
        variables = environment(str(self.folder)) | {"TF_CLI_CONFIG_FILE": str(self.folder / "tofurc")}
        # With process numbers of its own, the provider ends when OpenTofu does, even after a timeout.
        command = ["unshare", "-rn", "--pid", "--kill-child", "tofu", *arguments]
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=variables,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
        if not done.stdout:
            raise RuntimeError(f"tofu {' '.join(arguments)} failed: {done.stderr[:2000]}")
        return done.stdout


@contextmanager
def workspace(major: Major, release: str | None = None) -> Iterator[Workspace]:
    # An override needs no `init`, and spares hashing a program of a gigabyte on each run.
    override = ""
    if not major.is_built_in:
        override = f'"{major.source}" = "{install(major.provider, release or major.release)}"'

    with tempfile.TemporaryDirectory(dir=cache.ROOT) as folder:
        space = Workspace(Path(folder))
        space.write("tofurc", f"provider_installation {{\n  dev_overrides {{\n    {override}\n  }}\n}}\n")
        required = {"terraform": {"required_providers": {major.provider: {"source": major.source}}}}
        space.write("versions.tf.json", json.dumps(required))
        yield space


def dump_schema(major: Major, release: str) -> Json:
    with workspace(major, release) as space:
        (schema,) = json.loads(space.run("providers", "schema", "-json"))["provider_schemas"].values()
    return dict(schema)
