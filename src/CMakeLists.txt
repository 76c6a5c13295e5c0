find_package(Threads REQUIRED)

# Adds objects to both libraries.
function(ulna_add_objects name)
  add_library(${name} OBJECT ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/include
                                             ${PROJECT_SOURCE_DIR}/src)
  target_compile_options(${name} PRIVATE ${ULNA_WARNINGS} -fno-math-errno -ffunction-sections
                         $<$<CONFIG:MinSizeRel>:-fdata-sections -fno-asynchronous-unwind-tables>)
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
  target_sources(ulna PRIVATE $<TARGET_OBJECTS:${name}>)
  target_sources(ulna_static PRIVATE $<TARGET_OBJECTS:${name}>)
endfunction()

# All that a plug-in needs.
add_library(headers INTERFACE)
add_library(ulna::headers ALIAS headers)
target_include_directories(headers INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)

add_library(ulna SHARED)
add_library(ulna_static STATIC)
foreach(library ulna ulna_static)
  target_link_libraries(${library} INTERFACE headers)
  add_library(ulna::${library} ALIAS ${library})
  target_link_libraries(${library} PRIVATE m Threads::Threads ${CMAKE_DL_LIBS})
  set_target_properties(${library} PROPERTIES OUTPUT_NAME ulna
                                              LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                                              ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endforeach()
set_target_properties(ulna PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
target_link_options(ulna PRIVATE LINKER:--gc-sections)
if(CMAKE_BUILD_TYPE STREQUAL MinSizeRel)
  include(CheckLinkerFlag)
  check_linker_flag(C LINKER:--fatal-warnings,-z,pack-relative-relocs ULNA_PACKS_RELOCATIONS)
  target_link_options(ulna PRIVATE $<$<BOOL:${ULNA_PACKS_RELOCATIONS}>:LINKER:-z,pack-relative-relocs>)
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/backends/(cpu/kernels|opencl)/")

# Drops the sources under a folder unless the condition that follows holds.
macro(ulna_keep_folder folder)
  if(NOT (${ARGN}))
    list(FILTER sources EXCLUDE REGEX "/src/${folder}/")
  endif()
endmacro()
# Three formats share these lowerings.
ulna_keep_folder(formats/lowerings ULNA_WITH_TFLITE OR ULNA_WITH_GRAPHDEF OR ULNA_WITH_ARMNN)
ulna_keep_folder(formats/tflite ULNA_WITH_TFLITE)
ulna_keep_folder(formats/onnx ULNA_WITH_ONNX)
ulna_keep_folder(formats/graphdef ULNA_WITH_GRAPHDEF)
ulna_keep_folder(formats/armnn ULNA_WITH_ARMNN)
ulna_keep_folder(formats/gguf ULNA_WITH_GGUF)
ulna_keep_folder(formats/tosa ULNA_WITH_TOSA)
ulna_keep_folder(backends/tosa ULNA_WITH_TOSA)
ulna_keep_folder(backends/cpu ULNA_WITH_CPU)

ulna_add_objects(ulna_core ${sources})
file(GLOB api CONFIGURE_DEPENDS api/*.c)
foreach(part TFLITE ONNX GRAPHDEF ARMNN GGUF TOSA)
  set_property(SOURCE ${api} formats/tflite/flex.c APPEND
               PROPERTY COMPILE_DEFINITIONS ULNA_WITH_${part}=$<BOOL:${ULNA_WITH_${part}}>)
endforeach()
target_compile_definitions(ulna_core PRIVATE ULNA_WITH_CPU=$<BOOL:${ULNA_WITH_CPU}>)
if(NOT ULNA_PLUGIN_FOLDER)
  set(ULNA_PLUGIN_FOLDER ${CMAKE_INSTALL_FULL_LIBDIR}/ulna-plugins)
endif()
file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_property(SOURCE base/plugins.c APPEND PROPERTY COMPILE_DEFINITIONS
             ULNA_PLUGIN_FOLDER="${ULNA_PLUGIN_FOLDER}" ULNA_LIBRARIES_FROM_PROGRAMS="${libraries}")

if(ULNA_WITH_CPU)
  include(backends/cpu/kernels.cmake)
endif()
if(ULNA_WITH_OPENCL)
  find_package(OpenCL)
  if(OpenCL_FOUND)
    add_subdirectory(backends/opencl)
  endif()
endif()
