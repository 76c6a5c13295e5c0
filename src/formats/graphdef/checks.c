/* Operators that pass their input on, or fail the run. */
#include <math.h>

#include "formats/graphdef/operators.h"

/* `message` is NULL if there was no memory for it. */
static void require(ulna_source_op *op, ulna_tensor *condition, const char *message) {
    ulna_tensor *is_left_out = ((const ulna_graphdef_op *)op)->is_left_out;
    if (is_left_out)
        condition = binary(op->b, ULNA_BINARY_OR, condition, is_left_out);
    if (message)
        assert_that(op->b, condition, message);
    else
        ulna_build_fail(op->b, ULNA_ERROR_MEMORY, "out of memory");
    op->outputs[0] = op->inputs[0];
}

void ulna_graphdef_lower_assert(ulna_source_op *op) {
    require(op, op->inputs[0], "the model's assertion failed");
}

void ulna_graphdef_lower_check_numerics(ulna_source_op *op) {
    enum {
        LONGEST_NOTE = 500 /* leaves room in an error for the node's name */
    };
    ulna_builder *b = op->b;
    ulna_tensor *x = op->inputs[0];
    ulna_pb_bytes note = ulna_graphdef_read_attribute(op, "message").bytes;
    int length = (int)ulna_min((int64_t)note.size, LONGEST_NOTE);
    require(op, less(b, unary(b, ULNA_UNARY_ABS, x), ulna_build_scalar(b, x->type, INFINITY)),
            ulna_arena_format(op->arena, "%.*s%sthe tensor holds NaN or infinity", length,
                              length ? (const char *)note.data : "", length ? ": " : ""));
}

/* The input's shape is not taken as it stands, because the user may still change it. */
void ulna_graphdef_lower_ensure_shape(ulna_source_op *op) {
    ulna_builder *b = op->b;
    ulna_tensor *x = op->outputs[0] = op->inputs[0];
    ulna_shape wanted = ulna_graphdef_shape(b, ulna_graphdef_read_attribute(op, "shape").bytes);
    if (wanted.rank == ULNA_UNKNOWN)
        return;
    const char *message = ulna_arena_format(op->arena, "the tensor does not have the shape %s",
                                            ulna_shape_text(&wanted).text);
    ulna_tensor *dims = shape_of(b, x);
    require(op, equal(b, shape_of(b, dims), integer(b, wanted.rank)), message);
    for (int axis = 0; axis < wanted.rank; axis++)
        if (wanted.dims[axis] != ULNA_UNKNOWN)
            require(op, equal(b, slice(b, dims, 0, axis, axis + 1), integer(b, wanted.dims[axis])),
                    message);
}
