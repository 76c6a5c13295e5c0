/* The elementwise part of an INTEGER_LSTM cell, bit for bit, for one sequence at one timestep. */
#ifndef ULNA_CPU_KERNELS_INTEGER_CELLS_H
#define ULNA_CPU_KERNELS_INTEGER_CELLS_H

#include "backends/cpu/kernels/variant.h"
#include "ops/recurrent/integer_lstm.h"

/* Every array here has two vectors to spare, whose lanes may be read and, in results, written. */

/* How each column's sums are requantized: a bias is added, and then a ulna_multiplier applied. */
typedef struct ulna_gate_scaling {
    const int32_t *biases, *mantissas, *exponents;
} ulna_gate_scaling;

typedef struct ulna_integer_cell {
    const ulna_integer_lstm_attrs *attrs;
    int64_t units, outputs;
    ulna_lstm_factors factors;
    ulna_gate_scaling from_x, from_hidden, projection;
    int32_t hidden_zero_point;
    const int16_t *peepholes;   /* may be NULL */
    const int16_t *norm_scales; /* may be NULL */
    const int32_t *norm_bias;
} ulna_integer_cell;

typedef struct ulna_integer_cell_rows {
    const int32_t *fed;  /* the input times its weights */
    const int32_t *sums; /* the hidden state times its weights */
    int8_t *hidden;
    int16_t *cell;
    int16_t *gates; /* room for four rows of units, each with its spare vectors */
} ulna_integer_cell_rows;

typedef void ulna_integer_cell_fn(const ulna_integer_cell *cell,
                                  const ulna_integer_cell_rows *rows);

typedef struct ulna_integer_cells_kernels {
    ulna_integer_cell_fn *lstm;
    ulna_integer_cell_fn *project; /* with the projection's sums */
} ulna_integer_cells_kernels;

#endif
