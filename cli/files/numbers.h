/* Text files of numbers, such as CSV. */
#ifndef ULNA_CLI_FILES_NUMBERS_H
#define ULNA_CLI_FILES_NUMBERS_H

#include "files/file.h"

typedef struct number_table {
    /* float64, as [rows, columns] with a single column as one row, or as a vector if the rows
     * differ in length. */
    ulna_value numbers;
    /* If a CSV file's first row counts 0,1,2... and so may be a header, its length; else 0. */
    int64_t header_length;
    bool has_only_fractions_below; /* no number under the first row is spelled as an integer */
} number_table;

/* It cuts up the file's bytes. */
bool numbers_decode(const file_contents *file, number_table *table, ulna_error *error);

#endif
