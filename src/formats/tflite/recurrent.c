/* LSTM, RNN and SVDF. Their states are variable tensors, which each run reads and then updates. */
#include <string.h>

#include "formats/tflite/lowering.h"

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

static ulna_tensor *real(ulna_builder *b, ulna_tensor *x) {
    return x ? ulna_build_convert(b, x, ULNA_FLOAT32) : NULL;
}

static ulna_tensor *weights_at(const ulna_tflite_op *op, size_t index) {
    return ulna_tflite_weights(op, op->inputs[0], ulna_tflite_input(op, index));
}

static bool can_join_bytes(ulna_tensor *const *parts, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const ulna_tensor *part = parts[i];
        bool is_per_row = part->shape.rank == 2 && part->quant.axis == 0 && !part->quant.block_size;
        if (!(part->is_constant || ulna_type_is_integer(part->type)) ||
            part->type != parts[0]->type || ulna_type_bits(part->type) < 8 ||
            part->shape.rank < 1 || ulna_shape_count(&part->shape) <= 0 ||
            !ulna_shape_equal(&part->shape, &parts[0]->shape) ||
            (part->quant.count == 0) != (parts[0]->quant.count == 0) ||
            (part->quant.count > 1 && !is_per_row))
            return false;
    }
    return true;
}

/* Gives each of a part's `rows` rows the quantisation that it had in that part. */
static ulna_quant join_quants(const ulna_tflite_op *op, ulna_tensor *const *parts, size_t count,
                              size_t rows) {
    size_t total = count * rows;
    float *scales = ULNA_NEW(op->arena, float, total);
    int32_t *zero_points = ULNA_NEW(op->arena, int32_t, total);
    if (!scales || !zero_points) {
        ulna_build_fail(op->b, ULNA_ERROR_MEMORY, "out of memory");
        return (ulna_quant){0};
    }
    for (size_t row = 0; row < total; row++) {
        const ulna_quant *quant = &parts[row / rows]->quant;
        size_t pair = quant->count > 1 ? row % rows : 0;
        scales[row] = quant->scales[pair];
        zero_points[row] = quant->zero_points[pair];
    }
    return (ulna_quant){(int64_t)total, .scales = scales, .zero_points = zero_points};
}

static ulna_tensor *join_stored(const ulna_tflite_op *op, ulna_tensor *const *parts, size_t count,
                                const ulna_shape *shape) {
    ulna_builder *b = op->b;
    ulna_tensor *stored[GATES];
    for (size_t i = 0; i < count; i++)
        stored[i] = ulna_tflite_stored(op, parts[i]);
    ulna_tensor *joined =
        ulna_build_node(b, ULNA_OP_CONCAT, NULL, stored, count, (ulna_tensor *[]){NULL}, 1);
    return ulna_tflite_reshape(b, joined, ulna_build_integers(b, shape->dims, (size_t)shape->rank));
}

static ulna_tensor *join_bytes(const ulna_tflite_op *op, ulna_tensor *const *parts, size_t count,
                               ulna_shape shape) {
    ulna_builder *b = op->b;
    ulna_quant quant = {0};
    if (parts[0]->quant.count > 0)
        quant = join_quants(op, parts, count, (size_t)shape.dims[0] / count);
    bool are_constant = true;
    for (size_t i = 0; i < count; i++)
        are_constant &= parts[i]->is_constant;
    if (!are_constant)
        return ulna_tflite_relabel(op, join_stored(op, parts, count, &shape), parts[0]->type,
                                   &quant);
    ulna_tensor *joined = ulna_build_declare(b, parts[0]->type, &quant);
    if (!joined)
        return NULL;
    void *bytes;
    joined->shape = shape;
    b->status = ulna_tensor_make_constant(joined, &bytes, b->error);
    size_t size = ulna_tensor_value(parts[0]).size;
    for (size_t i = 0; i < count && b->status == ULNA_OK; i++)
        memcpy((uint8_t *)bytes + i * size, parts[i]->data, size);
    return joined;
}

ulna_tensor *ulna_tflite_join_gates(const ulna_tflite_op *op, ulna_tensor **parts, size_t count,
                                    bool as_rows) {
    ulna_builder *b = op->b;
    if (can_join_bytes(parts, count) && (!as_rows || parts[0]->shape.rank == 1)) {
        ulna_shape shape =
            as_rows ? (ulna_shape){2, {1, parts[0]->shape.dims[0]}} : parts[0]->shape;
        shape.dims[0] *= (int64_t)count;
        return join_bytes(op, parts, count, shape);
    }
    for (size_t i = 0; i < count; i++)
        parts[i] = real(b, as_rows ? ulna_tflite_unsqueeze(b, parts[i], 0) : parts[i]);
    return ulna_build_node(b, ULNA_OP_CONCAT, NULL, parts, count, (ulna_tensor *[]){NULL}, 1);
}

typedef enum joint {
    END_TO_END,
    AS_ROWS, /* of a matrix; the parts are vectors */
} joint;

/* Makes one tensor of the gates' own, from input `first` on, or gives NULL if they are left out.
 * Without an input gate, the forget gate's numbers fill the unused rows. */
static ulna_tensor *join_gates(const ulna_tflite_op *op, const layer *lstm, size_t first,
                               size_t count, joint how) {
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
    return ulna_tflite_join_gates(op, parts, count, how == AS_ROWS);
}

/* Recurrent weights may be only the diagonals of their matrices. */
static ulna_tensor *join_recurrent_gates(const ulna_tflite_op *op, const layer *lstm,
                                         size_t first) {
    ulna_builder *b = op->b;
    const ulna_tensor *forget = ulna_tflite_input(op, first + 1);
    if (!forget || forget->shape.rank != 1)
        return join_gates(op, lstm, first, GATES, END_TO_END);
    ulna_tensor *diagonals = real(b, join_gates(op, lstm, first, GATES, AS_ROWS));
    ulna_tensor *units = ULNA_INTEGERS(b, ulna_tflite_fixed_dim(op, forget, 0));
    ulna_tensor *matrices = ULNA_BUILD(
        b, ULNA_OP_ONE_HOT, &(ulna_one_hot_attrs){.axis = -1}, ulna_tflite_count_to(b, units),
        units, ulna_build_scalar(b, ULNA_FLOAT32, 1), ulna_build_scalar(b, ULNA_FLOAT32, 0));
    matrices =
        ulna_build_binary(b, ULNA_BINARY_MUL, matrices, ulna_tflite_unsqueeze(b, diagonals, 1));
    return ulna_tflite_reshape(b, matrices, ULNA_TFLITE_JOIN(b, ULNA_INTEGERS(b, -1), units));
}

/* Layers */

static ulna_dynamic_range dynamic_range(const ulna_tflite_op *op, const ulna_tensor *weights) {
    if (!weights || weights->quant.count == 0 || !ulna_type_is_float(op->inputs[0]->type))
        return ULNA_DYNAMIC_NONE;
    return ulna_tflite_flag(op, "asymmetric_quantize_inputs", false) ? ULNA_DYNAMIC_ROWS
                                                                     : ULNA_DYNAMIC_ROWS_SYMMETRIC;
}

static layer read_rnn(const ulna_tflite_op *op, size_t first) {
    layer rnn = {.attrs.kind = ULNA_CELL_RNN, .state = first + 3};
    rnn.operands[ULNA_RECURRENT_WEIGHTS] = weights_at(op, first);
    rnn.operands[ULNA_RECURRENT_RECURRENT_WEIGHTS] = weights_at(op, first + 1);
    rnn.operands[ULNA_RECURRENT_BIAS] = ulna_tflite_input(op, first + 2);
    rnn.operands[ULNA_RECURRENT_HIDDEN] = ulna_tflite_input(op, rnn.state);
    ulna_tflite_activation(op, &rnn.attrs.candidate_activation);
    return rnn;
}

/* TFLite asks only that a state has the right number of elements. */
static ulna_tensor *read_state(const ulna_tflite_op *op, size_t index, int64_t width) {
    ulna_tensor *state = ulna_tflite_input(op, index);
    if (!state)
        return ulna_build_fail(op->b, ULNA_ERROR_INVALID, "input %zu is missing", index);
    return state->shape.rank == 2
               ? state
               : ulna_tflite_reshape(op->b, state, ULNA_INTEGERS(op->b, -1, width));
}

static layer read_lstm(const ulna_tflite_op *op, size_t first, size_t state) {
    layer lstm = {
        .attrs = {.kind = ULNA_CELL_LSTM,
                  .gate_activation.kind = ULNA_UNARY_SIGMOID,
                  .cell_clip = ulna_tflite_float(op, "cell_clip", 0),
                  .projection_clip = ulna_tflite_float(op, "proj_clip", 0)},
        .state = state,
    };
    ulna_tflite_activation(op, &lstm.attrs.candidate_activation);
    lstm.attrs.output_activation = lstm.attrs.candidate_activation;
    if (!ulna_tflite_input(op, first))
        lstm.attrs.coupling = ULNA_GATES_INPUT_FROM_FORGET;

    ulna_tensor **operands = lstm.operands;
    operands[ULNA_RECURRENT_WEIGHTS] = join_gates(op, &lstm, first, GATES, END_TO_END);
    operands[ULNA_RECURRENT_RECURRENT_WEIGHTS] = join_recurrent_gates(op, &lstm, first + 4);
    operands[ULNA_RECURRENT_PEEPHOLES] = join_gates(op, &lstm, first + 8, PEEPHOLES, AS_ROWS);
    operands[ULNA_RECURRENT_BIAS] = join_gates(op, &lstm, first + 11, GATES, END_TO_END);
    operands[ULNA_RECURRENT_PROJECTION] = weights_at(op, first + 15);
    operands[ULNA_RECURRENT_PROJECTION_BIAS] = ulna_tflite_input(op, first + 16);
    if (!operands[ULNA_RECURRENT_WEIGHTS] || !operands[ULNA_RECURRENT_RECURRENT_WEIGHTS])
        ulna_build_fail(op->b, ULNA_ERROR_INVALID, "the weights are missing");
    if (op->b->status != ULNA_OK)
        return lstm;
    const ulna_tensor *recurrent = operands[ULNA_RECURRENT_RECURRENT_WEIGHTS];
    operands[ULNA_RECURRENT_HIDDEN] = read_state(op, state, ulna_tflite_dim(op, recurrent, 1));
    operands[ULNA_RECURRENT_CELL] =
        read_state(op, state + 1, ulna_tflite_dim(op, recurrent, 0) / GATES);
    return lstm;
}

static void write_state(ulna_tflite_op *op, size_t index, ulna_tensor *value) {
    ulna_tensor *old = ulna_tflite_input(op, index);
    if (old && old->shape.rank != 2)
        value = ulna_tflite_reshape(op->b, value, ulna_tflite_dims(op, old, 0, ULNA_MAX_RANK));
    ulna_tflite_update(op, index, value);
}

/* Runs a layer over `x`, updates its states and gives its output. */
static ulna_tensor *build_layer(ulna_tflite_op *op, layer *l, ulna_op code, const void *attrs,
                                ulna_tensor *x) {
    ulna_tensor *results[3] = {0};
    size_t states = l->attrs.kind == ULNA_CELL_LSTM ? 2 : 1;
    l->operands[ULNA_RECURRENT_X] = x;
    ulna_build_node(op->b, code, attrs, l->operands, SLOTS, results, 1 + states);
    for (size_t i = 0; i < states; i++)
        write_state(op, l->state + i, results[1 + i]);
    return results[0];
}

static ulna_tensor *build_real_layer(ulna_tflite_op *op, layer *l, ulna_tensor *x) {
    l->attrs.dynamic_range = dynamic_range(op, l->operands[ULNA_RECURRENT_WEIGHTS]);
    return build_layer(op, l, ULNA_OP_RECURRENT, &l->attrs, real(op->b, x));
}

static ulna_tensor *build_integer_lstm(ulna_tflite_op *op, layer *lstm, ulna_tensor *x) {
    enum {
        PRODUCT = GATES,
        INTERMEDIATES
    };
    if (op->intermediate_count != INTERMEDIATES)
        return ulna_build_fail(op->b, ULNA_ERROR_UNSUPPORTED,
                               "an int8 LSTM needs the %d intermediate tensors of the form with "
                               "16-bit gates, and this has %zu; convert the model again",
                               INTERMEDIATES, op->intermediate_count);
    const ulna_quant *product = &op->intermediates[PRODUCT].quant;
    if (product->count != 1)
        return ulna_build_fail(op->b, ULNA_ERROR_INVALID,
                               "its last intermediate tensor is not quantised");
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
    ONE_STEP,
    SEQUENCE,
} span;

static void build_one_direction(ulna_tflite_op *op, layer *l) {
    ulna_builder *b = op->b;
    ulna_tensor *x = op->inputs[0];
    bool is_integer = l->attrs.kind == ULNA_CELL_LSTM && x->type == ULNA_INT8;
    bool is_step = op->row->kind == ONE_STEP;
    if (is_step)
        x = ulna_tflite_unsqueeze(b, x, 0);
    else
        l->attrs.batch_major = !ulna_tflite_flag(op, "time_major", false);
    ulna_tensor *y = is_integer ? build_integer_lstm(op, l, x) : build_real_layer(op, l, x);
    if (is_step)
        y = ULNA_BUILD(b, ULNA_OP_SQUEEZE, NULL, y, ULNA_INTEGERS(b, 0));
    if (is_integer)
        ulna_tflite_set_moved_output(op, 0, y);
    else
        ulna_tflite_set_output(op, 0, y);
}

static void lower_rnn(ulna_tflite_op *op) {
    layer rnn = read_rnn(op, 1);
    build_one_direction(op, &rnn);
}

static void lower_full_lstm(ulna_tflite_op *op) {
    layer lstm = read_lstm(op, 1, 18);
    lstm.operands[ULNA_RECURRENT_NORM_SCALES] = join_gates(op, &lstm, 20, GATES, AS_ROWS);
    build_one_direction(op, &lstm);
}

/* The cell of TFLite's first converter: one matrix, with the gates in another order, and the
 * states and two inner tensors as outputs. */
static void lower_basic_lstm(ulna_tflite_op *op) {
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
    ulna_builder *b = op->b;
    ulna_tensor *weights = ulna_tflite_input(op, WEIGHTS);
    if (!weights || !ulna_tflite_input(op, CELL)) {
        ulna_build_fail(b, ULNA_ERROR_INVALID, "a basic LSTM needs five inputs");
        return;
    }
    ulna_tensor *joined =
        ULNA_BUILD_INTO(b, ulna_tflite_output(op, 2), ULNA_OP_CONCAT, &(ulna_concat_attrs){-1},
                        op->inputs[X], op->inputs[HIDDEN]);
    ulna_tensor *sums = ULNA_BUILD_INTO(b, ulna_tflite_output(op, 3), ULNA_OP_MATMUL,
                                        &(ulna_matmul_attrs){.transpose_b = true}, joined, weights,
                                        op->inputs[BIAS]);
    ulna_tensor *gates[GATES] = {0};
    ulna_build_node(b, ULNA_OP_SPLIT, NULL, (ulna_tensor *[]){real(b, sums), ULNA_INTEGERS(b, -1)},
                    2, gates, GATES);
    for (int i = 0; i < GATES; i++)
        gates[i] =
            ulna_build_unary(b, i == CANDIDATE ? ULNA_UNARY_TANH : ULNA_UNARY_SIGMOID, gates[i]);
    ulna_tensor *added = ulna_build_binary(b, ULNA_BINARY_MUL, gates[INPUT], gates[CANDIDATE]);
    ulna_tensor *kept =
        ulna_build_binary(b, ULNA_BINARY_MUL, gates[FORGET], real(b, op->inputs[CELL]));
    ulna_tensor *cell = ulna_build_binary(b, ULNA_BINARY_ADD, added, kept);
    ulna_tensor *hidden = ulna_build_binary(b, ULNA_BINARY_MUL, gates[OUTPUT],
                                            ulna_build_unary(b, ULNA_UNARY_TANH, cell));
    ulna_tflite_set_output(op, 0, hidden);
    ulna_tflite_set_output(op, 1, cell);
    if (op->variables[HIDDEN] != ULNA_TFLITE_NO_VARIABLE)
        ulna_tflite_update(op, HIDDEN, hidden);
    if (op->variables[CELL] != ULNA_TFLITE_NO_VARIABLE)
        ulna_tflite_update(op, CELL, cell);
}

static void lower_lstm(ulna_tflite_op *op) {
    enum {
        FULL,
        BASIC
    };
    int32_t form = ulna_tflite_int(op, "kernel_type", FULL);
    if (form == FULL)
        lower_full_lstm(op);
    else if (form == BASIC)
        lower_basic_lstm(op);
    else
        ulna_build_fail(op->b, ULNA_ERROR_UNSUPPORTED, "kernel type %d is not supported", form);
}

/* Two directions */

/* A second input either has weights of its own in both directions or, without those, replaces the
 * first in the backward one. */
static void build_two_directions(ulna_tflite_op *op, layer *layers, ulna_tensor *second_x,
                                 ulna_tensor *const *second_weights) {
    ulna_builder *b = op->b;
    const ulna_concat_attrs last_axis = {-1};
    bool is_time_major = ulna_tflite_flag(op, "time_major", layers->attrs.kind == ULNA_CELL_LSTM);
    ulna_tensor *inputs[] = {op->inputs[0], second_x ? second_x : op->inputs[0]};
    if (second_weights[0])
        inputs[0] = inputs[1] = ULNA_BUILD(b, ULNA_OP_CONCAT, &last_axis, inputs[0], second_x);

    ulna_tensor *outputs[2];
    for (int i = 0; i < 2; i++) {
        ulna_tensor **weights = &layers[i].operands[ULNA_RECURRENT_WEIGHTS];
        if (second_weights[0] || second_weights[1])
            *weights = ULNA_BUILD(b, ULNA_OP_CONCAT, &last_axis, real(b, *weights),
                                  real(b, second_weights[i]));
        layers[i].attrs.batch_major = !is_time_major;
        layers[i].attrs.reverse = i;
        outputs[i] = build_real_layer(op, &layers[i], inputs[i]);
    }
    if (ulna_tflite_flag(op, "merge_outputs", false)) {
        ULNA_BUILD_INTO(b, ulna_tflite_output(op, 0), ULNA_OP_CONCAT, &last_axis, outputs[0],
                        outputs[1]);
    } else {
        ulna_tflite_set_output(op, 0, outputs[0]);
        ulna_tflite_set_output(op, 1, outputs[1]);
    }
}

static void lower_bidirectional_rnn(ulna_tflite_op *op) {
    layer layers[] = {read_rnn(op, 1), read_rnn(op, 5)};
    ulna_tensor *second_weights[] = {weights_at(op, 10), weights_at(op, 11)};
    build_two_directions(op, layers, ulna_tflite_input(op, 9), second_weights);
}

static void lower_bidirectional_lstm(ulna_tflite_op *op) {
    layer layers[] = {read_lstm(op, 1, 35), read_lstm(op, 18, 37)};
    ulna_tensor *second_weights[] = {join_gates(op, &layers[0], 40, GATES, END_TO_END),
                                     join_gates(op, &layers[1], 44, GATES, END_TO_END)};
    build_two_directions(op, layers, ulna_tflite_input(op, 39), second_weights);
}

/* SVDF: each filter's response joins a memory of its latest ones, and a unit is a weighted sum of
 * the memories of `rank` filters. */

enum {
    SVDF_X,
    SVDF_FEATURE_WEIGHTS,
    SVDF_TIME_WEIGHTS,
    SVDF_BIAS,
    SVDF_STATE,
};

/* Gives the new memories, as [batch, filters, length]. */
static ulna_tensor *remember(ulna_tflite_op *op, ulna_tensor *state, int64_t filters,
                             int64_t length) {
    ulna_builder *b = op->b;
    ulna_tensor *weights = weights_at(op, SVDF_FEATURE_WEIGHTS);
    ulna_matmul_attrs attrs = {.transpose_b = true, .dynamic_range = dynamic_range(op, weights)};
    ulna_tensor *newest = ULNA_BUILD_INTO(b, ulna_build_declare(b, state->type, &state->quant),
                                          ULNA_OP_MATMUL, &attrs, op->inputs[SVDF_X], weights);
    ulna_tensor *memories = ulna_tflite_reshape(b, state, ULNA_INTEGERS(b, -1, filters, length));
    memories = ULNA_BUILD(b, ULNA_OP_SLICE, NULL, memories, ULNA_INTEGERS(b, 1),
                          ULNA_INTEGERS(b, length), ULNA_INTEGERS(b, 2));
    memories = ULNA_BUILD(b, ULNA_OP_CONCAT, &(ulna_concat_attrs){2}, memories,
                          ulna_tflite_unsqueeze(b, newest, 2));
    ulna_tflite_update(
        op, SVDF_STATE,
        ulna_tflite_reshape(b, memories, ulna_tflite_dims(op, state, 0, ULNA_MAX_RANK)));
    return memories;
}

static void lower_svdf(ulna_tflite_op *op) {
    ulna_builder *b = op->b;
    ulna_tensor *state = ulna_tflite_input(op, SVDF_STATE);
    ulna_tensor *weights = weights_at(op, SVDF_TIME_WEIGHTS);
    int64_t filters = ulna_tflite_fixed_dim(op, op->inputs[SVDF_TIME_WEIGHTS], 0);
    int64_t length = ulna_tflite_fixed_dim(op, op->inputs[SVDF_TIME_WEIGHTS], 1);
    int32_t rank = ulna_tflite_int(op, "rank", 0);
    if (!state)
        ulna_build_fail(b, ULNA_ERROR_INVALID, "the state is missing");
    if (rank < 1 || filters % rank != 0)
        ulna_build_fail(b, ULNA_ERROR_INVALID, "%lld filters do not divide into units of rank %d",
                        (long long)filters, rank);
    if (!state || b->status != ULNA_OK)
        return;

    ulna_tensor *y = ulna_build_binary(
        b, ULNA_BINARY_MUL, real(b, remember(op, state, filters, length)), real(b, weights));
    y = ulna_tflite_reshape(b, y, ULNA_INTEGERS(b, -1, filters / rank, rank, length));
    y = ULNA_BUILD(b, ULNA_OP_REDUCE, &(ulna_reduce_attrs){.kind = ULNA_REDUCE_SUM}, y,
                   ULNA_INTEGERS(b, 2, 3));
    ulna_tensor *bias = ulna_tflite_bias(op, state, weights, ulna_tflite_input(op, SVDF_BIAS));
    if (bias)
        y = ulna_build_binary(b, ULNA_BINARY_ADD, y, real(b, bias));
    /* TFLite's integer kernel leaves the activation to the output's range. */
    ulna_unary_attrs activation;
    if (ulna_tflite_activation(op, &activation) && ulna_type_is_float(op->inputs[SVDF_X]->type))
        y = ULNA_BUILD(b, ULNA_OP_UNARY, &activation, y);
    ulna_tflite_set_output(op, 0, y);
}

/* clang-format off */
const ulna_tflite_row ulna_tflite_recurrent_rows[] = {
    ULNA_TFLITE_BUILTIN(BIDIRECTIONAL_SEQUENCE_LSTM, 1, 1, lower_bidirectional_lstm, SEQUENCE),
    ULNA_TFLITE_BUILTIN(BIDIRECTIONAL_SEQUENCE_RNN, 9, 1, lower_bidirectional_rnn, SEQUENCE),
    ULNA_TFLITE_BUILTIN(LSTM, 1, 1, lower_lstm, ONE_STEP),
    ULNA_TFLITE_BUILTIN(RNN, 5, 1, lower_rnn, ONE_STEP),
    ULNA_TFLITE_BUILTIN(SVDF, 3, 1, lower_svdf, ONE_STEP),
    ULNA_TFLITE_BUILTIN(UNIDIRECTIONAL_SEQUENCE_LSTM, 1, 1, lower_full_lstm, SEQUENCE),
    ULNA_TFLITE_BUILTIN(UNIDIRECTIONAL_SEQUENCE_RNN, 5, 1, lower_rnn, SEQUENCE),
    {0},
};
/* clang-format on */
