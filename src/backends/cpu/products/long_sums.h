/* Exact products of shorts whose sums could overflow an int32. */
#ifndef ULNA_CPU_PRODUCTS_LONG_SUMS_H
#define ULNA_CPU_PRODUCTS_LONG_SUMS_H

#include "backends/cpu/kernels/words/multiply.h"

typedef enum ulna_panel_numbers {
    ULNA_NARROW_STEPS, /* stored as int8 */
    ULNA_BYTE_STEPS,   /* shorts that are the differences of two bytes */
    ULNA_ANY_SHORTS,
} ulna_panel_numbers;

/* As the kernels' multiply(), but each sum starts from zero and is stored as the nearest float. */
void ulna_multiply_long(const ulna_multiply_kernels *kernels, const ulna_multiply_job *job,
                        ulna_panel_numbers numbers);

#endif
