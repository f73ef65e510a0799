#!/usr/bin/env bash
# Downloads the release that has this checkout's version, from the action's own repository, and checks its hash.
set -euo pipefail

: "${ACTION_REPOSITORY:?an action used by a local path needs the input binary}"
version=$(sed -n 's/^version = "\(.*\)".*/\1/p' "$(dirname "$0")/../../Cargo.toml")
archive=hardpan-$RUNNER_OS-$RUNNER_ARCH.tar.gz
folder=$(mktemp -d "$RUNNER_TEMP/hardpan.XXXXXX")
cd "$folder"

gh release download "v$version" --repo "$ACTION_REPOSITORY" --pattern "$archive" --pattern SHA256SUMS
hash=$(openssl dgst -sha256 -r "$archive")
if ! grep -qxF "${hash%% *}  $archive" SHA256SUMS; then
  echo "::error::$archive does not have the hash that the release lists"
  exit 1
fi
tar xzf "$archive"
echo "binary=$folder/hardpan" >>"$GITHUB_OUTPUT"
