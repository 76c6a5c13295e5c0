/* Giving blocks with known lifetimes their offsets in one arena. */
#ifndef ULNA_RUNTIME_MEMORY_PLANNER_H
#define ULNA_RUNTIME_MEMORY_PLANNER_H

#include <ulna/memory.h>

#include "base/arena.h"

enum {
    /* The search ends once a plan wastes at most 1/20 of the peak: more effort seldom gains. */
    ULNA_TOLERATED_WASTE_DIVISOR = 20
};

/* Working memory for up to some number of blocks, so that planning allocates nothing. */
typedef struct ulna_planner_workspace {
    struct ulna_trial_block *blocks;
    struct ulna_trial_block **order;
} ulna_planner_workspace;

/* False if memory runs out. */
bool ulna_planner_workspace_init(ulna_planner_workspace *workspace, ulna_arena *arena,
                                 size_t capacity);

/* The callers of these two make sure that the sum of the sizes does not overflow. */

/* The peak: the largest sum of the sizes of blocks that are alive at once. */
size_t ulna_peak_of_blocks(ulna_planner_workspace workspace, const ulna_plan_block *blocks,
                           size_t count);
/* Searches for good offsets, and returns the size of the arena. Offsets are sums of sizes, so they
 * are as aligned as those are. */
size_t ulna_assign_offsets(ulna_planner_workspace workspace, ulna_plan_block *blocks, size_t count,
                           size_t peak);

#endif
