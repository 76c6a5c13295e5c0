#include "support/table.h"

#include "support/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* One long name should not push a whole column aside. */
enum {
    WIDEST_COLUMN = 56
};

void table_cell(text_table *table, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    table->cells = grow(table->cells, table->cell_count, sizeof(char *));
    table->cells[table->cell_count++] = text_printable_va(format, arguments);
    va_end(arguments);
}

void table_titles(text_table *table, const char *titles) {
    for (const char *column = table->alignment; *column; column++) {
        size_t length = strcspn(titles, "|");
        table_cell(table, "%.*s", (int)length, titles);
        titles += length + (titles[length] == '|');
    }
}

static int width_of(const char *cell) {
    size_t characters = mbstowcs(NULL, cell, 0);
    return characters < WIDEST_COLUMN ? (int)characters : WIDEST_COLUMN;
}

static void print_row(char *const *cells, const char *alignment, const int *widths) {
    int spaces = 0; /* printed only once text follows, so that no line ends in blanks */
    for (size_t i = 0; alignment[i]; i++) {
        int padding = widths[i] - width_of(cells[i]);
        int before = alignment[i] == 'r' ? padding : 0;
        spaces += before;
        if (*cells[i]) {
            printf("%*s%s", spaces, "", cells[i]);
            spaces = 0;
        }
        spaces += padding - before + 2;
    }
    putchar('\n');
}

void table_print(text_table *table) {
    size_t columns = strlen(table->alignment);
    int *widths = allocate(columns, sizeof *widths);
    for (size_t i = 0; i < table->cell_count; i++) {
        int width = width_of(table->cells[i]);
        if (width > widths[i % columns])
            widths[i % columns] = width;
    }
    for (size_t i = 0; i + columns <= table->cell_count; i += columns)
        print_row(&table->cells[i], table->alignment, widths);
    free(widths);
    table_free(table);
}

void table_free(text_table *table) {
    for (size_t i = 0; i < table->cell_count; i++)
        free(table->cells[i]);
    free(table->cells);
}
