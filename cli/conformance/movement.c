/* Cases for the operators that move elements. */
#include "conformance/cases.h"

static void reshapes(sketch *s) {
    ulna_tensor *x = add_input(s, SHAPE(2, 6, 1, 10), 1);
    NODE(s, ULNA_OP_RESHAPE, INPUTS(x, INTEGERS(s, -1, 15, 4)));
    NODE(s, ULNA_OP_SQUEEZE, INPUTS(x, INTEGERS(s, 2)));
    NODE(s, ULNA_OP_UNSQUEEZE, INPUTS(x, INTEGERS(s, 1, -1)));
    NODE(s, ULNA_OP_TILE, INPUTS(x, INTEGERS(s, 1, 2, 3, 2)));
    NODE(s, ULNA_OP_BROADCAST, INPUTS(x, INTEGERS(s, 5, 1)));
}

static void transposes(sketch *s) {
    static const int64_t orders[][4] = {{0, 3, 1, 2}, {0, 2, 3, 1}, {0, 2, 1, 3}, {3, 2, 1, 0}};
    ulna_tensor *x = add_image(s, some_channels(s));
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        NODE(s, ULNA_OP_TRANSPOSE, INPUTS(x, add_integers(s, SHAPE(4), orders[i])));
}

static void concats(sketch *s) {
    ulna_tensor *a = add_image(s, some_channels(s));
    ulna_tensor *b = add_input_like(s, a);
    for (int axis = 0; axis < 4; axis++) {
        COMPUTE(s, ULNA_OP_CONCAT, INPUTS(a, b, a), ATTRS(concat, axis));
        NODE(s, ULNA_OP_CONCAT, INPUTS(a, a), ATTRS(concat, axis));
    }
}

static void slices(sketch *s) {
    ulna_tensor *x = add_image(s, 19);
    NODE(s, ULNA_OP_SLICE, INPUTS(x, INTEGERS(s, 3), INTEGERS(s, -2), INTEGERS(s, 3)));
    NODE(s, ULNA_OP_SLICE, INPUTS(x, INTEGERS(s, 0, 2), INTEGERS(s, 1, 7)));
    NODE(
        s, ULNA_OP_SLICE,
        INPUTS(x, INTEGERS(s, 1, -1), INTEGERS(s, 99, -99), INTEGERS(s, 1, 2), INTEGERS(s, 2, -3)));
    NODE(s, ULNA_OP_SPLIT, INPUTS(x, INTEGERS(s, 3), INTEGERS(s, 8, -1, 1)),
         OUTPUTS(NULL, NULL, NULL));
    NODE(s, ULNA_OP_SPLIT, INPUTS(x, INTEGERS(s, 1)), OUTPUTS(NULL, NULL));
}

static void pads(sketch *s) {
    ulna_tensor *x = add_image(s, between(s, 3, 20));
    for (ulna_pad_mode mode = ULNA_PAD_CONSTANT; mode <= ULNA_PAD_WRAP; mode++) {
        ulna_tensor *sizes = add_integers(s, SHAPE(4, 2), LIST(int64_t, 0, 0, 1, 2, 3, 0, 0, 2));
        NODE(s, ULNA_OP_PAD, INPUTS(x, sizes), ATTRS(pad, mode));
    }
    ulna_tensor *crops = add_integers(s, SHAPE(4, 2), LIST(int64_t, 0, 0, -1, 2, 1, -3, 0, 0));
    NODE(s, ULNA_OP_PAD, INPUTS(x, crops, add_operand(s, SHAPE(1), 1, 2)));
}

static void blocks(sketch *s) {
    ulna_tensor *x = add_input(s, SHAPE(1, 6, 10, 12), 1);
    for (int channel_major = 0; channel_major < 2; channel_major++) {
        NODE(s, ULNA_OP_SPACE_TO_DEPTH, INPUTS(x), ATTRS(depth, 2, channel_major));
        NODE(s, ULNA_OP_DEPTH_TO_SPACE, INPUTS(x), ATTRS(depth, 2, channel_major));
    }
    NODE(s, ULNA_OP_CHANNEL_SHUFFLE, INPUTS(x), ATTRS(channel_shuffle, 3));
    ulna_tensor *margins = add_integers(s, SHAPE(2, 2), LIST(int64_t, 1, 1, 0, 2));
    ulna_tensor *block = INTEGERS(s, 2, 3);
    ulna_tensor *batches = NODE(s, ULNA_OP_SPACE_TO_BATCH, INPUTS(x, block, margins));
    NODE(s, ULNA_OP_BATCH_TO_SPACE, INPUTS(batches, block, margins));
}

static void gathers(sketch *s) {
    ulna_tensor *x = add_input(s, SHAPE(2, 7, 11), 1);
    ulna_tensor *indices = add_integers(s, SHAPE(2, 3), LIST(int64_t, 6, 0, -1, 3, 3, -7));
    for (int axis = 1; axis < 3; axis++)
        NODE(s, ULNA_OP_GATHER, INPUTS(x, indices), ATTRS(gather, .axis = axis));
}

/* Views of computed tensors, which a back end may leave where they lie. */
static void views(sketch *s) {
    ulna_tensor *x = add_image(s, 24);
    x = COMPUTE(s, ULNA_OP_UNARY, INPUTS(x), ATTRS(unary, .kind = ULNA_UNARY_NEG));
    ulna_tensor *first = NODE(s, ULNA_OP_SPLIT, INPUTS(x, INTEGERS(s, 3)), OUTPUTS(NULL, NULL));
    ulna_tensor *second = first->producer->outputs[1];
    first = NODE(s, ULNA_OP_UNARY, INPUTS(first), ATTRS(unary, .kind = ULNA_UNARY_ABS));
    x = NODE(s, ULNA_OP_CONCAT, INPUTS(second, first), ATTRS(concat, 3));
    x = NODE(s, ULNA_OP_RESHAPE, INPUTS(x, INTEGERS(s, -1, 8)));
    NODE(s, ULNA_OP_UNARY, INPUTS(x), ATTRS(unary, ULNA_UNARY_CLAMP, -1, 1));
}

const conformance_case movement_cases[] = {
    {"reshapes", reshapes, NUMBERS_OF_ALL_KINDS},
    {"transposes", transposes, NUMBERS_OF_ALL_KINDS},
    {"concats", concats, NUMBERS_OF_ALL_KINDS},
    {"slices", slices, NUMBERS_OF_ALL_KINDS},
    {"pads", pads, NUMBERS_OF_ALL_KINDS},
    {"blocks", blocks, NUMBERS_OF_ALL_KINDS},
    {"gathers", gathers, NUMBERS_OF_ALL_KINDS},
    {"views", views, REALS},
    {0},
};
