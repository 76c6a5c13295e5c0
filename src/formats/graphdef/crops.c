/* CropAndResize, as gathers of the pixels around each sample. */
#include "formats/graphdef/operators.h"

/* Where the samples of each box fall along an axis of the image, as [boxes, samples]. */
static ulna_tensor *positions_along(const ulna_source_op *op, int axis, ulna_tensor *last) {
    ulna_builder *b = op->b;
    ulna_tensor *start = slice(b, op->inputs[1], 1, axis, axis + 1);
    ulna_tensor *end = slice(b, op->inputs[1], 1, axis + 2, axis + 3);
    ulna_tensor *count = element(b, op->inputs[3], axis);
    ulna_tensor *gaps = cast(b, plus(b, count, -1), ULNA_FLOAT32);
    ulna_tensor *step = divide(b, multiply(b, subtract(b, end, start), last), gaps);
    ulna_tensor *places = cast(b, integer_range(b, 0, count), ULNA_FLOAT32);
    return choose(b, with_number(b, ULNA_BINARY_GREATER, gaps, 0),
                  add(b, multiply(b, start, last), multiply(b, places, step)),
                  multiply(b, times(b, add(b, start, end), 0.5), last));
}

static ulna_tensor *blend(ulna_builder *b, ulna_tensor *const pair[2], ulna_tensor *weight) {
    return add(b, pair[0], multiply(b, subtract(b, pair[1], pair[0]), weight));
}

void ulna_graphdef_lower_crop_and_resize(ulna_source_op *op) {
    ulna_builder *b = op->b;
    const bool is_nearest = ulna_option_is(op, "method", "nearest");
    if (!is_nearest && ulna_has_option(op, "method") && !ulna_option_is(op, "method", "bilinear"))
        ulna_build_fail(b, ULNA_ERROR_INVALID, "the method is neither bilinear nor nearest");
    ulna_tensor *image = op->inputs[0], *is_inside = ulna_build_scalar(b, ULNA_BOOL, 1);
    /* By axis, and shaped to broadcast to [boxes, rows, columns, 1]. */
    ulna_tensor *neighbours[2][2], *weights[2];
    for (int axis = 0; axis < 2; axis++) {
        ulna_tensor *last = cast(b, plus(b, dimension(b, image, 1 + axis), -1), ULNA_FLOAT32);
        ulna_tensor *at =
            unsqueeze_axes(b, positions_along(op, axis, last), ULNA_INTEGERS(b, 2 - axis, 3));
        ulna_tensor *fits =
            binary(b, ULNA_BINARY_AND, with_number(b, ULNA_BINARY_GREATER_EQUAL, at, 0),
                   binary(b, ULNA_BINARY_LESS_EQUAL, at, last));
        is_inside = binary(b, ULNA_BINARY_AND, is_inside, fits);
        at = zero_unless(b, fits, at);
        ulna_tensor *below = unary(b, ULNA_UNARY_FLOOR, plus(b, at, is_nearest ? 0.5 : 0));
        neighbours[axis][0] = cast(b, below, ULNA_INT64);
        neighbours[axis][1] = cast(b, unary(b, ULNA_UNARY_CEIL, at), ULNA_INT64);
        weights[axis] = subtract(b, at, below);
    }
    ulna_tensor *pixels = as_matrix(b, image, 3), *lines[2];
    ulna_tensor *first_rows =
        multiply(b, append_axes(b, cast(b, op->inputs[2], ULNA_INT64), 3), dimension(b, image, 1));
    for (int row = 0; row <= !is_nearest; row++) {
        ulna_tensor *starts =
            multiply(b, add(b, first_rows, neighbours[0][row]), dimension(b, image, 2));
        ulna_tensor *pair[2];
        for (int column = 0; column <= !is_nearest; column++)
            pair[column] =
                cast(b,
                     ULNA_BUILD(b, ULNA_OP_GATHER_ND, &(ulna_gather_attrs){.no_negatives = true},
                                pixels, add(b, starts, neighbours[1][column])),
                     ULNA_FLOAT32);
        lines[row] = is_nearest ? pair[0] : blend(b, pair, weights[1]);
    }
    ulna_tensor *y = is_nearest ? lines[0] : blend(b, lines, weights[0]);
    ulna_lowering_set_output(
        op, 0,
        choose(b, is_inside, y,
               number_like(b, y, ulna_option_float(op, "extrapolation_value", 0))));
}
