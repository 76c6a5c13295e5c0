/* What AArch64's tiles are made of. These are volatile, so that the compiler keeps the order of the
 * source: in-order cores depend on it, and no register is left for another. */
#ifndef ULNA_CPU_KERNELS_GEMM_TILES_BY_LANE_H
#define ULNA_CPU_KERNELS_GEMM_TILES_BY_LANE_H

/* The short loads clear the other lanes. */
INLINE vint load_in_order(const char *source, int k_groups) {
    vint x;
    if (k_groups == SUM_LANES)
        return (vint)(*(const volatile loose_vk_groups *)source);
    if (k_groups * K_GROUP_SIZE == 8)
        __asm__ volatile("ldr %d0, %1" : "=w"(x) : "m"(*(const uint64_t *)source) : "memory");
    else if (k_groups * K_GROUP_SIZE == 4)
        __asm__ volatile("ldr %s0, %1" : "=w"(x) : "m"(*(const uint32_t *)source) : "memory");
    else
        __asm__ volatile("ldr %h0, %1" : "=w"(x) : "m"(*(const uint16_t *)source) : "memory");
    return x;
}

/* Runs `instruction(lane)` on `sums`, `right` and `left`. A lane must be a literal, and one of 16
 * bits can only be in the first 16 registers, which is what the constraint "x" says. */
#define TRY_LANE(instruction, constraint, n)                                                       \
    if (lane == (n))                                                                               \
    __asm__ volatile(instruction(n) : "+w"(sums) : "w"(right), constraint(left))

#define BY_32BIT_LANE(instruction, constraint)                                                     \
    do {                                                                                           \
        TRY_LANE(instruction, constraint, 0);                                                      \
        TRY_LANE(instruction, constraint, 1);                                                      \
        TRY_LANE(instruction, constraint, 2);                                                      \
        TRY_LANE(instruction, constraint, 3);                                                      \
    } while (0)

#define BY_16BIT_LANE(instruction)                                                                 \
    do {                                                                                           \
        BY_32BIT_LANE(instruction, "x");                                                           \
        TRY_LANE(instruction, "x", 4);                                                             \
        TRY_LANE(instruction, "x", 5);                                                             \
        TRY_LANE(instruction, "x", 6);                                                             \
        TRY_LANE(instruction, "x", 7);                                                             \
    } while (0)

#if !defined(ULNA_IN_PAIRS) && !defined(ULNA_FOR_INT16)
/* Adds the products of a vector of a panel with one of the K groups in `left`. */
INLINE vsums multiply_lane(vsums sums, vint right, vint left, int lane) {
#if defined(ULNA_FOR_F32)
#define MULTIPLY(lane) "fmla %0.4s, %1.4s, %2.s[" #lane "]"
    BY_32BIT_LANE(MULTIPLY, "w");
#elif defined(ULNA_FOR_F16)
#define MULTIPLY(lane) "fmla %0.8h, %1.8h, %2.h[" #lane "]"
    BY_16BIT_LANE(MULTIPLY);
#else
#define MULTIPLY(lane) "sdot %0.4s, %1.16b, %2.4b[" #lane "]"
    BY_32BIT_LANE(MULTIPLY, "w");
#endif
    return sums;
}
#endif

#endif
