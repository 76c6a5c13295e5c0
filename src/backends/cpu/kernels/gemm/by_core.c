/* The GEMM for a chip that has both in-order and out-of-order cores. Their loops read the same
 * panels and add in the same order, so each job can go to the one that suits the core it is on. */
#include "backends/cpu/kernels/gemm/gemm.h"
#include "backends/cpu/kernels/gemm/sums.h"
#include "base/os/core_kinds.h"

#if defined(ULNA_FOR_F32)
#define BIG ulna_gemm_f32_4x16_neon
#define LITTLE ulna_gemm_f32_6x16_inorder
#elif defined(ULNA_FOR_F16)
#define BIG ulna_gemm_f16_4x32_neonfp16
#define LITTLE ulna_gemm_f16_6x32_inorder
#else
#define BIG ulna_gemm_int8_4x16_neondot
#define LITTLE ulna_gemm_int8_6x16_inorder
#endif

extern const ulna_gemm_kernels BIG, LITTLE;

static void multiply(const ulna_gemm_job *job) {
    (ulna_is_on_in_order_core() ? &LITTLE : &BIG)->multiply(job);
}

static int64_t run_at_peak(int64_t rounds) {
    return BIG.run_at_peak(rounds);
}

const ulna_gemm_kernels ULNA_KERNELS(gemm) = {
    .lanes = SUM_LANES,
    .panel_vectors = ULNA_NR / SUM_LANES,
    .multiply_adds = SUM_LANES * KR,
    .multiply = multiply,
    .run_at_peak = run_at_peak,
};
