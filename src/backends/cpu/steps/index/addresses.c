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
    int64_t sizes[ULNA_MAX_RANK + 1] = {0};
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

/* What is done with the part of a slice's offset that one coordinate gives. */
typedef struct consumer {
    int64_t *offsets;
    bool adds; /* to an offset that earlier coordinates have begun */
    int64_t
        copy_size; /* if not 0, no offset is stored, and so many bytes go straight from x to y */
    const char *x;
    char *y;
} consumer;

SPECIALIZED bool read_coordinate(const ulna_addresses *a, const ulna_nest_block *block,
                                 const ulna_value *indices, ulna_type type, int c, consumer to) {
    const int64_t length = a->lengths[c], stride = a->strides[c];
    const int64_t wrap = a->no_negatives ? 0 : length;
    const int64_t x_stride = a->list.axes[0].strides[X],
                  entry_stride = a->list.axes[0].strides[ENTRIES];
    const ulna_index_list entries = {indices, indices->data, type};
    const ulna_nest_axis *across = &a->list.axes[1];
    for (int64_t row = 0, i = 0; row < block->count; row++) {
        int64_t origin = block->offsets[X] + row * across->strides[X];
        int64_t entry = block->offsets[ENTRIES] + row * across->strides[ENTRIES] + c;
        for (const int64_t end = i + block->length; i < end; i++) {
            int64_t index = ulna_load_index(entries, entry);
            if (__builtin_expect((uint64_t)index >= (uint64_t)length, false)) {
                if (index >= 0 || index < -wrap)
                    return false;
                index += length;
            }
            if (to.copy_size)
                ulna_copy_element(to.y + i * to.copy_size, to.x + origin + index * stride,
                                  to.copy_size);
            else
                to.offsets[i] = (to.adds ? to.offsets[i] : origin) + index * stride;
            origin += x_stride;
            entry += entry_stride;
        }
    }
    return true;
}

SPECIALIZED bool find_in_block(const ulna_addresses *a, const ulna_nest_block *block,
                               const ulna_value *indices, ulna_type type, int64_t *offsets) {
    bool fits = read_coordinate(a, block, indices, type, 0, (consumer){.offsets = offsets});
    for (int c = 1; c < a->coordinate_count && fits; c++)
        fits = read_coordinate(a, block, indices, type, c,
                               (consumer){.offsets = offsets, .adds = true});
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

SPECIALIZED bool pick_in_block(const ulna_addresses *a, const ulna_nest_block *block,
                               const ulna_value *indices, ulna_type type, const char *x, char *y) {
    switch (a->slice_size) {
    case 1:
        return read_coordinate(a, block, indices, type, 0, (consumer){.copy_size = 1, x, y});
    case 2:
        return read_coordinate(a, block, indices, type, 0, (consumer){.copy_size = 2, x, y});
    case 4:
        return read_coordinate(a, block, indices, type, 0, (consumer){.copy_size = 4, x, y});
    default:
        return read_coordinate(a, block, indices, type, 0, (consumer){.copy_size = 8, x, y});
    }
}

bool ulna_can_pick_elements(const ulna_addresses *addresses, const ulna_value *indices) {
    const int64_t size = addresses->slice_size;
    return addresses->coordinate_count == 1 && (size == 1 || size == 2 || size == 4 || size == 8) &&
           (indices->type == ULNA_INT64 || indices->type == ULNA_INT32);
}

bool ulna_pick_elements(const ulna_addresses *addresses, const ulna_value *indices, int64_t first,
                        int64_t end, const void *x, void *y) {
    bool fits = true;
    ulna_nest_block block;
    for (; first < end && fits; first += block.count * block.length) {
        char *next = (char *)y + first * addresses->slice_size;
        ulna_nest_block_at(&addresses->list, first, end - first, &block);
        fits = indices->type == ULNA_INT64
                   ? pick_in_block(addresses, &block, indices, ULNA_INT64, x, next)
                   : pick_in_block(addresses, &block, indices, ULNA_INT32, x, next);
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
