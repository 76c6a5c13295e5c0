/* Operators that make tensors: constants, ranges and random numbers. */
#include "formats/onnx/lowering.h"

static ulna_tensor *lower_constant(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    if (ulna_onnx_has(n, "value_float"))
        return ulna_build_scalar(b, ULNA_FLOAT32, ulna_onnx_float(n, "value_float", 0));
    if (ulna_onnx_has(n, "value_int"))
        return ulna_build_constant(b, ULNA_INT64, (ulna_shape){0},
                                   &(int64_t){ulna_onnx_int64(n, "value_int", 0)});
    if (ulna_onnx_has(n, "value_floats"))
        return ulna_onnx_floats(n, "value_floats");
    if (ulna_onnx_has(n, "value_ints"))
        return ulna_onnx_ints(n, "value_ints");
    if (n->attribute_count == 0)
        ulna_onnx_require(n, "value");
    return ulna_onnx_tensor(n, ulna_onnx_has(n, "value") ? "value" : "sparse_value");
}

static ulna_tensor *lower_constant_of_shape(ulna_onnx_node *n) {
    ulna_tensor *value = ulna_onnx_tensor(n, "value");
    return value ? broadcast(n->b, as_scalar(n->b, value), n->inputs[0])
                 : zeros(n->b, ULNA_FLOAT32, n->inputs[0]);
}

static ulna_tensor *lower_range(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    ulna_onnx_skip(n, "stash_type");
    /* ONNX Runtime counts the elements in f64, where 0.3F / 0.1F is a little over 3. */
    bool widens = ulna_type_is_float(n->inputs[0]->type);
    ulna_tensor *bounds[3];
    for (size_t i = 0; i < ULNA_COUNT_OF(bounds); i++) {
        bounds[i] = as_scalar(b, n->inputs[i]);
        if (widens)
            bounds[i] = cast(b, bounds[i], ULNA_FLOAT64);
    }
    return cast_like(b, ULNA_BUILD(b, ULNA_OP_RANGE, NULL, bounds[0], bounds[1], bounds[2]),
                     n->inputs[0]);
}

/* For each place in the last two axes: its column less its row. */
static ulna_tensor *diagonals(ulna_builder *b, ulna_tensor *x) {
    ulna_tensor *rows = unsqueeze(b, integer_range(b, 0, dimension(b, x, -2)), 1);
    return subtract(b, integer_range(b, 0, dimension(b, x, -1)), rows);
}

static ulna_tensor *lower_eye_like(ulna_onnx_node *n) {
    ulna_tensor *x = n->inputs[0];
    ulna_tensor *is_one =
        equal(n->b, diagonals(n->b, x), ULNA_INTEGERS(n->b, ulna_onnx_int64(n, "k", 0)));
    return cast(n->b, is_one, ulna_onnx_type(n, "dtype", x->type));
}

static ulna_tensor *lower_trilu(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    ulna_binary_kind side =
        ulna_onnx_flag(n, "upper", true) ? ULNA_BINARY_GREATER_EQUAL : ULNA_BINARY_LESS_EQUAL;
    ulna_tensor *k = as_scalar(b, n->inputs[1] ? n->inputs[1] : ULNA_INTEGERS(b, 0));
    return zero_unless(b, binary(b, side, diagonals(b, n->inputs[0]), k), n->inputs[0]);
}

/* Random numbers. Each node hashes a count that it keeps in a variable, so every run gives new
 * numbers. A node with no seed of its own starts where the session's seed says. */

static ulna_tensor *with_uint64(ulna_builder *b, ulna_tensor *x, ulna_binary_kind kind,
                                uint64_t word) {
    return binary(b, kind, x, ulna_build_constant(b, ULNA_UINT64, (ulna_shape){0}, &word));
}

/* SplitMix64. */
static ulna_tensor *hash(ulna_builder *b, ulna_tensor *x) {
    static const struct {
        uint64_t factor, shift;
    } rounds[] = {{0x9e3779b97f4a7c15U, 30}, {0xbf58476d1ce4e5b9U, 27}, {0x94d049bb133111ebU, 31}};
    for (size_t i = 0; i < ULNA_COUNT_OF(rounds); i++) {
        x = with_uint64(b, x, ULNA_BINARY_MUL, rounds[i].factor);
        x = binary(b, ULNA_BINARY_XOR, x,
                   with_uint64(b, x, ULNA_BINARY_SHIFT_RIGHT, rounds[i].shift));
    }
    return x;
}

static ulna_tensor *random_bits(const ulna_onnx_node *n, ulna_tensor *shape) {
    ulna_builder *b = n->b;
    float seed = -1 - (float)b->graph->module->variable_count;
    if (ulna_onnx_has(n, "seed"))
        seed = strcmp(n->row->name, "Dropout") == 0 ? (float)ulna_onnx_int(n, "seed", 0)
                                                    : ulna_onnx_float(n, "seed", 0);
    uint32_t seed_bits;
    memcpy(&seed_bits, &seed, sizeof seed);
    uint64_t start = (uint64_t)seed_bits << 32;
    ulna_tensor_desc desc = {sizeof desc, b->name, ULNA_UINT64, .data = &start};
    int32_t state = 0;
    if (b->status == ULNA_OK)
        b->status = ulna_graph_add_variable(b->graph, &desc, &state, b->error);

    ulna_tensor *first = read_variable(b, state);
    ulna_tensor *count = reduce(b, ULNA_REDUCE_PRODUCT, shape, NULL, false);
    ulna_tensor *next = add(b, first, cast_like(b, count, first));
    assign_variable(b, state, next);
    if (!ulna_onnx_has(n, "seed"))
        first = add(b, first, hash(b, session_seed(b)));
    ulna_tensor *counts = add(b, first, cast_like(b, integer_range(b, 0, count), first));
    return reshape(b, hash(b, counts), shape);
}

/* 24 of each element's bits, as an f32 in [0, 1). */
static ulna_tensor *fraction(ulna_builder *b, ulna_tensor *bits, uint64_t shift) {
    ulna_tensor *part = with_uint64(b, with_uint64(b, bits, ULNA_BINARY_SHIFT_RIGHT, shift),
                                    ULNA_BINARY_AND, (1U << 24) - 1);
    return times(b, cast(b, part, ULNA_FLOAT32), 0x1p-24);
}

static ulna_tensor *uniform(const ulna_onnx_node *n, ulna_tensor *bits) {
    double low = ulna_onnx_float(n, "low", 0), high = ulna_onnx_float(n, "high", 1);
    return plus(n->b, times(n->b, fraction(n->b, bits, 0), high - low), low);
}

/* Box and Muller's transform. */
static ulna_tensor *normal(const ulna_onnx_node *n, ulna_tensor *bits) {
    ulna_builder *b = n->b;
    ulna_tensor *log = unary(b, ULNA_UNARY_LOG, plus(b, fraction(b, bits, 0), 0x1p-24));
    ulna_tensor *radius = unary(b, ULNA_UNARY_SQRT, times(b, log, -2));
    ulna_tensor *angle = times(b, fraction(b, bits, 32), 2 * M_PI);
    ulna_tensor *y = multiply(b, radius, unary(b, ULNA_UNARY_COS, angle));
    return plus(b, times(b, y, ulna_onnx_float(n, "scale", 1)), ulna_onnx_float(n, "mean", 0));
}

enum {
    UNIFORM,
    NORMAL,
};

static ulna_tensor *lower_random(ulna_onnx_node *n) {
    ulna_tensor *like = n->row->max_inputs > 0 ? n->inputs[0] : NULL;
    if (!like)
        ulna_onnx_require(n, "shape");
    ulna_tensor *bits = random_bits(n, like ? shape_of(n->b, like) : ulna_onnx_ints(n, "shape"));
    ulna_tensor *y = n->row->variant == NORMAL ? normal(n, bits) : uniform(n, bits);
    return cast(n->b, y, ulna_onnx_type(n, "dtype", type_of(like)));
}

static ulna_tensor *lower_bernoulli(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    ulna_tensor *chance = as_working_float(b, n->inputs[0]);
    ulna_tensor *draw = cast_like(b, fraction(b, random_bits(n, shape_of(b, chance)), 0), chance);
    return cast(b, less(b, draw, chance), ulna_onnx_type(n, "dtype", n->inputs[0]->type));
}

/* Each sample is the first class at which the running sum of the chances passes a draw. */
static ulna_tensor *lower_multinomial(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    ulna_tensor *logits = as_working_float(b, n->inputs[0]);
    const int32_t count =
        ulna_onnx_has(n, "sample_size") ? ulna_onnx_positive(n, "sample_size") : 1;
    const ulna_softmax_attrs attrs = {.axis = 1, .beta = 1};
    ulna_tensor *chances = ULNA_BUILD(b, ULNA_OP_SOFTMAX, &attrs, logits);
    ulna_tensor *sums = ULNA_BUILD(b, ULNA_OP_CUMULATE, NULL, chances, integer(b, 1));
    sums = unsqueeze(b, sums, 1);
    ulna_tensor *shape = CONCAT(b, 0, dimension(b, logits, 0), ULNA_INTEGERS(b, count, 1));
    ulna_tensor *draws = multiply(b, cast_like(b, fraction(b, random_bits(n, shape), 0), sums),
                                  slice(b, sums, 2, -1, INT64_MAX));
    ulna_tensor *is_passed = binary(b, ULNA_BINARY_LESS_EQUAL, slice(b, sums, 2, 0, -1), draws);
    return reduce_axis(b, ULNA_REDUCE_SUM,
                       cast(b, is_passed, ulna_onnx_type(n, "dtype", ULNA_INT32)), 2, false);
}

static ulna_tensor *lower_dropout(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    ulna_tensor *x = n->inputs[0], *is_training = n->inputs[2];
    /* These matter only in training, which before opset 12 no file can ask for. */
    ulna_onnx_skip(n, "ratio");
    ulna_onnx_skip(n, "seed");
    ulna_onnx_skip(n, "is_test");
    double flag = 0;
    if (!is_training ||
        (ulna_build_fold(b, is_training) && ulna_tensor_scalar(is_training, &flag) && flag == 0)) {
        if (ulna_onnx_wants(n, 1))
            n->outputs[1] = broadcast(
                b, ulna_build_scalar(b, n->opset < 10 ? x->type : ULNA_BOOL, 1), shape_of(b, x));
        return x;
    }
    ulna_tensor *ratio = n->inputs[1] ? cast(b, as_scalar(b, n->inputs[1]), ULNA_FLOAT32)
                                      : ulna_build_scalar(b, ULNA_FLOAT32, 0.5);
    ratio = zero_unless(b, as_scalar(b, is_training), ratio);
    n->outputs[1] =
        binary(b, ULNA_BINARY_GREATER_EQUAL, fraction(b, random_bits(n, shape_of(b, x)), 0), ratio);
    return zero_unless(b, n->outputs[1], divide(b, x, cast_like(b, linear(b, ratio, -1, 1), x)));
}

const ulna_onnx_row ulna_onnx_generator_rows[] = {
    {"Bernoulli", lower_bernoulli, 1, 1, 0},
    {"Constant", lower_constant, 0, 0, 0},
    {"ConstantOfShape", lower_constant_of_shape, 1, 1, 0},
    {"Dropout", lower_dropout, 1, 3, 0},
    {"EyeLike", lower_eye_like, 1, 1, 0},
    {"Multinomial", lower_multinomial, 1, 1, 0},
    {"RandomNormal", lower_random, 0, 0, NORMAL},
    {"RandomNormalLike", lower_random, 1, 1, NORMAL},
    {"RandomUniform", lower_random, 0, 0, UNIFORM},
    {"RandomUniformLike", lower_random, 1, 1, UNIFORM},
    {"Range", lower_range, 3, 3, 0},
    {"Trilu", lower_trilu, 1, 2, 0},
    {0},
};
