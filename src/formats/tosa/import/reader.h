/* The state of reading a TOSA file. */
#ifndef ULNA_FORMATS_TOSA_IMPORT_READER_H
#define ULNA_FORMATS_TOSA_IMPORT_READER_H

#include "base/name_map.h"
#include "formats/expansion.h"
#include "formats/tosa/import/lowering.h"

typedef struct ulna_tosa_reader {
    ulna_storage *file;
    ulna_graph *main;
    ulna_arena arena;
    ulna_name_map blocks;
    ulna_name_map variables;
    size_t depth;
    ulna_expansion_budget budget;
    ulna_error *error;
} ulna_tosa_reader;

/* A terminated copy of a string, which is charged to the budget. */
ulna_status ulna_tosa_read_name(ulna_tosa_reader *r, ulna_fb_vector string, const char **name);

ulna_status ulna_tosa_read_tensor(ulna_tosa_reader *r, ulna_fb_table table, ulna_tosa_entry *entry);
ulna_status ulna_tosa_read_shape(ulna_tosa_reader *r, ulna_fb_table table, ulna_tosa_entry *entry);
/* Sets `entry->tensor` from the entry's data. */
ulna_status ulna_tosa_add_constant(ulna_tosa_reader *r, ulna_graph *graph, ulna_tosa_entry *entry);

ulna_status ulna_tosa_read_block(ulna_tosa_reader *r, ulna_fb_table block, ulna_graph *graph);

#endif
