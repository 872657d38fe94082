#!/usr/bin/env bash
# Runs patchlint from pre-commit's copy of this repository, which it builds on first use. Each `rev` has its own copy.
set -euo pipefail

home=$(cd -- "$(dirname -- "$0")/.." && pwd)
if [[ ! -x $home/target/hook/bin/patchlint ]]; then
  # Link-time optimisation would keep the commit waiting for minutes, on one core.
  export CARGO_PROFILE_RELEASE_LTO=false CARGO_PROFILE_RELEASE_CODEGEN_UNITS=16
  # From there, the checked repository's rust-toolchain.toml and .cargo/config.toml are out of cargo's sight.
  (cd "$home" && cargo install --locked --quiet --path . --root target/hook)
fi
exec "$home/target/hook/bin/patchlint" "$@"
