/* The parts of INTEGER_LSTM that a quicker kernel shares with the reference (lstm_factors.c). */
#ifndef ULNA_OPS_RECURRENT_INTEGER_LSTM_H
#define ULNA_OPS_RECURRENT_INTEGER_LSTM_H

#include "ops/recurrent/fixed_point.h"
#include "ops/recurrent/layer.h"

/* The multipliers and bounds that follow from the operands' scales. */
typedef struct ulna_lstm_factors {
    ulna_multiplier *from_x, *from_hidden, *projection; /* one for each row of the matrix */
    ulna_multiplier peepholes[3], norms[ULNA_LSTM_GATES], product;
    int32_t stand_in_variances[ULNA_LSTM_GATES]; /* for sums that hardly vary */
    int cell_integer_bits;
    int64_t cell_bound, projection_bound; /* 0 for none */
} ulna_lstm_factors;

/* The integer bits of a cell whose scale is about a power of two from 2^-15 to 2^-9, or else -1. */
int ulna_lstm_cell_integer_bits(const ulna_quant *quant);

/* Its arrays are cut from `multipliers`, which has room for them. Reads no operand's data. */
ulna_lstm_factors ulna_lstm_factors_of(const ulna_value *const *inputs,
                                       const ulna_integer_lstm_attrs *attrs,
                                       ulna_multiplier *multipliers);

/* Normalizes one gate's sums, for at least one unit. */
void ulna_lstm_normalize(const ulna_lstm_factors *factors, int gate, int16_t *sums,
                         const int16_t *weights, const int32_t *bias, int64_t units);

#endif
