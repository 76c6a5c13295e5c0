/* The commonest operations of elementwise chains, in f16. */
#include "backends/cpu/kernels/operations.h"

static bool apply_to_vectors(const ulna_operation *operation, const operands *whole) {
    const operands o = *whole; /* which no store can change */
    if (operation->code == ULNA_DO_BINARY) {
        switch (operation->binary) {
            BASIC_BINARY_CASES;
        default:
            return false;
        }
    }
    const vreal alpha = vsplat_real(operation->unary.alpha),
                beta = vsplat_real(operation->unary.beta);
    switch (operation->unary.kind) {
        ULNA_FOR_EACH_ACTIVATION(ACTIVATION)
    default:
        return false;
    }
}

static bool apply(const ulna_operation *operation, void *y, const void *a, const void *b,
                  const void *c, int64_t count) {
    return apply_to_any(operation, y, a, b, c, count);
}

const ulna_arithmetic_kernels ULNA_KERNELS(arithmetic) = {.apply = apply};
