#!/usr/bin/env bash
# Turns the Action's inputs into one command line.
set -euo pipefail

arguments=()

# option NAME VALUE: joined by `=`, so that no value is taken for another option.
option() {
  [[ -z $2 ]] || arguments+=("--$1=$2")
}

# options NAME LINES
options() {
  while read -r line; do
    option "$1" "$line"
  done <<<"${2//$'\r'/}"
}

# switch NAME true|false
switch() {
  case $2 in
    true | True | TRUE) arguments+=("--$1") ;;
    false | False | FALSE | '') ;;
    *)
      echo "::error title=patchlint::the input '$1' must be true or false"
      exit 2
      ;;
  esac
}

option comment-key "$INPUT_COMMENT_KEY"
option comment-author "$INPUT_COMMENT_AUTHOR"
if [[ -n $INPUT_PUBLISH ]]; then
  arguments+=(-- "$INPUT_PUBLISH")
  exec "$BINARY" publish "${arguments[@]}"
fi

reports=$(mktemp -d "$RUNNER_TEMP/patchlint.XXXXXX")
option format github
option json-file "$reports/patchlint.json"
option sarif-file "$reports/patchlint.sarif"
option baseline "$INPUT_BASELINE"
option base-ref "$INPUT_BASE_REF"
option merge-base "$(tr "[:upper:]" "[:lower:]" <<<"$INPUT_MERGE_BASE")"
option fail-on "$INPUT_FAIL_ON"
option load-restrictor "$INPUT_LOAD_RESTRICTOR"
option cache-dir "$CACHE_FOLDER"
option helm-command "$HELM_COMMAND"
options schemas "$INPUT_SCHEMAS"
options helm-kube-version "$INPUT_HELM_KUBE_VERSION"
options helm-api-versions "$INPUT_HELM_API_VERSIONS"
options values "$INPUT_VALUES"
options repo "$INPUT_REPO"
options chart-mirror "$INPUT_CHART_MIRROR"
options allow-host "$INPUT_ALLOW_HOST"
[[ -z $INPUT_REGISTRY_LOGINS ]] || export PATCHLINT_REGISTRY_LOGINS=$INPUT_REGISTRY_LOGINS
switch fail-on-diff "$INPUT_FAIL_ON_DIFF"
switch fail-on-existing "$INPUT_FAIL_ON_EXISTING"
switch fail-on-unchecked "$INPUT_FAIL_ON_UNCHECKED"
switch changed-only "$INPUT_CHANGED_ONLY"
switch enable-helm "$INPUT_ENABLE_HELM"
switch allow-remote "$INPUT_ALLOW_REMOTE"
switch comment "$INPUT_COMMENT"
switch suggestions "$INPUT_SUGGESTIONS"

arguments+=(--)
while read -r path; do
  [[ -z $path ]] || arguments+=("$path")
done <<<"${INPUT_PATHS//$'\r'/}"

exec "$BINARY" check "${arguments[@]}"
