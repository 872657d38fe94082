name: CI

on:
  pull_request:
  merge_group:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    env:
      RUSTUP_TOOLCHAIN: "1.95"
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --no-self-update
      - run: cargo fmt --check
      - run: cargo clippy --locked --all-targets -- -D warnings
      - run: cargo test --locked

  workflows:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      # With a token, zizmor also checks that each pinned commit is its action's own.
      - run: pipx run zizmor==1.23.1 --strict-collection action.yml .github/workflows
        env:
          GH_TOKEN: ${{ github.token }}

  demo:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - id: patchlint
        uses: ./ # zizmor: ignore[self-repository] The checkout is what is tested.
        with:
          paths: testdata/demo
          baseline: testdata/demo/.patchlint/baseline
          fail-on: never
      - name: The demo's findings and changes are reported
        run: test $((ERRORS + EXISTING)) -gt 0 && test "$CHANGES" -gt 0
        env:
          ERRORS: ${{ steps.patchlint.outputs.errors }}
          EXISTING: ${{ steps.patchlint.outputs.existing }}
          CHANGES: ${{ steps.patchlint.outputs.changes }}
