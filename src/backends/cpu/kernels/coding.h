/* Converting stored values to f32 and back, so that most kernels need only know f32. A coding is a
 * tensor's element type with its scale and zero point. */
#ifndef ULNA_CPU_KERNELS_CODING_H
#define ULNA_CPU_KERNELS_CODING_H

#include "backends/cpu/kernels/rows.h"
#include "backends/cpu/kernels/variant.h"

/* The types are float32, float16, int8, uint8, int16 and bool, which decodes to 0 or 1; and int32,
 * whose bits pass unchanged. */
typedef struct ulna_coding {
    ulna_type type;
    int32_t size; /* of an element */
    float scale, inverse_scale;
    float zero_point;
    float low, high; /* the range of the type, less the zero point */
} ulna_coding;

typedef struct ulna_coding_kernels {
    /* In these, the floats are `count` rows of `length` with no gaps. */
    void (*decode)(const ulna_coding *coding, float *to, ulna_even_rows from, int64_t count,
                   int64_t length);
    /* Fills each row with the first element of the source's. */
    void (*spread)(const ulna_coding *coding, float *to, ulna_even_rows from, int64_t count,
                   int64_t length);
    void (*encode)(const ulna_coding *coding, ulna_even_rows to, const float *from, int64_t count,
                   int64_t length);
} ulna_coding_kernels;

#endif
