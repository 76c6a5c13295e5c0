/* What a model's file says besides its graph, as named bytes. Clones share those. */
#ifndef ULNA_GRAPH_METADATA_H
#define ULNA_GRAPH_METADATA_H

#include "graph/graph.h"

/* The names of entries. The last two are followed by that of an input. */
#define ULNA_METADATA_ARCHIVE "archive"
#define ULNA_METADATA_GGUF "gguf"
#define ULNA_METADATA_MEAN "mean:"
#define ULNA_METADATA_DEVIATION "deviation:"

typedef struct ulna_metadata_entry {
    ulna_metadata contents;
    ulna_storage *storage;
} ulna_metadata_entry;

/* Part of a file. */
typedef struct ulna_span {
    const void *data;
    size_t size;
} ulna_span;

/* The entry's name is `prefix`, and then `name` up to any zero in it, or 64 KiB. */
ulna_status ulna_add_metadata(ulna_module *module, const char *prefix, ulna_span name,
                              ulna_span value, ulna_error *error);
/* The last entry of that name, or NULL. */
const ulna_metadata *ulna_find_metadata(const ulna_module *module, const char *name);
ulna_status ulna_share_metadata(ulna_module *to, const ulna_module *from, ulna_error *error);
void ulna_release_metadata(ulna_module *module);

#endif
