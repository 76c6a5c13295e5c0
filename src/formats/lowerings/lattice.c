/* Operators that read, write or reduce a lattice: elements of a tensor that are evenly spaced along
 * each axis.
 *
 * Each computes those elements' offsets in the flattened tensor. So shapes never depend on a
 * lattice's origin, and the offsets fold to a constant where the shapes are static. */
#include "formats/lowerings/lowering.h"

/* The strides of a dense tensor of that shape. */
static ulna_tensor *strides_of(ulna_builder *b, ulna_tensor *shape) {
    ulna_cumulate_attrs attrs = {.product = true, .exclusive = true, .reverse = true};
    return ULNA_BUILD(b, ULNA_OP_CUMULATE, &attrs, shape, integer(b, 0));
}

/* A tensor of shape `sizes` that holds each of its indices' dot product with `spacings`. */
static ulna_tensor *lattice(ulna_builder *b, int rank, ulna_tensor *sizes, ulna_tensor *spacings) {
    ulna_tensor *offsets = integer(b, 0);
    for (int axis = 0; axis < rank; axis++) {
        ulna_tensor *indices = integer_range(b, 0, element(b, sizes, axis));
        offsets =
            add(b, unsqueeze(b, offsets, -1), multiply(b, indices, element(b, spacings, axis)));
    }
    return offsets;
}

static ulna_tensor *write_at(ulna_builder *b, ulna_tensor *x, ulna_tensor *offsets,
                             ulna_tensor *values) {
    ulna_tensor *places = reshape(b, offsets, ULNA_INTEGERS(b, -1, 1));
    ulna_tensor *y =
        scatter_nd(b, ULNA_SCATTER_REPLACE, as_vector(b, x), places, as_vector(b, values));
    return reshape(b, y, shape_of(b, x));
}

/* Blocks */

/* The offsets of a block of the first input. Its origin is in the inputs from `first` on, and is
 * clamped so that the block fits. A block that is larger than the input is cropped, so the node
 * that uses it then refuses its shape. */
static ulna_tensor *block(const ulna_source_op *op, size_t first, ulna_tensor *sizes) {
    ulna_builder *b = op->b;
    int rank = ulna_lowering_rank(op, op->inputs[0]);
    for (size_t i = first; i < op->input_count; i++)
        if (!op->inputs[i])
            return ulna_build_fail(b, ULNA_ERROR_INVALID, "input %zu is missing", i);
    ulna_tensor *shape = shape_of(b, op->inputs[0]);
    ulna_tensor *strides = strides_of(b, shape);
    sizes = minimum(b, sizes, shape);
    ulna_tensor *origin = join_integers(b, op->inputs + first, op->input_count - first);
    origin = maximum(b, minimum(b, origin, subtract(b, shape, sizes)), integer(b, 0));
    return add(b, lattice(b, rank, sizes, strides),
               reduce_axis(b, ULNA_REDUCE_SUM, multiply(b, origin, strides), 0, false));
}

/* Gives a clear message on loading, where the shapes are static. */
static void require_fit(const ulna_source_op *op, const char *what, const ulna_shape *sizes) {
    const ulna_shape *whole = &op->inputs[0]->shape;
    if (sizes->rank == ULNA_UNKNOWN || whole->rank == ULNA_UNKNOWN)
        return;
    bool fits = sizes->rank == whole->rank;
    for (int axis = 0; fits && axis < whole->rank; axis++)
        fits = whole->dims[axis] == ULNA_UNKNOWN || sizes->dims[axis] <= whole->dims[axis];
    if (!fits)
        ulna_build_fail(op->b, ULNA_ERROR_INVALID, "%s of %s does not fit in %s", what,
                        ulna_shape_text(sizes).text, ulna_shape_text(whole).text);
}

ulna_tensor *ulna_lowering_slice_sizes(const ulna_source_op *op) {
    ulna_shape sizes = {0};
    sizes.rank = (int32_t)ulna_option_list(op, "slice_sizes", sizes.dims, ULNA_MAX_RANK);
    require_fit(op, "a slice", &sizes);
    return ulna_build_integers(op->b, sizes.dims, (size_t)sizes.rank);
}

static void lower_dynamic_slice(ulna_source_op *op) {
    ulna_tensor *sizes = ulna_lowering_slice_sizes(op);
    ulna_tensor *offsets = reshape(op->b, block(op, 1, sizes), sizes);
    ulna_lowering_set_moved_output(op, 0,
                                   gather(op->b, as_vector(op->b, op->inputs[0]), 0, offsets));
}

static void lower_dynamic_update_slice(ulna_source_op *op) {
    ulna_builder *b = op->b;
    ulna_tensor *x = op->inputs[0];
    require_fit(op, "an update", &op->inputs[1]->shape);
    ulna_tensor *update = ulna_lowering_relabel(op, op->inputs[1], x->type, &x->quant);
    ulna_tensor *offsets = block(op, 2, shape_of(b, update));
    ulna_lowering_set_moved_output(op, 0, write_at(b, x, offsets, update));
}

/* Dilating and padding */

/* The length that `count` elements cover if they lie `spacing` apart. */
static ulna_tensor *span(ulna_builder *b, ulna_tensor *count, ulna_tensor *spacing) {
    ulna_tensor *one = integer(b, 1);
    return maximum(b, add(b, multiply(b, subtract(b, count, one), spacing), one), integer(b, 0));
}

ulna_tensor *ulna_lowering_dilate(const ulna_source_op *op, ulna_tensor *x, ulna_tensor *spacings,
                                  ulna_tensor *filler) {
    ulna_builder *b = op->b;
    ulna_tensor *shape = span(b, shape_of(b, x), spacings);
    ulna_tensor *offsets = lattice(b, ulna_lowering_rank(op, op->inputs[0]), shape_of(b, x),
                                   multiply(b, spacings, strides_of(b, shape)));
    return write_at(b, broadcast(b, filler, shape), offsets, x);
}

static void lower_dilate(ulna_source_op *op) {
    ulna_lowering_set_moved_output(op, 0,
                                   ulna_lowering_dilate(op, ulna_lowering_stored(op, op->inputs[0]),
                                                        JOIN_INTEGERS(op->b, op->inputs[1]),
                                                        ulna_lowering_stored(op, op->inputs[2])));
}

/* Reads an option that has an entry for each axis of the first input. Gives NULL if all of them are
 * `least`, which is their default. */
static ulna_tensor *list_from(const ulna_source_op *op, const char *name, int64_t least) {
    int64_t values[ULNA_MAX_RANK];
    size_t count = ulna_option_list(op, name, values, ULNA_MAX_RANK);
    bool is_default = true;
    for (size_t i = 0; i < count; i++) {
        if (values[i] < least)
            ulna_build_fail(op->b, ULNA_ERROR_INVALID, "'%s' has an entry below %lld", name,
                            (long long)least);
        is_default &= values[i] == least;
    }
    return is_default ? NULL : ulna_build_integers(op->b, values, count);
}

static void lower_pad(ulna_source_op *op) {
    ulna_builder *b = op->b;
    ulna_tensor *x = ulna_lowering_stored(op, op->inputs[0]);
    ulna_tensor *filler = ulna_lowering_stored(op, op->inputs[1]);
    ulna_tensor *gaps = list_from(op, "interior_padding", 0);
    if (gaps)
        x = ulna_lowering_dilate(op, x, add(b, gaps, integer(b, 1)), filler);
    ulna_tensor *low = unsqueeze(b, ulna_option_vector(op, "edge_padding_low"), 1);
    ulna_tensor *high = unsqueeze(b, ulna_option_vector(op, "edge_padding_high"), 1);
    ulna_lowering_set_moved_output(op, 0,
                                   pad(b, ULNA_PAD_CONSTANT, x, CONCAT(b, 1, low, high), filler));
}

/* Windows. Any of the three lists may be NULL, which stands for all ones. */

typedef struct windows {
    ulna_tensor *sizes;
    ulna_tensor *strides;
    ulna_tensor *dilations;
} windows;

static void reduce_windows(ulna_source_op *op, ulna_reduce_kind kind, ulna_tensor *x, windows w) {
    ulna_builder *b = op->b;
    int rank = ulna_lowering_rank(op, op->inputs[0]);
    ulna_tensor *ones = broadcast(b, integer(b, 1), ULNA_INTEGERS(b, rank));
    ulna_tensor *sizes = w.sizes ? w.sizes : ones;
    ulna_tensor *spacings = w.strides ? w.strides : ones;
    ulna_tensor *dilations = w.dilations ? w.dilations : ones;

    ulna_tensor *shape = shape_of(b, x);
    ulna_tensor *strides = strides_of(b, shape);
    ulna_tensor *room = add(b, subtract(b, shape, span(b, sizes, dilations)), spacings);
    ulna_tensor *counts = divide(b, maximum(b, room, integer(b, 0)), spacings);
    ulna_tensor *origins = lattice(b, rank, counts, multiply(b, spacings, strides));
    ulna_tensor *taps = lattice(b, rank, sizes, multiply(b, dilations, strides));
    ulna_tensor *offsets = add(b, unsqueeze(b, origins, -1), as_vector(b, taps));
    ulna_lowering_reduce_to_output(op, kind, gather(b, as_vector(b, x), 0, offsets),
                                   ULNA_INTEGERS(b, -1));
}

static void lower_reduce_window(ulna_source_op *op) {
    /* By the schema's ReduceWindowFunction, which starts at 1. */
    static const ulna_reduce_kind kinds[] = {ULNA_REDUCE_SUM, ULNA_REDUCE_PRODUCT, ULNA_REDUCE_MIN,
                                             ULNA_REDUCE_MAX, ULNA_REDUCE_MIN,     ULNA_REDUCE_MAX};
    int32_t function = ulna_option_int(op, "reduce_function", 0);
    if (function < 1 || (size_t)function > ULNA_COUNT_OF(kinds)) {
        ulna_build_fail(op->b, ULNA_ERROR_INVALID, "there is no reduce function %d", function);
        return;
    }
    reduce_windows(op, kinds[function - 1], ulna_lowering_stored(op, op->inputs[0]),
                   (windows){op->inputs[2], op->inputs[3], op->inputs[4]});
}

static void lower_stablehlo_reduce_window(ulna_source_op *op) {
    ulna_builder *b = op->b;
    ulna_tensor *x = ulna_lowering_stored(op, op->inputs[0]);
    ulna_tensor *filler = ulna_lowering_stored(op, op->inputs[1]);
    ulna_tensor *spacings = list_from(op, "base_dilations", 1);
    if (spacings)
        x = ulna_lowering_dilate(op, x, spacings, filler);
    ulna_tensor *pads = ulna_option_vector(op, "padding");
    if (ulna_lowering_dim(op, pads, 0) > 0)
        x = pad(b, ULNA_PAD_CONSTANT, x, reshape(b, pads, ULNA_INTEGERS(b, -1, 2)), filler);
    reduce_windows(op, ulna_lowering_reducer(op, "body_subgraph_index"), x,
                   (windows){list_from(op, "window_dimensions", 1),
                             list_from(op, "window_strides", 1),
                             list_from(op, "window_dilations", 1)});
}

/* clang-format off */
const ulna_lowering ulna_lattice_lowerings[] = {
    ULNA_LOWERING(DILATE, 3, 1, lower_dilate, 0),
    ULNA_LOWERING(DYNAMIC_UPDATE_SLICE, 3, 1, lower_dynamic_update_slice, 0),
    ULNA_LOWERING(REDUCE_WINDOW, 5, 1, lower_reduce_window, 0),
    ULNA_LOWERING(STABLEHLO_DYNAMIC_SLICE, 2, 1, lower_dynamic_slice, 0),
    ULNA_LOWERING(STABLEHLO_DYNAMIC_UPDATE_SLICE, 3, 1, lower_dynamic_update_slice, 0),
    ULNA_LOWERING(STABLEHLO_PAD, 2, 1, lower_pad, 0),
    ULNA_LOWERING(STABLEHLO_REDUCE_WINDOW, 2, 1, lower_stablehlo_reduce_window, 0),
    {0},
};
/* clang-format on */
