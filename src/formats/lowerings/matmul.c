/* Matmuls. */
#include <math.h>

#include "formats/lowerings/lowering.h"

ulna_dynamic_range ulna_lowering_dynamic_range(const ulna_source_op *op,
                                               const ulna_tensor *weights) {
    bool is_asymmetric = ulna_option_bool(op, "asymmetric_quantize_inputs", false);
    if (!weights || weights->quant.count == 0 || !ulna_type_is_float(op->inputs[0]->type))
        return ULNA_DYNAMIC_NONE;
    return weights->quant.block_size || is_asymmetric ? ULNA_DYNAMIC_ROWS
                                                      : ULNA_DYNAMIC_ROWS_SYMMETRIC;
}

/* Reshapes `x` into a matrix whose depth is that of the weights. */
static ulna_tensor *as_rows(const ulna_source_op *op, ulna_tensor *x, ulna_tensor *weights) {
    ulna_builder *b = op->b;
    int64_t depth = ulna_shape_last(&weights->shape);
    if (x->shape.rank == 2 && x->shape.dims[1] == depth && depth != ULNA_UNKNOWN)
        return x;
    ulna_tensor *row =
        weights->is_constant ? ULNA_INTEGERS(b, depth) : dimensions(b, weights, -1, ULNA_MAX_RANK);
    return reshape(b, x, JOIN_INTEGERS(b, ULNA_INTEGERS(b, -1), row));
}

static void lower_fully_connected(ulna_source_op *op) {
    ulna_tensor *x = op->inputs[0];
    ulna_tensor *weights = op->inputs[1];
    if (ulna_option_int(op, "weights_format", 0) != 0)
        ulna_build_fail(op->b, ULNA_ERROR_UNSUPPORTED,
                        "shuffled weights are not supported; convert the model again");
    if (ulna_has_option(op, "quant_spec"))
        ulna_build_fail(op->b, ULNA_ERROR_UNSUPPORTED, "the option 'quant_spec' is not supported");
    if (weights->shape.rank != 2 && weights->shape.rank != ULNA_UNKNOWN)
        ulna_build_fail(op->b, ULNA_ERROR_INVALID, "the weights are %s, which is not a matrix",
                        ulna_shape_text(&weights->shape).text);

    ulna_matmul_attrs attrs = {.transpose_b = true,
                               .dynamic_range = ulna_lowering_dynamic_range(op, weights)};
    ulna_tensor *bias = ulna_lowering_bias(op, x, weights, ulna_lowering_input(op, 2));
    if (bias && bias->shape.rank != 1)
        bias = reshape(op->b, bias, ULNA_INTEGERS(op->b, -1));
    ulna_tensor *rows = ulna_option_bool(op, "keep_num_dims", false) ? x : as_rows(op, x, weights);
    ULNA_BUILD_ACTIVATED(op, ULNA_OP_MATMUL, &attrs, rows, ulna_lowering_weights(op, x, weights),
                         bias);
}

static void lower_batch_matmul(ulna_source_op *op) {
    ulna_matmul_attrs attrs = {
        .transpose_a = ulna_option_bool(op, "adj_x", false),
        .transpose_b = ulna_option_bool(op, "adj_y", false),
        .dynamic_range = ulna_lowering_dynamic_range(op, op->inputs[1]),
    };
    ulna_tensor *left = op->inputs[0];
    ulna_tensor *right = op->inputs[1];
    /* An int32 result is the product of the stored values, whatever their quantization. */
    if (op->output_descs[0].type == ULNA_INT32) {
        ulna_tensor *sums = ULNA_BUILD_INTO(op->b, ulna_build_declare(op->b, ULNA_INT32, NULL),
                                            ULNA_OP_MATMUL, &attrs, ulna_lowering_stored(op, left),
                                            ulna_lowering_stored(op, right));
        ulna_lowering_set_moved_output(op, 0, sums);
    } else {
        ULNA_BUILD_INTO(op->b, ulna_lowering_output(op, 0), ULNA_OP_MATMUL, &attrs, left, right);
    }
}

/* The orthonormal Walsh-Hadamard transform of each run of `hadamard_size` elements. It is factored
 * into matmuls by small Hadamard matrices. */
static void lower_hadamard_rotation(ulna_source_op *op) {
    enum {
        MAX_RADIX = 32 /* a larger factor costs more arithmetic, and a smaller one more passes */
    };
    /* LiteRT reads this, but never applies it. */
    ULNA_DISMISS_OPTIONS(op, "random_binary_vector");
    ulna_builder *b = op->b;
    int64_t size = ulna_option_int(op, "hadamard_size", 0);
    if (size < 1 || (size & (size - 1)) != 0)
        ulna_build_fail(b, ULNA_ERROR_INVALID, "hadamard_size must be a power of two");
    ulna_tensor *y = op->inputs[0];
    for (int64_t inner = 1; inner < size; inner *= MAX_RADIX) {
        int64_t radix = ulna_min(size / inner, MAX_RADIX);
        float signs[MAX_RADIX * MAX_RADIX];
        for (int64_t i = 0; i < radix * radix; i++)
            signs[i] = (__builtin_parityll((uint64_t)(i / radix & i % radix)) ? -1.0F : 1.0F) /
                       sqrtf((float)radix);
        ulna_tensor *matrix =
            ulna_build_constant(b, ULNA_FLOAT32, (ulna_shape){2, {radix, radix}}, signs);
        if (inner == 1)
            y = matmul(b, reshape(b, y, ULNA_INTEGERS(b, -1, radix)), matrix, false);
        else
            y = matmul(b, matrix, reshape(b, y, ULNA_INTEGERS(b, -1, radix, inner)), false);
    }
    ulna_lowering_set_output(op, 0, reshape(b, y, shape_of(b, op->inputs[0])));
}

/* clang-format off */
const ulna_lowering ulna_matmul_lowerings[] = {
    ULNA_LOWERING(BATCH_MATMUL, 2, 1, lower_batch_matmul, 0),
    ULNA_LOWERING(FULLY_CONNECTED, 2, 1, lower_fully_connected, 0),
    ULNA_CUSTOM_LOWERING("aeq.hadamard_rotation", 1, 1, lower_hadamard_rotation, 0),
    {0},
};
/* clang-format on */
