#include "backends/cpu/steps/index/addresses.h"

#include "backends/cpu/codings.h"
#include "backends/cpu/steps/index/elements.h"
#include "ops/index/addressing.h"

/* The operands of the list's loops. */
enum {
    X,       /* in bytes: where an index of all zeros would point */
    ENTRIES, /* in elements of the indices */
};

static void add_loop(ulna_nest *list, int64_t length, int64_t x_stride, int64_t entry_stride) {
    const ulna_nest_axis axis = {length, {[X] = x_stride, [ENTRIES] = entry_stride}};
    if (list->count == 1)
        ulna_nest_start(list, 2, &axis);
    else
        ulna_nest_wrap(list, &axis);
}

void ulna_schedule_addresses(ulna_addresses *addresses, const ulna_step_call *call,
                             const ulna_addressing *addressing) {
    const ulna_shape *x = &call->inputs[0]->shape, *indices = &call->inputs[1]->shape;
    const ulna_op op = addressing->op;
    const bool is_nd = op == ULNA_OP_GATHER_ND || op == ULNA_OP_SCATTER_ND;
    const bool lists_elements = op == ULNA_OP_GATHER_ELEMENTS || op == ULNA_OP_SCATTER_ELEMENTS;
    const int batch = ulna_axis_index(addressing->batch_dims, indices->rank);
    const int first = is_nd ? batch : ulna_axis_index(addressing->axis, x->rank);
    const int coordinates = is_nd ? (int)ulna_shape_last(indices) : 1;
    /* Entry i is the bytes of x from axis i on, which is the stride of axis i - 1. */
    int64_t sizes[ULNA_MAX_RANK + 1];
    for (int axis = 0; axis <= x->rank; axis++)
        sizes[axis] = ulna_shape_span(x, axis, x->rank) * ulna_element_size(call->inputs[0]->type);

    addresses->slice_size = sizes[lists_elements ? x->rank : first + coordinates];
    addresses->no_negatives = addressing->no_negatives;
    addresses->coordinate_count = coordinates;
    for (int c = 0; c < coordinates; c++) {
        addresses->lengths[c] = x->dims[first + c];
        addresses->strides[c] = sizes[first + c + 1];
    }
    ulna_nest *list = &addresses->list;
    ulna_nest_start(list, 2, &(ulna_nest_axis){.length = 1});
    if (lists_elements) {
        for (int axis = x->rank - 1; axis >= 0; axis--)
            add_loop(list, indices->dims[axis], axis == first ? 0 : sizes[axis + 1], list->count);
        return;
    }
    const int64_t picks = ulna_shape_span(indices, batch, indices->rank - is_nd);
    add_loop(list, picks, 0, coordinates);
    add_loop(list, ulna_shape_span(x, batch, first), sizes[first], 0);
    add_loop(list, ulna_shape_span(x, 0, batch), sizes[batch], picks * coordinates);
}

/* Adds what coordinate `c` contributes to the offsets of a block. The first one starts them. */
SPECIALIZED bool add_coordinate(const ulna_addresses *a, const ulna_nest_block *block,
                                const ulna_value *indices, ulna_type type, int c, bool is_first,
                                int64_t *restrict offsets) {
    const int64_t length = a->lengths[c], stride = a->strides[c];
    const int64_t wrap = a->no_negatives ? 0 : length;
    const ulna_nest_axis *along = &a->list.axes[0], *across = &a->list.axes[1];
    for (int64_t row = 0; row < block->count; row++, offsets += block->length) {
        int64_t origin = block->offsets[X] + row * across->strides[X];
        int64_t entry = block->offsets[ENTRIES] + row * across->strides[ENTRIES] + c;
        for (int64_t i = 0; i < block->length; i++) {
            int64_t index = ulna_load_index(indices, type, entry);
            index += index < 0 ? wrap : 0;
            if ((uint64_t)index >= (uint64_t)length)
                return false;
            offsets[i] = (is_first ? origin : offsets[i]) + index * stride;
            origin += along->strides[X];
            entry += along->strides[ENTRIES];
        }
    }
    return true;
}

SPECIALIZED bool find_in_block(const ulna_addresses *a, const ulna_nest_block *block,
                               const ulna_value *indices, ulna_type type, int64_t *offsets) {
    bool fits = add_coordinate(a, block, indices, type, 0, true, offsets);
    for (int c = 1; c < a->coordinate_count && fits; c++)
        fits = add_coordinate(a, block, indices, type, c, false, offsets);
    return fits;
}

bool ulna_find_offsets(const ulna_addresses *addresses, const ulna_value *indices, int64_t first,
                       int64_t count, int64_t *offsets) {
    const ulna_type type = indices->type;
    bool fits = true;
    ulna_nest_block block;
    for (int64_t done = 0; done < count && fits; done += block.count * block.length) {
        int64_t *next = offsets + done;
        /* An index of no coordinates addresses all of its batch. */
        const bool has_coordinates = addresses->coordinate_count > 0;
        ulna_nest_block_at(&addresses->list, first + done, has_coordinates ? count - done : 1,
                           &block);
        if (!has_coordinates)
            *next = block.offsets[X];
        else if (type == ULNA_INT64)
            fits = find_in_block(addresses, &block, indices, ULNA_INT64, next);
        else if (type == ULNA_INT32)
            fits = find_in_block(addresses, &block, indices, ULNA_INT32, next);
        else
            fits = find_in_block(addresses, &block, indices, type, next);
    }
    return fits;
}

ulna_status ulna_check_indices(const ulna_step_call *call, const ulna_addresses *addresses) {
    const ulna_value *indices = call->inputs[1];
    for (int64_t i = 0, count = ulna_shape_count(&indices->shape), position; i < count; i++)
        ULNA_TRY(ulna_read_index(indices, i, addresses->lengths[i % addresses->coordinate_count],
                                 addresses->no_negatives, &position, call->error));
    return ULNA_OK;
}
