# shellcheck shell=bash
# What the Action's steps share. They run on macOS too, which has bash 3.2.

# For a step that has no binary yet, and so cannot reach the comment.
fail() {
  echo "::error title=patchlint::$1"
  echo "### ❌ patchlint could not run: $1" >>"$GITHUB_STEP_SUMMARY"
  exit 2
}

# The runner's own `working-directory` would fail the step before it could tell why.
enter_working_directory() {
  CDPATH='' cd -- "${INPUT_WORKING_DIRECTORY:-.}" 2>/dev/null || return
}

is_on() {
  [[ $1 =~ ^(true|True|TRUE)$ ]]
}

sha256() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
}

# download URL FILE
download() {
  curl --fail --silent --show-error --location --retry 2 --connect-timeout 10 --max-time 120 --output "$2" --url "$1"
}

# The digest of all that the binary is built from, in the working folder.
sources_digest() {
  local files
  files=$(find Cargo.toml Cargo.lock src -type f | LC_ALL=C sort)
  { echo "$files" && tr '\n' '\0' <<<"$files" | xargs -0 cat; } | sha256
}
