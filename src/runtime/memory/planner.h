/* Giving blocks with known lifetimes their offsets in one arena. */
#ifndef ULNA_RUNTIME_MEMORY_PLANNER_H
#define ULNA_RUNTIME_MEMORY_PLANNER_H

#include <ulna/memory.h>

#include "base/arena.h"

/* Room to work on up to some number of blocks, so that planning allocates nothing. */
typedef struct ulna_planner_workspace {
    struct ulna_trial_block *blocks;
    struct ulna_trial_block **order;
} ulna_planner_workspace;

/* False if memory runs out. */
bool ulna_planner_workspace_init(ulna_planner_workspace *workspace, ulna_arena *arena,
                                 size_t capacity);

/* In both, the sum of the sizes does not overflow. */

/* The largest sum of blocks alive at once. */
size_t ulna_peak_of_blocks(ulna_planner_workspace workspace, const ulna_plan_block *blocks,
                           size_t count);
/* Sets the offsets, which are sums of sizes, and gives the size of the arena. */
size_t ulna_assign_offsets(ulna_planner_workspace workspace, ulna_plan_block *blocks, size_t count,
                           size_t peak);

#endif
