/* An exact int16 GEMM for sums that could overflow an int32. */
#ifndef ULNA_CPU_GEMM_LONG_SUMS_H
#define ULNA_CPU_GEMM_LONG_SUMS_H

#include "backends/cpu/kernels/gemm/gemm.h"

typedef enum ulna_panel_values {
    ULNA_PANEL_INT8,         /* the panel is stored as int8 */
    ULNA_PANEL_CENTRED_8BIT, /* int16 that are 8-bit values less their zero point */
    ULNA_PANEL_INT16,
} ulna_panel_values;

/* As the kernels' multiply(), but each sum starts from zero and is stored as the nearest float. */
void ulna_multiply_long(const ulna_gemm_kernels *kernels, const ulna_gemm_job *job,
                        ulna_panel_values values);

#endif
