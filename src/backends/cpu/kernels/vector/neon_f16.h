/* The primitives of reals.h, for AArch64's arithmetic in f16. */
#ifndef ULNA_CPU_KERNELS_VECTOR_NEON_F16_H
#define ULNA_CPU_KERNELS_VECTOR_NEON_F16_H

typedef float16x8_t vreal;
#define REAL_TYPE ULNA_FLOAT16

enum {
    REAL_LANES = 2 * LANES
};

INLINE vreal vsplat_real(float value) {
    return vdupq_n_f16((float16_t)value);
}

#define vselect_real(mask, if_set, if_clear) vbslq_f16((uint16x8_t)(mask), if_set, if_clear)

INLINE vreal vclamp_real(vreal x, vreal low, vreal high) {
    return vminq_f16(vmaxq_f16(x, low), high);
}

INLINE vreal vdot_real(vreal sums, vreal a, vreal b) {
    __asm__ volatile("fmla %0.8h, %1.8h, %2.8h" : "+w"(sums) : "w"(a), "w"(b));
    return sums;
}

INLINE vfloat vwiden_half(vreal x, int half) {
    return half ? vcvt_high_f32_f16(x) : vcvt_f32_f16(vget_low_f16(x));
}

INLINE vreal vjoin_halves(vfloat low, vfloat high) {
    return vcvt_high_f16_f32(vcvt_f16_f32(low), high);
}

INLINE float vsum_real(vreal x) {
    return vsum(vwiden_half(x, 0) + vwiden_half(x, 1));
}

#define IN_F32(function, x) vjoin_halves(function(vwiden_half(x, 0)), function(vwiden_half(x, 1)))

INLINE vreal vload_reals(const void *source, ulna_type type, int count) {
    if (type == ULNA_FLOAT16)
        return (vreal)vload_bytes(source, 2 * count);
    if (count <= LANES)
        return vjoin_halves(vload(source, count), vsplat(0));
    return vjoin_halves(vload(source, LANES), vload((const float *)source + LANES, count - LANES));
}

INLINE void vstore_reals(void *target, vreal x, ulna_type type, int count) {
    if (type == ULNA_FLOAT16) {
        vstore_bytes(target, (vuint8)x, 2 * count);
        return;
    }
    vstore(target, vwiden_half(x, 0), count < LANES ? count : LANES);
    if (count > LANES)
        vstore((float *)target + LANES, vwiden_half(x, 1), count - LANES);
}

#endif
