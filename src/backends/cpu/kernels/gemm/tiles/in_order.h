/* Loads for AArch64's tiles. Like the multiplications they are volatile, so that the compiler keeps
 * the order of the source: in-order cores depend on it, and no register is left for another. */
#ifndef ULNA_CPU_KERNELS_GEMM_TILES_IN_ORDER_H
#define ULNA_CPU_KERNELS_GEMM_TILES_IN_ORDER_H

INLINE vint load_in_order(const char *source, int k_groups) {
    if (k_groups == LANES)
        return (vint)(*(const volatile loose_vk_groups *)source);
    vint x; /* these loads clear the other lanes */
    if (k_groups == 2)
        __asm__ volatile("ldr %d0, %1" : "=w"(x) : "m"(*(const uint64_t *)source) : "memory");
    else
        __asm__ volatile("ldr %s0, %1" : "=w"(x) : "m"(*(const uint32_t *)source) : "memory");
    return x;
}

#endif
