/* Operators that pick or place elements by index. */
#include "formats/onnx/lowering.h"

static ulna_tensor *lower_gather(ulna_onnx_node *n) {
    ulna_op op = n->row->variant;
    ulna_gather_attrs attrs = {0};
    if (op == ULNA_OP_GATHER_ND)
        attrs.batch_dims = ulna_onnx_int(n, "batch_dims", 0);
    else
        attrs.axis = ulna_onnx_int(n, "axis", 0);
    return ULNA_BUILD(n->b, op, &attrs, n->inputs[0], n->inputs[1]);
}

/* The mean of each element and its updates. Integers round down. */
static ulna_tensor *scatter_mean(const ulna_onnx_node *n, const ulna_scatter_attrs *attrs) {
    ulna_builder *b = n->b;
    bool is_real = ulna_type_is_float(n->inputs[0]->type);
    ulna_type wide = is_real                             ? ULNA_FLOAT64
                     : n->inputs[0]->type == ULNA_UINT64 ? ULNA_UINT64
                                                         : ULNA_INT64;
    ulna_tensor *x = cast(b, n->inputs[0], wide), *one = number_like(b, x, 1);
    ulna_tensor *updates = cast(b, n->inputs[2], wide);
    ulna_tensor *sums = ULNA_BUILD(b, n->row->variant, attrs, x, n->inputs[1], updates);
    ulna_tensor *counts = ULNA_BUILD(b, n->row->variant, attrs, broadcast(b, one, shape_of(b, x)),
                                     n->inputs[1], broadcast(b, one, shape_of(b, updates)));
    ulna_binary_kind division = is_real ? ULNA_BINARY_DIV : ULNA_BINARY_FLOOR_DIV;
    return cast_like(b, binary(b, division, sums, counts), n->inputs[0]);
}

static ulna_tensor *lower_scatter(ulna_onnx_node *n) {
    static const ulna_scatter_kind kinds[] = {ULNA_SCATTER_REPLACE, ULNA_SCATTER_ADD,
                                              ULNA_SCATTER_MUL, ULNA_SCATTER_MAX, ULNA_SCATTER_MIN};
    ulna_op op = n->row->variant;
    int reduction = ULNA_ONNX_CHOICE(n, "reduction", "none", "add", "mul", "max", "min", "mean");
    bool is_mean = reduction == ULNA_COUNT_OF(kinds);
    ulna_scatter_attrs attrs = {
        .kind = is_mean ? ULNA_SCATTER_ADD : kinds[reduction],
        .axis = op == ULNA_OP_SCATTER_ELEMENTS ? ulna_onnx_int(n, "axis", 0) : 0,
    };
    return is_mean ? scatter_mean(n, &attrs)
                   : ULNA_BUILD(n->b, op, &attrs, n->inputs[0], n->inputs[1], n->inputs[2]);
}

static ulna_tensor *lower_tensor_scatter(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    ulna_tensor *cache = n->inputs[0], *update = n->inputs[1];
    int32_t axis = ulna_onnx_int(n, "axis", -2);
    ulna_tensor *tokens = integer_range(b, 0, dimension(b, update, axis));
    ulna_tensor *places = along_axis(b, tokens, update, axis);
    if (n->inputs[2])
        places = add(b, places, along_axis(b, n->inputs[2], update, 0));
    if (ULNA_ONNX_CHOICE(n, "mode", "linear", "circular"))
        places = binary(b, ULNA_BINARY_MOD, places, dimension(b, cache, axis));
    return scatter_elements(b, ULNA_SCATTER_REPLACE, cache, axis,
                            broadcast(b, places, shape_of(b, update)), update);
}

static ulna_tensor *lower_one_hot(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    ulna_tensor *indices = cast(b, n->inputs[0], ULNA_INT64);
    ulna_tensor *depth = as_scalar(b, cast(b, n->inputs[1], ULNA_INT64));
    ulna_tensor *is_negative = with_number(b, ULNA_BINARY_LESS, indices, 0);
    indices = choose(b, is_negative, add(b, indices, depth), indices);
    return ULNA_BUILD(b, ULNA_OP_ONE_HOT, &(ulna_one_hot_attrs){ulna_onnx_int(n, "axis", -1)},
                      indices, depth, element(b, n->inputs[2], 1), element(b, n->inputs[2], 0));
}

static ulna_tensor *lower_non_zero(ulna_onnx_node *n) {
    return TRANSPOSE(n->b, ULNA_BUILD(n->b, ULNA_OP_NONZERO, NULL, n->inputs[0]), 1, 0);
}

/* Without an axis, Compress and Unique work on the flattened input. */
static ulna_tensor *input_along_axis(const ulna_onnx_node *n) {
    return ulna_onnx_has(n, "axis") ? n->inputs[0] : as_vector(n->b, n->inputs[0]);
}

static ulna_tensor *lower_compress(ulna_onnx_node *n) {
    ulna_tensor *kept = squeeze(n->b, ULNA_BUILD(n->b, ULNA_OP_NONZERO, NULL, n->inputs[1]), 1);
    return gather(n->b, input_along_axis(n), ulna_onnx_int(n, "axis", 0), kept);
}

static ulna_tensor *lower_unique(ulna_onnx_node *n) {
    ulna_unique_attrs attrs = {ulna_onnx_int(n, "axis", 0), ulna_onnx_flag(n, "sorted", true)};
    ulna_tensor *x = input_along_axis(n), *results[4] = {NULL};
    ulna_build_node(n->b, ULNA_OP_UNIQUE, &attrs, &x, 1, results, 4);
    n->outputs[1] = results[2];
    n->outputs[2] = results[1];
    n->outputs[3] = results[3];
    return results[0];
}

static ulna_tensor *lower_reverse_sequence(ulna_onnx_node *n) {
    ulna_reverse_sequence_attrs attrs = {ulna_onnx_int(n, "batch_axis", 1),
                                         ulna_onnx_int(n, "time_axis", 0)};
    return ULNA_BUILD(n->b, ULNA_OP_REVERSE_SEQUENCE, &attrs, n->inputs[0], n->inputs[1]);
}

const ulna_onnx_row ulna_onnx_index_rows[] = {
    {"Compress", lower_compress, 2, 2, 0},
    {"Gather", lower_gather, 2, 2, ULNA_OP_GATHER},
    {"GatherElements", lower_gather, 2, 2, ULNA_OP_GATHER_ELEMENTS},
    {"GatherND", lower_gather, 2, 2, ULNA_OP_GATHER_ND},
    {"NonZero", lower_non_zero, 1, 1, 0},
    {"OneHot", lower_one_hot, 3, 3, 0},
    {"ReverseSequence", lower_reverse_sequence, 2, 2, 0},
    {"Scatter", lower_scatter, 3, 3, ULNA_OP_SCATTER_ELEMENTS},
    {"ScatterElements", lower_scatter, 3, 3, ULNA_OP_SCATTER_ELEMENTS},
    {"ScatterND", lower_scatter, 3, 3, ULNA_OP_SCATTER_ND},
    {"TensorScatter", lower_tensor_scatter, 2, 3, 0},
    {"Unique", lower_unique, 1, 1, 0},
    {0},
};
