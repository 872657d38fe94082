# docs/releasing.md describes this. Without `publish`, as on a pull request, it is a dry run.
name: Release

on:
  pull_request:
    paths-ignore: ["*.md", "docs/**"]
  workflow_dispatch:
    inputs:
      publish:
        description: Publish the version that Cargo.toml has
        type: boolean
        default: false

permissions:
  contents: read

concurrency:
  group: release-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  notices:
    name: Write the third-party notices
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
      - run: cargo install --locked --features cli cargo-about@0.9.3
      - run: python .ci/release.py notices
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: notices
          path: NOTICE-third-party.txt

  build:
    name: Build ${{ matrix.platform }} and run the demo
    needs: notices
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: Linux-X64, runner: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { platform: Linux-ARM64, runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { platform: macOS-X64, runner: macos-15-intel, target: x86_64-apple-darwin }
          - { platform: macOS-ARM64, runner: macos-15, target: aarch64-apple-darwin }
          - { platform: Windows-X64, runner: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    env:
      PLATFORM: ${{ matrix.platform }}
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: notices
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.13"
      - run: python -m pip install maturin==1.17.3
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update --target "$TARGET"
      # A static binary runs on any Linux, so its wheel is marked for both C libraries.
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install --yes musl-tools
          env "CC_${TARGET//-/_}=musl-gcc" python .ci/release.py build "$PLATFORM" --profile release --target "$TARGET" \
            --compatibility manylinux2014 musllinux_1_1
      - if: runner.os != 'Linux'
        run: python .ci/release.py build "$PLATFORM" --profile release --target "$TARGET"
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: dist-${{ matrix.platform }}
          path: dist

  record:
    name: Record the home and the digests
    needs: build
    runs-on: ubuntu-24.04
    outputs:
      tag: ${{ steps.record.outputs.tag }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: dist-*
          merge-multiple: true
          path: dist
      - id: record
        run: |
          python .ci/release.py record "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" dist
          sed -n 's/^tag /tag=/p' .github/action/release.txt >>"$GITHUB_OUTPUT"
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: record
          path: .github/action/release.txt
          include-hidden-files: true

  action:
    name: Run the Action on ${{ matrix.runner }}
    needs: record
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: record
          path: .github/action
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: dist-${{ runner.os }}-${{ runner.arch }}
          path: dist/${{ needs.record.outputs.tag }}
      - id: mirror
        run: |
          folder=$PWD/dist
          [[ $RUNNER_OS != Windows ]] || folder=/$(cygpath --mixed "$folder")
          echo "url=file://$folder" >>"$GITHUB_OUTPUT"
      - id: patchlint
        uses: ./ # zizmor: ignore[self-repository] The checkout is what is tested.
        with:
          download-url: ${{ steps.mirror.outputs.url }}
          paths: testdata/demo
          baseline: testdata/demo/.patchlint/baseline
          fail-on: never
          comment: false
      - name: The demo's findings and changes are reported
        run: test $((ERRORS + EXISTING)) -gt 0 && test "$CHANGES" -gt 0
        env:
          ERRORS: ${{ steps.patchlint.outputs.errors }}
          EXISTING: ${{ steps.patchlint.outputs.existing }}
          CHANGES: ${{ steps.patchlint.outputs.changes }}

  publish:
    name: Tag and publish
    if: github.event_name == 'workflow_dispatch' && inputs.publish
    needs: [record, action]
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      contents: write # For the tags and the release.
    env:
      # The workflow's own token may not push a tag whose workflow files differ from the default branch's.
      GH_TOKEN: ${{ secrets.RELEASE_TOKEN || github.token }}
      TAG: ${{ needs.record.outputs.tag }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: record
          path: .github/action
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: dist-*
          merge-multiple: true
          path: dist
      # The parent's date makes the commit the same each time, so this job can be run again.
      - name: Commit the record, and tag that commit
        run: |
          gh auth setup-git
          git config user.name 'github-actions[bot]'
          git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
          date=$(git log -1 --format=%cI)
          git add .github/action/release.txt
          GIT_COMMITTER_DATE=$date git commit --date "$date" --message "Record the release $TAG"
          git push origin "HEAD:refs/tags/$TAG"
      - run: gh release create "$TAG" --verify-tag --generate-notes dist/* .github/action/release.txt

  major:
    name: Move the major version's tag
    needs: [record, publish]
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      contents: write # For the tag.
    env:
      # The workflow's own token may not push a tag whose workflow files differ from the default branch's.
      GH_TOKEN: ${{ secrets.RELEASE_TOKEN || github.token }}
      TAG: ${{ needs.record.outputs.tag }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: refs/tags/${{ needs.record.outputs.tag }}
          persist-credentials: false
      - name: The Action can download what was published
        if: ${{ !github.event.repository.private }}
        uses: ./ # zizmor: ignore[self-repository] The checkout is what is tested.
        with:
          download-url: ${{ github.server_url }}/${{ github.repository }}/releases/download
          paths: testdata/demo
          fail-on: never
      - run: |
          gh auth setup-git
          git push --force origin "HEAD:refs/tags/${TAG%%.*}"

  pypi:
    name: Publish the wheels to PyPI
    if: vars.PUBLISH_TO_PYPI == 'true'
    needs: publish
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write # For PyPI's trusted publishing.
    steps:
      - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
        with:
          enable-cache: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: dist-*
          merge-multiple: true
          path: dist
      - run: uv publish --trusted-publishing always dist/*.whl
