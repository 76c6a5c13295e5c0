find_package(PkgConfig REQUIRED)
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support CONFIGURE_DEPENDS support/*.c)
file(GLOB toy ${PROJECT_SOURCE_DIR}/examples/plugin/*.c)
add_library(test_support STATIC ${support} ${toy})
target_include_directories(test_support PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(test_support PUBLIC ulna_static PkgConfig::CMOCKA m)

# Each test_*.c is one program.
file(GLOB tests CONFIGURE_DEPENDS test_*.c)
foreach(source ${tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  if(NOT name STREQUAL test_cpu_kernels)
    add_test(NAME ${name} COMMAND ${name})
  endif()
endforeach()
# Each kernel variant is a test of its own, so that ctest's summary names those that were skipped.
get_property(kernels GLOBAL PROPERTY ulna_kernel_names)
foreach(kernel ${kernels})
  string(REPLACE ulna_ test_cpu_kernel_ name ${kernel})
  add_test(NAME ${name} COMMAND test_cpu_kernels ${kernel})
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED")
endforeach()
add_executable(bench_kernels ${PROJECT_SOURCE_DIR}/bench/kernels.c)
target_compile_options(bench_kernels PRIVATE ${ULNA_WARNINGS})
target_link_libraries(bench_kernels PRIVATE test_support)
target_compile_definitions(test_saving PRIVATE ULNA_TEST_CASES="${PROJECT_SOURCE_DIR}/tests/cases")
target_compile_definitions(test_support PUBLIC
                           DEMO_MODEL="${PROJECT_SOURCE_DIR}/examples/demo/shapes.tflite"
                           SMALL_MODELS="${PROJECT_SOURCE_DIR}/tests/fuzz/findings/model/sound.*")
set(wrap_allocations LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=posix_memalign
                     LINKER:--wrap=mmap64)
target_link_options(test_allocations PRIVATE ${wrap_allocations})
target_link_options(test_failures PRIVATE ${wrap_allocations} LINKER:--wrap=pthread_create)

if(TARGET ulna_tflite_delegate)
  add_subdirectory(tflite)
endif()
if(TARGET ulna_opencl)
  add_subdirectory(opencl)
endif()
