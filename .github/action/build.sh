#!/usr/bin/env bash
# Builds patchlint from the Action's own source, into $BINARY.
set -euo pipefail
source "$GITHUB_ACTION_PATH/.github/action/common.sh"

command -v cargo >/dev/null ||
  fail "no release of this version of the Action could be had for $RUNNER_OS on $RUNNER_ARCH, and there is no cargo to \
build one. Use the Action at a release's tag, install Rust, or set the input 'binary' or 'download-url'."

echo "::notice title=patchlint::patchlint is compiled here, which takes minutes. To start in seconds, use the Action at a \
release: a tag such as v0, or a release's commit. Or run this workflow on pushes to the default branch too, whose cache \
every pull request can read."

# From here, the pull request's rust-toolchain.toml and .cargo/config.toml are out of cargo's sight.
cd "$GITHUB_ACTION_PATH"
# Link-time optimisation would keep the job waiting for minutes, on one core.
export CARGO_PROFILE_RELEASE_LTO=false CARGO_PROFILE_RELEASE_CODEGEN_UNITS=16
cargo build --locked --release --bin patchlint --target-dir "$RUNNER_TEMP/patchlint-build" ||
  fail "cargo could not build patchlint; the log says why"
cp "$RUNNER_TEMP/patchlint-build/release/${BINARY##*/}" "$BINARY"
