# Kernels are compiled once for each instruction set, and chosen at run time.

set(kernels ${CMAKE_CURRENT_LIST_DIR}/kernels)
file(GLOB vector_kernels CONFIGURE_DEPENDS ${kernels}/*.c)

function(ulna_add_kernels variant sources)
  ulna_add_objects(ulna_${variant} ${sources})
  target_compile_definitions(ulna_${variant} PRIVATE ULNA_VARIANT=${variant})
  target_compile_options(ulna_${variant} PRIVATE ${ARGN} -ffp-contract=fast -Wno-psabi
                         $<$<CONFIG:MinSizeRel>:-O2 -falign-jumps=1 -falign-functions=1>)
endfunction()

# Those in gemm/ are compiled once more for each kind of word that a set can multiply.
function(ulna_add_word_kernels isa words)
  set(sources ${kernels}/gemm/gemm.c)
  if(words MATCHES "^(f32|int8)$" AND NOT "-DULNA_IN_PAIRS" IN_LIST ARGN)
    list(APPEND sources ${kernels}/depthwise/${words}.c)
  endif()
  string(TOUPPER ${words} upper)
  ulna_add_kernels(${words}_${isa} "${sources}" ${ARGN} -DULNA_FOR_${upper})
endfunction()

function(ulna_add_vector_set isa)
  ulna_add_kernels(${isa} "${vector_kernels}" ${ARGN})
  ulna_add_word_kernels(${isa} f32 ${ARGN})
  ulna_add_word_kernels(${isa} int16 ${ARGN})
endfunction()

ulna_add_vector_set(portable -DULNA_PORTABLE)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
  set(avx2 -mavx2 -mfma -mf16c -mtune=haswell)
  set(avx512 -mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma -mf16c -mtune=skylake-avx512
             -mprefer-vector-width=512)
  set(avxvnni ${avx2} -DULNA_AVX_VNNI)
  set(avx512vnni ${avx512} -mavx512vnni)
  set(avx512bf16 ${avx512} -mavx512bf16)
  if(ULNA_SIMULATE_X86)
    set(simulation -O1 "SHELL:-include ${PROJECT_SOURCE_DIR}/tests/c/simulated_x86.h")
    list(APPEND avxvnni ${simulation})
    foreach(isa avx512 avx512vnni avx512bf16)
      set(${isa} ${avx2} ${simulation})
    endforeach()
    set(amx "SHELL:-include ${PROJECT_SOURCE_DIR}/tests/c/simulated_amx.h")
    set_property(SOURCE ${CMAKE_CURRENT_LIST_DIR}/isa.c PROPERTY COMPILE_DEFINITIONS
                                                                 ULNA_SIMULATE_X86)
  endif()
  ulna_add_vector_set(avx2 ${avx2})
  ulna_add_kernels(int8_avx2 "${kernels}/gemm/gemm.c;${kernels}/gemm/outliers.c" ${avx2}
                   -DULNA_FOR_INT8)
  ulna_add_vector_set(avx512 ${avx512})
  foreach(words int16 int8)
    ulna_add_word_kernels(avxvnni ${words} ${avxvnni})
    ulna_add_word_kernels(avx512vnni ${words} ${avx512vnni})
  endforeach()
  ulna_add_word_kernels(avx512bf16 bf16 ${avx512bf16})
  ulna_add_kernels(int8_amx ${kernels}/gemm/amx.c ${avx512vnni} ${amx} -DULNA_FOR_INT8)
  ulna_add_kernels(bf16_amx ${kernels}/gemm/amx.c ${avx512bf16} ${amx}
                   -DULNA_FOR_BF16)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm)" AND CMAKE_SIZEOF_VOID_P EQUAL 8)
  ulna_add_vector_set(neon)
  ulna_add_word_kernels(neonfp16 f16 -march=armv8.2-a+fp16)
  ulna_add_word_kernels(neondot int8 -march=armv8.2-a+dotprod)
  ulna_add_word_kernels(neoni8mm int8 -march=armv8.2-a+i8mm -DULNA_IN_PAIRS)
  ulna_add_word_kernels(neonbf16 bf16 -march=armv8.2-a+bf16 -DULNA_IN_PAIRS)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm)")
  # NEON flushes subnormals, so GCC uses it only for "unsafe" maths. The rest of that stays off.
  ulna_add_vector_set(neon -march=armv7-a -mfpu=neon -funsafe-math-optimizations
                      -fno-associative-math -fno-reciprocal-math -fsigned-zeros -ftrapping-math)
endif()
