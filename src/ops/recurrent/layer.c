#include "ops/recurrent/layer.h"

#include "ops/support/operands.h"

enum {
    SLOT_COUNT = ULNA_RECURRENT_PROJECTION_BIAS + 1
};

static const struct {
    const char *name;
    int rank;
} operands[SLOT_COUNT] = {
    [ULNA_RECURRENT_X] = {"the input", 3},
    [ULNA_RECURRENT_WEIGHTS] = {"the weights", 2},
    [ULNA_RECURRENT_RECURRENT_WEIGHTS] = {"the recurrent weights", 2},
    [ULNA_RECURRENT_BIAS] = {"the bias", 1},
    [ULNA_RECURRENT_HIDDEN] = {"the hidden state", 2},
    [ULNA_RECURRENT_CELL] = {"the cell state", 2},
    [ULNA_RECURRENT_LENGTHS] = {"the lengths", 1},
    [ULNA_RECURRENT_PEEPHOLES] = {"the peepholes", 2},
    [ULNA_RECURRENT_NORM_SCALES] = {"the normalization's scales", 2},
    [ULNA_RECURRENT_PROJECTION] = {"the projection", 2},
    [ULNA_RECURRENT_PROJECTION_BIAS] = {"the projection's bias", 1},
};

ulna_recurrent_layer ulna_recurrent_measure(const ulna_call *call, ulna_cell_kind kind,
                                            bool batch_major) {
    const int64_t *x = call->inputs[ULNA_RECURRENT_X]->shape.dims;
    const int64_t *recurrent = call->inputs[ULNA_RECURRENT_RECURRENT_WEIGHTS]->shape.dims;
    int64_t gates = ulna_gate_count(kind);
    int64_t units = recurrent[0] == ULNA_UNKNOWN ? ULNA_UNKNOWN : recurrent[0] / gates;
    return (ulna_recurrent_layer){
        .timesteps = x[batch_major ? 1 : 0],
        .batch = x[batch_major ? 0 : 1],
        .inputs = x[2],
        .gates = gates,
        .units = units,
        .outputs = call->inputs[ULNA_RECURRENT_PROJECTION] ? recurrent[1] : units,
        .batch_major = batch_major,
    };
}

static ulna_status expect_shapes(ulna_call *call, ulna_cell_kind kind,
                                 const ulna_recurrent_layer *layer) {
    int64_t rows, biases;
    ULNA_TRY(ulna_dim_multiply(layer->units, layer->gates, &rows, call->error));
    ULNA_TRY(ulna_dim_multiply(layer->units, kind == ULNA_CELL_RNN ? 1 : 4, &biases, call->error));
    const ulna_shape expected[SLOT_COUNT] = {
        [ULNA_RECURRENT_WEIGHTS] = {2, {rows, layer->inputs}},
        [ULNA_RECURRENT_RECURRENT_WEIGHTS] = {2, {rows, layer->outputs}},
        [ULNA_RECURRENT_BIAS] = {1, {biases}},
        [ULNA_RECURRENT_HIDDEN] = {2, {layer->batch, layer->outputs}},
        [ULNA_RECURRENT_CELL] = {2, {layer->batch, layer->units}},
        [ULNA_RECURRENT_LENGTHS] = {1, {layer->batch}},
        [ULNA_RECURRENT_PEEPHOLES] = {2, {3, layer->units}},
        [ULNA_RECURRENT_NORM_SCALES] = {2, {ULNA_LSTM_GATES, layer->units}},
        [ULNA_RECURRENT_PROJECTION] = {2, {layer->outputs, layer->units}},
        [ULNA_RECURRENT_PROJECTION_BIAS] = {1, {layer->outputs}},
    };
    for (int slot = ULNA_RECURRENT_WEIGHTS; slot < SLOT_COUNT; slot++) {
        const ulna_value *value = call->inputs[slot];
        if (value && !ulna_shape_compatible(&value->shape, &expected[slot]))
            return ulna_refuse(call->error, "%s must have shape %s, not %s", operands[slot].name,
                               ulna_shape_text(&expected[slot]).text,
                               ulna_shape_text(&value->shape).text);
    }
    return ULNA_OK;
}

ulna_status ulna_recurrent_infer(ulna_call *call, ulna_cell_kind kind, bool batch_major) {
    const ulna_value *const *inputs = call->inputs;
    for (int slot = 0; slot < SLOT_COUNT; slot++) {
        if (!inputs[slot])
            continue;
        bool needs_lstm = slot == ULNA_RECURRENT_CELL || slot >= ULNA_RECURRENT_PEEPHOLES;
        if (needs_lstm && kind != ULNA_CELL_LSTM)
            return ulna_refuse(call->error, "only an LSTM takes %s", operands[slot].name);
        ULNA_TRY(ulna_expect_rank(inputs[slot], operands[slot].name, operands[slot].rank,
                                  operands[slot].rank, call->error));
    }
    if (call->output_count > 2 && kind != ULNA_CELL_LSTM)
        return ulna_refuse(call->error, "only an LSTM gives a cell state");
    if (inputs[ULNA_RECURRENT_PROJECTION_BIAS] && !inputs[ULNA_RECURRENT_PROJECTION])
        return ulna_refuse(call->error, "has a projection's bias, but no projection");
    ULNA_TRY(ulna_expect_integers(inputs[ULNA_RECURRENT_LENGTHS], "the lengths", call->error));

    ulna_recurrent_layer layer = ulna_recurrent_measure(call, kind, batch_major);
    ULNA_TRY(expect_shapes(call, kind, &layer));
    const int64_t *x = inputs[ULNA_RECURRENT_X]->shape.dims;
    const ulna_shape results[] = {{3, {x[0], x[1], layer.outputs}},
                                  {2, {layer.batch, layer.outputs}},
                                  {2, {layer.batch, layer.units}}};
    for (size_t i = 0; i < call->output_count && i < ULNA_COUNT_OF(results); i++)
        call->outputs[i]->shape = results[i];
    return ULNA_OK;
}

double ulna_recurrent_operations(const ulna_call *call, ulna_cell_kind kind, bool batch_major) {
    ulna_recurrent_layer layer = ulna_recurrent_measure(call, kind, batch_major);
    double per_unit = (double)layer.gates * ((double)layer.inputs + (double)layer.outputs);
    if (call->inputs[ULNA_RECURRENT_PROJECTION])
        per_unit += (double)layer.outputs;
    return 2 * (double)layer.timesteps * (double)layer.batch * (double)layer.units * per_unit;
}

ulna_status ulna_recurrent_length(const ulna_value *lengths, const ulna_recurrent_layer *layer,
                                  int64_t sequence, int64_t *length, ulna_error *error) {
    *length = lengths ? ulna_integer_at(lengths, sequence) : layer->timesteps;
    if (*length < 0 || *length > layer->timesteps)
        return ulna_refuse(error,
                           "sequence %" PRId64 " has length %" PRId64 ", outside [0, %" PRId64 "]",
                           sequence, *length, layer->timesteps);
    return ULNA_OK;
}
