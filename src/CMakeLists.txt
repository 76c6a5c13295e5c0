find_package(Threads REQUIRED)

# Adds objects to both libraries.
function(ulna_add_objects name)
  add_library(${name} OBJECT ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/include
                                             ${PROJECT_SOURCE_DIR}/src)
  target_compile_options(${name} PRIVATE ${ULNA_WARNINGS} -fno-math-errno -ffunction-sections)
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
  target_sources(ulna PRIVATE $<TARGET_OBJECTS:${name}>)
  target_sources(ulna_static PRIVATE $<TARGET_OBJECTS:${name}>)
endfunction()

add_library(ulna SHARED)
add_library(ulna_static STATIC)
foreach(library ulna ulna_static)
  target_include_directories(${library} INTERFACE ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(${library} PRIVATE m Threads::Threads)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME ulna
                                              LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                                              ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endforeach()
set_target_properties(ulna PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
target_link_options(ulna PRIVATE LINKER:--gc-sections)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/backends/cpu/kernels/")
ulna_add_objects(ulna_core ${sources})

include(backends/cpu/kernels.cmake)
