/* Quantizing vectors. */
#ifndef ULNA_CPU_KERNELS_QUANTIZE_H
#define ULNA_CPU_KERNELS_QUANTIZE_H

#include "backends/cpu/kernels/coding.h"
#include "backends/cpu/kernels/loops.h"

/* The centred value (stored - zero point) of `x`, clamped but not yet rounded. A NaN gives 0. */
INLINE vfloat vcentred(const ulna_coding *coding, vfloat x) {
    return vnan_to_zero(
        vclamp(x * coding->inverse_scale, vsplat(coding->low), vsplat(coding->high)));
}

#endif
