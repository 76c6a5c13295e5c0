/* RNN, GRU and LSTM: one RECURRENT node for each direction. */
#include "base/ascii.h"
#include "formats/onnx/quantization.h"

enum {
    X,
    WEIGHTS,
    RECURRENT_WEIGHTS,
    BIAS,
    LENGTHS,
    HIDDEN,
    CELL,
    PEEPHOLES,
    FIRST_SCALE, /* of DynamicQuantizeLSTM */
};

enum {
    /* An LSTM has three for each of its two directions. */
    MAX_ACTIVATIONS = 6,
};

/* The values of one of the two lists of parameters, which activations take in turn. */
typedef struct parameters {
    const ulna_tensor *list;
    int64_t taken;
} parameters;

static float take(parameters *p, float fallback) {
    return p->taken < count_of(p->list) ? ((const float *)p->list->data)[p->taken++] : fallback;
}

static ulna_unary_attrs activation_named(const ulna_onnx_node *n, const char *name,
                                         parameters *alphas, parameters *betas) {
    static const struct {
        const char *name;
        int parameter_count;
        ulna_unary_attrs attrs;
    } activations[] = {
        {"Affine", 2, {ULNA_UNARY_LINEAR, 1, 0}},
        {"Elu", 1, {ULNA_UNARY_ELU, 1, 0}},
        {"HardSigmoid", 2, {ULNA_UNARY_HARD_SIGMOID, 0.2F, 0.5F}},
        {"LeakyRelu", 1, {ULNA_UNARY_LEAKY_RELU, 0.01F, 0}},
        {"Relu", 0, {ULNA_UNARY_CLAMP, 0, INFINITY}},
        {"Sigmoid", 0, {ULNA_UNARY_SIGMOID, 0, 0}},
        {"Softplus", 0, {ULNA_UNARY_SOFTPLUS, 0, 0}},
        {"Softsign", 0, {ULNA_UNARY_SOFTSIGN, 0, 0}},
        {"Tanh", 0, {ULNA_UNARY_TANH, 0, 0}},
    };
    for (size_t i = 0; i < ULNA_COUNT_OF(activations); i++) {
        if (!ulna_equal_ignoring_case(name, activations[i].name))
            continue;
        ulna_unary_attrs attrs = activations[i].attrs;
        if (activations[i].parameter_count > 0)
            attrs.alpha = take(alphas, attrs.alpha);
        if (activations[i].parameter_count > 1)
            attrs.beta = take(betas, attrs.beta);
        return attrs;
    }
    ulna_onnx_unsupported(n, "the activation '%s' is not supported", name);
    return (ulna_unary_attrs){0};
}

static void read_activations(const ulna_onnx_node *n, ulna_recurrent_attrs *directions,
                             size_t direction_count) {
    const char *names[MAX_ACTIVATIONS];
    size_t count = ulna_onnx_strings(n, "activations", MAX_ACTIVATIONS, names), next = 0;
    parameters alphas = {ulna_onnx_floats(n, "activation_alpha"), 0};
    parameters betas = {ulna_onnx_floats(n, "activation_beta"), 0};
    for (ulna_recurrent_attrs *attrs = directions; attrs < directions + direction_count; attrs++) {
        ulna_unary_attrs *slots[] = {&attrs->gate_activation, &attrs->candidate_activation,
                                     &attrs->output_activation};
        size_t end = attrs->kind == ULNA_CELL_LSTM ? 3 : 2;
        for (size_t i = attrs->kind == ULNA_CELL_RNN; i < end; i++, next++)
            *slots[i] = activation_named(n,
                                         next < count ? names[next]
                                         : i          ? "Tanh"
                                                      : "Sigmoid",
                                         &alphas, &betas);
    }
    if (count > 0 && count < next)
        ulna_onnx_invalid(n, "lists %zu activations, but needs %zu", count, next);
}

/* Gives the number of directions. */
static size_t read_directions(const ulna_onnx_node *n, ulna_recurrent_attrs directions[2]) {
    ulna_recurrent_attrs attrs = {
        .kind = (ulna_cell_kind)n->row->variant,
        .batch_major = ulna_onnx_flag(n, "layout", false),
        .gate_clip = ulna_onnx_float(n, "clip", 0),
    };
    if (attrs.kind == ULNA_CELL_GRU)
        attrs.linear_before_reset = ulna_onnx_flag(n, "linear_before_reset", false);
    if (attrs.kind == ULNA_CELL_LSTM && ulna_onnx_flag(n, "input_forget", false))
        attrs.coupling = ULNA_GATES_FORGET_FROM_INPUT;
    int direction = ULNA_ONNX_CHOICE(n, "direction", "forward", "reverse", "bidirectional");
    size_t count = direction == 2 ? 2 : 1;
    directions[0] = directions[1] = attrs;
    directions[count - 1].reverse = direction > 0;
    read_activations(n, directions, count);
    return count;
}

/* Cuts the first axis into `count` equal parts, and joins them in the given order. */
static ulna_tensor *reorder(ulna_builder *b, ulna_tensor *x, const int *order, size_t count) {
    ulna_tensor *parts[4] = {NULL}, *ordered[4];
    split(b, x, 0, NULL, parts, count);
    for (size_t i = 0; i < count; i++)
        ordered[i] = parts[order[i]];
    return concat_list(b, 0, ordered, count);
}

/* ONNX orders an LSTM's gates: input, output, forget, candidate. */
static ulna_tensor *in_gate_order(const ulna_onnx_node *n, ulna_tensor *x) {
    return n->row->variant == ULNA_CELL_LSTM ? reorder(n->b, x, (int[]){0, 2, 3, 1}, 4) : x;
}

static ulna_tensor *weights_of(const ulna_onnx_node *n, size_t slot, int64_t direction) {
    ulna_builder *b = n->b;
    ulna_tensor *weights = element(b, n->inputs[slot], direction);
    if (n->row->max_inputs > FIRST_SCALE) {
        ulna_tensor *const *pair = n->inputs + FIRST_SCALE + 2 * (slot - WEIGHTS);
        ulna_onnx_encoding encoding = {element(b, pair[0], direction),
                                       element(b, pair[1], direction), .axis = 1};
        weights = TRANSPOSE(b, ulna_onnx_dequantize(n, weights, &encoding, ULNA_FLOAT32), 1, 0);
    }
    return in_gate_order(n, weights);
}

/* ONNX has one bias for the input's matmul and one for the recurrent one. */
static ulna_tensor *bias_of(const ulna_onnx_node *n, int64_t direction) {
    ulna_builder *b = n->b;
    if (!n->inputs[BIAS])
        return NULL;
    ulna_tensor *bias = element(b, n->inputs[BIAS], direction), *parts[6] = {NULL};
    if (n->row->variant != ULNA_CELL_GRU) {
        split(b, bias, 0, NULL, parts, 2);
        return in_gate_order(n, add(b, parts[0], parts[1]));
    }
    split(b, bias, 0, NULL, parts, 6);
    return CONCAT(b, 0, add(b, parts[0], parts[3]), add(b, parts[1], parts[4]), parts[2], parts[5]);
}

static ulna_tensor *state_of(const ulna_onnx_node *n, size_t slot, bool batch_major,
                             int64_t direction) {
    if (!n->inputs[slot])
        return NULL;
    return gather(n->b, n->inputs[slot], batch_major,
                  ulna_build_scalar(n->b, ULNA_INT64, (double)direction));
}

/* ONNX Runtime gives a sequence of no timesteps a last state of zeros, whatever its first was. */
static ulna_tensor *zero_if_empty(const ulna_onnx_node *n, ulna_tensor *state) {
    ulna_builder *b = n->b;
    if (!state || !n->inputs[LENGTHS])
        return state;
    ulna_tensor *has_timesteps = with_number(b, ULNA_BINARY_NOT_EQUAL, n->inputs[LENGTHS], 0);
    return zero_unless(b, unsqueeze(b, has_timesteps, 1), state);
}

static void run_direction(const ulna_onnx_node *n, const ulna_recurrent_attrs *attrs,
                          int64_t direction, ulna_tensor **results, size_t result_count) {
    ulna_builder *b = n->b;
    ulna_tensor *inputs[ULNA_RECURRENT_PEEPHOLES + 1] = {
        [ULNA_RECURRENT_X] = n->inputs[X],
        [ULNA_RECURRENT_WEIGHTS] = weights_of(n, WEIGHTS, direction),
        [ULNA_RECURRENT_RECURRENT_WEIGHTS] = weights_of(n, RECURRENT_WEIGHTS, direction),
        [ULNA_RECURRENT_BIAS] = bias_of(n, direction),
        [ULNA_RECURRENT_HIDDEN] =
            zero_if_empty(n, state_of(n, HIDDEN, attrs->batch_major, direction)),
        [ULNA_RECURRENT_LENGTHS] = n->inputs[LENGTHS],
    };
    if (attrs->kind == ULNA_CELL_LSTM)
        inputs[ULNA_RECURRENT_CELL] =
            zero_if_empty(n, state_of(n, CELL, attrs->batch_major, direction));
    if (attrs->kind == ULNA_CELL_LSTM && n->inputs[PEEPHOLES]) {
        ulna_tensor *row = element(b, n->inputs[PEEPHOLES], direction);
        inputs[ULNA_RECURRENT_PEEPHOLES] =
            reorder(b, reshape(b, row, ULNA_INTEGERS(b, 3, -1)), (int[]){0, 2, 1}, 3);
    }
    ulna_build_node(b, ULNA_OP_RECURRENT, attrs, inputs, ULNA_COUNT_OF(inputs), results,
                    result_count);
}

static void check_weights(const ulna_onnx_node *n, size_t direction_count) {
    const ulna_shape *shape = &n->inputs[RECURRENT_WEIGHTS]->shape;
    ulna_shape expected = {3, {(int64_t)direction_count, ULNA_UNKNOWN, ULNA_UNKNOWN}};
    if (ulna_onnx_has(n, "hidden_size"))
        expected.dims[n->row->max_inputs > FIRST_SCALE ? 1 : 2] =
            ulna_onnx_positive(n, "hidden_size");
    if (!ulna_shape_compatible(shape, &expected))
        ulna_onnx_invalid(n, "the recurrent weights are %s, but its attributes call for %s",
                          ulna_shape_text(shape).text, ulna_shape_text(&expected).text);
}

static ulna_tensor *lower_recurrent(ulna_onnx_node *n) {
    ulna_recurrent_attrs directions[2];
    size_t count = read_directions(n, directions);
    check_weights(n, count);
    size_t result_count = directions[0].kind == ULNA_CELL_LSTM ? 3 : 2;
    ulna_tensor *results[2][3] = {{NULL}};
    for (size_t i = 0; i < count; i++)
        run_direction(n, &directions[i], (int64_t)i, results[i], result_count);
    for (size_t k = 0; k < result_count; k++) {
        int32_t axis = directions[0].batch_major + (k == 0);
        ulna_tensor *first = unsqueeze(n->b, results[0][k], axis);
        n->outputs[k] =
            count == 1 ? first : CONCAT(n->b, axis, first, unsqueeze(n->b, results[1][k], axis));
    }
    return n->outputs[0];
}

const ulna_onnx_row ulna_onnx_recurrent_rows[] = {
    {"GRU", lower_recurrent, 3, 6, ULNA_CELL_GRU},
    {"LSTM", lower_recurrent, 3, 8, ULNA_CELL_LSTM},
    {"RNN", lower_recurrent, 3, 6, ULNA_CELL_RNN},
    {"com.microsoft:DynamicQuantizeLSTM", lower_recurrent, 3, 12, ULNA_CELL_LSTM},
    {0},
};
