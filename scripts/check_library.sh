#!/bin/sh
# Checks that the library exports only ulna_ symbols, and needs only the C library.
#
# usage: check_library.sh build/libulna.so
set -eu

symbols=$(nm --dynamic --defined-only "$1")
dynamic=$(readelf --dynamic "$1")
strays=$(echo "$symbols" | awk '$3 !~ /^ulna_/ { print $3 }')
needs=$(echo "$dynamic" | awk '/NEEDED/ && !/\[(libc|libdl|libm|libpthread|ld-linux[^.]*)\.so/ { print $NF }')

[ -z "$strays" ] || echo "$1 exports symbols that do not begin with ulna_: $strays" >&2
[ -z "$needs" ] || echo "$1 needs more than libc, libm and pthreads: $needs" >&2
[ -z "$strays$needs" ]
