find_package(PkgConfig REQUIRED)
pkg_check_modules(STB REQUIRED IMPORTED_TARGET stb)
pkg_check_modules(CJSON REQUIRED IMPORTED_TARGET libcjson)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_executable(ulna_cli ${sources})
target_include_directories(ulna_cli PRIVATE .)
target_compile_options(ulna_cli PRIVATE ${ULNA_WARNINGS})
target_link_libraries(ulna_cli PRIVATE ulna_static PkgConfig::STB PkgConfig::CJSON m)
set_target_properties(ulna_cli PROPERTIES OUTPUT_NAME ulna
                                          RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
