#!/usr/bin/env bash
# Builds the wheel, and runs it through pip and uvx outside the checkout with no network. It needs maturin, uv and unshare.
# This is not a cargo test because maturin links the binary again, under the tests that are running it.
set -euo pipefail
cd "$(dirname "$0")/../.."

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
maturin build --release --out "$folder"
cd "$folder"
wheel=$(echo ./*.whl)

bytes=$(wc -c <"$wheel")
echo "$wheel has $bytes bytes"
((bytes < 100000000))
# maturin tags the wheel by the binary's symbols, and cannot see that the embedded runtime needs glibc 2.27.
[[ $wheel =~ manylinux_2_([0-9]+)_ ]]
((BASH_REMATCH[1] >= 27))

mkdir home
offline() { HOME=$folder/home unshare -rn "$@"; }
python3 -m venv venv
offline venv/bin/pip install --quiet --disable-pip-version-check --no-index "$wheel"
offline venv/bin/hardpan info --check
offline uvx --offline --no-cache --python venv/bin/python --from "$wheel" hardpan info --check
