# A toolchain file for Linux on Arm. Everything in it can be overridden:
#
#   cmake -S . -B build-board --toolchain cmake/arm-linux.cmake -DULNA_TRIPLE=aarch64-linux-gnu \
#         -DCMAKE_SYSROOT=/path/to/the/boards/root
set(ULNA_TRIPLE aarch64-linux-gnu CACHE STRING "The compiler's prefix, such as arm-linux-gnueabihf")
set(ULNA_LIBRARIES "${CMAKE_SYSROOT}" CACHE PATH "The root that holds stb, cJSON and cmocka")
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ULNA_TRIPLE ULNA_LIBRARIES)

set(CMAKE_SYSTEM_NAME Linux)
string(REGEX MATCH "^[^-]+" CMAKE_SYSTEM_PROCESSOR ${ULNA_TRIPLE})
if(NOT CMAKE_C_COMPILER)
  set(CMAKE_C_COMPILER ${ULNA_TRIPLE}-gcc)
endif()
set(CMAKE_C_COMPILER_TARGET ${ULNA_TRIPLE}) # for Clang

# pkg-config must not answer with the libraries of the machine that builds.
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${ULNA_LIBRARIES})
set(ENV{PKG_CONFIG_LIBDIR}
    ${ULNA_LIBRARIES}/usr/lib/${ULNA_TRIPLE}/pkgconfig:${ULNA_LIBRARIES}/usr/lib/pkgconfig)

# With qemu, ctest can run the tests. The variable QEMU_CPU names the core that it plays.
find_program(ULNA_QEMU qemu-${CMAKE_SYSTEM_PROCESSOR})
if(ULNA_QEMU AND CMAKE_SYSROOT)
  set(CMAKE_CROSSCOMPILING_EMULATOR ${ULNA_QEMU} -L ${CMAKE_SYSROOT} CACHE STRING "")
elseif(ULNA_QEMU)
  set(CMAKE_CROSSCOMPILING_EMULATOR ${ULNA_QEMU} -L /usr/${ULNA_TRIPLE} CACHE STRING "")
endif()
