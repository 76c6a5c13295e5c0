/* Random numbers and hashes, bit for bit as TensorFlow makes them.
 *
 * The generators are counter-based (Salmon et al., "Parallel random numbers: as easy as 1, 2, 3"),
 * so they are plain arithmetic on a vector of counters, and their state is one variable.
 */
#include <ulna/state.h>

#include "formats/lowerings/lowering.h"

static ulna_tensor *uint64(ulna_builder *b, uint64_t value) {
    return ulna_build_constant(b, ULNA_UINT64, (ulna_shape){0}, &value);
}

static ulna_tensor *to_uint64(ulna_builder *b, ulna_tensor *x) {
    return cast(b, x, ULNA_UINT64);
}

static ulna_tensor *exclusive_or(ulna_builder *b, ulna_tensor *x, ulna_tensor *y) {
    return binary(b, ULNA_BINARY_XOR, x, y);
}

static ulna_tensor *low_bits(ulna_builder *b, ulna_tensor *x, unsigned count) {
    return binary(b, ULNA_BINARY_AND, x, uint64(b, (UINT64_C(1) << count) - 1));
}

static ulna_tensor *shift_right(ulna_builder *b, ulna_tensor *x, unsigned count) {
    return binary(b, ULNA_BINARY_SHIFT_RIGHT, x, uint64(b, count));
}

static ulna_tensor *shift_left(ulna_builder *b, ulna_tensor *x, unsigned count) {
    return binary(b, ULNA_BINARY_SHIFT_LEFT, x, uint64(b, count));
}

/* Rotates the low `width` bits. The bits above them are left undefined. */
static ulna_tensor *rotate_left(ulna_builder *b, ulna_tensor *x, unsigned count, unsigned width) {
    return exclusive_or(b, shift_left(b, x, count), shift_right(b, x, width - count));
}

/* Generators. They keep 32-bit values in uint64 tensors, and give a row of them for each
 * counter. */

static ulna_tensor *philox(ulna_builder *b, ulna_tensor *key, ulna_tensor *counters,
                           ulna_tensor *stream) {
    ulna_tensor *keys[] = {low_bits(b, key, 32), shift_right(b, key, 32)};
    ulna_tensor *x[] = {low_bits(b, counters, 32), shift_right(b, counters, 32),
                        low_bits(b, stream, 32), shift_right(b, stream, 32)};
    for (int round = 0; round < 10; round++) {
        ulna_tensor *first = multiply(b, x[0], uint64(b, 0xD2511F53));
        ulna_tensor *second = multiply(b, x[2], uint64(b, 0xCD9E8D57));
        x[0] = exclusive_or(b, exclusive_or(b, shift_right(b, second, 32), x[1]), keys[0]);
        x[1] = low_bits(b, second, 32);
        x[2] = exclusive_or(b, exclusive_or(b, shift_right(b, first, 32), x[3]), keys[1]);
        x[3] = low_bits(b, first, 32);
        keys[0] = low_bits(b, add(b, keys[0], uint64(b, 0x9E3779B9)), 32);
        keys[1] = low_bits(b, add(b, keys[1], uint64(b, 0xBB67AE85)), 32);
    }
    return CONCAT(b, -1, x[0], x[1], x[2], x[3]);
}

static ulna_tensor *threefry(ulna_builder *b, ulna_tensor *key, ulna_tensor *counters) {
    static const unsigned rotations[] = {13, 15, 26, 6, 17, 29, 16, 24};
    ulna_tensor *keys[] = {low_bits(b, key, 32), shift_right(b, key, 32), NULL};
    keys[2] = exclusive_or(b, exclusive_or(b, keys[0], keys[1]), uint64(b, 0x1BD11BDA));
    ulna_tensor *left = add(b, counters, keys[0]);
    ulna_tensor *right = add(b, shift_right(b, counters, 32), keys[1]);
    for (unsigned round = 1; round <= 20; round++) {
        left = add(b, left, right);
        right = exclusive_or(
            b, rotate_left(b, low_bits(b, right, 32), rotations[(round - 1) % 8], 32), left);
        if (round % 4 == 0) {
            unsigned group = round / 4;
            left = add(b, left, keys[group % 3]);
            right = add(b, add(b, right, keys[(group + 1) % 3]), uint64(b, group));
        }
    }
    return low_bits(b, CONCAT(b, -1, left, right), 32);
}

/* Makes a column of `count` consecutive counters. */
static ulna_tensor *count_from(ulna_builder *b, ulna_tensor *first, ulna_tensor *count) {
    return add(b, unsqueeze(b, to_uint64(b, integer_range(b, 0, count)), 1), first);
}

/* The count of rows, each of `width` elements, that hold `count` elements. */
static ulna_tensor *rows_for(ulna_builder *b, ulna_tensor *count, int64_t width) {
    return divide(b, add(b, count, integer(b, width - 1)), integer(b, width));
}

static ulna_tensor *count_elements(ulna_builder *b, ulna_tensor *shape) {
    return reduce_axis(b, ULNA_REDUCE_PRODUCT, JOIN_INTEGERS(b, shape), 0, false);
}

/* Takes as many leading elements of `x` as `shape` holds, and gives them that shape. */
static ulna_tensor *trim(ulna_builder *b, ulna_tensor *x, ulna_tensor *shape) {
    ulna_tensor *end = as_vector(b, count_elements(b, shape));
    return reshape(b, slice_axes(b, as_vector(b, x), NULL, ULNA_INTEGERS(b, 0), end, NULL), shape);
}

static void lower_bit_generator(ulna_source_op *op) {
    enum {
        DEFAULT,
        PHILOX,
        THREEFRY
    };
    ulna_builder *b = op->b;
    int32_t algorithm = ulna_option_int(op, "algorithm", DEFAULT);
    int64_t length = ulna_lowering_static_dim(op, op->inputs[0], 0);
    ulna_type type = op->output_descs[1].type;
    int64_t width = (int64_t)ulna_type_bits(type) / 32;
    if (algorithm < DEFAULT || algorithm > THREEFRY || length < 2 || length > 3 || width == 0) {
        ulna_build_fail(b, ULNA_ERROR_INVALID,
                        "algorithm %d cannot make %s from %lld elements of state", algorithm,
                        ulna_type_name(type), (long long)length);
        return;
    }
    ulna_tensor *state = to_uint64(b, op->inputs[0]);
    ulna_tensor *key = slice(b, state, -1, 0, 1);
    ulna_tensor *first = slice(b, state, -1, 1, 2);
    ulna_tensor *rest = slice(b, state, -1, 2, 3);
    ulna_tensor *shape = ulna_lowering_declared_shape(op, 1);
    ulna_tensor *rows =
        rows_for(b, count_elements(b, shape), (algorithm == THREEFRY ? 2 : 4) / width);
    ulna_tensor *counters = count_from(b, first, rows);
    ulna_tensor *bits = algorithm == THREEFRY ? threefry(b, key, counters)
                                              : philox(b, key, counters, length == 3 ? rest : key);
    bits = reshape(b, cast(b, bits, ULNA_UINT32), ULNA_INTEGERS(b, -1, width));
    ulna_lowering_set_output(op, 0, CONCAT(b, 0, key, add(b, first, to_uint64(b, rows)), rest));
    ulna_lowering_set_output(op, 1, trim(b, bitcast(b, bits, type, NULL), shape));
}

/* Distributions */

/* Draws at least `count` pairs of 32-bit values, as rows. The operator's counter moves on by
 * `advance`, or by what was used if that is NULL. */
static ulna_tensor *draw_pairs(const ulna_source_op *op, ulna_tensor *count, ulna_tensor *advance) {
    ulna_builder *b = op->b;
    ulna_variable_attrs attrs = {0};
    ulna_tensor_desc desc = {sizeof desc, b->name, .type = ULNA_UINT64};
    if (b->status == ULNA_OK)
        b->status = ulna_graph_add_variable(b->graph, &desc, &attrs.variable, b->error);
    ulna_tensor *first = read_variable(b, attrs.variable);
    ulna_tensor *rows = rows_for(b, count, 2);
    ulna_tensor *next = add(b, first, to_uint64(b, advance ? advance : rows));
    assign_variable(b, attrs.variable, next);

    /* TFLite keeps 32 bits of each seed. */
    uint64_t key = (uint64_t)(int32_t)ulna_option_int64(op, "seed");
    uint64_t stream = (uint64_t)(int32_t)ulna_option_int64(op, "seed2");
    /* Unseeded operators share the session's seed, and must not repeat one another. */
    bool is_seeded = key != 0 || stream != 0;
    if (b->status == ULNA_OK)
        b->graph->module->variables[attrs.variable]->variable_kind =
            is_seeded ? ULNA_VARIABLE_SEEDED : ULNA_VARIABLE_LASTING;
    ulna_tensor *bits =
        philox(b, is_seeded ? uint64(b, key) : session_seed(b), count_from(b, first, rows),
               uint64(b, is_seeded ? stream : ~(uint64_t)attrs.variable));
    return reshape(b, bits, ULNA_INTEGERS(b, -1, 2));
}

/* Draws pairs of f32 in [0, 1), enough to fill the shape in the first input. */
static ulna_tensor *draw_uniform(const ulna_source_op *op) {
    ulna_builder *b = op->b;
    ulna_tensor *bits = draw_pairs(op, rows_for(b, count_elements(b, op->inputs[0]), 2), NULL);
    return linear(b, cast(b, low_bits(b, bits, 23), ULNA_FLOAT32), 0x1p-23F, 0);
}

static void lower_uniform(ulna_source_op *op) {
    ulna_lowering_set_output(op, 0, trim(op->b, draw_uniform(op), op->inputs[0]));
}

/* The Box-Muller transform. */
static void lower_normal(ulna_source_op *op) {
    ulna_builder *b = op->b;
    ulna_tensor *pairs = draw_uniform(op);
    ulna_tensor *logarithm =
        unary(b, ULNA_UNARY_LOG, clamp(b, slice(b, pairs, -1, 0, 1), 1e-7F, 1));
    ulna_tensor *radius = unary(b, ULNA_UNARY_SQRT, linear(b, logarithm, -2, 0));
    ulna_tensor *angle = linear(b, slice(b, pairs, -1, 1, 2), 6.283185307F, 0);
    ulna_tensor *direction =
        CONCAT(b, -1, unary(b, ULNA_UNARY_SIN, angle), unary(b, ULNA_UNARY_COS, angle));
    ulna_lowering_set_output(op, 0, trim(b, multiply(b, direction, radius), op->inputs[0]));
}

static void lower_multinomial(ulna_source_op *op) {
    ulna_builder *b = op->b;
    ulna_tensor *logits = op->inputs[0];
    ulna_tensor *batch = dimensions(b, logits, 0, 1);
    ulna_tensor *samples = JOIN_INTEGERS(b, op->inputs[1]);
    ulna_tensor *shape = JOIN_INTEGERS(b, batch, samples);
    /* TensorFlow sets aside far more counters than it uses. */
    ulna_tensor *advance =
        count_elements(b, JOIN_INTEGERS(b, batch, rows_for(b, samples, 4), ULNA_INTEGERS(b, 2048)));
    ulna_tensor *pairs = draw_pairs(op, count_elements(b, shape), advance);
    ulna_tensor *mantissas =
        exclusive_or(b, shift_left(b, low_bits(b, slice(b, pairs, -1, 0, 1), 20), 32),
                     slice(b, pairs, -1, 1, 2));
    ulna_tensor *draws = linear(b, cast(b, mantissas, ULNA_FLOAT64), 0x1p-52F, 0);

    ulna_tensor *chances = ULNA_BUILD(b, ULNA_OP_SOFTMAX, (&(ulna_softmax_attrs){-1, .beta = 1}),
                                      cast(b, logits, ULNA_FLOAT64));
    ulna_tensor *bounds = ULNA_BUILD(b, ULNA_OP_CUMULATE, NULL, chances, integer(b, -1));
    ulna_tensor *points = multiply(b, trim(b, draws, shape), slice(b, bounds, -1, -1, INT64_MAX));
    ulna_lowering_set_output(
        op, 0,
        ulna_lowering_count_up_to(b, bounds, ulna_lowering_static_dim(op, logits, 1), 1, points));
}

/* Locality-sensitive hashing */

/* FarmHash's Fingerprint64 of keys of 8 to 16 bytes, which are rows of `length` uint32. */
static ulna_tensor *fingerprint(ulna_builder *b, ulna_tensor *keys, int64_t length) {
    const uint64_t prime = 0x9ae16a3b2f90404f;
    ulna_tensor *factor = uint64(b, prime + 8 * (uint64_t)length);
    ulna_tensor *head =
        add(b, bitcast(b, slice(b, keys, -1, 0, 2), ULNA_UINT64, NULL), uint64(b, prime));
    ulna_tensor *tail = bitcast(b, slice(b, keys, -1, -2, INT64_MAX), ULNA_UINT64, NULL);
    ulna_tensor *hash = add(b, multiply(b, rotate_left(b, tail, 27, 64), factor), head);
    ulna_tensor *other = multiply(b, add(b, rotate_left(b, head, 39, 64), tail), factor);
    for (int round = 0; round < 2; round++) {
        hash = multiply(b, exclusive_or(b, hash, other), factor);
        hash = exclusive_or(b, hash, shift_right(b, hash, 47));
    }
    return bitcast(b, multiply(b, hash, factor), ULNA_INT64, NULL);
}

/* For each seed: is the weighted sum of the hashes of that seed and each item above zero? */
static ulna_tensor *projection_bits(const ulna_source_op *op) {
    ulna_builder *b = op->b;
    ulna_tensor *items = op->inputs[1];
    int64_t length = 1;
    for (int axis = 1, rank = ulna_lowering_rank(op, items); axis < rank; axis++)
        length *= ulna_min(ulna_lowering_static_dim(op, items, axis), 4);
    if (ulna_type_bits(items->type) != 32 || length < 1 || length > 3)
        return ulna_build_fail(b, ULNA_ERROR_UNSUPPORTED,
                               "an item must be one, two or three 32-bit numbers");
    items = reshape(b, bitcast(b, items, ULNA_UINT32, NULL), ULNA_INTEGERS(b, -1, length));
    ulna_tensor *seeds = append_axes(b, bitcast(b, op->inputs[0], ULNA_UINT32, NULL), 2);
    ulna_tensor *keys = CONCAT(b, -1, broadcast(b, seeds, shape_of(b, slice(b, items, -1, 0, 1))),
                               broadcast(b, items, shape_of(b, seeds)));
    ulna_tensor *scores = cast(b, fingerprint(b, keys, length + 1), ULNA_FLOAT64);
    if (ulna_lowering_input(op, 2))
        scores = multiply(b, scores, cast(b, op->inputs[2], ULNA_FLOAT64));
    ulna_tensor *zero = ulna_build_scalar(b, ULNA_FLOAT64, 0);
    return to_uint64(b, less(b, zero, reduce_axis(b, ULNA_REDUCE_SUM, scores, -1, false)));
}

static void lower_lsh_projection(ulna_source_op *op) {
    enum {
        SPARSE = 1,
        DENSE
    };
    ulna_builder *b = op->b;
    int32_t type = ulna_option_int(op, "type", 0);
    if (type != SPARSE && type != DENSE)
        ulna_build_fail(b, ULNA_ERROR_INVALID, "type %d is neither SPARSE nor DENSE", type);
    ulna_tensor *y = projection_bits(op);
    if (type == SPARSE) {
        /* Each row becomes one number: the row's index, followed by its bits. */
        ulna_tensor *width = dimensions(b, y, 1, 2);
        ulna_tensor *digits = CONCAT(b, -1, count_from(b, uint64(b, 0), dimensions(b, y, 0, 1)), y);
        ulna_tensor *places = subtract(b, width, integer_range(b, 0, add(b, width, integer(b, 1))));
        y = reduce_axis(b, ULNA_REDUCE_SUM,
                        binary(b, ULNA_BINARY_SHIFT_LEFT, digits, to_uint64(b, places)), -1, false);
    }
    ULNA_BUILD_INTO(b, ulna_lowering_output(op, 0), ULNA_OP_CAST, NULL, as_vector(b, y));
}

/* clang-format off */
const ulna_lowering ulna_random_lowerings[] = {
    ULNA_LOWERING(LSH_PROJECTION, 2, 1, lower_lsh_projection, 0),
    ULNA_LOWERING(MULTINOMIAL, 2, 1, lower_multinomial, 0),
    ULNA_LOWERING(RANDOM_STANDARD_NORMAL, 1, 1, lower_normal, 0),
    ULNA_LOWERING(RANDOM_UNIFORM, 1, 1, lower_uniform, 0),
    ULNA_LOWERING(STABLEHLO_RNG_BIT_GENERATOR, 1, 2, lower_bit_generator, 0),
    {0},
};
/* clang-format on */
