/* Giving blocks with known lifetimes their offsets in one arena. */
#ifndef ULNA_RUNTIME_PLANNER_H
#define ULNA_RUNTIME_PLANNER_H

#include <stddef.h>

typedef struct ulna_block {
    size_t size;
    size_t first, last; /* the steps that it lives through, inclusive */
    size_t offset;      /* the result */
    /* The planner's own. */
    double rank;
    size_t trial_offset;
    struct ulna_block *above;
} ulna_block;

typedef struct ulna_plan {
    size_t arena_bytes;
    size_t live_bytes; /* the largest sum of blocks alive at once */
} ulna_plan;

/* Sizes are multiples of the alignment, and their sum does not overflow. Reorders `blocks`, and
 * allocates nothing. */
ulna_plan ulna_plan_blocks(ulna_block **blocks, size_t count);

#endif
