# Each file is one program, linked with the shared library as a user's would be.
file(GLOB examples CONFIGURE_DEPENDS *.c)
foreach(source ${examples})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_compile_options(${name} PRIVATE ${ULNA_WARNINGS})
  target_link_libraries(${name} PRIVATE ulna m)
endforeach()

add_subdirectory(plugin)
target_compile_options(toy PRIVATE ${ULNA_WARNINGS})
