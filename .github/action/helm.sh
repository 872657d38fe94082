#!/usr/bin/env bash
# Sets the output `command` to a helm of the version that the input asks for: the runner's own if that fits, else a
# release. It leaves PATH alone, so later steps keep the helm that they had.
set -euo pipefail
source "$GITHUB_ACTION_PATH/.github/action/common.sh"

# The step that runs patchlint reports this, so that it replaces the last comment too.
give_up() {
  echo "failure=$1" >>"$GITHUB_OUTPUT"
  exit 0
}

[[ -z $INPUT_PUBLISH ]] || exit 0
is_on "$INPUT_ENABLE_HELM" || exit 0
[[ -z $INPUT_HELM_COMMAND ]] || give_up "give the input 'helm-version' or 'helm-command', not both"

wanted=${INPUT_HELM_VERSION#v}
case $wanted in
  3) version=3.19.5 ;;
  4) version=4.2.4 ;;
  *) version=$wanted ;;
esac
[[ $version =~ ^[34]\.[0-9]+\.[0-9]+$ ]] || give_up "the input 'helm-version' must be 3, 4, or a version such as 3.19.5"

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
  *) give_up "the input 'helm-version' needs an x86-64 or arm64 runner" ;;
esac

name=helm-v$version-$platform.tar.gz
folder=$(mktemp -d "$RUNNER_TEMP/patchlint-helm.XXXXXX")
for file in "$name" "$name.sha256sum"; do
  download "${INPUT_HELM_DOWNLOAD_URL%/}/$file" "$folder/$file" ||
    give_up "cannot download $file from the input 'helm-download-url'"
done
[[ $(sha256 <"$folder/$name") == "$(cut -d ' ' -f 1 <"$folder/$name.sha256sum")" ]] ||
  give_up "$name does not match its checksum"
(cd "$folder" && tar -xzf "$name" "$platform/$program") || give_up "$name has no $platform/$program"
echo "command=$folder/$platform/$program" >>"$GITHUB_OUTPUT"
