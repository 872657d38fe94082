#!/usr/bin/env bash
# Names what the Actions cache keeps of patchlint's: `before` the check its folder, and `after` it a key, if there is
# something new to save. Forks can read that cache, so it gets only `helm/public`, where patchlint puts what it fetched
# without a login. Remote bases stay out: they may be private, and a branch that they name would never be fetched again.
set -euo pipefail
source "$GITHUB_ACTION_PATH/.github/action/common.sh"

if [[ $1 == before ]]; then
  [[ -z $INPUT_PUBLISH ]] || exit 0
  is_on "$INPUT_ENABLE_HELM" || exit 0
  is_on "$INPUT_CACHE_CHARTS" || exit 0
  enter_working_directory || exit 0
  folder=${PATCHLINT_CACHE_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/patchlint}
  folder=$(mkdir -p -- "$folder" && cd -- "$folder" && pwd) || exit 0
  [[ $RUNNER_OS != Windows ]] || folder=$(cygpath --mixed "$folder")
  echo "folder=$folder" >>"$GITHUB_OUTPUT"
  # The jobs of a matrix pull different charts.
  echo "prefix=patchlint-public-charts-$(cksum <<<"$INPUT_COMMENT_KEY" | cut -d ' ' -f 1)-" >>"$GITHUB_OUTPUT"
  exit 0
fi

cd -- "$CACHE_FOLDER/helm/public" 2>/dev/null || exit 0
# patchlint touches what it reads.
find . -type f -mtime +30 -delete
names=$(find . -type f | LC_ALL=C sort)
[[ -n $names ]] || exit 0
key=$KEY_PREFIX$(cksum <<<"$names" | tr ' ' -)
[[ $key == "$RESTORED_KEY" ]] || echo "key=$key" >>"$GITHUB_OUTPUT"
