# The opencl back end's tests, on the machine's default device and under Oclgrind.

# Sanitized and plain builds share their programs, and PoCL's, through one cache.
set(environment ULNA_PLUGIN_PATH=${PROJECT_BINARY_DIR}/ulna-plugins
                XDG_CACHE_HOME=${PROJECT_SOURCE_DIR}/build/cache
                POCL_WORK_GROUP_SPECIALIZATION=0
                LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/leaks.txt)

foreach(name test_opencl_kernels)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE test_support)
  add_dependencies(${name} ulna_opencl)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}")
endforeach()
