#include "backends/cpu/kernels/blend.h"

#include "backends/cpu/kernels/loops.h"

INLINE void blend_rows(ulna_even_rows y, const char *a, const char *b, const ulna_blend *blends,
                       int64_t count, int64_t length) {
    for (int64_t row = 0; row < count; row++) {
        const float *first = (const float *)(a + blends[row].first);
        const float *second = (const float *)(b + blends[row].second);
        float *to = ulna_even_row(y, row);
        float share = blends[row].share, rest = 1 - share;
        if (length == 1)
            *to = *first * rest + *second * share;
        else
            FOR_EACH_VECTOR(
                i, lanes, length,
                vstore(to + i, vload(first + i, lanes) * rest + vload(second + i, lanes) * share,
                       lanes));
    }
}

static void blend(ulna_even_rows y, const void *a, const void *b, const ulna_blend *blends,
                  int64_t count, int64_t length) {
    if (length == 1)
        blend_rows(y, a, b, blends, count, 1);
    else
        blend_rows(y, a, b, blends, count, length);
}

const ulna_blend_kernels ULNA_KERNELS(blend) = {blend};
