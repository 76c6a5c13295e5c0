/* Aligned columns of text. */
#ifndef ULNA_CLI_SUPPORT_TABLE_H
#define ULNA_CLI_SUPPORT_TABLE_H

#include "support/fail.h"

typedef struct text_table {
    const char *alignment; /* 'l' or 'r' for each column */
    char **cells;
    size_t cell_count;
} text_table;

/* Fills the next cell, row by row. */
PRINTF_LIKE(2) void table_cell(text_table *table, const char *format, ...);
/* Fills a row from titles that are separated by '|'. */
void table_titles(text_table *table, const char *titles);
/* Prints the table and frees it. */
void table_print(text_table *table);
void table_free(text_table *table);

#endif
