/* What the operations of elementwise chains share, in either type of reals.h. */
#ifndef ULNA_CPU_KERNELS_OPERATIONS_H
#define ULNA_CPU_KERNELS_OPERATIONS_H

#include "backends/cpu/activations.h"
#include "backends/cpu/kernels/arithmetic.h"
#include "backends/cpu/kernels/functions.h"

typedef struct operands {
    char *y;
    const char *a, *b, *c;
    int64_t size; /* of whole vectors */
} operands;

/* A case of a switch that computes `result` from the vectors a, b and c of operands `o`. */
#define CASE(label, vector, result)                                                                \
    case label:                                                                                    \
        for (int64_t i = 0; i < o.size; i += VECTOR_SIZE) {                                        \
            __attribute__((unused)) vector a = (vector)vload(o.a + i, LANES),                      \
                                           b = (vector)vload(o.b + i, LANES),                      \
                                           c = (vector)vload(o.c + i, LANES);                      \
            vstore(o.y + i, (vfloat)(result), LANES);                                              \
        }                                                                                          \
        return true

#define ACTIVATION(kind) CASE(kind, vreal, vactivate(kind, a, alpha, beta));

#define BASIC_BINARY_CASES                                                                         \
    CASE(ULNA_BINARY_ADD, vreal, a + b);                                                           \
    CASE(ULNA_BINARY_SUB, vreal, a - b);                                                           \
    CASE(ULNA_BINARY_MUL, vreal, a *b);                                                            \
    CASE(ULNA_BINARY_DIV, vreal, a / b);                                                           \
    CASE(ULNA_BINARY_PRELU, vreal, vselect_real(a < vsplat_real(0), a * b, a))

/* The source that includes this defines it. */
static bool apply_to_vectors(const ulna_operation *operation, const operands *whole);

/* A ragged end is widened to a vector, which spares each operation a second body. */
INLINE bool apply_to_any(const ulna_operation *operation, char *y, const char *a, const char *b,
                         const char *c, int64_t count) {
    const int rest = (int)(count & (REAL_LANES - 1));
    const int64_t size = (count - rest) * REAL_SIZE;
    if (!apply_to_vectors(operation, &(operands){y, a, b, c, size}))
        return false;
    if (rest > 0) {
        vreal ends[3] = {vload_reals(a + size, REAL_TYPE, rest),
                         vload_reals(b + size, REAL_TYPE, rest),
                         vload_reals(c + size, REAL_TYPE, rest)};
        char *first = (char *)ends;
        apply_to_vectors(
            operation, &(operands){first, first, (char *)&ends[1], (char *)&ends[2], VECTOR_SIZE});
        vstore_reals(y + size, ends[0], REAL_TYPE, rest);
    }
    return true;
}

#endif
