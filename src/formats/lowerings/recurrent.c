/* LSTM and RNN. Their states are variable tensors, which each run reads and then updates. */
#include "formats/lowerings/lowering.h"

enum {
    GATES = 4, /* input, forget, candidate and output, in TFLite's order and in Ulna's */
    PEEPHOLES = 3,
    SLOTS = ULNA_RECURRENT_PROJECTION_BIAS + 1,
};

/* The operands of one direction, in the order of ulna_recurrent_slot. */
typedef struct layer {
    ulna_tensor *operands[SLOTS];
    ulna_recurrent_attrs attrs;
    size_t state; /* the input that holds the hidden state; an LSTM's cell is the next */
} layer;

/* Weights */

static ulna_tensor *weights_at(const ulna_source_op *op, size_t index) {
    return ulna_lowering_weights(op, op->inputs[0], ulna_lowering_input(op, index));
}

typedef enum gate_layout {
    END_TO_END,
    AS_ROWS, /* of a matrix; the parts are vectors */
} gate_layout;

/* Concatenates the gates' tensors, from input `first` on, or gives NULL if they are left out.
 * Without an input gate, the forget gate's values fill the unused rows. */
static ulna_tensor *join_gates(const ulna_source_op *op, const layer *lstm, size_t first,
                               size_t count, gate_layout how) {
    ulna_builder *b = op->b;
    ulna_tensor *parts[GATES];
    size_t present = 0;
    for (size_t i = 0; i < count; i++) {
        parts[i] = weights_at(op, first + i);
        present += parts[i] != NULL;
    }
    if (present == 0 || b->status != ULNA_OK)
        return NULL;
    if (lstm->attrs.coupling == ULNA_GATES_INPUT_FROM_FORGET)
        parts[0] = parts[1];
    for (size_t i = 0; i < count; i++)
        if (!parts[i])
            return ulna_build_fail(b, ULNA_ERROR_INVALID, "input %zu is missing", first + i);
    return ulna_lowering_join_gates(op, parts, count, how == AS_ROWS);
}

/* Recurrent weights may be only the diagonals of their matrices. */
static ulna_tensor *join_recurrent_gates(const ulna_source_op *op, const layer *lstm,
                                         size_t first) {
    /* The weights' rank tells this. */
    ULNA_DISMISS_OPTIONS(op, "diagonal_recurrent_tensors");
    ulna_builder *b = op->b;
    const ulna_tensor *forget = ulna_lowering_input(op, first + 1);
    if (!forget || forget->shape.rank != 1)
        return join_gates(op, lstm, first, GATES, END_TO_END);
    ulna_tensor *diagonals = convert_to_f32(b, join_gates(op, lstm, first, GATES, AS_ROWS));
    ulna_tensor *units = ULNA_INTEGERS(b, ulna_lowering_static_dim(op, forget, 0));
    ulna_tensor *matrices = ULNA_BUILD(
        b, ULNA_OP_ONE_HOT, &(ulna_one_hot_attrs){.axis = -1}, integer_range(b, 0, units), units,
        ulna_build_scalar(b, ULNA_FLOAT32, 1), ulna_build_scalar(b, ULNA_FLOAT32, 0));
    matrices = multiply(b, matrices, unsqueeze(b, diagonals, 1));
    return reshape(b, matrices, JOIN_INTEGERS(b, ULNA_INTEGERS(b, -1), units));
}

/* Layers */

static layer read_rnn(const ulna_source_op *op, size_t first) {
    layer rnn = {.attrs.kind = ULNA_CELL_RNN, .state = first + 3};
    rnn.operands[ULNA_RECURRENT_WEIGHTS] = weights_at(op, first);
    rnn.operands[ULNA_RECURRENT_RECURRENT_WEIGHTS] = weights_at(op, first + 1);
    rnn.operands[ULNA_RECURRENT_BIAS] = ulna_lowering_input(op, first + 2);
    rnn.operands[ULNA_RECURRENT_HIDDEN] = ulna_lowering_input(op, rnn.state);
    ulna_fused_activation(op, &rnn.attrs.candidate_activation);
    return rnn;
}

/* TFLite asks only that a state has the right number of elements. */
static ulna_tensor *read_state(const ulna_source_op *op, size_t index, int64_t width) {
    ulna_tensor *state = ulna_lowering_input(op, index);
    if (!state)
        return ulna_build_fail(op->b, ULNA_ERROR_INVALID, "input %zu is missing", index);
    return state->shape.rank == 2 ? state : reshape(op->b, state, ULNA_INTEGERS(op->b, -1, width));
}

static layer read_lstm(const ulna_source_op *op, size_t first, size_t state) {
    layer lstm = {
        .attrs = {.kind = ULNA_CELL_LSTM,
                  .gate_activation.kind = ULNA_UNARY_SIGMOID,
                  .cell_clip = ulna_option_float(op, "cell_clip", 0),
                  .projection_clip = ulna_option_float(op, "proj_clip", 0)},
        .state = state,
    };
    ulna_fused_activation(op, &lstm.attrs.candidate_activation);
    lstm.attrs.output_activation = lstm.attrs.candidate_activation;
    if (!ulna_lowering_input(op, first))
        lstm.attrs.coupling = ULNA_GATES_INPUT_FROM_FORGET;

    ulna_tensor **operands = lstm.operands;
    operands[ULNA_RECURRENT_WEIGHTS] = join_gates(op, &lstm, first, GATES, END_TO_END);
    operands[ULNA_RECURRENT_RECURRENT_WEIGHTS] = join_recurrent_gates(op, &lstm, first + 4);
    operands[ULNA_RECURRENT_PEEPHOLES] = join_gates(op, &lstm, first + 8, PEEPHOLES, AS_ROWS);
    operands[ULNA_RECURRENT_BIAS] = join_gates(op, &lstm, first + 11, GATES, END_TO_END);
    operands[ULNA_RECURRENT_PROJECTION] = weights_at(op, first + 15);
    operands[ULNA_RECURRENT_PROJECTION_BIAS] = ulna_lowering_input(op, first + 16);
    if (!operands[ULNA_RECURRENT_WEIGHTS] || !operands[ULNA_RECURRENT_RECURRENT_WEIGHTS])
        ulna_build_fail(op->b, ULNA_ERROR_INVALID, "the weights are missing");
    if (op->b->status != ULNA_OK)
        return lstm;
    const ulna_tensor *recurrent = operands[ULNA_RECURRENT_RECURRENT_WEIGHTS];
    operands[ULNA_RECURRENT_HIDDEN] = read_state(op, state, ulna_lowering_dim(op, recurrent, 1));
    operands[ULNA_RECURRENT_CELL] =
        read_state(op, state + 1, ulna_lowering_dim(op, recurrent, 0) / GATES);
    return lstm;
}

static void write_state(ulna_source_op *op, size_t index, ulna_tensor *value) {
    ulna_tensor *old = ulna_lowering_input(op, index);
    if (old && old->shape.rank != 2)
        value = reshape(op->b, value, shape_of(op->b, old));
    ulna_lowering_update(op, index, value);
}

/* Runs a layer over `x`, updates its states and gives its output. */
static ulna_tensor *build_layer(ulna_source_op *op, layer *l, ulna_op code, const void *attrs,
                                ulna_tensor *x) {
    ulna_tensor *results[3] = {0};
    size_t states = l->attrs.kind == ULNA_CELL_LSTM ? 2 : 1;
    l->operands[ULNA_RECURRENT_X] = x;
    ulna_build_node(op->b, code, attrs, l->operands, SLOTS, results, 1 + states);
    for (size_t i = 0; i < states; i++)
        write_state(op, l->state + i, results[1 + i]);
    return results[0];
}

static ulna_tensor *build_float_layer(ulna_source_op *op, layer *l, ulna_tensor *x) {
    l->attrs.dynamic_range = ulna_lowering_dynamic_range(op, l->operands[ULNA_RECURRENT_WEIGHTS]);
    return build_layer(op, l, ULNA_OP_RECURRENT, &l->attrs, convert_to_f32(op->b, x));
}

static ulna_tensor *build_integer_lstm(ulna_source_op *op, layer *lstm, ulna_tensor *x) {
    enum {
        PRODUCT = GATES,
        INTERMEDIATES
    };
    /* It applies only to a float input. */
    ULNA_DISMISS_OPTIONS(op, "asymmetric_quantize_inputs");
    if (op->intermediate_count != INTERMEDIATES)
        return ulna_build_fail(op->b, ULNA_ERROR_UNSUPPORTED,
                               "an int8 LSTM needs the %d intermediate tensors of the form with "
                               "16-bit gates, and this has %zu; convert the model again",
                               INTERMEDIATES, op->intermediate_count);
    const ulna_quant *product = &op->intermediates[PRODUCT].quant;
    if (product->count != 1)
        return ulna_build_fail(op->b, ULNA_ERROR_INVALID,
                               "its last intermediate tensor is not quantized");
    ulna_integer_lstm_attrs attrs = {
        .batch_major = lstm->attrs.batch_major,
        .input_from_forget = lstm->attrs.coupling == ULNA_GATES_INPUT_FROM_FORGET,
        .product_scale = product->scales[0],
        .product_zero_point = product->zero_points ? product->zero_points[0] : 0,
        .cell_clip = lstm->attrs.cell_clip,
        .projection_clip = lstm->attrs.projection_clip,
    };
    /* Ahead of a projection, TFLite subtracts this zero point instead of adding it. */
    if (lstm->operands[ULNA_RECURRENT_PROJECTION])
        attrs.product_zero_point = (int32_t)ulna_min(-(int64_t)attrs.product_zero_point, INT32_MAX);
    for (int gate = 0; gate < GATES; gate++)
        if (op->intermediates[gate].quant.count == 1)
            attrs.gate_scales[gate] = op->intermediates[gate].quant.scales[0];
    return build_layer(op, lstm, ULNA_OP_INTEGER_LSTM, &attrs, x);
}

/* One direction */

typedef enum span {
    ONE_TIMESTEP,
    SEQUENCE,
} span;

static void build_one_direction(ulna_source_op *op, layer *l) {
    ulna_builder *b = op->b;
    ulna_tensor *x = op->inputs[0];
    bool is_integer = l->attrs.kind == ULNA_CELL_LSTM && x->type == ULNA_INT8;
    bool is_one_timestep = op->lowering->kind == ONE_TIMESTEP;
    if (is_one_timestep)
        x = unsqueeze(b, x, 0);
    else
        l->attrs.batch_major = !ulna_option_bool(op, "time_major", false);
    ulna_tensor *y = is_integer ? build_integer_lstm(op, l, x) : build_float_layer(op, l, x);
    if (is_one_timestep)
        y = squeeze(b, y, 0);
    if (is_integer)
        ulna_lowering_set_moved_output(op, 0, y);
    else
        ulna_lowering_set_output(op, 0, y);
}

static void lower_rnn(ulna_source_op *op) {
    layer rnn = read_rnn(op, 1);
    build_one_direction(op, &rnn);
}

static void lower_full_lstm(ulna_source_op *op) {
    layer lstm = read_lstm(op, 1, 18);
    lstm.operands[ULNA_RECURRENT_NORM_SCALES] = join_gates(op, &lstm, 20, GATES, AS_ROWS);
    build_one_direction(op, &lstm);
}

/* The cell of TFLite's first converter: one matrix, with the gates in another order, and the
 * states and two inner tensors as outputs. */
static void lower_basic_lstm(ulna_source_op *op) {
    enum {
        X,
        HIDDEN,
        WEIGHTS,
        BIAS,
        CELL
    };
    enum {
        INPUT,
        CANDIDATE,
        FORGET,
        OUTPUT
    };
    /* TFLite's basic kernel reads none of these. */
    ULNA_DISMISS_OPTIONS(op, "fused_activation_function", "cell_clip", "proj_clip",
                         "asymmetric_quantize_inputs");
    ulna_builder *b = op->b;
    ulna_tensor *weights = ulna_lowering_input(op, WEIGHTS);
    if (!weights || !ulna_lowering_input(op, CELL)) {
        ulna_build_fail(b, ULNA_ERROR_INVALID, "a basic LSTM needs five inputs");
        return;
    }
    ulna_tensor *joined =
        ULNA_BUILD_INTO(b, ulna_lowering_output(op, 2), ULNA_OP_CONCAT, &(ulna_concat_attrs){-1},
                        op->inputs[X], op->inputs[HIDDEN]);
    ulna_tensor *sums = ULNA_BUILD_INTO(b, ulna_lowering_output(op, 3), ULNA_OP_MATMUL,
                                        &(ulna_matmul_attrs){.transpose_b = true}, joined, weights,
                                        op->inputs[BIAS]);
    ulna_tensor *gates[GATES] = {0};
    ulna_build_node(b, ULNA_OP_SPLIT, NULL,
                    (ulna_tensor *[]){convert_to_f32(b, sums), ULNA_INTEGERS(b, -1)}, 2, gates,
                    GATES);
    for (int i = 0; i < GATES; i++)
        gates[i] = unary(b, i == CANDIDATE ? ULNA_UNARY_TANH : ULNA_UNARY_SIGMOID, gates[i]);
    ulna_tensor *added = multiply(b, gates[INPUT], gates[CANDIDATE]);
    ulna_tensor *kept = multiply(b, gates[FORGET], convert_to_f32(b, op->inputs[CELL]));
    ulna_tensor *cell = add(b, added, kept);
    ulna_tensor *hidden = multiply(b, gates[OUTPUT], unary(b, ULNA_UNARY_TANH, cell));
    ulna_lowering_set_output(op, 0, hidden);
    ulna_lowering_set_output(op, 1, cell);
    if (op->variables[HIDDEN] != ULNA_NO_VARIABLE)
        ulna_lowering_update(op, HIDDEN, hidden);
    if (op->variables[CELL] != ULNA_NO_VARIABLE)
        ulna_lowering_update(op, CELL, cell);
}

static void lower_lstm(ulna_source_op *op) {
    enum {
        FULL,
        BASIC
    };
    int32_t form = ulna_option_int(op, "kernel_type", FULL);
    if (form == FULL)
        lower_full_lstm(op);
    else if (form == BASIC)
        lower_basic_lstm(op);
    else
        ulna_build_fail(op->b, ULNA_ERROR_UNSUPPORTED, "kernel type %d is not supported", form);
}

/* Two directions */

/* An auxiliary input either has weights of its own in both directions or, without those, replaces
 * the first input in the backward direction. */
static void build_two_directions(ulna_source_op *op, layer *layers, ulna_tensor *auxiliary_x,
                                 ulna_tensor *const *auxiliary_weights) {
    ulna_builder *b = op->b;
    const ulna_concat_attrs last_axis = {-1};
    bool is_time_major = ulna_option_bool(op, "time_major", layers->attrs.kind == ULNA_CELL_LSTM);
    ulna_tensor *inputs[] = {op->inputs[0], auxiliary_x ? auxiliary_x : op->inputs[0]};
    if (auxiliary_weights[0])
        inputs[0] = inputs[1] = ULNA_BUILD(b, ULNA_OP_CONCAT, &last_axis, inputs[0], auxiliary_x);

    ulna_tensor *outputs[2];
    for (int i = 0; i < 2; i++) {
        ulna_tensor **weights = &layers[i].operands[ULNA_RECURRENT_WEIGHTS];
        if (auxiliary_weights[0] || auxiliary_weights[1])
            *weights = ULNA_BUILD(b, ULNA_OP_CONCAT, &last_axis, convert_to_f32(b, *weights),
                                  convert_to_f32(b, auxiliary_weights[i]));
        layers[i].attrs.batch_major = !is_time_major;
        layers[i].attrs.reverse = i;
        outputs[i] = build_float_layer(op, &layers[i], inputs[i]);
    }
    if (ulna_option_bool(op, "merge_outputs", false)) {
        ULNA_BUILD_INTO(b, ulna_lowering_output(op, 0), ULNA_OP_CONCAT, &last_axis, outputs[0],
                        outputs[1]);
    } else {
        ulna_lowering_set_output(op, 0, outputs[0]);
        ulna_lowering_set_output(op, 1, outputs[1]);
    }
}

static void lower_bidirectional_rnn(ulna_source_op *op) {
    layer layers[] = {read_rnn(op, 1), read_rnn(op, 5)};
    ulna_tensor *auxiliary_weights[] = {weights_at(op, 10), weights_at(op, 11)};
    build_two_directions(op, layers, ulna_lowering_input(op, 9), auxiliary_weights);
}

static void lower_bidirectional_lstm(ulna_source_op *op) {
    layer layers[] = {read_lstm(op, 1, 35), read_lstm(op, 18, 37)};
    ulna_tensor *auxiliary_weights[] = {join_gates(op, &layers[0], 40, GATES, END_TO_END),
                                        join_gates(op, &layers[1], 44, GATES, END_TO_END)};
    build_two_directions(op, layers, ulna_lowering_input(op, 39), auxiliary_weights);
}

/* clang-format off */
const ulna_lowering ulna_recurrent_lowerings[] = {
    ULNA_LOWERING(BIDIRECTIONAL_SEQUENCE_LSTM, 1, 1, lower_bidirectional_lstm, SEQUENCE),
    ULNA_LOWERING(BIDIRECTIONAL_SEQUENCE_RNN, 9, 1, lower_bidirectional_rnn, SEQUENCE),
    ULNA_LOWERING(LSTM, 1, 1, lower_lstm, ONE_TIMESTEP),
    ULNA_LOWERING(RNN, 5, 1, lower_rnn, ONE_TIMESTEP),
    ULNA_LOWERING(UNIDIRECTIONAL_SEQUENCE_LSTM, 1, 1, lower_full_lstm, SEQUENCE),
    ULNA_LOWERING(UNIDIRECTIONAL_SEQUENCE_RNN, 5, 1, lower_rnn, SEQUENCE),
    {0},
};
/* clang-format on */
