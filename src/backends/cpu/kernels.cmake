# Builds what kernel_list.cmake names, and writes the same list for C as kernel_list.inc.

set(kernels ${CMAKE_CURRENT_LIST_DIR}/kernels)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
  set(ULNA_ARCHITECTURE x86_64)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm)" AND CMAKE_SIZEOF_VOID_P EQUAL 8)
  set(ULNA_ARCHITECTURE aarch64)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm)")
  set(ULNA_ARCHITECTURE arm)
else()
  set(ULNA_ARCHITECTURE other)
endif()

# ulna_vector_kernels(OPERATION...)
#
# Names the operations whose source, kernels/OPERATION.c, is built for every vector header. They
# take their types as arguments, so a variant is called ulna_OPERATION_ISA.
macro(ulna_vector_kernels)
  set(vector_operations ${ARGN})
endmacro()

# ulna_isa(NAME HEADER FILE LANES COUNT REGISTERS COUNT [NEEDS FEATURE...] [FLAGS FLAG...])
# ulna_isa(NAME EXTENDS OTHER [NEEDS FEATURE...] [FLAGS FLAG...])
#
# Declares an instruction set. It has a header in kernels/vector/, for vector registers of so many
# 32-bit lanes, or else it adds instructions to a set that has one. Features are those of
# base/os/processor.h, in lower case.
function(ulna_isa isa)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "HEADER;LANES;REGISTERS;EXTENDS" "NEEDS;FLAGS")
  if(arg_EXTENDS)
    set(base ${${arg_EXTENDS}_base})
    set(needs ${${arg_EXTENDS}_needs} ${arg_NEEDS})
    set(flags ${${arg_EXTENDS}_flags} ${arg_FLAGS})
  else()
    set(base ${isa})
    set(needs ${arg_NEEDS})
    set(flags ${arg_FLAGS} -DLANES=${arg_LANES} -DREGISTERS=${arg_REGISTERS}
              "-DULNA_VECTOR_HEADER=\"backends/cpu/kernels/vector/${arg_HEADER}\"")
  endif()
  foreach(fact base needs flags)
    set(${isa}_${fact} ${${fact}})
    set(${isa}_${fact} ${${fact}} PARENT_SCOPE)
  endforeach()
  ulna_feature_mask(mask ${needs})
  set_property(GLOBAL APPEND_STRING PROPERTY ulna_isa_rows " \\\n    X(${isa}, ${base}, ${mask})")

  if(NOT arg_EXTENDS)
    list(TRANSFORM vector_operations APPEND .c OUTPUT_VARIABLE sources)
    foreach(operation ${vector_operations})
      ulna_list_kernel(${operation}_${isa} ${operation} ${operation} "" "" ${isa} ${needs})
    endforeach()
    ulna_build_kernels(${isa} ${isa} ${isa} "${sources}" ${flags})
  endif()
endfunction()

# ulna_kernel(OPERATION TYPE TILE ISA [TILE FILE] [SOURCES FILE...] [NEEDS FEATURE...]
#             [FLAGS FLAG...])
#
# Declares the variant ulna_OPERATION_TYPE_TILE_ISA. A GEMM's tile is MRxNR, rows by columns, and a
# depthwise kernel's is a number of channels and a "c". The source is kernels/OPERATION/TYPE.c if
# there is one, and else kernels/OPERATION/OPERATION.c. TILE names the header that has the
# inner loop, in OPERATION/tiles/ if there is such a folder and else in gemm/tiles/. NEEDS and FLAGS add to those of the set.
function(ulna_kernel operation type tile isa)
  cmake_parse_arguments(PARSE_ARGV 4 arg "" "TILE" "SOURCES;NEEDS;FLAGS")
  if(NOT arg_SOURCES AND EXISTS ${kernels}/${operation}/${type}.c)
    set(arg_SOURCES ${operation}/${type}.c)
  elseif(NOT arg_SOURCES)
    set(arg_SOURCES ${operation}/${operation}.c)
  endif()
  string(TOUPPER ${type} upper)
  set(flags ${${isa}_flags} ${arg_FLAGS} -DULNA_FOR_${upper})
  if(tile MATCHES "^([0-9]+)x([0-9]+)$")
    list(APPEND flags -DULNA_MR=${CMAKE_MATCH_1} -DULNA_NR=${CMAKE_MATCH_2})
  elseif(tile MATCHES "^([0-9]+)c$")
    list(APPEND flags -DULNA_CHANNEL_TILE=${CMAKE_MATCH_1})
  endif()
  if(arg_TILE)
    set(tiles ${operation}/tiles)
    if(NOT EXISTS ${kernels}/${tiles})
      set(tiles gemm/tiles)
    endif()
    list(APPEND flags "-DULNA_TILE_HEADER=\"backends/cpu/kernels/${tiles}/${arg_TILE}\"")
  endif()
  set(variant ${type}_${tile}_${isa})
  ulna_build_kernels(${operation}_${variant} ${variant} ${isa} "${arg_SOURCES}" ${flags})
  ulna_list_kernel(${operation}_${variant} ${operation} "${operation}[ULNA_GEMM_${upper}]" ${type}
                   ${tile} ${isa} ${${isa}_needs} ${arg_NEEDS})
endfunction()

# ulna_f16_kernels(ISA OPERATION...)
#
# Builds some of the vector kernels again, to compute in f16, as ulna_OPERATION_f16_ISA. The source
# is kernels/f16/OPERATION.c if there is one.
function(ulna_f16_kernels isa)
  set(sources "")
  foreach(operation ${ARGN})
    if(EXISTS ${kernels}/f16/${operation}.c)
      list(APPEND sources f16/${operation}.c)
    else()
      list(APPEND sources ${operation}.c)
    endif()
    ulna_list_kernel(${operation}_f16_${isa} ${operation} f16.${operation} f16 "" ${isa}
                     ${${isa}_needs})
  endforeach()
  ulna_build_kernels(f16_${isa} f16_${isa} ${isa} "${sources}" ${${isa}_flags} -DULNA_FOR_F16)
endfunction()

# Can the compiler build SME2's intrinsics, and has its run-time library what they call?
function(ulna_check_sme2 result flags)
  include(CheckCSourceCompiles)
  set(CMAKE_REQUIRED_FLAGS ${flags})
  check_c_source_compiles([[
    #include <arm_sme.h>
    __arm_locally_streaming __arm_new("za") int main(void) {
        svzero_za();
        return (int)svcntp_c8(svptrue_c8(), 2);
    }]] ${result})
endfunction()

# The C expression for a set of features.
function(ulna_feature_mask result)
  set(mask 0)
  foreach(feature ${ARGN})
    string(TOUPPER " | ULNA_FEATURE_${feature}" term)
    string(APPEND mask "${term}")
  endforeach()
  string(REPLACE "0 | " "" mask "${mask}")
  set(${result} ${mask} PARENT_SCOPE)
endfunction()

# Records a variant for C and for ctest. The features that it needs follow the named arguments.
function(ulna_list_kernel name operation slot type tile isa)
  ulna_feature_mask(mask ${ARGN})
  set(row "X(ulna_${name}, ${operation}, ${slot}, \"${type}\", \"${tile}\", ${isa}, ${mask})")
  set_property(GLOBAL APPEND_STRING PROPERTY ulna_kernel_rows " \\\n    ${row}")
  set_property(GLOBAL APPEND PROPERTY ulna_kernel_names ulna_${name})
endfunction()

# Compiles sources with the flags that follow the named arguments.
function(ulna_build_kernels target variant isa sources)
  set(flags ${ARGN})
  if(ULNA_SIMULATE_X86 AND NOT isa MATCHES "^(portable|avx2)$")
    set(include "SHELL:-include ${PROJECT_SOURCE_DIR}/tests/c/simulated")
    list(FILTER flags EXCLUDE REGEX "^-m")
    list(APPEND flags -mavx2 -mfma -mf16c -O1 "${include}_x86.h")
    if(isa STREQUAL amx)
      list(APPEND flags "${include}_amx.h")
    endif()
  endif()
  list(TRANSFORM sources PREPEND ${kernels}/)
  ulna_add_objects(ulna_${target} ${sources})
  target_compile_definitions(ulna_${target} PRIVATE ULNA_VARIANT=${variant})
  target_compile_options(ulna_${target} PRIVATE ${flags} -ffp-contract=fast -Wno-psabi
                         $<$<CONFIG:MinSizeRel>:-O2 -falign-jumps=1 -falign-functions=1>)
endfunction()

include(${CMAKE_CURRENT_LIST_DIR}/kernel_list.cmake)

get_property(isa_rows GLOBAL PROPERTY ulna_isa_rows)
get_property(kernel_rows GLOBAL PROPERTY ulna_kernel_rows)
configure_file(${CMAKE_CURRENT_LIST_DIR}/kernel_list.inc.in generated/kernel_list.inc @ONLY)
set(readers ${CMAKE_CURRENT_LIST_DIR}/kernel_list.c ${CMAKE_CURRENT_LIST_DIR}/kernel_set.c)
set_property(SOURCE ${readers} PROPERTY INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/generated)
if(ULNA_SIMULATE_X86)
  set_property(SOURCE ${readers} PROPERTY COMPILE_DEFINITIONS ULNA_SIMULATE_X86)
endif()
