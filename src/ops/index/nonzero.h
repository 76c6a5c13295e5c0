/* Finding the elements that are not zero, for NONZERO's shape rule and its fast kernel. */
#ifndef ULNA_OPS_INDEX_NONZERO_H
#define ULNA_OPS_INDEX_NONZERO_H

#include "graph/op.h"

enum {
    ULNA_FLAG_CHUNK = 512 /* few enough flags for the stack and the first-level cache */
};

/* Sets a flag to 1 or 0 for each of at most ULNA_FLAG_CHUNK elements, and gives their sum. */
int ulna_flag_nonzero(const ulna_value *x, int64_t first, int count, uint8_t *flags);
int64_t ulna_count_nonzero(const ulna_value *x, int64_t first, int64_t end);

#endif
