"""Downloads a PyPI package to read it. It is neither installed nor run."""

import subprocess
import sys
from zipfile import ZipFile

from . import cache


def open_wheel(requirement: str) -> ZipFile:
    folder = cache.ROOT / "wheels"
    pattern = requirement.replace("-", "_").replace("==", "-") + "-*.whl"
    if not any(folder.glob(pattern)):
        options = ["--quiet", "--no-deps", "--only-binary", ":all:", "--dest", str(folder)]
        subprocess.run([sys.executable, "-m", "pip", "download", *options, requirement], check=True)
    return ZipFile(next(folder.glob(pattern)))
