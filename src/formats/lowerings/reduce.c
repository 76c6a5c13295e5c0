/* Reductions and normalizations. */
#include <string.h>

#include "formats/lowerings/lowering.h"

static void lower_reduce(ulna_source_op *op) {
    ulna_reduce_attrs attrs = {(ulna_reduce_kind)op->lowering->kind,
                               ulna_option_bool(op, "keep_dims", false)};
    ULNA_BUILD_INTO(op->b, ulna_lowering_output(op, 0), ULNA_OP_REDUCE, &attrs, op->inputs[0],
                    JOIN_INTEGERS(op->b, op->inputs[1]));
}

ulna_reduce_kind ulna_lowering_reducer(const ulna_source_op *op, const char *option) {
    static const struct {
        const char *name;
        ulna_reduce_kind kind;
    } reducers[] = {
        {"ADD", ULNA_REDUCE_SUM},         {"STABLEHLO_ADD", ULNA_REDUCE_SUM},
        {"MUL", ULNA_REDUCE_PRODUCT},     {"STABLEHLO_MULTIPLY", ULNA_REDUCE_PRODUCT},
        {"MAXIMUM", ULNA_REDUCE_MAX},     {"STABLEHLO_MAXIMUM", ULNA_REDUCE_MAX},
        {"MINIMUM", ULNA_REDUCE_MIN},     {"STABLEHLO_MINIMUM", ULNA_REDUCE_MIN},
        {"LOGICAL_OR", ULNA_REDUCE_MAX},  {"STABLEHLO_OR", ULNA_REDUCE_MAX},
        {"LOGICAL_AND", ULNA_REDUCE_MIN}, {"STABLEHLO_AND", ULNA_REDUCE_MIN},
    };
    const char *name = op->feeder->name_function(op, ulna_option_int(op, option, 0));
    bool is_bitwise =
        name && op->inputs[0]->type != ULNA_BOOL && (strstr(name, "_OR") || strstr(name, "_AND"));
    for (size_t i = 0; name && !is_bitwise && i < ULNA_COUNT_OF(reducers); i++)
        if (strcmp(name, reducers[i].name) == 0)
            return reducers[i].kind;
    ulna_build_fail(
        op->b, ULNA_ERROR_UNSUPPORTED,
        "its subgraph must be one sum, product, minimum, maximum, logical AND or logical OR");
    return ULNA_REDUCE_SUM;
}

void ulna_lowering_reduce_to_output(ulna_source_op *op, ulna_reduce_kind kind, ulna_tensor *x,
                                    ulna_tensor *axes) {
    static const ulna_binary_kind combiners[] = {
        [ULNA_REDUCE_SUM] = ULNA_BINARY_ADD,
        [ULNA_REDUCE_MAX] = ULNA_BINARY_MAX,
        [ULNA_REDUCE_MIN] = ULNA_BINARY_MIN,
        [ULNA_REDUCE_PRODUCT] = ULNA_BINARY_MUL,
    };
    ulna_builder *b = op->b;
    ulna_binary_kind combiner = combiners[kind];
    if (op->inputs[0]->type == ULNA_BOOL)
        combiner =
            kind == ULNA_REDUCE_SUM || kind == ULNA_REDUCE_MAX ? ULNA_BINARY_OR : ULNA_BINARY_AND;
    if (op->output_count > 1)
        ulna_build_fail(b, ULNA_ERROR_UNSUPPORTED, "only one tensor can be reduced at a time");
    ulna_tensor *first = squeeze_axes(b, ulna_lowering_stored(op, op->inputs[1]), NULL);
    ulna_tensor *rest = reduce(b, kind, x, axes, false);
    ulna_lowering_set_moved_output(op, 0, binary(b, combiner, rest, first));
}

static void lower_stablehlo_reduce(ulna_source_op *op) {
    ulna_lowering_reduce_to_output(op, ulna_lowering_reducer(op, "body_subgraph_index"),
                                   ulna_lowering_stored(op, op->inputs[0]),
                                   ulna_option_vector(op, "dimensions"));
}

static void lower_arg_reduce(ulna_source_op *op) {
    /* The output has this type. */
    ULNA_DISMISS_OPTIONS(op, "output_type");
    ulna_arg_reduce_attrs attrs = {.smallest = op->lowering->kind == ULNA_REDUCE_MIN,
                                   .nan_rank = ULNA_NAN_SKIPPED};
    ULNA_BUILD_INTO(op->b, ulna_lowering_output(op, 0), ULNA_OP_ARG_REDUCE, &attrs, op->inputs[0],
                    op->inputs[1]);
}

static void lower_cumsum(ulna_source_op *op) {
    ulna_cumulate_attrs attrs = {.exclusive = ulna_option_bool(op, "exclusive", false),
                                 .reverse = ulna_option_bool(op, "reverse", false)};
    ULNA_BUILD_INTO(op->b, ulna_lowering_output(op, 0), ULNA_OP_CUMULATE, &attrs, op->inputs[0],
                    op->inputs[1]);
}

static void lower_top_k(ulna_source_op *op) {
    ulna_tensor *outputs[] = {NULL, ulna_lowering_output(op, 1)};
    ulna_build_node(op->b, ULNA_OP_TOP_K, &(ulna_top_k_attrs){.axis = -1}, op->inputs, 2, outputs,
                    2);
    ulna_lowering_set_moved_output(op, 0, outputs[0]);
}

static void lower_softmax(ulna_source_op *op) {
    ulna_softmax_attrs attrs = {ulna_option_int(op, "axis", -1),
                                .beta = ulna_option_float(op, "beta", 0)};
    ULNA_BUILD_INTO(op->b, ulna_lowering_output(op, 0), ULNA_OP_SOFTMAX, &attrs, op->inputs[0]);
}

static void lower_log_softmax(ulna_source_op *op) {
    ulna_softmax_attrs attrs = {ulna_option_int(op, "axis", -1), ulna_option_float(op, "beta", 1),
                                .log = true};
    ULNA_BUILD_INTO(op->b, ulna_lowering_output(op, 0), ULNA_OP_SOFTMAX, &attrs, op->inputs[0]);
}

static void lower_l2_normalization(ulna_source_op *op) {
    int32_t axis = ulna_option_int(op, "axis", -1);
    ulna_normalize_attrs attrs = {ULNA_NORMALIZE_L2, axis, axis, .epsilon = 1e-6F};
    ULNA_BUILD_ACTIVATED(op, ULNA_OP_NORMALIZE, &attrs, op->inputs[0]);
}

static void lower_local_response_norm(ulna_source_op *op) {
    int64_t radius = ulna_option_int(op, "radius", 0);
    ulna_local_response_norm_attrs attrs = {
        .size = (int32_t)ulna_clamp(2 * radius + 1, -1, INT32_MAX),
        .bias = ulna_option_float(op, "bias", 0),
        .alpha = ulna_option_float(op, "alpha", 0),
        .beta = ulna_option_float(op, "beta", 0),
    };
    ULNA_BUILD_INTO(op->b, ulna_lowering_output(op, 0), ULNA_OP_LOCAL_RESPONSE_NORM, &attrs,
                    op->inputs[0]);
}

/* clang-format off */
const ulna_lowering ulna_reduce_lowerings[] = {
    ULNA_LOWERING(ARG_MAX, 2, 1, lower_arg_reduce, ULNA_REDUCE_MAX),
    ULNA_LOWERING(ARG_MIN, 2, 1, lower_arg_reduce, ULNA_REDUCE_MIN),
    ULNA_LOWERING(CUMSUM, 2, 1, lower_cumsum, 0),
    ULNA_LOWERING(L2_NORMALIZATION, 1, 1, lower_l2_normalization, 0),
    ULNA_LOWERING(LOCAL_RESPONSE_NORMALIZATION, 1, 1, lower_local_response_norm, 0),
    ULNA_LOWERING(LOG_SOFTMAX, 1, 1, lower_log_softmax, 0),
    ULNA_LOWERING(MEAN, 2, 1, lower_reduce, ULNA_REDUCE_MEAN),
    ULNA_LOWERING(REDUCE_ALL, 2, 1, lower_reduce, ULNA_REDUCE_MIN),
    ULNA_LOWERING(REDUCE_ANY, 2, 1, lower_reduce, ULNA_REDUCE_MAX),
    ULNA_LOWERING(REDUCE_MAX, 2, 1, lower_reduce, ULNA_REDUCE_MAX),
    ULNA_LOWERING(REDUCE_MIN, 2, 1, lower_reduce, ULNA_REDUCE_MIN),
    ULNA_LOWERING(REDUCE_PROD, 2, 1, lower_reduce, ULNA_REDUCE_PRODUCT),
    ULNA_LOWERING(SOFTMAX, 1, 1, lower_softmax, 0),
    ULNA_LOWERING(STABLEHLO_REDUCE, 2, 1, lower_stablehlo_reduce, 0),
    ULNA_LOWERING(SUM, 2, 1, lower_reduce, ULNA_REDUCE_SUM),
    ULNA_LOWERING(TOPK_V2, 2, 2, lower_top_k, 0),
    {0},
};
/* clang-format on */
