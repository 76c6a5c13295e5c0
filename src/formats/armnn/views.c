/* Concatenating and splitting. Arm NN describes a part as a view of the whole: an origin and a
 * size. */
#include <stdlib.h>

#include "formats/armnn/layer.h"

enum {
    ORIGINS_LIST = 3,
    VIEWS_ORIGINS = 0,
    VIEWS_SIZES = 1,
};

/* An entry of a list of UintVector, with a number for each axis. */
static ulna_shape read_point(const ulna_source_op *op, ulna_fb_vector list, size_t index) {
    ulna_fb_vector numbers = {0};
    if (index < list.count)
        numbers = ulna_fb_scalars(ulna_fb_child_at(list, index), 0, sizeof(uint32_t));
    if (numbers.count == 0 || numbers.count > ULNA_MAX_RANK) {
        ulna_build_fail(op->b, ULNA_ERROR_INVALID, "view %zu has %zu axes", index, numbers.count);
        return (ulna_shape){0};
    }
    ulna_shape point = {.rank = (int32_t)numbers.count};
    for (int axis = 0; axis < point.rank; axis++)
        point.dims[axis] = (int64_t)ulna_fb_unsigned_at(numbers, (size_t)axis);
    return point;
}

static void lower_splitter(ulna_source_op *op) {
    /* The views are read below, and they imply the axis. */
    ULNA_DISMISS_OPTIONS(op, "origins", "viewSizes", "hasAxis", "axis");
    ulna_builder *b = op->b;
    ulna_fb_table views = ulna_armnn_descriptor(op);
    ulna_fb_vector origins = ulna_fb_children(ulna_fb_child(views, VIEWS_ORIGINS), ORIGINS_LIST);
    for (size_t i = 0; i < op->output_count && b->status == ULNA_OK; i++) {
        ulna_shape start = read_point(op, origins, i);
        ulna_shape end = read_point(op, ulna_fb_children(views, VIEWS_SIZES), i);
        for (int axis = 0; axis < end.rank; axis++) {
            end.dims[axis] += start.dims[axis];
            /* An axis that is taken whole stays so, if the input is declared anew. */
            if (end.dims[axis] == ulna_lowering_dim(op, op->inputs[0], axis))
                end.dims[axis] = INT64_MAX;
        }
        ulna_lowering_set_moved_output(
            op, i,
            slice_axes(b, op->inputs[0], NULL, ulna_build_integers(b, start.dims, start.rank),
                       ulna_build_integers(b, end.dims, end.rank), NULL));
    }
}

typedef struct part {
    ulna_shape origin;
    ulna_tensor *tensor;
    const ulna_shape *claim;
} part;

/* This does what ulna_lowering_dim() does, without its search through all the inputs. */
static int64_t length_of(const part *p, int axis) {
    const ulna_shape *shape = &p->tensor->shape;
    if (axis >= shape->rank || shape->dims[axis] == ULNA_UNKNOWN)
        shape = p->claim;
    return axis < shape->rank ? shape->dims[axis] : ULNA_UNKNOWN;
}

static int compare_parts(const void *a, const void *b) {
    const int64_t *left = ((const part *)a)->origin.dims, *right = ((const part *)b)->origin.dims;
    for (int axis = 0; axis < ULNA_MAX_RANK; axis++)
        if (left[axis] != right[axis])
            return left[axis] < right[axis] ? -1 : 1;
    return 0;
}

/* Joins sorted parts whose origins agree before `axis`: first along the later axes, then along
 * this one. */
static ulna_tensor *join(const ulna_source_op *op, const part *parts, size_t count, int axis) {
    ulna_builder *b = op->b;
    if (axis >= parts->origin.rank)
        return count == 1 ? parts->tensor
                          : ulna_build_fail(b, ULNA_ERROR_UNSUPPORTED, "its views overlap");
    ulna_tensor **slabs = ULNA_LOWERING_NEW(op, ulna_tensor *, count);
    if (!slabs)
        return NULL;
    size_t slab_count = 0;
    int64_t position = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        int64_t origin = parts[first].origin.dims[axis];
        if (position != ULNA_UNKNOWN && origin != position)
            return ulna_build_fail(b, ULNA_ERROR_UNSUPPORTED, "its views overlap or leave gaps");
        while (end < count && parts[end].origin.dims[axis] == origin)
            end++;
        slabs[slab_count++] = join(op, parts + first, end - first, axis + 1);
        int64_t length = length_of(&parts[first], axis);
        position = length == ULNA_UNKNOWN ? ULNA_UNKNOWN : origin + length;
    }
    if (slab_count == 1)
        return slabs[0];
    return ulna_build_node(b, ULNA_OP_CONCAT, &(ulna_concat_attrs){axis}, slabs, slab_count,
                           (ulna_tensor *[]){ulna_armnn_like_output(op)}, 1);
}

static void lower_concat(ulna_source_op *op) {
    /* The origins are read below, and they imply the rest. The axis is only a hint, which those who
     * set the origins themselves leave wrong. */
    ULNA_DISMISS_OPTIONS(op, "viewOrigins", "concatAxis", "numViews", "numDimensions");
    ulna_fb_vector origins = ulna_fb_children(ulna_armnn_descriptor(op), ORIGINS_LIST);
    part *parts = ULNA_LOWERING_NEW(op, part, op->input_count);
    if (!parts)
        return;
    for (size_t i = 0; i < op->input_count; i++)
        parts[i] = (part){read_point(op, origins, i), op->inputs[i], &op->claimed_shapes[i]};
    qsort(parts, op->input_count, sizeof *parts, compare_parts);
    ulna_lowering_set_output(op, 0, join(op, parts, op->input_count, 0));
}

static void lower_stack(ulna_source_op *op) {
    /* The inputs tell these. */
    ULNA_DISMISS_OPTIONS(op, "numInputs", "inputShape");
    ulna_armnn_lower_as(op, "PACK", op->inputs, op->input_count);
}

/* clang-format off */
const ulna_lowering ulna_armnn_view_lowerings[] = {
    ULNA_LOWERING(Concat, 1, 1, lower_concat, 0),
    ULNA_LOWERING(Merger, 1, 1, lower_concat, 0),
    ULNA_LOWERING(Splitter, 1, 1, lower_splitter, 0),
    ULNA_LOWERING(Stack, 1, 1, lower_stack, 0),
    {0},
};
/* clang-format on */
