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
  add_test(NAME ${name} COMMAND ${name})
endforeach()
# So that ctest's summary names the instruction sets that this machine could not test.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
  foreach(isa avx2 avxvnni avx512 avx512vnni avx512bf16 amx)
    add_test(NAME test_cpu_on_${isa} COMMAND test_cpu_instruction_sets ${isa})
    set_tests_properties(test_cpu_on_${isa} PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED")
  endforeach()
endif()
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
