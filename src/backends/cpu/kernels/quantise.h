/* A coding, on vectors. */
#ifndef ULNA_CPU_KERNELS_QUANTISE_H
#define ULNA_CPU_KERNELS_QUANTISE_H

#include "backends/cpu/kernels/coding.h"
#include "backends/cpu/kernels/loops.h"

/* The steps of a quantised type from its zero point to `x`, not yet rounded. A NaN has none. */
INLINE vfloat vcentred(const ulna_coding *coding, vfloat x) {
    return vnan_to_zero(
        vclamp(x * coding->inverse_scale, vsplat(coding->low), vsplat(coding->high)));
}

#endif
