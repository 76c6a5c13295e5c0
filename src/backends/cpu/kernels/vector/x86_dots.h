/* The dot products of AVX2 and AVX-512. They are in assembly because compilers reorder
 * sums and copy them between registers, which spills a tile that has none to spare. */
#ifndef ULNA_CPU_KERNELS_VECTOR_X86_DOTS_H
#define ULNA_CPU_KERNELS_VECTOR_X86_DOTS_H

INLINE vfloat vdot_f32(vfloat sums, vfloat a, vfloat b) {
    __asm__ volatile("vfmadd231ps %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
    return sums;
}

#if defined(__AVX512VNNI__) || defined(ULNA_AVX_VNNI)

#if defined(__AVX512VNNI__)
#define ENCODING ""
#else
#define ENCODING "%{vex%} "
#endif

#define HAS_INT8_DOTS

INLINE vint vdot_int16(vint sums, vint a, vint b) {
    __asm__ volatile(ENCODING "vpdpwssd %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
    return sums;
}

INLINE vint vdot_int8(vint sums, vint a, vint b) {
    __asm__ volatile(ENCODING "vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
    return sums;
}

#else

INLINE vint vdot_int16(vint sums, vint a, vint b) {
    vint products;
    __asm__ volatile("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0"
                     : "+v"(sums), "=&v"(products)
                     : "v"(a), "v"(b));
    return sums;
}

#if LANES == 8
/* This can saturate, unless gemm/outliers.h has taken the outliers out of `a`. The constant stays
 * in memory, since a tile leaves no register for it. */
INLINE vint vdot_int8(vint sums, vint a, vint b) {
    static const vint16 ones = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    vint products;
    __asm__ volatile("vpmaddubsw %3, %2, %1\n\tvpmaddwd %4, %1, %1\n\tvpaddd %1, %0, %0"
                     : "+v"(sums), "=&v"(products)
                     : "v"(a), "v"(b), "m"(ones));
    return sums;
}
#endif

#endif

#if defined(__AVX512BF16__)

#define HAS_BF16_DOTS

INLINE vfloat vdot_bf16(vfloat sums, vint a, vint b) {
    __asm__ volatile("vdpbf16ps %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
    return sums;
}

#endif

#endif
