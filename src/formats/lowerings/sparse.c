#include "formats/lowerings/sparse.h"

#include <string.h>

enum {
    FORMAT_DENSE = 0,
    FORMAT_CSR = 1
};

typedef struct level {
    bool is_csr;
    int64_t extent;
    int64_t stride; /* in the dense tensor */
    ulna_fb_vector segments;
    ulna_fb_vector indices;
} level;

typedef struct tree {
    level levels[ULNA_MAX_SPARSE_LEVELS];
    size_t depth;
    const uint8_t *values;
    size_t value_count;
    size_t width;
    uint8_t *dense;
} tree;

static bool read_levels(tree *t, const ulna_sparsity *sparsity, const ulna_shape *shape) {
    ulna_fb_vector order = sparsity->order;
    ulna_fb_vector block_map = sparsity->block_map;
    size_t rank = (size_t)shape->rank;
    t->depth = rank + block_map.count;
    if (block_map.count > rank || order.count != t->depth || sparsity->level_count != t->depth)
        return false;

    /* From the innermost level out, so that a block's size is known before its axis is met. */
    int64_t blocks[ULNA_MAX_RANK] = {1, 1, 1, 1, 1, 1, 1, 1};
    uint32_t seen = 0;
    for (size_t i = t->depth; i-- > 0;) {
        const ulna_sparse_level *given = &sparsity->levels[i];
        uint64_t format = given->format;
        uint64_t id = ulna_fb_unsigned_at(order, i);
        if (format > FORMAT_CSR || id >= t->depth || (id < rank) != (i < rank) || seen >> id & 1)
            return false;
        seen |= 1U << id;
        uint64_t axis = id < rank ? id : ulna_fb_unsigned_at(block_map, id - rank);
        if (axis >= rank)
            return false;
        int64_t remaining = shape->dims[axis] / blocks[axis];
        int64_t dense_size = given->dense_size;
        int64_t extent = id < rank ? remaining : dense_size;
        if (extent < 1 || remaining % extent != 0 ||
            (format == FORMAT_DENSE && dense_size != extent))
            return false;
        t->levels[i] = (level){format == FORMAT_CSR, extent,
                               blocks[axis] * ulna_shape_span(shape, (int)axis + 1, shape->rank),
                               given->segments, given->indices};
        blocks[axis] *= extent;
    }
    return true;
}

/* Copies the values below the node that is number `node` of its level. */
static bool spread(const tree *t, size_t depth, uint64_t node, int64_t offset) {
    if (depth == t->depth) {
        if (node >= t->value_count)
            return false;
        memcpy(t->dense + (size_t)offset * t->width, t->values + node * t->width, t->width);
        return true;
    }
    const level *here = &t->levels[depth];
    uint64_t first = node * (uint64_t)here->extent;
    uint64_t end = first + (uint64_t)here->extent;
    if (here->is_csr) {
        if (node + 1 >= here->segments.count)
            return false;
        first = ulna_fb_unsigned_at(here->segments, node);
        end = ulna_fb_unsigned_at(here->segments, node + 1);
        if (first > end || end > here->indices.count)
            return false;
    }
    for (uint64_t child = first; child < end; child++) {
        uint64_t index = here->is_csr ? ulna_fb_unsigned_at(here->indices, child) : child - first;
        if (index >= (uint64_t)here->extent ||
            !spread(t, depth + 1, child, offset + (int64_t)index * here->stride))
            return false;
    }
    return true;
}

ulna_status ulna_add_sparse_constant(ulna_graph *graph, const ulna_tensor_desc *desc,
                                     const ulna_sparsity *sparsity, const uint8_t *values,
                                     size_t size, ulna_tensor **tensor, ulna_error *error) {
    tree t = {.values = values, .width = ulna_type_bits(desc->type) / 8};
    if (t.width == 0)
        return ulna_fail(error, ULNA_ERROR_UNSUPPORTED, "sparse tensor '%s' has 4-bit elements",
                         desc->name);
    void *dense;
    ULNA_TRY(ulna_graph_add_blank_constant(graph, desc, tensor, &dense, error));
    t.dense = dense;
    t.value_count = size / t.width;
    if (ulna_shape_count(&desc->shape) > 0 &&
        (!read_levels(&t, sparsity, &desc->shape) || !spread(&t, 0, 0, 0)))
        return ulna_fail(error, ULNA_ERROR_INVALID,
                         "the indices of sparse tensor '%s' do not fit its shape and values",
                         desc->name);
    return ULNA_OK;
}
