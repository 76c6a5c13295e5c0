#include "backends/cpu/kernels/peak.h"

#include "backends/cpu/kernels/functions.h"

static double multiply_floats(int64_t rounds) {
    enum {
        CHAINS = REGISTERS * 3 / 4
    };
    volatile float seed = 0.5F;
    vfloat factor = vsplat(seed), sums[CHAINS];
    UNROLLED
    for (int i = 0; i < CHAINS; i++)
        sums[i] = vsplat(seed);
    for (int64_t round = 0; round < rounds; round++) {
        UNROLLED
        for (int i = 0; i < CHAINS; i++)
            sums[i] = sums[i] * factor + factor;
    }
    UNROLLED
    for (int i = 0; i < CHAINS; i++)
        seed = vsum(sums[i]);
    return 2.0 * LANES * CHAINS * (double)rounds;
}

const ulna_peak_kernels ULNA_KERNELS(peak) = {multiply_floats};
