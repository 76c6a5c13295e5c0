/* Adjusting a memory plan to new sizes without a search.
 *
 * A plan is a stack: each block rests on the lower blocks whose lifetimes overlap its own. If only
 * the sizes change, putting each block back on top of the same ones gives a valid plan in linear
 * time. After a small change it is about as compact as the old one.
 */
#ifndef ULNA_RUNTIME_MEMORY_STACKING_H
#define ULNA_RUNTIME_MEMORY_STACKING_H

#include <ulna/memory.h>

#include "base/arena.h"

/* A zeroed one remembers nothing. */
typedef struct ulna_stacking {
    ulna_plan_block *blocks; /* as the last search placed them */
    size_t count;
    bool has_plan;
    size_t searched_waste; /* the bytes by which that plan passed its peak */
    size_t peak;           /* of the blocks that it was last given */

    /* These are worked out when the plan is first adjusted. */
    bool has_supports;
    int64_t *bottom_up;     /* the blocks' indices, by offset */
    uint32_t *supports;     /* the blocks that each of those rests on, one list after another */
    uint32_t *support_ends; /* where each list ends */

    size_t first_step, step_count;
    size_t *by_step; /* working memory */
} ulna_stacking;

/* Makes room for `capacity` blocks that live within these steps, both included. Returns false if
 * memory runs out. */
bool ulna_stacking_init(ulna_stacking *stacking, ulna_arena *arena, size_t capacity,
                        size_t first_step, size_t last_step);
/* Notes a plan that a search has found, which takes `size` bytes. */
void ulna_remember_stacking(ulna_stacking *stacking, const ulna_plan_block *blocks, size_t count,
                            size_t peak, size_t size);
/* Sets the blocks' offsets, the plan's size and `stacking->peak`. Returns false if the blocks do
 * not have the lifetimes of the remembered plan. The sum of their sizes must not overflow. */
bool ulna_restack(ulna_stacking *stacking, ulna_plan_block *blocks, size_t count, size_t *size);

#endif
