/* A finished program as a TOSA 1.0 file. */
#include <stdlib.h>
#include <string.h>

#include "base/name_map.h"
#include "formats/tosa/export/program.h"
#include "formats/wire/flatbuffer_writer.h"

/* Operators refer to tensors by name. Ports choose theirs first. */
static bool settle_names(tosa_program *p) {
    ulna_name_map taken = {0};
    for (int ports = 1; ports >= 0; ports--) {
        for (size_t i = 0; i < p->entries.count; i++) {
            tosa_entry *entry = p->entries.at[p->entries.count - 1 - i];
            if (entry->is_port != ports)
                continue;
            const char *name = entry->name;
            while (name && (!*name || ulna_name_map_get(&taken, name, strlen(name))))
                name = ulna_arena_format(&p->arena, "%s#%zu", name, p->entries.count - 1 - i);
            if (!name || !ulna_name_map_set(&taken, &p->arena, name, strlen(name), entry))
                return false;
            entry->name = name;
        }
    }
    return true;
}

static void add_names(ulna_fb_writer *w, size_t link, tosa_entry *const *entries, size_t count) {
    size_t first = ulna_fb_add_links(w, link, count);
    for (size_t i = 0; i < count; i++)
        ulna_fb_add_string(w, ulna_fb_link(first, i), entries[i]->name);
}

static void add_attrs(ulna_fb_writer *w, size_t link, const tosa_attrs *attrs) {
    int64_t fields[TOSA_MAX_ATTRS];
    size_t count = 0;
    for (size_t slot = 0; slot < TOSA_MAX_ATTRS; slot++) {
        const struct tosa_attr *attr = &attrs->at[slot];
        fields[slot] = attr->list || attr->scalar ? attr->scalar : ULNA_FB_ABSENT;
        count = fields[slot] == ULNA_FB_ABSENT ? count : slot + 1;
    }
    size_t table = ulna_fb_add_table(w, link, fields, count);
    for (size_t slot = 0; slot < count; slot++) {
        const struct tosa_attr *attr = &attrs->at[slot];
        if (attr->list)
            ulna_fb_add_vector(w, ulna_fb_link(table, slot), attr->list, attr->count, attr->width);
    }
}

static void add_operator(ulna_fb_writer *w, size_t link, tosa_entry *entry) {
    size_t table =
        ULNA_FB_TABLE(w, link, entry->op, entry->op, ULNA_FB_LINK, ULNA_FB_LINK, ULNA_FB_LINK);
    add_attrs(w, ulna_fb_link(table, TOSA_OPERATOR_ATTRIBUTES), &entry->attrs);
    add_names(w, ulna_fb_link(table, TOSA_OPERATOR_INPUTS), entry->inputs, entry->input_count);
    add_names(w, ulna_fb_link(table, TOSA_OPERATOR_OUTPUTS), &entry, 1);
}

static void add_data(ulna_fb_writer *w, size_t link, const tosa_value *value) {
    int64_t count = value->data ? ulna_shape_count(&value->shape) : 0;
    ulna_fb_add_vector(w, link, value->data,
                       ulna_type_bytes(ulna_type_from_tosa(value->type), count), 1);
}

static void add_tensor(ulna_fb_writer *w, size_t link, tosa_entry *entry) {
    const tosa_value *value = &entry->value;
    int32_t dims[ULNA_MAX_RANK] = {0};
    for (int axis = 0; axis < value->shape.rank; axis++)
        dims[axis] = (int32_t)value->shape.dims[axis];
    size_t table = ULNA_FB_TABLE(w, link, ULNA_FB_LINK, ULNA_FB_LINK, value->type, ULNA_FB_LINK);
    ulna_fb_add_string(w, ulna_fb_link(table, TOSA_NAME), entry->name);
    ulna_fb_add_vector(w, ulna_fb_link(table, TOSA_TENSOR_SHAPE), dims, (size_t)value->shape.rank,
                       sizeof *dims);
    add_data(w, ulna_fb_link(table, TOSA_TENSOR_DATA), value);
}

static void add_shape(ulna_fb_writer *w, size_t link, tosa_entry *entry) {
    size_t table = ULNA_FB_TABLE(w, link, ULNA_FB_LINK, entry->value.shape.dims[0], ULNA_FB_LINK);
    ulna_fb_add_string(w, ulna_fb_link(table, TOSA_NAME), entry->name);
    add_data(w, ulna_fb_link(table, TOSA_SHAPE_DATA), &entry->value);
}

static bool is_listed_in(const tosa_entry *entry, size_t slot) {
    if (slot == TOSA_BLOCK_OPERATORS)
        return entry->op != TOSA_NO_OP;
    return (entry->value.type == TOSA_SHAPE) == (slot == TOSA_BLOCK_SHAPES);
}

static void add_entries(ulna_fb_writer *w, size_t block, size_t slot, const tosa_list *entries,
                        void add(ulna_fb_writer *, size_t, tosa_entry *)) {
    size_t count = 0;
    for (size_t i = 0; i < entries->count; i++)
        count += is_listed_in(entries->at[i], slot);
    size_t first = ulna_fb_add_links(w, ulna_fb_link(block, slot), count);
    for (size_t i = 0, next = 0; i < entries->count; i++)
        if (is_listed_in(entries->at[i], slot))
            add(w, ulna_fb_link(first, next++), entries->at[i]);
}

static void add_graph(ulna_fb_writer *w, const tosa_program *p) {
    size_t graph = ULNA_FB_TABLE(w, 0, ULNA_FB_LINK, ULNA_FB_LINK);
    ULNA_FB_TABLE(w, ulna_fb_link(graph, TOSA_GRAPH_VERSION), 1, 0, 0, false); /* not a draft */
    size_t regions = ulna_fb_add_links(w, ulna_fb_link(graph, TOSA_GRAPH_REGIONS), 1);
    size_t region = ULNA_FB_TABLE(w, regions, ULNA_FB_LINK, ULNA_FB_LINK);
    ulna_fb_add_string(w, ulna_fb_link(region, TOSA_NAME), "main");
    size_t blocks = ulna_fb_add_links(w, ulna_fb_link(region, TOSA_REGION_BLOCKS), 1);
    const int64_t links[TOSA_BLOCK_SHAPES + 1] = {ULNA_FB_LINK};
    size_t block = ulna_fb_add_table(w, blocks, links, ULNA_COUNT_OF(links));
    ulna_fb_add_string(w, ulna_fb_link(block, TOSA_NAME), "main");
    add_names(w, ulna_fb_link(block, TOSA_BLOCK_INPUTS), p->inputs.at, p->inputs.count);
    add_names(w, ulna_fb_link(block, TOSA_BLOCK_OUTPUTS), p->outputs.at, p->outputs.count);
    add_entries(w, block, TOSA_BLOCK_OPERATORS, &p->entries, add_operator);
    add_entries(w, block, TOSA_BLOCK_SHAPES, &p->entries, add_shape);
    add_entries(w, block, TOSA_BLOCK_TENSORS, &p->entries, add_tensor);
}

ulna_status ulna_tosa_write(tosa_program *p, ulna_sink_fn *write, void *user) {
    if (!settle_names(p))
        return ulna_out_of_memory(p->error);
    ulna_fb_writer w = ulna_fb_begin(ULNA_TOSA_IDENTIFIER);
    add_graph(&w, p);
    ulna_status status = w.status;
    if (status == ULNA_OK)
        status = write(user, w.bytes, w.size, p->error);
    else if (status == ULNA_ERROR_LIMIT)
        ulna_error_set(p->error, status, "a TOSA 1.0 file cannot be larger than 2 GiB");
    else
        status = ulna_out_of_memory(p->error);
    free(w.bytes);
    return status;
}
