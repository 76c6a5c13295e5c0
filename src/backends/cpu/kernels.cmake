# Kernels are compiled once for each instruction set, and chosen at run time.

set(kernels ${CMAKE_CURRENT_LIST_DIR}/kernels)
file(GLOB vector_kernels CONFIGURE_DEPENDS ${kernels}/*.c)

function(ulna_add_kernels variant sources)
  ulna_add_objects(ulna_${variant} ${sources})
  target_compile_definitions(ulna_${variant} PRIVATE ULNA_VARIANT=${variant})
  target_compile_options(ulna_${variant} PRIVATE ${ARGN} -ffp-contract=fast -Wno-psabi)
endfunction()

ulna_add_kernels(portable "${vector_kernels}" -DULNA_PORTABLE)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
  set(avx2 -mavx2 -mfma -mf16c -mtune=haswell)
  set(avx512 -mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma -mf16c -mtune=skylake-avx512)
  ulna_add_kernels(avx2 "${vector_kernels}" ${avx2})
  ulna_add_kernels(avx512 "${vector_kernels}" ${avx512})
endif()
