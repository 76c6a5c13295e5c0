#include "runtime/memory/stacking.h"

#include <string.h>

#include "ops/support/sort.h"

enum {
    /* The top of the stack, seen along the steps, is a series of runs. A new block rests on the
     * runs that it hides, and adds at most three: its own, and the remainders on either side. */
    SUPPORTS_PER_BLOCK = 3,
    /* Finding the supports visits each step of each block's life. Past this many visits, which take
     * some milliseconds, a plan is not remembered. */
    MOST_VISITS = 1 << 23,
};

bool ulna_stacking_init(ulna_stacking *stacking, ulna_arena *arena, size_t capacity,
                        size_t first_step, size_t last_step) {
    size_t step_count = last_step - first_step + 1;
    *stacking = (ulna_stacking){
        .blocks = ULNA_NEW(arena, ulna_plan_block, capacity),
        .bottom_up = ULNA_NEW(arena, int64_t, capacity),
        .supports = ULNA_NEW(arena, uint32_t, SUPPORTS_PER_BLOCK * capacity),
        .support_ends = ULNA_NEW(arena, uint32_t, capacity),
        .first_step = first_step,
        .step_count = step_count,
        .by_step = ULNA_NEW(arena, size_t, step_count + 1),
    };
    return stacking->blocks && stacking->bottom_up && stacking->supports &&
           stacking->support_ends && stacking->by_step;
}

void ulna_remember_stacking(ulna_stacking *stacking, const ulna_plan_block *blocks, size_t count,
                            size_t peak, size_t size) {
    uint64_t visits = 0;
    for (size_t i = 0; i < count; i++)
        visits += blocks[i].last_step - blocks[i].first_step + 1;
    stacking->has_plan = stacking->blocks && visits <= MOST_VISITS;
    if (!stacking->has_plan)
        return;
    memcpy(stacking->blocks, blocks, count * sizeof *blocks);
    stacking->count = count;
    stacking->searched_waste = size - peak;
    stacking->peak = peak;
    stacking->has_supports = false;
}

static int by_offset(const void *context, int64_t first, int64_t second) {
    const ulna_plan_block *blocks = context;
    return (blocks[first].offset > blocks[second].offset) -
           (blocks[first].offset < blocks[second].offset);
}

static void find_supports(ulna_stacking *stacking) {
    int64_t count = (int64_t)stacking->count;
    ulna_sort_indices(stacking->bottom_up, count, count, by_offset, stacking->blocks);
    const size_t ground = SIZE_MAX;
    size_t *topmost = stacking->by_step;
    for (size_t step = 0; step < stacking->step_count; step++)
        topmost[step] = ground;
    uint32_t end = 0;
    for (int64_t i = 0; i < count; i++) {
        size_t index = (size_t)stacking->bottom_up[i], previous = ground;
        const ulna_plan_block *block = &stacking->blocks[index];
        for (size_t step = block->first_step; step <= block->last_step; step++) {
            size_t *top = &topmost[step - stacking->first_step];
            if (*top != previous && *top != ground)
                stacking->supports[end++] = (uint32_t)*top;
            previous = *top;
            *top = index;
        }
        stacking->support_ends[i] = end;
    }
    stacking->has_supports = true;
}

static bool has_same_lifetimes(const ulna_stacking *stacking, const ulna_plan_block *blocks,
                               size_t count) {
    if (!stacking->has_plan || count != stacking->count)
        return false;
    for (size_t i = 0; i < count; i++)
        if (blocks[i].first_step != stacking->blocks[i].first_step ||
            blocks[i].last_step != stacking->blocks[i].last_step)
            return false;
    return true;
}

/* The steps have known bounds here, so unlike ulna_peak_of_blocks() this needs no sort. */
static size_t find_peak(const ulna_stacking *stacking, const ulna_plan_block *blocks) {
    size_t *changes = memset(stacking->by_step, 0, (stacking->step_count + 1) * sizeof(size_t));
    for (size_t i = 0; i < stacking->count; i++) {
        changes[blocks[i].first_step - stacking->first_step] += blocks[i].size;
        changes[blocks[i].last_step - stacking->first_step + 1] -= blocks[i].size;
    }
    size_t live = 0, peak = 0;
    for (size_t step = 0; step < stacking->step_count; step++) {
        live += changes[step];
        peak = live > peak ? live : peak;
    }
    return peak;
}

bool ulna_restack(ulna_stacking *stacking, ulna_plan_block *blocks, size_t count, size_t *size) {
    if (!has_same_lifetimes(stacking, blocks, count))
        return false;
    if (!stacking->has_supports)
        find_supports(stacking);
    size_t top = 0;
    for (size_t i = 0, next = 0; i < count; i++) {
        size_t offset = 0;
        for (; next < stacking->support_ends[i]; next++) {
            const ulna_plan_block *below = &blocks[stacking->supports[next]];
            offset = below->offset + below->size > offset ? below->offset + below->size : offset;
        }
        ulna_plan_block *block = &blocks[stacking->bottom_up[i]];
        block->offset = offset;
        top = offset + block->size > top ? offset + block->size : top;
    }
    stacking->peak = find_peak(stacking, blocks);
    *size = top;
    return true;
}
