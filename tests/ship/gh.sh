#!/usr/bin/env bash
# Stands in for the GitHub CLI. $GITHUB holds the pull request's comments and the release, and gets what is sent.
set -euo pipefail

echo "$*" >>"$GITHUB/calls"
case "$1 $2" in
  "api --paginate") jq --raw-output "$5" "$GITHUB/comments.json" ;;
  "api --silent") cp "${7#body=@}" "$GITHUB/sent" ;;
  "release download") cp "$GITHUB/$7" "$GITHUB/$9" . ;;
  *) exit 1 ;;
esac
