# What differs when pip builds a wheel.

# The prefix is a temporary folder, in which nothing may be looked for later.
set(ULNA_PLUGIN_FOLDER /usr/local/lib/ulna-plugins)

# pip installs no system packages. Where Debian's tools are at hand, those that the program needs
# are unpacked into the build folder instead.
find_package(PkgConfig REQUIRED)
pkg_check_modules(PROGRAM_LIBRARIES QUIET stb libcjson)
find_program(DPKG dpkg)
if(NOT PROGRAM_LIBRARIES_FOUND AND DPKG)
  set(ULNA_UNPACKED ${PROJECT_BINARY_DIR}/libraries)
  execute_process(COMMAND ${DPKG} --print-architecture OUTPUT_VARIABLE architecture
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  execute_process(COMMAND ${PROJECT_SOURCE_DIR}/scripts/fetch_packages.sh ${architecture}
                          ${ULNA_UNPACKED} libcjson1 libcjson-dev libstb0 libstb-dev)
  set(ENV{PKG_CONFIG_SYSROOT_DIR} ${ULNA_UNPACKED})
  set(ENV{PKG_CONFIG_PATH} ${ULNA_UNPACKED}/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/pkgconfig)
endif()
