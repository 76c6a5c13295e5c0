/* What kernels that have one body for many element types share. The vectors of vector.h have 32-bit
 * lanes, so these kernels are plain loops, in a form that the compiler vectorizes. */
#ifndef ULNA_CPU_KERNELS_TYPED_LOOPS_H
#define ULNA_CPU_KERNELS_TYPED_LOOPS_H

#include "backends/cpu/kernels/vector.h"

/* Clang checks for overlap as it runs, which GCC does not do at -O2. */
#if defined(__clang__)
#define INDEPENDENT
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

/* Runs a statement for each `index` below `count`. None may depend on another. The inner loop fills
 * whole vectors of any type, without which GCC would not vectorize it at -O2. The statement may use
 * `done`, the index at which that loop began. */
#define FOR_EACH_ELEMENT(index, count, ...)                                                        \
    do {                                                                                           \
        int64_t done = 0;                                                                          \
        for (; done + VECTOR_SIZE <= (count); done += VECTOR_SIZE) {                               \
            INDEPENDENT                                                                            \
            for (int64_t lane = 0; lane < VECTOR_SIZE; lane++) {                                   \
                const int64_t index = done + lane;                                                 \
                __VA_ARGS__;                                                                       \
            }                                                                                      \
        }                                                                                          \
        for (int64_t index = done; index < (count); index++) {                                     \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
    } while (0)

/* X(bits) for each width of integer. */
#define FOR_EACH_WIDTH(X) X(8) X(16) X(32) X(64)

/* The smaller and the larger. A NaN is passed on. */
#define LESSER(a, b) ((((a) < (b)) | is_nan(a)) ? (a) : (b))
#define GREATER(a, b) ((((a) > (b)) | is_nan(a)) ? (a) : (b))

/* For an integer, the compiler knows that this is false. */
INLINE bool is_nan(double x) {
    return x != x; /* NOLINT(misc-redundant-expression) */
}

#endif
