/* The four LSTM layers. Their states are plain inputs and outputs. */
#include "formats/armnn/layer.h"

enum {
    GATES = 4, /* input, forget, candidate and output */
    PEEPHOLES = 3,
    SLOTS = ULNA_RECURRENT_PROJECTION_BIAS + 1,
};

/* Where a table of parameters keeps each gate's. */
typedef struct parameter_slots {
    uint8_t weights[GATES], recurrent_weights[GATES], biases[GATES];
    uint8_t peepholes[PEEPHOLES], norm_scales[GATES];
    uint8_t projection, projection_bias;
} parameter_slots;

static const parameter_slots lstm_slots = {
    {9, 0, 1, 2}, {10, 3, 4, 5}, {12, 6, 7, 8}, {11, 15, 16}, {17, 18, 19, 20}, 13, 14};
static const parameter_slots q_lstm_slots = {
    {9, 0, 1, 2}, {10, 3, 4, 5}, {11, 6, 7, 8}, {14, 15, 16}, {17, 18, 19, 20}, 12, 13};
static const parameter_slots quantized_lstm_slots = {
    .weights = {0, 1, 2, 3}, .recurrent_weights = {4, 5, 6, 7}, .biases = {8, 9, 10, 11}};

typedef struct lstm {
    ulna_source_op *op;
    ulna_fb_table parameters;
    bool has_input_gate;
    bool is_integer;
    ulna_tensor *operands[SLOTS];
    ulna_tensor *y, *hidden, *cell; /* the results */
} lstm;

static ulna_tensor *in_working_type(const lstm *l, ulna_tensor *x) {
    return x && !l->is_integer ? convert(l->op->b, x, ULNA_FLOAT32) : x;
}

/* Without an input gate, the forget gate's numbers fill the unused rows. */
static ulna_tensor *join_gates(const lstm *l, const uint8_t *slots, size_t count, bool as_rows) {
    ulna_tensor *parts[GATES];
    for (size_t i = 0; i < count; i++) {
        size_t slot = slots[i == 0 && !l->has_input_gate ? 1 : i];
        parts[i] = ulna_armnn_constant(l->op, l->parameters, slot);
        if (!parts[i])
            return ulna_build_fail(l->op->b, ULNA_ERROR_INVALID, "parameter %zu is missing", slot);
    }
    return in_working_type(l, ulna_lowering_join_gates(l->op, parts, count, as_rows));
}

static void read_parameters(lstm *l, const parameter_slots *slots) {
    ulna_tensor **operands = l->operands;
    operands[ULNA_RECURRENT_WEIGHTS] = join_gates(l, slots->weights, GATES, false);
    operands[ULNA_RECURRENT_RECURRENT_WEIGHTS] =
        join_gates(l, slots->recurrent_weights, GATES, false);
    operands[ULNA_RECURRENT_BIAS] = join_gates(l, slots->biases, GATES, false);
    if (ulna_option_bool(l->op, "peepholeEnabled", false))
        operands[ULNA_RECURRENT_PEEPHOLES] = join_gates(l, slots->peepholes, PEEPHOLES, true);
    if (ulna_option_bool(l->op, "layerNormEnabled", false))
        operands[ULNA_RECURRENT_NORM_SCALES] = join_gates(l, slots->norm_scales, GATES, true);
    if (ulna_option_bool(l->op, "projectionEnabled", false)) {
        operands[ULNA_RECURRENT_PROJECTION] =
            in_working_type(l, ulna_armnn_constant(l->op, l->parameters, slots->projection));
        operands[ULNA_RECURRENT_PROJECTION_BIAS] =
            in_working_type(l, ulna_armnn_constant(l->op, l->parameters, slots->projection_bias));
    }
}

static lstm read_lstm(ulna_source_op *op, const parameter_slots *slots, bool is_integer) {
    lstm l = {
        .op = op,
        .parameters = ulna_fb_child(ulna_armnn_layer_of(op)->table, ULNA_ARMNN_FIRST_CONSTANT),
        .has_input_gate = !ulna_option_bool(op, "cifgEnabled", true),
        .is_integer = is_integer,
    };
    read_parameters(&l, slots);
    return l;
}

static void build(lstm *l, const void *attrs, ulna_tensor *x, ulna_tensor *hidden,
                  ulna_tensor *cell) {
    ulna_tensor *results[3] = {NULL};
    l->operands[ULNA_RECURRENT_X] = in_working_type(l, x);
    l->operands[ULNA_RECURRENT_HIDDEN] = in_working_type(l, hidden);
    l->operands[ULNA_RECURRENT_CELL] = in_working_type(l, cell);
    ulna_build_node(l->op->b, l->is_integer ? ULNA_OP_INTEGER_LSTM : ULNA_OP_RECURRENT, attrs,
                    l->operands, SLOTS, results, ULNA_COUNT_OF(results));
    l->y = results[0];
    l->hidden = results[1];
    l->cell = results[2];
}

static ulna_tensor *as_one_timestep(const ulna_source_op *op) {
    return unsqueeze(op->b, op->inputs[0], 0);
}

/* Sets the hidden state, the cell state and `y` as the three outputs from `first` on. */
static void set_outputs(const lstm *l, size_t first, ulna_tensor *y) {
    ulna_lowering_set_output(l->op, first, l->hidden);
    ulna_lowering_set_output(l->op, first + 1, l->cell);
    ulna_lowering_set_output(l->op, first + 2, y);
}

static ulna_tensor *only_timestep(const lstm *l) {
    return squeeze(l->op->b, l->y, 0);
}

/* Float layers */

enum {
    ACTIVATION_TANH = 4
};

/* The activations have TFLite's numbers. */
static ulna_recurrent_attrs float_attrs(const lstm *l, int32_t activation) {
    ulna_recurrent_attrs attrs = {
        .kind = ULNA_CELL_LSTM,
        .gate_activation.kind = ULNA_UNARY_SIGMOID,
        .coupling = l->has_input_gate ? ULNA_GATES_SEPARATE : ULNA_GATES_INPUT_FROM_FORGET,
        .cell_clip = ulna_option_float(l->op, "cellClip", 0),
        .projection_clip = ulna_option_float(l->op, "projectionClip", 0),
    };
    ulna_numbered_activation(l->op, activation, &attrs.candidate_activation);
    attrs.output_activation = attrs.candidate_activation;
    return attrs;
}

/* The first output is Arm NN's working memory, which Ulna has no use for. */
static void lower_lstm(ulna_source_op *op) {
    ulna_builder *b = op->b;
    lstm l = read_lstm(op, &lstm_slots, false);
    ulna_recurrent_attrs attrs = float_attrs(&l, ulna_option_int(op, "activationFunc", 0));
    build(&l, &attrs, as_one_timestep(op), op->inputs[1], op->inputs[2]);
    ulna_tensor *shape = ulna_shape_is_known(&op->output_descs->shape)
                             ? ulna_lowering_declared_shape(op, 0)
                             : ULNA_INTEGERS(b, 1);
    ulna_lowering_set_output(op, 0, broadcast(b, ulna_build_scalar(b, ULNA_FLOAT32, 0), shape));
    set_outputs(&l, 1, only_timestep(&l));
}

/* Older files have only the sequence as an output. Newer ones have the states before it, in shapes
 * that Arm NN never checks. */
static void lower_sequence_lstm(ulna_source_op *op) {
    lstm l = read_lstm(op, &lstm_slots, false);
    ulna_recurrent_attrs attrs = float_attrs(&l, ulna_option_int(op, "activationFunc", 0));
    attrs.batch_major = !ulna_option_bool(op, "timeMajor", false);
    build(&l, &attrs, op->inputs[0], op->inputs[1], op->inputs[2]);
    if (op->output_count == 1) {
        ulna_lowering_set_output(op, 0, l.y);
        return;
    }
    ulna_tensor_desc *claims = ulna_armnn_layer_of(op)->claims;
    claims[0].shape.rank = claims[1].shape.rank = ULNA_UNKNOWN;
    set_outputs(&l, 0, l.y);
}

/* QuantizedLstm is uint8, has no descriptor, and lists the cell state before the hidden state. */
static void lower_quantized_lstm(ulna_source_op *op) {
    lstm l = {.op = op,
              .parameters = ulna_fb_child(ulna_armnn_layer_of(op)->table, ULNA_ARMNN_BARE_CONSTANT),
              .has_input_gate = true};
    read_parameters(&l, &quantized_lstm_slots);
    ulna_recurrent_attrs attrs = float_attrs(&l, ACTIVATION_TANH);
    build(&l, &attrs, as_one_timestep(op), op->inputs[2], op->inputs[1]);
    ulna_lowering_set_output(op, 0, l.cell);
    ulna_lowering_set_output(op, 1, l.hidden);
}

/* Integer layers */

static void lower_q_lstm(ulna_source_op *op) {
    lstm l = read_lstm(op, &q_lstm_slots, true);
    ulna_integer_lstm_attrs attrs = {
        .input_from_forget = !l.has_input_gate,
        .gate_scales = {ulna_option_float(op, "inputIntermediateScale", 0),
                        ulna_option_float(op, "forgetIntermediateScale", 0),
                        ulna_option_float(op, "cellIntermediateScale", 0),
                        ulna_option_float(op, "outputIntermediateScale", 0)},
        .product_scale = ulna_option_float(op, "hiddenStateScale", 0),
        .product_zero_point = ulna_option_int(op, "hiddenStateZeroPoint", 0),
        .cell_clip = ulna_option_float(op, "cellClip", 0),
        .projection_clip = ulna_option_float(op, "projectionClip", 0),
    };
    build(&l, &attrs, as_one_timestep(op), op->inputs[1], op->inputs[2]);
    set_outputs(&l, 0, only_timestep(&l));
}

/* clang-format off */
const ulna_lowering ulna_armnn_recurrent_lowerings[] = {
    ULNA_LOWERING(Lstm, 3, 4, lower_lstm, 0),
    ULNA_LOWERING(QLstm, 3, 3, lower_q_lstm, 0),
    ULNA_LOWERING(QuantizedLstm, 3, 2, lower_quantized_lstm, 0),
    ULNA_LOWERING(UnidirectionalSequenceLstm, 3, 1, lower_sequence_lstm, 0),
    {0},
};
/* clang-format on */
