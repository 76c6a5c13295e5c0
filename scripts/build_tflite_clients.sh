#!/bin/sh
# Builds the programs of tests/clients against the TFLite of Debian's unstable release, which is the
# only packaged one with the opaque C API, the headers and the source of the NNAPI delegate. It comes
# from this system's own apt mirror, and nothing outside FOLDER changes.
#
# usage: build_tflite_clients.sh FOLDER
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "$1"
cd "$1"
archive=tensorflow_2.14.1+dfsg.orig.tar.xz
checksum=9dfff0627def4e999f66a80d0fb57fd0651d12d525dcd67d6c24f1e9bca72b93

[ -d sid ] || RELEASE=sid "$root/scripts/fetch_packages.sh" "$(dpkg --print-architecture)" \
    "$PWD/sid" libtensorflow-lite-dev libflatbuffers-dev libfp16-dev libeigen3-dev libfarmhash-dev
headers=$PWD/sid/usr/include
libraries=$PWD/sid/usr/lib/$("${CC:-cc}" -print-multiarch)

if [ ! -d src/tensorflow ]; then
    # shellcheck disable=SC2016
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)
    /usr/lib/apt/apt-helper -oAPT::Sandbox::User="$(id -un)" download-file \
        "${mirror%/}/pool/main/t/tensorflow/$archive" "$PWD/$archive" "SHA256:$checksum"
    mkdir -p src
    tar -xf $archive -C src --strip-components=1 --wildcards '*/tensorflow/lite/*'
fi
# The source's own reader of the schema is for another release of FlatBuffers.
cp "$headers/tensorflow/lite/schema/schema_generated.h" src/tensorflow/lite/schema/
mkdir -p src/third_party objects
ln -sfn "$headers/eigen3" src/third_party/eigen3

cxx="${CXX:-c++} -std=c++17 -w -fPIC -ffunction-sections -Isrc -I$headers -I$headers/eigen3"
for name in delegates/nnapi/nnapi_delegate delegates/nnapi/quant_lstm_sup delegates/serialization \
    delegates/utils nnapi/nnapi_implementation nnapi/nnapi_util core/c/common util array \
    minimal_logging minimal_logging_default kernels/kernel_util kernels/internal/quantization_util \
    kernels/internal/utils/sparsity_format_converter; do
    [ -f "objects/${name##*/}.o" ] || echo "src/tensorflow/lite/$name.cc -o objects/${name##*/}.o"
done | xargs -r -L 1 -P "${JOBS:-2}" sh -c "$cxx -c \"\$@\"" compile

echo '{ global: tflite_plugin_*; local: *; };' >exports
$cxx -shared "$root/tests/clients/nnapi_client.cc" objects/*.o "$libraries/libfarmhash.a" \
    -Wl,--gc-sections,--version-script=exports -o libnnapi_client.so
$cxx -fsyntax-only -I"$root/integrations" "$root/tests/clients/layouts.cc"
"${CC:-cc}" -Isrc "$root/tests/clients/opaque_host.c" -L"$libraries" -l:libtensorflow-lite.so -nodefaultlibs \
    "$("${CC:-cc}" -print-file-name=libc.so)" -Wl,--allow-shlib-undefined -o opaque_host
