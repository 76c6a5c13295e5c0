# The kernel list: every instruction set and every kernel variant of the cpu back end. The build,
# dispatch, tests/c/test_cpu_kernels.c and bench/kernels.c all follow it. kernels.cmake describes
# the commands.
#
# Order matters. Of the variants that a processor can run, the last of each operation and type is
# used, and ULNA_ISA=NAME allows only the features of that set and those above it.

# These are written once against kernels/vector.h, and built for each set that has a vector header.
ulna_vector_kernels(
  arithmetic attention blend cached_attention cells coding copy elementwise_int8 epilogue fft
  integer_cells normalize pack planar_conv reduce rescale rhs rotate skip_zeros typed typed_matmul
  typed_reduce weight_only winograd)

ulna_isa(portable HEADER portable.h LANES 4 REGISTERS 16)
ulna_kernel(gemm      f32   6x8 portable TILE broadcast.h)
ulna_kernel(gemm      int16 6x8 portable TILE broadcast.h)
ulna_kernel(depthwise f32   8c  portable)
ulna_kernel(block_gemm int8 2x8 portable TILE dots.h)

if(ULNA_ARCHITECTURE STREQUAL x86_64)
  ulna_isa(avx2 HEADER avx2.h LANES 8 REGISTERS 16 NEEDS avx2
           FLAGS -mavx2 -mfma -mf16c -mtune=haswell)
  ulna_kernel(gemm      f32   6x16 avx2 TILE broadcast.h)
  ulna_kernel(gemm      int16 6x16 avx2 TILE broadcast.h)
  ulna_kernel(outlier   int8  6x16 avx2 TILE broadcast.h SOURCES gemm/outliers.c gemm/gemm.c)
  ulna_kernel(depthwise f32   16c  avx2)
  ulna_kernel(block_gemm int8 4x16 avx2 TILE byte_pairs.h)

  ulna_isa(avxvnni EXTENDS avx2 NEEDS avx_vnni FLAGS -DULNA_AVX_VNNI)
  ulna_kernel(gemm      int16 6x16 avxvnni TILE broadcast.h)
  ulna_kernel(gemm      int8  6x16 avxvnni TILE broadcast.h)
  ulna_kernel(depthwise int8  32c  avxvnni)
  ulna_kernel(block_gemm int8 5x16 avxvnni TILE dots.h)

  ulna_isa(avx512 HEADER avx512.h LANES 16 REGISTERS 32 NEEDS avx2 avx512
           FLAGS -mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma -mf16c -mtune=skylake-avx512
                 -mprefer-vector-width=512)
  ulna_kernel(gemm      f32   6x64 avx512 TILE broadcast.h)
  ulna_kernel(gemm      int16 6x64 avx512 TILE broadcast.h)
  ulna_kernel(depthwise f32   32c  avx512)
  ulna_kernel(block_gemm int8 4x32 avx512 TILE byte_pairs.h)
  ulna_kernel(fused_winograd f32 4x16 avx512 SOURCES fused_winograd.c)

  ulna_isa(avx512vnni EXTENDS avx512 NEEDS avx512_vnni FLAGS -mavx512vnni)
  ulna_kernel(gemm      int16 6x64 avx512vnni TILE broadcast.h)
  ulna_kernel(gemm      int8  6x64 avx512vnni TILE broadcast.h)
  ulna_kernel(depthwise int8  64c  avx512vnni)
  ulna_kernel(block_gemm int8 6x32 avx512vnni TILE dots.h)

  ulna_isa(avx512bf16 EXTENDS avx512 NEEDS avx512_bf16 FLAGS -mavx512bf16)
  ulna_kernel(gemm      bf16  6x64 avx512bf16 TILE broadcast.h)

  # It has no instructions of its own, but adders that work beside the multiply-add units.
  ulna_isa(zen5 EXTENDS avx512 NEEDS zen5)
  ulna_kernel(inner_product f32 8x32 zen5 TILE broadcast.h SOURCES gemm/inner_product.c)

  # These leave small jobs to the AVX-512 kernel of the same type, and so need its feature too.
  ulna_isa(amx EXTENDS avx512 NEEDS amx)
  ulna_kernel(gemm      int8  32x64 amx SOURCES gemm/amx.c NEEDS avx512_vnni FLAGS -mavx512vnni)
  ulna_kernel(gemm      bf16  32x64 amx SOURCES gemm/amx.c NEEDS avx512_bf16 FLAGS -mavx512bf16)
  ulna_kernel(block_gemm int8 16x32 amx TILE amx.h NEEDS avx512_vnni FLAGS -mavx512vnni)

elseif(ULNA_ARCHITECTURE STREQUAL aarch64)
  ulna_isa(neon HEADER neon.h LANES 4 REGISTERS 32 NEEDS neon)
  # Without these, GCC saves registers and steps pointers for each tile, and takes the multiplications
  # of requantizing away from the narrowing that they could overlap with.
  set(own_tile "$<$<C_COMPILER_ID:GNU>:SHELL:-fno-shrink-wrap -fno-ivopts -fno-code-hoisting>")
  ulna_kernel(gemm      f32   4x16 neon TILE lanes.h FLAGS ${own_tile})
  ulna_kernel(gemm      int16 6x16 neon TILE split.h)
  ulna_kernel(depthwise f32   16c  neon)
  ulna_kernel(block_gemm int8 2x16 neon TILE dots.h)

  ulna_isa(neonfp16 EXTENDS neon NEEDS neon_fp16 FLAGS -march=armv8.2-a+fp16)
  ulna_kernel(gemm      f16   4x32 neonfp16 TILE lanes.h FLAGS ${own_tile})
  ulna_kernel(depthwise f16   32c  neonfp16)
  ulna_f16_kernels(neonfp16 arithmetic attention epilogue reduce winograd)

  ulna_isa(neondot EXTENDS neon NEEDS neon_dot FLAGS -march=armv8.2-a+dotprod)
  ulna_kernel(gemm      int8  4x16 neondot TILE lanes.h FLAGS ${own_tile})
  ulna_kernel(depthwise int8  16c  neondot)
  ulna_kernel(block_gemm int8 3x16 neondot TILE dots.h)

  # The same products in loops for in-order cores, and for chips that have both kinds.
  ulna_isa(inorder EXTENDS neon NEEDS in_order)
  ulna_kernel(gemm      f32   6x16 inorder TILE in_order.h)
  ulna_kernel(gemm      f16   6x32 inorder TILE in_order.h NEEDS neon_fp16 FLAGS ${neonfp16_flags})
  ulna_kernel(gemm      int8  6x16 inorder TILE in_order.h NEEDS neon_dot FLAGS ${neondot_flags})

  ulna_isa(biglittle EXTENDS inorder NEEDS out_of_order)
  ulna_kernel(gemm      f32   4x16 biglittle SOURCES gemm/by_core.c)
  ulna_kernel(gemm      f16   4x32 biglittle SOURCES gemm/by_core.c NEEDS neon_fp16
              FLAGS ${neonfp16_flags})
  ulna_kernel(gemm      int8  4x16 biglittle SOURCES gemm/by_core.c NEEDS neon_dot
              FLAGS ${neondot_flags})

  ulna_isa(neoni8mm EXTENDS neon NEEDS neon_i8mm FLAGS -march=armv8.2-a+i8mm)
  ulna_kernel(gemm      int8  4x24 neoni8mm TILE pairs.h FLAGS -DULNA_IN_PAIRS)
  ulna_kernel(block_gemm int8 4x8  neoni8mm TILE matrices.h NEEDS neon_dot
              FLAGS -march=armv8.2-a+i8mm+dotprod)

  ulna_isa(neonbf16 EXTENDS neon NEEDS neon_bf16 FLAGS -march=armv8.2-a+bf16)
  ulna_kernel(gemm      bf16  4x24 neonbf16 TILE pairs.h FLAGS -DULNA_IN_PAIRS)

  # Every core with SME2 has the two features of NEON that these also use.
  set(sme2_flags -march=armv8.2-a+fp16+dotprod+sme2)
  ulna_check_sme2(ULNA_BUILDS_SME2 ${sme2_flags})
  if(ULNA_BUILDS_SME2)
    ulna_isa(sme2 EXTENDS neon NEEDS neon_fp16 neon_dot sme2 FLAGS ${sme2_flags})
    ulna_kernel(gemm       f32  16x64 sme2 SOURCES gemm/sme2.c)
    ulna_kernel(gemm       f16  16x64 sme2 SOURCES gemm/sme2.c)
    ulna_kernel(gemm       int8 16x64 sme2 SOURCES gemm/sme2.c)
    ulna_kernel(block_gemm int8 16x16 sme2 TILE sme2.h)
  endif()

elseif(ULNA_ARCHITECTURE STREQUAL arm)
  # NEON flushes subnormals, so GCC uses it only for "unsafe" maths. The rest of that stays off.
  ulna_isa(neon HEADER neon.h LANES 4 REGISTERS 16 NEEDS neon
           FLAGS -march=armv7-a -mfpu=neon -funsafe-math-optimizations -fno-associative-math
                 -fno-reciprocal-math -fsigned-zeros -ftrapping-math)
  ulna_kernel(gemm      f32   6x8 neon TILE broadcast.h)
  ulna_kernel(gemm      int16 4x8 neon TILE split.h)
  ulna_kernel(depthwise f32   8c  neon)
  ulna_kernel(block_gemm int8 2x8 neon TILE dots.h)
endif()
