#!/usr/bin/env bash
# Builds patchlint from the Action's own source, into $BINARY.
set -euo pipefail

if ! command -v cargo >/dev/null; then
  echo "::error title=patchlint::There is no release for this version and runner, and no cargo to build one. Install Rust, or set the input 'binary'."
  exit 2
fi

echo "::notice title=patchlint::patchlint is compiled here, which takes minutes. To start in seconds, use the Action at a \
release: a tag such as v0, or a release's commit. Or run this workflow on pushes to the default branch too, whose cache \
every pull request can read."

# From here, the pull request's rust-toolchain.toml and .cargo/config.toml are out of cargo's sight.
cd "$GITHUB_ACTION_PATH"
cargo build --locked --release --bin patchlint --target-dir "$RUNNER_TEMP/patchlint-build"
cp "$RUNNER_TEMP/patchlint-build/release/${BINARY##*/}" "$BINARY"
