/* The one budget that stops a small file from expanding into a vast model.
 *
 * FlatBuffers may share any table, vector or string, and a function is inlined at each of its
 * calls, so a few functions that each call the next twice make a graph of any size. An importer
 * therefore pays for each part every time that it reads it, in units of about a byte of memory or
 * of work. */
#ifndef ULNA_FORMATS_EXPANSION_H
#define ULNA_FORMATS_EXPANSION_H

#include "base/status.h"

enum {
    /* This much is free, so that small files may share and call as they like. */
    ULNA_EXPANSION_ALLOWANCE = 64 << 20,
    /* For each byte of the file. A table of a few bytes can become a node of several hundred. */
    ULNA_EXPANSION_RATIO = 256,
    /* The cost of inlining one byte of a protobuf function, whose nodes take that much more memory
     * than their encoding. */
    ULNA_INLINED_BYTE_COST = 16,
};

typedef struct ulna_expansion_budget {
    uint64_t left;
} ulna_expansion_budget;

static inline ulna_expansion_budget ulna_expansion_budget_for(uint64_t file_size) {
    return (ulna_expansion_budget){ULNA_EXPANSION_ALLOWANCE + ULNA_EXPANSION_RATIO * file_size};
}

static inline ulna_status ulna_expansion_spend(ulna_expansion_budget *budget, uint64_t cost,
                                               ulna_error *error) {
    if (cost > budget->left)
        return ulna_fail(error, ULNA_ERROR_LIMIT,
                         "the file describes a model out of all proportion to its size: it is "
                         "corrupt, or its functions are recursive or too large to be written out");
    budget->left -= cost;
    return ULNA_OK;
}

#endif
