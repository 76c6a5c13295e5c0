# With ULNA_FUZZ each target is a libFuzzer program. Otherwise it is a test that replays the files
# in its folder of findings/.
function(ulna_add_fuzzer name)
  add_executable(fuzz_${name} fuzz_${name}.c ${ARGN})
  target_include_directories(fuzz_${name} PRIVATE ${PROJECT_SOURCE_DIR}/src
                                                  ${PROJECT_SOURCE_DIR}/cli)
  target_link_libraries(fuzz_${name} PRIVATE ulna_static m)
  if(ULNA_FUZZ)
    target_sources(fuzz_${name} PRIVATE mutator.c)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(fuzz_${name} PRIVATE replay.c)
    file(GLOB findings CONFIGURE_DEPENDS findings/${name}/*)
    add_test(NAME replay_${name} COMMAND fuzz_${name} ${findings})
  endif()
endfunction()

ulna_add_fuzzer(model)
set(npy files/npy.c files/budget.c files/draft.c files/file.c support/describe.c support/fail.c
        support/progress.c support/text.c support/timing.c support/value.c)
list(TRANSFORM npy PREPEND ${PROJECT_SOURCE_DIR}/cli/)
ulna_add_fuzzer(npy ${npy})

if(TARGET ulna_opencl)
  find_package(OpenCL REQUIRED)
  set(opencl ${PROJECT_SOURCE_DIR}/src/backends/opencl)
  ulna_add_fuzzer(caches ${opencl}/driver/cache.c ${opencl}/gemm/tiles.c
                  ${opencl}/gemm/direct_tiles.c ${opencl}/gemm/staged_tiles.c)
  target_compile_definitions(fuzz_caches PRIVATE CL_TARGET_OPENCL_VERSION=120
                             DEMO_MODEL="${PROJECT_SOURCE_DIR}/examples/demo/shapes.tflite")
  target_include_directories(fuzz_caches PRIVATE ${OpenCL_INCLUDE_DIRS})
  # Nothing that calls a driver is linked.
  target_compile_options(fuzz_caches PRIVATE -ffunction-sections)
  target_link_options(fuzz_caches PRIVATE LINKER:--gc-sections)
endif()
