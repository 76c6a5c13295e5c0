# The opencl back end is a plug-in, so that libulna needs no OpenCL.

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
file(GLOB kernels CONFIGURE_DEPENDS kernels/*.cl)
add_custom_command(OUTPUT sources.c
                   COMMAND ${CMAKE_COMMAND} -DOUTPUT=sources.c "-DSOURCES=${kernels}"
                           -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
                   DEPENDS ${kernels} embed.cmake VERBATIM)

add_library(ulna_opencl MODULE ${sources} sources.c)
target_include_directories(ulna_opencl PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(ulna_opencl PRIVATE ${ULNA_WARNINGS})
target_compile_definitions(ulna_opencl PRIVATE CL_TARGET_OPENCL_VERSION=120)
# It takes a hidden copy of the few pure functions, on shapes and elements, that it shares with the
# reference kernels. So it needs no symbol of the library that loads it.
target_link_libraries(ulna_opencl PRIVATE ulna_static OpenCL::OpenCL m Threads::Threads)
# It is never unloaded, since it must remember that the driver has been used: see driver/forks.h.
target_link_options(ulna_opencl PRIVATE LINKER:--gc-sections,--exclude-libs,ALL,-z,nodelete)
set_target_properties(ulna_opencl PROPERTIES OUTPUT_NAME opencl PREFIX ""
                      C_VISIBILITY_PRESET hidden
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/ulna-plugins)

add_dependencies(products ulna_opencl)
install(TARGETS ulna_opencl DESTINATION ${CMAKE_INSTALL_LIBDIR}/ulna-plugins)
