name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl, platform: Linux-X64 }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl, platform: Linux-ARM64 }
          - { runner: macos-latest, target: aarch64-apple-darwin, platform: macOS-ARM64 }
          - { runner: macos-latest, target: x86_64-apple-darwin, platform: macOS-X64 }
          - { runner: windows-latest, target: x86_64-pc-windows-msvc, platform: Windows-X64 }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
      # The Action asks for an archive by its runner's RUNNER_OS and RUNNER_ARCH.
      ARCHIVE: patchlint-${{ matrix.platform }}.tar.gz
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: The tag is the crate's version
        run: tr -d '\r' <Cargo.toml | grep -Fx "version = \"${GITHUB_REF_NAME#v}\""
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update && sudo apt-get install -y musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >>"$GITHUB_ENV"
      - run: rustup target add "$TARGET"
      - run: cargo build --locked --profile dist --target "$TARGET"
      - name: Pack
        run: |
          program=patchlint
          [[ $RUNNER_OS != Windows ]] || program=patchlint.exe
          tar -czf "$ARCHIVE" LICENSE -C "target/$TARGET/dist" "$program"
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.platform }}
          path: ${{ env.ARCHIVE }}

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
    steps:
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true
      - run: for archive in *.tar.gz; do sha256sum "$archive" >"$archive.sha256"; done
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes ./*.tar.gz ./*.sha256
      - name: Move the major version's tag
        run: |
          major=${GITHUB_REF_NAME%%.*}
          commit=$(gh api "repos/$GH_REPO/commits/$GITHUB_REF_NAME" --jq .sha)
          gh api -X PATCH "repos/$GH_REPO/git/refs/tags/$major" -f sha="$commit" -F force=true ||
            gh api "repos/$GH_REPO/git/refs" -f ref="refs/tags/$major" -f sha="$commit"
