/* Vectors of the floating-point type that a kernel computes in. That is f32, unless the kernel list
 * builds its source a second time with ULNA_FOR_F16, for twice as many lanes of f16. Arithmetic is
 * plain C in both, but a scalar must go through vsplat_real(). */
#ifndef ULNA_CPU_KERNELS_REALS_H
#define ULNA_CPU_KERNELS_REALS_H

#include "backends/cpu/kernels/vector.h"

#if defined(ULNA_FOR_F16)
#include "backends/cpu/kernels/vector/neon_f16.h"
#else

typedef vfloat vreal;
#define REAL_TYPE ULNA_FLOAT32

enum {
    REAL_LANES = LANES
};

#define vsplat_real vsplat
#define vselect_real vselect
#define vclamp_real vclamp
#define vdot_real vdot_f32
#define vsum_real vsum

/* Applies a function of vfloat. */
#define IN_F32(function, x) function(x)

/* These convert from and to a `type` of float32 or float16. */

INLINE vreal vload_reals(const void *source, ulna_type type, int count) {
    return type == ULNA_FLOAT16 ? vload_f16(source, count) : vload(source, count);
}

INLINE void vstore_reals(void *target, vreal x, ulna_type type, int count) {
    if (type == ULNA_FLOAT16)
        vstore_f16(target, x, count);
    else
        vstore(target, x, count);
}

#endif

enum {
    REAL_SIZE = VECTOR_SIZE / REAL_LANES
};

#endif
