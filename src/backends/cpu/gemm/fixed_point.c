#include "backends/cpu/gemm/fixed_point.h"

#include <math.h>

#define ONE 0x1p32          /* as a multiplier */
#define MAX_BIAS_ERROR 0.02 /* in LSBs of the result */

/* With such a scale, many results lie exactly halfway. Fixed point would round those up, and not to
 * the even neighbour. */
static bool has_few_digits(float scale) {
    int exponent;
    const float digits = frexpf(scale, &exponent) * 0x1p8F;
    return digits == floorf(digits);
}

void ulna_requantize_in_fixed_point(ulna_layer *layer, int32_t *multipliers,
                                    int32_t *biased_start) {
    const ulna_filters *filters = &layer->filters;
    const double largest_sum =
        (double)(ulna_filters_taps(filters) * filters->channels) * UINT8_MAX * UINT8_MAX;
    ulna_epilogue *e = &layer->epilogue;
    bool meets_ties = true;
    e->is_tame = false;
    for (int64_t i = 0; i < filters->groups * filters->columns; i++) {
        const double multiplier = rint(e->scales[i] * ONE);
        if (multiplier < 1 || multiplier > INT32_MAX)
            return;
        const double bias = rint(e->biases[i] * ONE / multiplier);
        if (fabs(bias) + largest_sum > INT32_MAX ||
            fabs(bias * multiplier / ONE - e->biases[i]) > MAX_BIAS_ERROR)
            return;
        meets_ties &= has_few_digits(e->scales[i]);
        multipliers[i] = (int32_t)multiplier;
        /* Sums wrap around on their way, and only the finished ones must fit. */
        biased_start[i] = (int32_t)(((const uint32_t *)e->start)[i] + (uint32_t)(int32_t)bias);
    }
    if (meets_ties)
        return;
    e->is_tame = true;
    e->multipliers = multipliers;
    e->biased_start = biased_start;
}
