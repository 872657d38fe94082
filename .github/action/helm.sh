#!/usr/bin/env bash
# Sets the output `command` to a helm of the version that the input asks for: the runner's own if that fits, else a
# release. It leaves PATH alone, so later steps keep the helm that they had.
set -euo pipefail

fail() {
  echo "::error title=patchlint::$1"
  exit 2
}

sha256() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
}

download() {
  curl --fail --silent --location --retry 2 --connect-timeout 10 --max-time 120 --output "$2" --url "$1" ||
    fail "cannot download $1"
}

[[ $INPUT_ENABLE_HELM =~ ^(true|True|TRUE)$ && -z $INPUT_PUBLISH ]] || exit 0

wanted=${INPUT_HELM_VERSION#v}
case $wanted in
  3) version=3.19.5 ;;
  4) version=4.2.4 ;;
  *) version=$wanted ;;
esac
[[ $version =~ ^[34]\.[0-9]+\.[0-9]+$ ]] || fail "the input 'helm-version' must be 3, 4, or a version such as 3.19.5"

if [[ $(helm version --short 2>/dev/null) =~ ^v"$wanted"([.+]|$) ]]; then
  echo "command=helm" >>"$GITHUB_OUTPUT"
  exit 0
fi

program=helm
case $RUNNER_OS in
  macOS) system=darwin ;;
  Windows) system=windows program=helm.exe ;;
  *) system=linux ;;
esac
case $RUNNER_ARCH in
  X64) platform=$system-amd64 ;;
  ARM64) platform=$system-arm64 ;;
  *) fail "the input 'helm-version' needs an x86-64 or arm64 runner" ;;
esac

name=helm-v$version-$platform.tar.gz
folder=$(mktemp -d "$RUNNER_TEMP/patchlint-helm.XXXXXX")
download "${INPUT_HELM_DOWNLOAD_URL%/}/$name" "$folder/$name"
download "${INPUT_HELM_DOWNLOAD_URL%/}/$name.sha256sum" "$folder/$name.sha256sum"
[[ $(sha256 <"$folder/$name") == "$(cut -d ' ' -f 1 <"$folder/$name.sha256sum")" ]] ||
  fail "$name does not match its checksum"
(cd "$folder" && tar -xzf "$name" "$platform/$program")
echo "command=$folder/$platform/$program" >>"$GITHUB_OUTPUT"
