#!/usr/bin/env bash
# Turns the Action's inputs into one command line.
set -euo pipefail
source "$GITHUB_ACTION_PATH/.github/action/common.sh"

arguments=()
# Why the check cannot run. patchlint then tells that in place of a report, and ends with status 2.
failure=$HELM_FAILURE
if ! enter_working_directory; then
  failure="the input 'working-directory' names no folder: $INPUT_WORKING_DIRECTORY"
  [[ -z $INPUT_PUBLISH ]] || fail "$failure"
fi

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

# require_boolean NAME VALUE
require_boolean() {
  is_on "$2" || [[ $2 =~ ^(false|False|FALSE)?$ ]] || failure="the input '$1' must be true or false"
}

# switch NAME true|false
switch() {
  require_boolean "$1" "$2"
  if is_on "$2"; then
    arguments+=("--$1")
  fi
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
require_boolean merge-base "$INPUT_MERGE_BASE"
if is_on "$INPUT_MERGE_BASE"; then
  option merge-base true
elif [[ -n $INPUT_MERGE_BASE ]]; then
  option merge-base false
fi
option only-cluster "$INPUT_ONLY_CLUSTER"
option fail-on "$INPUT_FAIL_ON"
option load-restrictor "$INPUT_LOAD_RESTRICTOR"
option cache-dir "$CACHE_FOLDER"
option helm-command "${HELM_COMMAND:-$INPUT_HELM_COMMAND}"
option fetch-timeout "$INPUT_FETCH_TIMEOUT"
option kubernetes-version "$INPUT_KUBERNETES_VERSION"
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
require_boolean cache-charts "$INPUT_CACHE_CHARTS"
require_boolean sarif "$INPUT_SARIF"
option failed-with "$failure"

arguments+=(--)
while read -r path; do
  [[ -z $path ]] || arguments+=("$path")
done <<<"${INPUT_PATHS//$'\r'/}"

exec "$BINARY" check "${arguments[@]}"
