#!/usr/bin/env bash
# Sets the output `binary`: the one given, else a release. Failing both, it is where a build
# belongs, and `cache-key` is set too.
set -euo pipefail

fail() {
  echo "::error title=patchlint::$1"
  exit 2
}

found() {
  echo "binary=$1" >>"$GITHUB_OUTPUT"
  exit 0
}

sha256() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
}

download() {
  curl --fail --silent --location --retry 2 --connect-timeout 10 --max-time 120 --output "$2" "$1"
}

# The commit of a tag in the Action's repository. The token goes through a pipe, since a command line can be read.
commit_of() {
  printf '%s\n' 'Accept: application/vnd.github.sha' ${GITHUB_TOKEN:+"Authorization: Bearer $GITHUB_TOKEN"} |
    curl --fail --silent --retry 2 --connect-timeout 10 --max-time 30 --header @- \
      "$GITHUB_API_URL/repos/$ACTION_REPOSITORY/commits/$1" |
    grep -oE '[0-9a-f]{40}' | sed -n 1p
}

# A branch or a commit may be ahead of the release with its version number.
is_released() {
  [[ -n $ACTION_REPOSITORY ]] || return 1
  [[ ! $ACTION_REF =~ ^v[0-9]+(\.[0-9]+)*$ ]] || return 0
  [[ $ACTION_REF =~ ^[0-9a-f]{40}$ && $(commit_of "v$version") == "$ACTION_REF" ]]
}

if [[ -n $INPUT_BINARY ]]; then
  given=$(type -P -- "$INPUT_BINARY") || fail "the input 'binary' names no program"
  found "$(cd -- "$(dirname -- "$given")" && pwd)/$(basename -- "$given")"
fi

program=patchlint
[[ $RUNNER_OS != Windows ]] || program=patchlint.exe
folder=$RUNNER_TEMP/patchlint-bin
mkdir -p "$folder"
cd "$GITHUB_ACTION_PATH"

version=$(sed -n '/^version = /{s/^[^"]*"\([^"]*\)".*/\1/p;q;}' Cargo.toml)
if is_released; then
  name=patchlint-$RUNNER_OS-$RUNNER_ARCH.tar.gz
  url=$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/v$version/$name
  if download "$url" "$folder/$name" && download "$url.sha256" "$folder/$name.sha256"; then
    [[ $(sha256 <"$folder/$name") == "$(cut -d ' ' -f 1 <"$folder/$name.sha256")" ]] ||
      fail "$name does not match its checksum"
    (cd "$folder" && tar -xzf "$name" "$program")
    found "$folder/$program"
  fi
  echo "Cannot download $url, so patchlint is built from source."
fi

sources=$(find Cargo.toml Cargo.lock src -type f | LC_ALL=C sort | while IFS= read -r file; do
  echo "$file"
  cat "$file"
done | sha256)
# A build depends on its machine's C library, so runner images do not share one.
echo "cache-key=patchlint-$RUNNER_OS-$RUNNER_ARCH-${ImageOS:-self-hosted}-$sources" >>"$GITHUB_OUTPUT"
found "$folder/$program"
