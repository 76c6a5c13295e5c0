add_executable(time_partition main.c recording.c schedule.c)
target_include_directories(time_partition PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(time_partition PRIVATE ${ULNA_WARNINGS})
target_link_libraries(time_partition PRIVATE ulna_static)
# The library's parallel loops go to recording.c, and not to the thread pool.
target_link_options(time_partition PRIVATE LINKER:--wrap=ulna_workers_run,--wrap=ulna_workers_run_on
                    LINKER:--wrap=ulna_workers_core_count,--wrap=ulna_workers_are_uneven)
set_target_properties(time_partition PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
