/* A bound on the functions that an importer writes out at each call. Without one, a few that each
 * call the next twice would make a graph of any size. */
#ifndef ULNA_FORMATS_INLINING_H
#define ULNA_FORMATS_INLINING_H

#include "base/storage.h"

typedef struct ulna_inlining_budget {
    uint64_t bytes_left;
} ulna_inlining_budget;

/* `growth` times the file's size, and 4 MiB so that small files may call freely. */
static inline ulna_inlining_budget ulna_inlining_budget_of(const ulna_storage *file,
                                                           uint64_t growth) {
    return (ulna_inlining_budget){growth * file->size + (4 << 20)};
}

/* Charges bytes of the file that are about to be read once more. */
static inline ulna_status ulna_inlining_spend(ulna_inlining_budget *budget, uint64_t bytes,
                                              ulna_error *error) {
    if (bytes > budget->bytes_left)
        return ulna_fail(error, ULNA_ERROR_LIMIT,
                         "the functions are recursive, or too large to be written out in full");
    budget->bytes_left -= bytes;
    return ULNA_OK;
}

#endif
