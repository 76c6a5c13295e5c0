#!/bin/sh
# Runs clang-tidy on C files, once for each way in which the build compiles them. Files that this
# machine's build leaves out, such as another architecture's kernels, are skipped.
#
# usage: tidy.sh BUILD_FOLDER JOBS FILE...
set -eu

build=$1
jobs=$2
shift 2

for file in "$@"; do
    if grep -qF "/$file\"" "$build/compile_commands.json"; then
        echo "$file"
    fi
done | xargs -r -P "$jobs" -n 1 clang-tidy -p "$build" --quiet \
    --extra-arg=-fno-caret-diagnostics --extra-arg=-Wno-unknown-warning-option \
    --extra-arg=-Wno-ignored-optimization-argument
