/* Sparse constants. They are stored as a tree with a level for each axis, and one more for each
 * axis that is cut into blocks. A level is either dense or compressed as the rows of CSR are. */
#include <string.h>

#include "formats/tflite/file/reader.h"

enum {
    MAX_LEVELS = 2 * ULNA_MAX_RANK,
    FORMAT_DENSE = 0,
    FORMAT_CSR = 1
};

typedef struct level {
    bool is_compressed;
    int64_t extent;
    int64_t stride; /* in the dense tensor */
    ulna_fb_vector segments;
    ulna_fb_vector indices;
} level;

typedef struct tree {
    level levels[MAX_LEVELS];
    size_t depth;
    ulna_fb_vector values;
    size_t width;
    uint8_t *dense;
} tree;

static ulna_fb_vector read_indices(ulna_fb_table table, size_t type_slot) {
    static const size_t widths[] = {4, 4, 2, 1};
    uint64_t type = ulna_fb_unsigned(table, type_slot, 1);
    return ulna_fb_scalars(ulna_fb_child(table, type_slot + 1), 0,
                           widths[type % ULNA_COUNT_OF(widths)]);
}

static bool read_levels(tree *t, ulna_fb_table sparsity, const ulna_shape *shape) {
    ulna_fb_vector order = ulna_fb_scalars(sparsity, SPARSITY_ORDER, 4);
    ulna_fb_vector block_map = ulna_fb_scalars(sparsity, SPARSITY_BLOCK_MAP, 4);
    ulna_fb_vector levels = ulna_fb_children(sparsity, SPARSITY_LEVELS);
    size_t rank = (size_t)shape->rank;
    t->depth = rank + block_map.count;
    if (block_map.count > rank || order.count != t->depth || levels.count != t->depth)
        return false;

    /* From the innermost level out, so that a block's size is known before its axis is met. */
    int64_t blocks[ULNA_MAX_RANK] = {1, 1, 1, 1, 1, 1, 1, 1};
    uint32_t seen = 0;
    for (size_t i = t->depth; i-- > 0;) {
        ulna_fb_table table = ulna_fb_child_at(levels, i);
        uint64_t format = ulna_fb_unsigned(table, LEVEL_FORMAT, 1);
        uint64_t id = ulna_fb_unsigned_at(order, i);
        if (format > FORMAT_CSR || id >= t->depth || (id < rank) != (i < rank) || seen >> id & 1)
            return false;
        seen |= 1U << id;
        uint64_t axis = id < rank ? id : ulna_fb_unsigned_at(block_map, id - rank);
        if (axis >= rank)
            return false;
        int64_t remaining = shape->dims[axis] / blocks[axis];
        int64_t dense_size = ulna_fb_signed(table, LEVEL_DENSE_SIZE, 4);
        int64_t extent = id < rank ? remaining : dense_size;
        if (extent < 1 || remaining % extent != 0 ||
            (format == FORMAT_DENSE && dense_size != extent))
            return false;
        t->levels[i] = (level){format == FORMAT_CSR, extent,
                               blocks[axis] * ulna_shape_span(shape, (int)axis + 1, shape->rank),
                               read_indices(table, LEVEL_SEGMENTS_TYPE),
                               read_indices(table, LEVEL_INDICES_TYPE)};
        blocks[axis] *= extent;
    }
    return true;
}

/* Copies the values below the node that is number `node` of its level. */
static bool spread(const tree *t, size_t depth, uint64_t node, int64_t offset) {
    if (depth == t->depth) {
        if (node >= t->values.count / t->width)
            return false;
        memcpy(t->dense + (size_t)offset * t->width, t->values.data + node * t->width, t->width);
        return true;
    }
    const level *here = &t->levels[depth];
    uint64_t first = node * (uint64_t)here->extent;
    uint64_t end = first + (uint64_t)here->extent;
    if (here->is_compressed) {
        if (node + 1 >= here->segments.count)
            return false;
        first = ulna_fb_unsigned_at(here->segments, node);
        end = ulna_fb_unsigned_at(here->segments, node + 1);
        if (first > end || end > here->indices.count)
            return false;
    }
    for (uint64_t child = first; child < end; child++) {
        uint64_t index =
            here->is_compressed ? ulna_fb_unsigned_at(here->indices, child) : child - first;
        if (index >= (uint64_t)here->extent ||
            !spread(t, depth + 1, child, offset + (int64_t)index * here->stride))
            return false;
    }
    return true;
}

ulna_status ulna_tflite_densify(ulna_tflite_file *file, ulna_fb_table sparsity,
                                ulna_fb_vector values, const ulna_value *dense) {
    tree t = {.values = values, .width = ulna_type_bits(dense->type) / 8, .dense = dense->data};
    if (t.width == 0)
        return ulna_fail(file->error, ULNA_ERROR_UNSUPPORTED,
                         "sparse tensor '%s' has 4-bit elements", dense->name);
    ULNA_TRY(ulna_tflite_spend(file, values.count));
    if (dense->size > 0 && (!read_levels(&t, sparsity, &dense->shape) || !spread(&t, 0, 0, 0)))
        return ulna_tflite_corrupt(
            file, "the indices of sparse tensor '%s' do not fit its shape and values", dense->name);
    return ULNA_OK;
}
