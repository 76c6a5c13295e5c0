#include "nnapi/operations/recurrent.h"

#include <string.h>

enum {
    GATES = 4,
    SVDF_TIME_WEIGHTS = 2,
    RNN_STATE = 4,
    RNN_BACKWARD_STATE = 8,
    LSTM_INPUT_WEIGHTS = 1,
    LSTM_HIDDEN = 18,
    LSTM_CELL = 19,
};

/* Which inputs are states, and where among the outputs the shared lowering's results and the new
 * states go. States whose outputs are absent are dropped. */
typedef struct wiring {
    size_t states[2];
    size_t state_count;
    size_t first_result;
    size_t result_count;
    size_t first_state;
} wiring;

static void lower_with_states(ulna_source_op *op, wiring wires) {
    int32_t *variables = ULNA_NEW(op->arena, int32_t, op->input_count);
    op->updates = ULNA_NEW(op->arena, ulna_tensor *, op->input_count);
    if (!variables || !op->updates) {
        ulna_build_fail(op->b, ULNA_ERROR_MEMORY, "out of memory");
        return;
    }
    op->variables = variables; /* any input may be updated */
    for (size_t i = 0; i < op->input_count; i++)
        if (op->inputs[i] && op->inputs[i]->type == ULNA_FLOAT16)
            op->inputs[i] = convert(op->b, op->inputs[i], ULNA_FLOAT32);

    size_t count = op->output_count;
    op->outputs += wires.first_result;
    op->output_descs += wires.first_result;
    op->output_count = wires.result_count;
    nn_lower_shared(op);
    op->outputs -= wires.first_result;
    op->output_descs -= wires.first_result;
    op->output_count = count;
    for (size_t i = 0; i < wires.state_count && wires.first_state + i < count; i++)
        ulna_lowering_set_output(op, wires.first_state + i, op->updates[wires.states[i]]);
}

void nn_adapt_rnn(ulna_source_op *op) {
    lower_with_states(op, (wiring){{RNN_STATE}, 1, .first_result = 1, 1, .first_state = 0});
}

/* Moves each memory, of `length` entries, one place to the right or the left. Zeros come in. */
static ulna_tensor *shift(ulna_builder *b, ulna_tensor *state, int64_t length, bool to_right) {
    int64_t pads[] = {0, 0, to_right, !to_right};
    ulna_tensor *rows = reshape(b, state, ULNA_INTEGERS(b, -1, length));
    rows = pad(b, ULNA_PAD_CONSTANT, rows,
               ulna_build_constant(b, ULNA_INT64, (ulna_shape){2, {2, 2}}, pads), NULL);
    return reshape(b, slice(b, rows, -1, !to_right, length + !to_right), shape_of(b, state));
}

/* TFLite shifts its memories before a timestep, and NNAPI after it. */
void nn_adapt_svdf(ulna_source_op *op) {
    int64_t length = ulna_lowering_static_dim(op, op->inputs[SVDF_TIME_WEIGHTS], 1);
    op->inputs[RNN_STATE] = shift(op->b, op->inputs[RNN_STATE], length, true);
    nn_adapt_rnn(op);
    op->outputs[0] = shift(op->b, op->outputs[0], length, false);
}

void nn_adapt_sequence_rnn(ulna_source_op *op) {
    lower_with_states(op, (wiring){{RNN_STATE}, 1, .first_result = 0, 1, .first_state = 1});
}

void nn_adapt_bidirectional_rnn(ulna_source_op *op) {
    size_t results = ulna_option_bool(op, "merge_outputs", false) ? 1 : 2;
    if (op->output_count != results && op->output_count != results + 2)
        ulna_build_fail(op->b, ULNA_ERROR_INVALID, "it cannot have %zu outputs", op->output_count);
    else
        lower_with_states(op, (wiring){{RNN_STATE, RNN_BACKWARD_STATE}, 2, 0, results, results});
}

void nn_adapt_sequence_lstm(ulna_source_op *op) {
    lower_with_states(op, (wiring){{LSTM_HIDDEN, LSTM_CELL}, 2, 0, 1, .first_state = 1});
}

/* The first output is scratch, of which only the shape is specified. */
void nn_adapt_lstm(ulna_source_op *op) {
    ulna_builder *b = op->b;
    lower_with_states(op, (wiring){{LSTM_HIDDEN, LSTM_CELL}, 2, 3, 1, .first_state = 1});
    ulna_tensor *gates = ULNA_INTEGERS(b, 1, op->inputs[LSTM_INPUT_WEIGHTS] ? GATES : GATES - 1);
    ulna_tensor *shape = multiply(b, shape_of(b, op->inputs[LSTM_CELL]), gates);
    op->outputs[0] = broadcast(b, ulna_build_scalar(b, op->output_descs[0].type, 0), shape);
}

void nn_adapt_quantized_lstm(ulna_source_op *op) {
    static const char *const names[] = {"input_scale", "forget_scale", "cell_scale", "output_scale",
                                        "hidden_scale"};
    float scales[GATES + 1];
    ulna_tensor_desc intermediates[GATES + 1];
    for (size_t i = 0; i < ULNA_COUNT_OF(names); i++) {
        scales[i] = ulna_option_float(op, names[i], 0);
        intermediates[i] = (ulna_tensor_desc){.quant = {1, .scales = &scales[i]}};
    }
    int32_t zero_point = ulna_option_int(op, "hidden_zero_point", 0);
    intermediates[GATES].quant.zero_points = &zero_point;
    op->intermediates = intermediates;
    op->intermediate_count = ULNA_COUNT_OF(intermediates);
    lower_with_states(op, (wiring){{LSTM_HIDDEN, LSTM_CELL}, 2, 2, 1, .first_state = 0});
    op->intermediates = NULL;
}

/* TFLite's basic LSTM, with its one matrix and its bias in pieces. */

static ulna_source_option as_basic_kernel(const ulna_source_op *op, const char *name) {
    return strcmp(name, "kernel_type") == 0 ? ulna_integer_option(op, 1) : (ulna_source_option){0};
}

/* Concatenates the gates, reordered from NNAPI's order to the basic kernel's. */
static ulna_tensor *join_gates(ulna_builder *b, ulna_tensor *const *gates) {
    return CONCAT(b, 0, gates[0], gates[2], gates[1], gates[3]);
}

void nn_adapt_quantized_16bit_lstm(ulna_source_op *op) {
    enum {
        X = 0,
        WEIGHTS = 1,
        RECURRENT_WEIGHTS = 5,
        BIASES = 9,
        CELL = 13,
        HIDDEN = 14,
        NONE = ULNA_NO_VARIABLE
    };
    ulna_builder *b = op->b;
    ulna_tensor *const *given = op->inputs;
    /* Android's kernel lays the two halves out in this order, and then multiplies by the input
     * followed by the hidden state. Its clients have adapted to that. */
    ulna_tensor *weights =
        CONCAT(b, 1, join_gates(b, given + RECURRENT_WEIGHTS), join_gates(b, given + WEIGHTS));
    ulna_tensor *bias = ulna_lowering_bias(op, given[X], weights, join_gates(b, given + BIASES));
    ulna_tensor *inputs[] = {given[X], given[HIDDEN], weights, bias, given[CELL]};
    ulna_tensor *outputs[4] = {0};
    const ulna_tensor_desc sums = {sizeof sums, b->name, ULNA_INT16,
                                   .quant = {1, .scales = &(const float){0x1p-12F}}};
    const ulna_tensor_desc descs[] = {op->output_descs[1], op->output_descs[0], op->output_descs[1],
                                      sums};
    nn_source_op basic = *(nn_source_op *)op;
    basic.op.inputs = inputs;
    basic.op.input_count = ULNA_COUNT_OF(inputs);
    basic.op.output_descs = descs;
    basic.op.outputs = outputs;
    basic.op.output_count = ULNA_COUNT_OF(outputs);
    basic.op.variables = (const int32_t[]){NONE, NONE, NONE, NONE, NONE};
    basic.op.feeder = &(const ulna_feeder){.find_option = as_basic_kernel};
    nn_lower_shared(&basic.op);
    op->outputs[0] = outputs[1];
    op->outputs[1] = outputs[0];
}
