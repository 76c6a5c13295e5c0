# The opencl back end's tests, on the machine's default device and under Oclgrind.

find_package(OpenCL REQUIRED)
add_executable(test_opencl_kernels test_opencl_kernels.c)
add_executable(test_opencl_decoders test_opencl_decoders.c)
add_executable(test_opencl_indexing test_opencl_indexing.c)
add_executable(test_opencl_driver test_opencl_driver.c mock_driver.c)
target_compile_definitions(test_opencl_driver PRIVATE CL_TARGET_OPENCL_VERSION=120)
target_link_libraries(test_opencl_driver PRIVATE OpenCL::OpenCL)
set_target_properties(test_opencl_driver PROPERTIES ENABLE_EXPORTS ON)

set(kernel_tests kernels decoders indexing)
set(names test_opencl_kernels test_opencl_decoders test_opencl_indexing test_opencl_driver)
foreach(name ${names})
  target_link_libraries(${name} PRIVATE test_support)
  add_dependencies(${name} ulna_opencl)
endforeach()
add_test(NAME test_opencl_kernels COMMAND test_opencl_kernels)
add_test(NAME test_opencl_driver COMMAND test_opencl_driver)
# Tests of every form of something have many programs, which Oclgrind builds far sooner than PoCL.
add_test(NAME test_opencl_decoders COMMAND test_opencl_decoders * every_*)
add_test(NAME test_opencl_indexing COMMAND test_opencl_indexing * every_*)

list(APPEND names test_opencl_extreme_numbers)
add_test(NAME test_opencl_extreme_numbers
         COMMAND ${CMAKE_COMMAND} -E env ULNA_TEST_BACKENDS=opencl,reference
                 $<TARGET_FILE:test_cpu_extremes>)

list(APPEND names test_opencl_epilogues)
add_test(NAME test_opencl_epilogues
         COMMAND ${CMAKE_COMMAND} -E env ULNA_TEST_BACKENDS=opencl $<TARGET_FILE:test_epilogues>)

# Each new graph has programs to compile, so the 50 are in two halves that can run side by side.
foreach(seed 1 26)
  list(APPEND names test_opencl_random_graphs_from_${seed})
  add_test(NAME test_opencl_random_graphs_from_${seed}
           COMMAND ${CMAKE_COMMAND} -E env ULNA_TEST_BACKENDS=opencl,reference ULNA_TEST_GRAPHS=25
                   ULNA_TEST_SEED=${seed} ULNA_TEST_BEST_ISA=1 $<TARGET_FILE:test_random_graphs>)
endforeach()

# Oclgrind and the sanitizers each want to be loaded first.
if(NOT ULNA_SANITIZE)
  foreach(part ${kernel_tests})
    list(APPEND names test_opencl_${part}_oclgrind)
    add_test(NAME test_opencl_${part}_oclgrind
             COMMAND oclgrind --data-races --check-api --max-wgsize 256 --local-mem-size 32768
                     $<TARGET_FILE:test_opencl_${part}>)
    set_tests_properties(test_opencl_${part}_oclgrind PROPERTIES FAIL_REGULAR_EXPRESSION
                         "Invalid (read|write)|Unaligned|data race|divergence|Oclgrind - ")
  endforeach()
endif()

# All builds and the Python tests share one cache, so that PoCL compiles each program once.
set(environment ULNA_PLUGIN_PATH=${PROJECT_BINARY_DIR}/ulna-plugins
                XDG_CACHE_HOME=${PROJECT_SOURCE_DIR}/build/cache
                POCL_WORK_GROUP_SPECIALIZATION=0
                LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/leaks.txt)
set_tests_properties(${names} PROPERTIES ENVIRONMENT "${environment}")
