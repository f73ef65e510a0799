#!/usr/bin/env bash
# Puts the report on the pull request, in one comment for each category that later runs update.
set -euo pipefail

# A comment holds 65,536 characters.
most_bytes=60000
export MARKER="<!-- hardpan:${CATEGORY//[^A-Za-z0-9._]/_} -->"
body=$REPORTS/comment.md
{
  echo "$MARKER"
  if (($(wc -c <"$REPORTS/hardpan.md") > most_bytes)); then
    head -c "$most_bytes" "$REPORTS/hardpan.md" | LC_ALL=C sed '$d'
    printf '\nThe job summary has the rest.\n'
  else
    cat "$REPORTS/hardpan.md"
  fi
} >"$body"

post() {
  local issues=repos/$GITHUB_REPOSITORY/issues ids
  # A person's comment that starts with the marker is not ours to edit.
  local ours='.[] | select(.user.type == "Bot" and (.body | startswith(env.MARKER))) | .id'
  ids=$(gh api --paginate "$issues/$PULL_REQUEST/comments" --jq "$ours") || return
  if [[ -n $ids ]]; then
    gh api --silent --method PATCH "$issues/comments/${ids%%[^0-9]*}" --field "body=@$body"
  else
    gh api --silent --method POST "$issues/$PULL_REQUEST/comments" --field "body=@$body"
  fi
}
post || echo "::warning::hardpan could not comment. That needs the permission pull-requests: write, which a fork's pull request lacks."
