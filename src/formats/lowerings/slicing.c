/* Slices. Their bounds may be computed, so they are adjusted with nodes, which fold if they can. */
#include "formats/lowerings/lowering.h"

static ulna_tensor *is_minus_one(ulna_builder *b, ulna_tensor *x) {
    return equal(b, x, ULNA_INTEGERS(b, -1));
}

static void lower_slice(ulna_source_op *op) {
    ulna_builder *b = op->b;
    ulna_tensor *starts = cast(b, op->inputs[1], ULNA_INT64);
    ulna_tensor *sizes = cast(b, op->inputs[2], ULNA_INT64);
    ulna_tensor *ends =
        choose(b, is_minus_one(b, sizes), ULNA_INTEGERS(b, INT64_MAX), add(b, starts, sizes));
    ulna_slice_attrs attrs = {.stays_inside = true};
    ulna_lowering_set_moved_output(
        op, 0, ULNA_BUILD(b, ULNA_OP_SLICE, &attrs, op->inputs[0], starts, ends));
}

/* Strided slices */

/* A slice has at most an entry for each axis, as many for new axes, and an ellipsis. */
enum {
    MAX_ENTRIES = 2 * ULNA_MAX_RANK + 1
};

typedef struct list {
    int64_t values[MAX_ENTRIES];
    size_t count;
} list;

/* The entries of a strided slice, sorted by its masks. Axes after an ellipsis count from the
 * end. */
typedef struct slice_entries {
    list entries;  /* the entries that slice an axis */
    list axes;     /* the axes that those slice */
    list dropped;  /* the input's axes that shrink_axis_mask removes */
    list inserted; /* the output's axes that new_axis_mask adds */
} slice_entries;

static void append(list *to, int64_t value) {
    to->values[to->count++] = value;
}

static ulna_tensor *build_list(ulna_builder *b, const list *from) {
    return ulna_build_integers(b, from->values, from->count);
}

static uint32_t read_mask(const ulna_source_op *op, const char *name) {
    return (uint32_t)ulna_option_int(op, name, 0);
}

static bool is_unit_stride(const ulna_tensor *strides, int entry) {
    ulna_value value = ulna_tensor_value(strides);
    return strides->is_constant && entry < ulna_shape_count(&value.shape) &&
           ulna_value_get(&value, entry) == 1;
}

static slice_entries apply_masks(const ulna_source_op *op, int count) {
    uint32_t all = (1U << count) - 1;
    uint32_t ellipsis = read_mask(op, "ellipsis_mask") & all;
    uint32_t new_axes = read_mask(op, "new_axis_mask") & all & ~ellipsis;
    uint32_t cuts = all & ~ellipsis & ~new_axes;
    uint32_t shrinks = read_mask(op, "shrink_axis_mask") & cuts;
    uint32_t whole = read_mask(op, "begin_mask") & read_mask(op, "end_mask") & ~shrinks;
    if (ellipsis & (ellipsis - 1))
        ulna_build_fail(op->b, ULNA_ERROR_INVALID, "the slice has more than one ellipsis");

    slice_entries sorted = {0};
    int input_axis = 0;
    int output_axis = 0;
    for (int entry = 0; entry < count; entry++) {
        uint32_t bit = 1U << entry;
        if (ellipsis & bit) {
            input_axis = -__builtin_popcount(cuts >> entry);
            output_axis = -__builtin_popcount((all & ~ellipsis & ~shrinks) >> entry);
        } else if (new_axes & bit) {
            append(&sorted.inserted, output_axis++);
        } else {
            if (!(whole & bit) || !is_unit_stride(op->inputs[3], entry)) {
                append(&sorted.entries, entry);
                append(&sorted.axes, input_axis);
            }
            if (shrinks & bit)
                append(&sorted.dropped, input_axis);
            input_axis++;
            output_axis += !(shrinks & bit);
        }
    }
    return sorted;
}

static ulna_tensor *pick_bounds(const ulna_source_op *op, size_t input, const list *entries) {
    ulna_tensor *bounds = cast(op->b, op->inputs[input], ULNA_INT64);
    return gather(op->b, bounds, 0, build_list(op->b, entries));
}

/* Chooses `masked` for the entries whose bit is set in the mask `name`, and `plain` for the
 * others. */
static ulna_tensor *apply_mask(const ulna_source_op *op, const char *name, const list *entries,
                               ulna_tensor *masked, ulna_tensor *plain) {
    uint32_t mask = read_mask(op, name);
    uint8_t bits[MAX_ENTRIES];
    size_t set = 0;
    for (size_t i = 0; i < entries->count; i++) {
        bits[i] = mask >> entries->values[i] & 1;
        set += bits[i];
    }
    if (set == 0)
        return plain;
    ulna_shape shape = {1, {(int64_t)entries->count}};
    return choose(op->b, ulna_build_constant(op->b, ULNA_BOOL, shape, bits), masked, plain);
}

static ulna_tensor *cut(const ulna_source_op *op, const slice_entries *sorted) {
    ulna_builder *b = op->b;
    const list *entries = &sorted->entries;
    ulna_tensor *starts = pick_bounds(op, 1, entries);
    ulna_tensor *ends = pick_bounds(op, 2, entries);
    ulna_tensor *strides = pick_bounds(op, 3, entries);
    ulna_tensor *zero = ULNA_INTEGERS(b, 0);
    ulna_tensor *one = ULNA_INTEGERS(b, 1);
    ulna_tensor *far_end = ULNA_INTEGERS(b, INT64_MAX);
    ulna_tensor *ascends = binary(b, ULNA_BINARY_GREATER, strides, zero);

    starts = apply_mask(op, "begin_mask", entries, choose(b, ascends, zero, ULNA_INTEGERS(b, -1)),
                        starts);
    if (ulna_option_bool(op, "offset", false)) {
        ulna_tensor *dims = gather(b, shape_of(b, op->inputs[0]), 0, build_list(b, &sorted->axes));
        ulna_tensor *origins = choose(b, less(b, starts, zero), add(b, starts, dims), starts);
        ends = add(b, origins, ends);
    }
    ends = apply_mask(op, "end_mask", entries,
                      choose(b, ascends, far_end, ULNA_INTEGERS(b, INT64_MIN)), ends);
    if (sorted->dropped.count) {
        ulna_tensor *next = choose(b, is_minus_one(b, starts), far_end, add(b, starts, one));
        ends = apply_mask(op, "shrink_axis_mask", entries, next, ends);
        strides = apply_mask(op, "shrink_axis_mask", entries, one, strides);
    }
    return slice_axes(b, op->inputs[0], build_list(b, &sorted->axes), starts, ends, strides);
}

static void lower_strided_slice(ulna_source_op *op) {
    /* It has no effect on a slice that cuts no axis. */
    ULNA_DISMISS_OPTIONS(op, "offset");
    ulna_builder *b = op->b;
    int64_t count = ulna_lowering_dim(op, op->inputs[3], 0);
    if (count == ULNA_UNKNOWN)
        count = ulna_lowering_static_dim(op, op->inputs[1], 0);
    if (count > MAX_ENTRIES) {
        ulna_build_fail(b, ULNA_ERROR_INVALID, "the slice has %lld entries", (long long)count);
        return;
    }
    slice_entries sorted = apply_masks(op, (int)count);
    ulna_tensor *y = sorted.entries.count ? cut(op, &sorted) : op->inputs[0];
    if (sorted.dropped.count)
        y = squeeze_axes(b, y, build_list(b, &sorted.dropped));
    if (sorted.inserted.count)
        y = unsqueeze_axes(b, y, build_list(b, &sorted.inserted));
    ulna_lowering_set_moved_output(op, 0, y);
}

static void lower_reverse(ulna_source_op *op) {
    ulna_builder *b = op->b;
    ulna_tensor *axes = JOIN_INTEGERS(b, op->inputs[1]);
    ulna_tensor *count = ULNA_INTEGERS(b, ulna_lowering_static_dim(op, axes, 0));
    ulna_tensor *back = tile(b, ULNA_INTEGERS(b, -1), count);
    ulna_tensor *ends = tile(b, ULNA_INTEGERS(b, INT64_MIN), count);
    ulna_lowering_set_moved_output(op, 0, slice_axes(b, op->inputs[0], axes, back, ends, back));
}

/* clang-format off */
const ulna_lowering ulna_slicing_lowerings[] = {
    ULNA_LOWERING(REVERSE_V2, 2, 1, lower_reverse, 0),
    ULNA_LOWERING(SLICE, 3, 1, lower_slice, 0),
    ULNA_LOWERING(STRIDED_SLICE, 4, 1, lower_strided_slice, 0),
    {0},
};
/* clang-format on */
