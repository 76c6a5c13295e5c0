/* Max pooling in f16. Sums are left to the kernels for f32. */
#include "backends/cpu/kernels/windows.h"

static void max_stored(ulna_type type, ulna_even_rows y, const ulna_windows *windows) {
    (void)type;
    total_windows((method){{.kind = ULNA_REDUCE_MAX, .type = REAL_TYPE}, .width = REAL_LANES}, y,
                  *windows);
}

const ulna_reduce_kernels ULNA_KERNELS(reduce) = {.max_stored = max_stored};
