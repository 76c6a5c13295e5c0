/* Dispatch: the best variant of each kernel for a processor. */
#ifndef ULNA_CPU_KERNEL_SET_H
#define ULNA_CPU_KERNEL_SET_H

#include "backends/cpu/kernels/gemm/types.h"
#include "base/os/processor.h"
#include "base/status.h"

/* All variants in a set have vectors of one width, since they read what each other packed. */
typedef struct ulna_kernel_set {
    const char *isa; /* the last instruction set in the list that is in use */
    /* Those that the variants need. Within one build, equal features mean equal variants. */
    ulna_features features;

    /* For each type. Only those for f32, and the GEMM for int16, are never NULL. */
    const struct ulna_gemm_kernels *gemm[ULNA_GEMM_TYPE_COUNT];
    const struct ulna_depthwise_kernels *depthwise[ULNA_GEMM_TYPE_COUNT];
    const struct ulna_outlier_kernels *outlier[ULNA_GEMM_TYPE_COUNT];
    const struct ulna_inner_product_kernels *inner_product[ULNA_GEMM_TYPE_COUNT];
    const struct ulna_fused_winograd_kernels *fused_winograd[ULNA_GEMM_TYPE_COUNT];
    /* For int8 alone, and never NULL. */
    const struct ulna_block_gemm_kernels *block_gemm[ULNA_GEMM_TYPE_COUNT];

    const struct ulna_arithmetic_kernels *arithmetic;
    const struct ulna_attention_kernels *attention;
    const struct ulna_blend_kernels *blend;
    const struct ulna_cached_attention_kernels *cached_attention;
    const struct ulna_cells_kernels *cells;
    const struct ulna_coding_kernels *coding;
    const struct ulna_copy_kernels *copy;
    const struct ulna_elementwise_int8_kernels *elementwise_int8;
    const struct ulna_epilogue_kernels *epilogue;
    const struct ulna_fft_kernels *fft;
    const struct ulna_integer_cells_kernels *integer_cells;
    const struct ulna_normalize_kernels *normalize;
    const struct ulna_pack_kernels *pack;
    const struct ulna_planar_conv_kernels *planar_conv;
    const struct ulna_reduce_kernels *reduce;
    const struct ulna_rescale_kernels *rescale;
    const struct ulna_rhs_kernels *rhs;
    const struct ulna_rotate_kernels *rotate;
    const struct ulna_skip_zeros_kernels *skip_zeros;
    const struct ulna_typed_kernels *typed;
    const struct ulna_typed_matmul_kernels *typed_matmul;
    const struct ulna_typed_reduce_kernels *typed_reduce;
    const struct ulna_weight_only_kernels *weight_only;
    const struct ulna_winograd_kernels *winograd;

    /* Those of them that can compute in f16. They are NULL unless there is a GEMM for f16. */
    struct {
        const struct ulna_arithmetic_kernels *arithmetic;
        const struct ulna_attention_kernels *attention;
        const struct ulna_epilogue_kernels *epilogue;
        const struct ulna_reduce_kernels *reduce;
        const struct ulna_winograd_kernels *winograd;
    } f16;
} ulna_kernel_set;

/* For any processor. With no features, the variants are the portable ones. */
ulna_kernel_set ulna_kernels_for(ulna_features features);
/* For this processor, as far as the environment variable ULNA_ISA allows. */
ulna_status ulna_choose_kernels(ulna_kernel_set *kernels, ulna_error *error);

/* Do all but the portable variants flush subnormals, whatever the floating-point mode? */
#if defined(__arm__)
#define ULNA_VECTORS_ALWAYS_FLUSH true
#else
#define ULNA_VECTORS_ALWAYS_FLUSH false
#endif

#endif
