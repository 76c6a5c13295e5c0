#!/bin/sh
# Installs the system packages that are missing: with apt-get where there is one, and else by
# naming them.
#
# usage: install_packages.sh PURPOSE...    where each is one of the cases below
set -eu

missing=""

# need PACKAGE COMMAND...: the package is missing if the command fails.
need() {
    package=$1
    shift
    "$@" >/dev/null 2>&1 || missing="$missing $package"
}

for purpose in "$@"; do
    case $purpose in
    build)
        need build-essential command -v "${CC:-cc}"
        need make command -v make
        need cmake command -v cmake
        need pkg-config command -v pkg-config
        need libstb-dev pkg-config --exists stb
        need libcjson-dev pkg-config --exists libcjson
        need ocl-icd-opencl-dev pkg-config --exists OpenCL
        ;;
    test)
        need libcmocka-dev pkg-config --exists cmocka
        need g++ command -v "${CXX:-c++}"
        need graphviz command -v dot
        need pocl-opencl-icd test -e /etc/OpenCL/vendors/pocl.icd
        need oclgrind command -v oclgrind
        "$0" python
        # The .deb is tested only where Debian's tools are native.
        ! command -v dpkg >/dev/null || "$0" deb
        ;;
    packages)
        need chromium command -v chromium
        need libarmnntfliteparser-dev test -d /usr/include/armnnTfLiteParser
        need libarmnn-cpuref-backend22 sh -c 'ls /usr/lib/*/armnn*/Arm_CpuRef_backend.so*'
        "$0" test
        ;;
    fuzz)
        need clang command -v clang
        need libclang-rt-dev test -d "$(clang -print-runtime-dir 2>/dev/null)"
        ;;
    simde)
        need libsimde-dev test -e /usr/include/simde/x86/avx512.h
        ;;
    aarch64)
        need gcc-aarch64-linux-gnu command -v aarch64-linux-gnu-gcc
        need libc6-dev-arm64-cross test -e /usr/aarch64-linux-gnu/include/stdio.h
        need qemu-user command -v qemu-aarch64
        ;;
    sme2)
        need clang-22 command -v clang-22
        need lld-22 command -v ld.lld-22
        "$0" aarch64
        ;;
    simulation)
        need llvm-22 command -v llvm-mca-22
        need g++-aarch64-linux-gnu command -v aarch64-linux-gnu-g++
        ;;
    armhf)
        need gcc-arm-linux-gnueabihf command -v arm-linux-gnueabihf-gcc
        need libc6-dev-armhf-cross test -e /usr/arm-linux-gnueabihf/include/stdio.h
        need qemu-user command -v qemu-arm
        ;;
    deb)
        need dpkg-dev command -v dpkg-shlibdeps
        need file command -v file
        ;;
    python)
        need python3-venv python3 -c "import ensurepip, venv"
        need python3-dev python3 -c "import sysconfig; open(sysconfig.get_path('include') + '/Python.h')"
        ;;
    lint)
        need clang-format command -v clang-format
        need clang-tidy command -v clang-tidy
        need shellcheck command -v shellcheck
        need abigail-tools command -v abidiff
        ;;
    *)
        echo "$0: unknown purpose '$purpose'" >&2
        exit 2
        ;;
    esac
done
[ -n "$missing" ] || exit 0

as_root=""
[ "$(id -u)" = 0 ] || as_root=sudo
if ! command -v apt-get >/dev/null || ! command -v "${as_root:-apt-get}" >/dev/null; then
    echo "Please install these packages (the names are Debian's):$missing" >&2
    exit 1
fi

echo "Installing$missing"
# One unreachable source should not hide the others.
$as_root apt-get update -qq || true
# shellcheck disable=SC2086
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $missing
