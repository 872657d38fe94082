#!/usr/bin/env bash
# Uploads $SARIF_FILE to code scanning. GitHub's own action for that would be fetched by every run, even with `sarif`
# off, and a forge that lacks it could not start the job.
set -euo pipefail

# JSON for a string that has no control characters.
quoted() {
  echo "$1" | sed 's/[\\"]/\\&/g; s/.*/"&"/'
}

# The API takes the category from the file, and tells alerts apart by this one name of a fingerprint.
prepared() {
  CATEGORY=$(quoted "patchlint/${INPUT_COMMENT_KEY:+$INPUT_COMMENT_KEY/}") awk '
    /^ *"tool": [{]$/ { print "\"automationDetails\": {\"id\": " ENVIRON["CATEGORY"] "}," }
    /^ *"patchlint\/v1": / { sub(/patchlint\/v1/, "primaryLocationLineHash") }
    { print }
  ' <"$SARIF_FILE"
}

# The checkout may be a pull request's head, and not the test merge that the event names.
commit=$(git rev-parse HEAD 2>/dev/null) || commit=$GITHUB_SHA
reference=$GITHUB_REF
if [[ $commit != "$GITHUB_SHA" && $reference == refs/pull/*/merge ]]; then
  reference=${reference%/merge}/head
fi

request=$(mktemp "$RUNNER_TEMP/patchlint-sarif.XXXXXX")
printf '{"commit_sha": "%s", "ref": %s, "sarif": "%s"}' \
  "$commit" "$(quoted "$reference")" "$(prepared | gzip | base64 | tr -d '\r\n')" >"$request"

# The token goes through a pipe, since a command line can be read. As with the comment, a refusal leaves the result to
# the findings.
printf '%s\n' 'Content-Type: application/json' "Authorization: Bearer $GITHUB_TOKEN" |
  curl --fail --silent --show-error --retry 2 --connect-timeout 10 --max-time 120 --output /dev/null --header @- \
    --data-binary "@$request" --url "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/code-scanning/sarifs" ||
  echo "::warning title=patchlint::The upload to code scanning failed. It needs GitHub, with code scanning turned on, \
and the permission 'security-events: write'."
