/* Recurrent layers. */
#ifndef ULNA_OPS_RECURRENT_H
#define ULNA_OPS_RECURRENT_H

#include <stdint.h>

#include <ulna/ops/elementwise.h>
#include <ulna/ops/matrix.h>

enum {
    /* RECURRENT(x, weights, recurrent_weights, bias?, hidden?, cell?, lengths?, peepholes?,
     *           norm_scales?, projection?, projection_bias?) -> y, last_hidden?, last_cell?
     * One direction of an RNN, a GRU or an LSTM, in floats; weights may be quantized. With G
     * gates of H units, and P outputs (H, without a projection):
     *   x [time, batch, I]    weights [G * H, I]    recurrent_weights [G * H, P]
     *   y [time, batch, P]    hidden [batch, P]     cell [batch, H]
     *   bias [G * H]; a GRU's is [4 * H], the last part being added to the candidate's recurrent
     *   matmul
     *   lengths [batch]: later timesteps give zeros and leave the state alone
     * and for an LSTM only:
     *   peepholes [3, H], for the input, forget and output gates
     *   norm_scales [4, H]: each gate is normalized and scaled before its bias is added
     *   projection [P, H]     projection_bias [P]
     */
    ULNA_OP_RECURRENT = 0x700,
    /* INTEGER_LSTM(x, weights, recurrent_weights, bias, hidden, cell, lengths?, peepholes?,
     *              norm_scales?, projection?, projection_bias?) -> y, last_hidden?, last_cell?
     * An LSTM in TFLite's fixed-point arithmetic, with the shapes of RECURRENT. x and `hidden` are
     * int8, and `cell` is int16 with a scale from 2^-15 to 2^-9 that is a power of two. Matrices
     * are int8 and the other weights int16, symmetric, and scaled per tensor or per row. Biases
     * are int32, with the scale of the sums that they are added to; with `norm_scales`, 1/1024 of
     * those scales. y is quantized like `hidden`. */
    ULNA_OP_INTEGER_LSTM = 0x701,
};

typedef enum ulna_recurrent_slot {
    ULNA_RECURRENT_X = 0,
    ULNA_RECURRENT_WEIGHTS = 1,
    ULNA_RECURRENT_RECURRENT_WEIGHTS = 2,
    ULNA_RECURRENT_BIAS = 3,
    ULNA_RECURRENT_HIDDEN = 4,
    ULNA_RECURRENT_CELL = 5,
    ULNA_RECURRENT_LENGTHS = 6,
    ULNA_RECURRENT_PEEPHOLES = 7,
    ULNA_RECURRENT_NORM_SCALES = 8,
    ULNA_RECURRENT_PROJECTION = 9,
    ULNA_RECURRENT_PROJECTION_BIAS = 10,
} ulna_recurrent_slot;

typedef enum ulna_cell_kind {
    ULNA_CELL_RNN = 0,  /* one gate */
    ULNA_CELL_GRU = 1,  /* gates: update, reset, candidate */
    ULNA_CELL_LSTM = 2, /* gates: input, forget, candidate, output */
} ulna_cell_kind;

typedef enum ulna_gate_coupling {
    ULNA_GATES_SEPARATE = 0,
    ULNA_GATES_INPUT_FROM_FORGET = 1, /* input = 1 - forget; the input gate's rows go unused */
    ULNA_GATES_FORGET_FROM_INPUT = 2,
} ulna_gate_coupling;

typedef struct ulna_recurrent_attrs {
    ulna_cell_kind kind;
    int32_t batch_major; /* x and y are [batch, time, ...] */
    int32_t reverse;
    ulna_unary_attrs gate_activation;      /* not for an RNN */
    ulna_unary_attrs candidate_activation; /* an RNN's only one */
    ulna_unary_attrs output_activation;    /* of an LSTM's cell */
    ulna_gate_coupling coupling;
    int32_t linear_before_reset; /* a GRU resets the recurrent matmul, not the hidden state */
    /* Bounds on magnitudes, or 0 for none. */
    float gate_clip; /* before the gate and candidate activations */
    float cell_clip;
    float projection_clip;
    /* For each vector that meets quantized weights. ULNA_DYNAMIC_TENSOR does not apply. */
    ulna_dynamic_range dynamic_range;
} ulna_recurrent_attrs;

typedef struct ulna_integer_lstm_attrs {
    int32_t batch_major;
    int32_t input_from_forget; /* as ULNA_GATES_INPUT_FROM_FORGET */
    float gate_scales[4];      /* of the gates' int16 sums, with `norm_scales`; else 2^-12 */
    /* The int8 form of output gate * tanh(cell). */
    float product_scale;
    int32_t product_zero_point;
    float cell_clip;
    float projection_clip;
} ulna_integer_lstm_attrs;

#endif
