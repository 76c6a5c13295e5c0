/* Cases for the operators that combine elements along axes. */
#include "conformance/cases.h"

static void reductions(sketch *s) {
    const ulna_shape axes[] = {SHAPE(1, 2), SHAPE(-1), SHAPE(1, 3)};
    ulna_tensor *x = add_image(s, some_channels(s));
    for (size_t i = 0; i < COUNT_OF(axes); i++) {
        ulna_tensor *list = add_integers(s, SHAPE(axes[i].rank), axes[i].dims);
        for (ulna_reduce_kind kind = ULNA_REDUCE_SUM; kind <= ULNA_REDUCE_MIN; kind++)
            COMPUTE(s, ULNA_OP_REDUCE, INPUTS(x, list), ATTRS(reduce, kind, (kind + i) % 2));
    }
}

static void extremes(sketch *s) {
    ulna_tensor *x = add_input(s, SHAPE(2, 9, 37), 1);
    for (int variant = 0; variant < 4; variant++)
        NODE(s, ULNA_OP_ARG_REDUCE, INPUTS(x, INTEGERS(s, 1 + variant / 2)),
             ATTRS(arg_reduce, .smallest = variant % 2, .last_index = variant == 2));
    NODE(s, ULNA_OP_TOP_K, INPUTS(x, INTEGERS(s, 5)), ATTRS(top_k, .axis = -1),
         OUTPUTS(NULL, NULL));
}

static void softmaxes(sketch *s) {
    ulna_tensor *x = add_input(s, SHAPE(2, 5, 13), 1);
    COMPUTE(s, ULNA_OP_SOFTMAX, INPUTS(x), ATTRS(softmax, .axis = -1, .beta = 1));
    COMPUTE(s, ULNA_OP_SOFTMAX, INPUTS(x), ATTRS(softmax, .axis = 1, .beta = 60));
    COMPUTE(s, ULNA_OP_SOFTMAX, INPUTS(x), ATTRS(softmax, .axis = 2, .beta = 0.5F, .log = true));
    COMPUTE(s, ULNA_OP_SOFTMAX, INPUTS(add_input(s, SHAPE(1, 1001), 1)),
            ATTRS(softmax, .axis = 1, .beta = 8));
}

static void normalizations(sketch *s) {
    int channels = between(s, 5, 40);
    ulna_tensor *x = add_image(s, channels);
    ulna_tensor *scale = add_operand(s, SHAPE(channels), 0.5, 1.5);
    ulna_tensor *bias = add_operand(s, SHAPE(channels), -1, 1);
    for (ulna_normalize_kind kind = ULNA_NORMALIZE_STANDARD; kind <= ULNA_NORMALIZE_L2; kind++) {
        COMPUTE(s, ULNA_OP_NORMALIZE, INPUTS(x, scale, bias), ATTRS(normalize, kind, 3, 3, 1e-5F));
        COMPUTE(s, ULNA_OP_NORMALIZE, INPUTS(x), ATTRS(normalize, kind, 1, 2, 0.1F));
    }
    COMPUTE(s, ULNA_OP_BATCH_NORM, INPUTS(x, scale, bias, bias, scale), ATTRS(batch_norm, 1e-3F));
    COMPUTE(s, ULNA_OP_LOCAL_RESPONSE_NORM, INPUTS(x),
            ATTRS(local_response_norm, .size = 5, .bias = 1, .alpha = 0.1F, .beta = 0.75F));
}

const conformance_case reduction_cases[] = {
    {"reductions", reductions, REALS},
    {"extremes", extremes, NUMBERS_OF_ALL_KINDS},
    {"softmaxes", softmaxes, REALS},
    {"normalizations", normalizations, FLOATS},
    {0},
};
