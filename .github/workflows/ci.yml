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
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: cargo fmt --check
      - run: cargo clippy --locked --all-targets -- -D warnings
      - run: cargo test --locked

  demo:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - id: patchlint
        uses: ./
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
