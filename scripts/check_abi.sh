#!/bin/sh
# Compares the public ABI with the committed baseline, or writes that anew.
#
# abidiff reads a probe, which has a variable for each function that the library exports and for
# each type and loose constant of the headers. So it also sees the structs that travel as `void *`,
# and nothing that is private.
#
# usage: check_abi.sh build/libulna.so [--accept]
set -eu

baseline=tests/abi/baseline.xml
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
headers=$(find include -name '*.h' | LC_ALL=C sort)

# shellcheck disable=SC2086
{
    printf '#include <%s>\n' $headers | sed 's|<include/|<|'
    nm --dynamic --defined-only "$1" | awk '{ print "__typeof__(&" $3 ") abi_" $3 ";" }'
    echo '__typeof__(&ulna_plugin_entry) abi_ulna_plugin_entry;'
    awk '/^(struct ulna_[a-z_0-9]* \{|\} ulna_[a-z_0-9]*;)/ {
             sub(";", "", $2); print $2 " *abi_type_" $2 ";"
         }
         /^enum \{/ { is_loose = 1 }
         /^\}/ { is_loose = 0 }
         is_loose && $1 ~ /^ULNA_/ && $2 == "=" { print "char abi_" $1 "[" $1 " + 2];" }' $headers
} >"$work/probe.c"
(cd "$work" && ${CC:-cc} -g -shared -fPIC -I"$OLDPWD/include" probe.c -o probe.so)
abidw --no-architecture --no-corpus-path --no-comp-dir-path --no-show-locs --no-elf-needed \
    --no-parameter-names --type-id-style hash --out-file "$work/abi.xml" "$work/probe.so"

if [ "${2:-}" = --accept ]; then
    cp "$work/abi.xml" $baseline
elif ! abidiff --harmless $baseline "$work/abi.xml"; then
    echo "The ABI has changed. If it has only grown, run 'make abi'." >&2
    exit 1
fi
