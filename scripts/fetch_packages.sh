#!/bin/sh
# Unpacks another architecture's packages, with those that they depend on if RELEASE is given. They
# come from this system's own apt sources, and nothing outside FOLDER changes.
#
# usage: [RELEASE=trixie] fetch_packages.sh arm64|armhf FOLDER PACKAGE...
set -eu

architecture=$1
folder=$2
shift 2

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/lists/partial" "$work/archives/partial" "$(dirname "$folder")"
: >"$work/status"

apt="apt-get -qq -oAPT::Architecture=$architecture -oAPT::Architectures=$architecture
     -oAPT::Sandbox::User=$(id -un) -oDebug::NoLocking=1 -oDir::State::Lists=$work/lists
     -oDir::State::Status=$work/status -oDir::Cache=$work"
fetch=download
if [ -n "${RELEASE:-}" ]; then
    # shellcheck disable=SC2016
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)
    echo "deb $mirror $RELEASE main" >"$work/sources.list"
    apt="$apt -oDir::Etc::SourceList=$work/sources.list -oDir::Etc::SourceParts=-"
    fetch="install --download-only --no-install-recommends"
fi

# One source without that architecture should not hide the others.
$apt update 2>"$work/log" || true
# shellcheck disable=SC2086
if ! (cd "$work/archives" && $apt $fetch "$@"); then
    cat "$work/log" >&2
    echo "$0: apt's sources lack $architecture packages; docs/arm.md says how to bring your own" >&2
    exit 1
fi
for package in "$work"/archives/*.deb; do
    dpkg-deb --extract "$package" "$work/root"
done
mv "$work/root" "$folder"
