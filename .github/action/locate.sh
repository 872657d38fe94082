#!/usr/bin/env bash
# Sets the output `binary`: the one given, else the release of these sources. Failing both, it is where a build
# belongs, and `cache-key` is set too.
set -euo pipefail
source "$GITHUB_ACTION_PATH/.github/action/common.sh"

found() {
  echo "binary=$1" >>"$GITHUB_OUTPUT"
  exit 0
}

# A value of release.txt, which the release workflow commits. Before the first release there is no such file.
recorded() {
  [[ ! -f .github/action/release.txt ]] || sed -n "s/^$1 //p" .github/action/release.txt
}

if [[ -n $INPUT_BINARY ]]; then
  given=$(type -P -- "$INPUT_BINARY") || fail "the input 'binary' names no program"
  found "$(cd -- "$(dirname -- "$given")" && pwd)/$(basename -- "$given")"
fi

program=patchlint
[[ $RUNNER_OS != Windows ]] || program=patchlint.exe
folder=$(mktemp -d "$RUNNER_TEMP/patchlint-release.XXXXXX")
cd "$GITHUB_ACTION_PATH"

archive=patchlint-$RUNNER_OS-$RUNNER_ARCH.tar.gz
sources=$(sources_digest)
digest=$(recorded "$archive")
# A branch keeps the last release's record, though its code has moved on.
if [[ -n $digest && $sources == "$(recorded sources)" ]]; then
  downloads=${INPUT_DOWNLOAD_URL:-$(recorded home)/releases/download}
  if download "${downloads%/}/$(recorded tag)/$archive" "$folder/$archive"; then
    [[ $(sha256 <"$folder/$archive") == "$digest" ]] || fail "$archive does not match the checksum in the Action's source"
    (cd "$folder" && tar -xzf "$archive" "$program")
    found "$folder/$program"
  fi
  # A mirror's address is not shown, since it may hold a password.
  [[ -z $INPUT_DOWNLOAD_URL ]] || fail "cannot download $(recorded tag)/$archive from the input 'download-url'"
  echo "::warning title=patchlint::Cannot download $archive from $(recorded home), so patchlint is built from source. \
If this runner cannot reach it, name a mirror in the input 'download-url'."
elif [[ -n $INPUT_DOWNLOAD_URL ]]; then
  fail "this version of the Action has no release for $RUNNER_OS on $RUNNER_ARCH to take from the input 'download-url'. \
Use it at a release's tag, or remove the input to build from source."
fi

# A build depends on its machine's C library, so runner images do not share one.
echo "cache-key=patchlint-$RUNNER_OS-$RUNNER_ARCH-${ImageOS:-self-hosted}-$sources" >>"$GITHUB_OUTPUT"
# The cache finds an entry by its path too, so that must be the same in every run.
mkdir -p "$RUNNER_TEMP/patchlint-bin"
found "$RUNNER_TEMP/patchlint-bin/$program"
