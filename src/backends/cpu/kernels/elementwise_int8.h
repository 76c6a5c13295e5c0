/* Elementwise operators that go straight from 8-bit values to 8-bit values, signed or not. */
#ifndef ULNA_CPU_KERNELS_ELEMENTWISE_INT8_H
#define ULNA_CPU_KERNELS_ELEMENTWISE_INT8_H

#include "backends/cpu/kernels/rows.h"
#include "backends/cpu/kernels/variant.h"

/* Any unary function of an 8-bit value. */
typedef struct ulna_lookup_table {
    bool is_shift; /* each entry is the first plus its index, as between int8 and uint8 */
    uint8_t entries[256];
} ulna_lookup_table;

/* A function of two stored numbers of one type, which is then clamped and rounded. */
typedef struct ulna_binary_formula {
    ulna_type type;
    bool is_product;    /* (a + for_a) * (b + for_b) * factor + offset */
    float for_a, for_b; /* otherwise a * for_a + b * for_b + offset */
    float factor, offset;
    float low, high;
} ulna_binary_formula;

typedef struct ulna_elementwise_int8_kernels {
    void (*look_up)(const ulna_lookup_table *table, ulna_even_rows y, ulna_even_rows x,
                    int64_t count, int64_t length);
    void (*combine)(const ulna_binary_formula *formula, ulna_even_rows y, ulna_even_rows a,
                    ulna_even_rows b, int64_t count, int64_t length);
} ulna_elementwise_int8_kernels;

#endif
