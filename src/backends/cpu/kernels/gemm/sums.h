/* The vector types and the multiply-add of the GEMM type that the source is compiled for. The
 * kernel list names that by defining ULNA_FOR_F32, ULNA_FOR_INT8 or the like. */
#ifndef ULNA_CPU_KERNELS_GEMM_SUMS_H
#define ULNA_CPU_KERNELS_GEMM_SUMS_H

#include "backends/cpu/kernels/gemm/types.h"
#include "backends/cpu/kernels/reals.h"

#if defined(ULNA_FOR_F32) || defined(ULNA_FOR_F16)
#define KR 1
typedef vreal vk_groups;
#elif defined(ULNA_FOR_INT8)
#define KR 4
typedef vint vk_groups;
#else
#define KR 2
typedef vint vk_groups;
#endif

#if defined(ULNA_FOR_INT16) || defined(ULNA_FOR_INT8)
typedef vint vsums;
#else
#define SUMS_ARE_FLOATS
typedef vreal vsums;
#endif

enum {
    SUM_LANES = REAL_LANES,
    K_GROUP_SIZE = REAL_SIZE,
};

/* Elsewhere, storing part of a vector takes too many instructions to repeat in every tile. */
#if defined(HAS_MASKED_STORES) && defined(ULNA_FOR_F32)
#define CAN_SPARE_LANES true
#else
#define CAN_SPARE_LANES false
#endif

/* The other variants have no lane-by-lane multiply-add. Their header in tiles/ has what they
 * use. */
#if !defined(ULNA_IN_PAIRS)
INLINE vsums vmultiply_add(vsums sums, vk_groups left, vk_groups right) {
#if KR == 1
    return vdot_real(sums, left, right);
#elif defined(ULNA_FOR_INT16)
    return vdot_int16(sums, left, right);
#elif defined(ULNA_FOR_INT8)
    return vdot_int8(sums, left, right);
#else
    return vdot_bf16(sums, left, right);
#endif
}
#endif

/* Integer sums wrap around, which the Winograd transforms count on. */
INLINE vsums vadd_sums(vsums a, vsums b) {
#if defined(SUMS_ARE_FLOATS)
    return a + b;
#else
    return (vint)((vuint)a + (vuint)b);
#endif
}

/* Unlike memcpy(), these never make the compiler take a vector for one wide integer. */
typedef vk_groups loose_vk_groups __attribute__((aligned(1), may_alias));
typedef vsums loose_vsums __attribute__((aligned(1), may_alias));

INLINE vk_groups vload_vector(const char *source) {
    return *(const loose_vk_groups *)source;
}

INLINE void vstore_vector(char *target, vsums x) {
    *(loose_vsums *)target = x;
}

INLINE vk_groups vbroadcast_k_group(const char *source) {
#if defined(ULNA_FOR_F32)
    return vsplat(*(const float *)source);
#elif defined(ULNA_FOR_F16)
    return vld1q_dup_f16((const float16_t *)source);
#else
    int32_t k_group;
    memcpy(&k_group, source, sizeof k_group);
    return vsplat_int(k_group);
#endif
}

#endif
