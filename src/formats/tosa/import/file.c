/* A TOSA file's version, and its blocks by name. */
#include <string.h>

#include "formats/tosa/import/reader.h"
#include "formats/tosa/tosa.h"

typedef struct block {
    ulna_fb_table table;
    bool is_begun;
    int32_t index; /* of its subgraph, once that is finished */
} block;

ulna_status ulna_tosa_read_name(ulna_tosa_reader *r, ulna_fb_vector string, const char **name) {
    /* Each name declares an entry or refers to one, which costs no more than an entry does. */
    ULNA_TRY(ulna_expansion_spend(&r->budget, (uint64_t)string.count + sizeof(ulna_tosa_entry),
                                  r->error));
    *name = ulna_arena_text(&r->arena, string.data ? (const char *)string.data : "", string.count);
    return *name ? ULNA_OK : ulna_out_of_memory(r->error);
}

static ulna_status list_block(ulna_tosa_reader *r, ulna_fb_table named, block *entry) {
    const char *name;
    ULNA_TRY(ulna_tosa_read_name(r, ulna_fb_scalars(named, TOSA_NAME, 1), &name));
    return ulna_name_map_set(&r->blocks, &r->arena, name, strlen(name), entry)
               ? ULNA_OK
               : ulna_out_of_memory(r->error);
}

/* Writers refer to a block by its own name or by its region's. */
static ulna_status list_blocks(ulna_tosa_reader *r, ulna_fb_vector regions, block **first) {
    for (size_t i = 0; i < regions.count; i++) {
        ulna_fb_table region = ulna_fb_child_at(regions, i);
        ulna_fb_vector tables = ulna_fb_children(region, TOSA_REGION_BLOCKS);
        for (size_t j = 0; j < tables.count; j++) {
            block *entry = ULNA_NEW(&r->arena, block, 1);
            if (!entry)
                return ulna_out_of_memory(r->error);
            entry->table = ulna_fb_child_at(tables, j);
            *first = *first ? *first : entry;
            ULNA_TRY(list_block(r, entry->table, entry));
            if (j == 0)
                ULNA_TRY(list_block(r, region, entry));
        }
    }
    return ULNA_OK;
}

static ulna_status read_subgraph(ulna_tosa_reader *r, ulna_fb_vector string, int32_t *index) {
    const char *name;
    ULNA_TRY(ulna_tosa_read_name(r, string, &name));
    block *callee = ulna_name_map_get(&r->blocks, name, strlen(name));
    if (!callee)
        return ulna_fail(r->error, ULNA_ERROR_INVALID, "there is no block '%s'", name);
    *index = callee->index;
    if (callee->index > 0)
        return ULNA_OK;
    if (callee->is_begun)
        return ulna_fail(r->error, ULNA_ERROR_INVALID, "block '%s' calls itself", name);
    if (r->depth >= r->main->module->runtime->limits.nesting)
        return ulna_fail(r->error, ULNA_ERROR_LIMIT, "blocks are nested more than %zu deep",
                         r->depth);
    ulna_graph *graph;
    ULNA_TRY(ulna_graph_add_subgraph(r->main, &graph, index, r->error));
    callee->is_begun = true;
    r->depth++;
    ULNA_TRY(ulna_tosa_read_block(r, callee->table, graph));
    r->depth--;
    callee->index = *index;
    return ULNA_OK;
}

int32_t ulna_tosa_subgraph(const ulna_tosa_node *n, size_t slot) {
    int32_t index = 0;
    if (!ulna_tosa_failed(n))
        n->b->status = read_subgraph(n->reader, ulna_fb_scalars(n->attrs, slot, 1), &index);
    return index;
}

static ulna_status read_file(ulna_tosa_reader *r, ulna_fb_table root) {
    ulna_fb_table version = ulna_fb_child(root, TOSA_GRAPH_VERSION);
    int64_t major = ulna_fb_signed(version, TOSA_VERSION_MAJOR, 4);
    if (major != 1)
        return ulna_fail(r->error, ULNA_ERROR_UNSUPPORTED,
                         "the file is TOSA %" PRId64 ".%" PRId64 ", and Ulna reads TOSA 1.x", major,
                         ulna_fb_signed(version, TOSA_VERSION_MINOR, 4));
    block *first = NULL;
    ULNA_TRY(list_blocks(r, ulna_fb_children(root, TOSA_GRAPH_REGIONS), &first));
    block *entry = ulna_name_map_get(&r->blocks, "main", strlen("main"));
    entry = entry ? entry : first;
    if (!entry)
        return ulna_fail(r->error, ULNA_ERROR_INVALID, "the file has no block");
    entry->is_begun = true;
    return ulna_tosa_read_block(r, entry->table, r->main);
}

ulna_status ulna_tosa_import(const ulna_source *source, ulna_graph *graph, ulna_error *error) {
    ulna_storage *file = source->storage;
    ulna_flatbuffer buffer = {file->bytes, file->size, false};
    ulna_tosa_reader reader = {.file = file,
                               .main = graph,
                               .error = error,
                               .arena.runtime = graph->module->runtime,
                               .budget = ulna_expansion_budget_for(file->size)};
    ulna_status status = read_file(&reader, ulna_fb_root(&buffer));
    ulna_arena_release(&reader.arena);
    if (buffer.is_broken)
        return ulna_fail(error, ULNA_ERROR_INVALID, "the TOSA file is truncated or damaged");
    return status;
}
