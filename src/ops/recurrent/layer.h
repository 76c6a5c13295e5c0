/* What the recurrent operators share: their operands' shapes, and the order of their timesteps. */
#ifndef ULNA_OPS_RECURRENT_LAYER_H
#define ULNA_OPS_RECURRENT_LAYER_H

#include "graph/op.h"

extern const ulna_op_def ulna_recurrent_op;
extern const ulna_op_def ulna_integer_lstm_op;

/* An LSTM's gates, in the order of its weights. */
enum {
    ULNA_GATE_INPUT,
    ULNA_GATE_FORGET,
    ULNA_GATE_CANDIDATE,
    ULNA_GATE_OUTPUT,
    ULNA_LSTM_GATES,
};

/* A GRU's gates, and then the extra part of its bias. */
enum {
    ULNA_GRU_UPDATE,
    ULNA_GRU_RESET,
    ULNA_GRU_CANDIDATE,
    ULNA_GRU_RECURRENT_BIAS,
};

/* Added to the variance of a gate that is normalized. */
#define ULNA_GATE_EPSILON 1e-8

static inline int64_t ulna_gate_count(ulna_cell_kind kind) {
    return kind == ULNA_CELL_LSTM ? ULNA_LSTM_GATES : kind == ULNA_CELL_GRU ? 3 : 1;
}

/* The row of `peepholes` for a gate other than the candidate. */
static inline int ulna_peephole_row(int gate) {
    return gate == ULNA_GATE_OUTPUT ? 2 : gate;
}

/* The sizes may be unknown while a graph is built. */
typedef struct ulna_recurrent_layer {
    int64_t timesteps, batch, inputs, gates, units, outputs;
    bool batch_major;
} ulna_recurrent_layer;

/* The operands must have passed ulna_recurrent_infer(). */
ulna_recurrent_layer ulna_recurrent_measure(const ulna_call *call, ulna_cell_kind kind,
                                            bool batch_major);
/* Checks the operands' shapes, and sets the outputs'. */
ulna_status ulna_recurrent_infer(ulna_call *call, ulna_cell_kind kind, bool batch_major);
double ulna_recurrent_operations(const ulna_call *call, ulna_cell_kind kind, bool batch_major);

/* The row of x and y that holds one timestep of one sequence. */
static inline int64_t ulna_recurrent_row(const ulna_recurrent_layer *layer, int64_t sequence,
                                         int64_t timestep) {
    return layer->batch_major ? sequence * layer->timesteps + timestep
                              : timestep * layer->batch + sequence;
}

/* The number of timesteps that a sequence really has. `lengths` may be NULL. */
ulna_status ulna_recurrent_length(const ulna_value *lengths, const ulna_recurrent_layer *layer,
                                  int64_t sequence, int64_t *length, ulna_error *error);

#endif
