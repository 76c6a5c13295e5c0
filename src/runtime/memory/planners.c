/* The planners that users choose from, and the check of any planner's work. */
#include <stdlib.h>

#include "base/numbers.h"
#include "runtime/memory/planner.h"

static ulna_status plan_without_reuse(void *user, ulna_plan_block *blocks, size_t count,
                                      size_t alignment, ulna_error *error) {
    (void)user, (void)alignment;
    for (size_t i = 0, end = 0; i < count; i++) {
        blocks[i].offset = end;
        if (!ulna_checked_add(end, blocks[i].size, &end))
            return ulna_fail(error, ULNA_ERROR_LIMIT, "the blocks are too large for any arena");
    }
    return ULNA_OK;
}

static ulna_status plan_compactly(void *user, ulna_plan_block *blocks, size_t count,
                                  size_t alignment, ulna_error *error) {
    ULNA_TRY(plan_without_reuse(user, blocks, count, alignment, error)); /* checks the sum */
    ulna_arena arena = {0};
    ulna_planner_workspace workspace;
    bool has_room = ulna_planner_workspace_init(&workspace, &arena, count);
    if (has_room)
        ulna_assign_offsets(workspace, blocks, count,
                            ulna_peak_of_blocks(workspace, blocks, count));
    ulna_arena_release(&arena);
    return has_room ? ULNA_OK : ulna_out_of_memory(error);
}

const ulna_planner *ulna_planner_compact(void) {
    static const ulna_planner planner = {sizeof planner, .plan = plan_compactly};
    return &planner;
}

const ulna_planner *ulna_planner_without_reuse(void) {
    static const ulna_planner planner = {sizeof planner, plan_without_reuse,
                                         .forbids_aliasing = true};
    return &planner;
}

static int compare_births(const void *left, const void *right) {
    const ulna_plan_block *a = *(const ulna_plan_block *const *)left,
                          *b = *(const ulna_plan_block *const *)right;
    return (a->first_step > b->first_step) - (a->first_step < b->first_step);
}

static ulna_status check_overlaps(const ulna_plan_block *blocks, const ulna_plan_block **by_birth,
                                  size_t count, ulna_error *error) {
    for (size_t i = 0; i < count; i++)
        by_birth[i] = &blocks[i];
    qsort(by_birth, count, sizeof *by_birth, compare_births);
    for (size_t i = 0; i < count; i++) {
        const ulna_plan_block *a = by_birth[i];
        for (size_t j = i + 1; j < count && by_birth[j]->first_step <= a->last_step; j++) {
            const ulna_plan_block *b = by_birth[j];
            if (a->size > 0 && b->size > 0 && a->offset < b->offset + b->size &&
                b->offset < a->offset + a->size)
                return ulna_fail(error, ULNA_ERROR_INVALID,
                                 "blocks %td and %td overlap, and both live in step %zu",
                                 a - blocks, b - blocks, b->first_step);
        }
    }
    return ULNA_OK;
}

ulna_status ulna_plan_validate(const ulna_plan_block *blocks, size_t count, size_t alignment,
                               size_t *arena_size, ulna_error *error) {
    if ((!blocks && count > 0) || alignment == 0)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "a plan needs blocks and an alignment");
    size_t top = 0;
    for (size_t i = 0, end; i < count; i++) {
        if (blocks[i].offset % alignment != 0)
            return ulna_fail(error, ULNA_ERROR_INVALID,
                             "block %zu is at %zu, which is not a multiple of %zu", i,
                             blocks[i].offset, alignment);
        if (!ulna_checked_add(blocks[i].offset, blocks[i].size, &end) || end > SIZE_MAX / 2)
            return ulna_fail(error, ULNA_ERROR_INVALID, "block %zu lies beyond any arena", i);
        top = end > top ? end : top;
    }
    const ulna_plan_block **by_birth = calloc(count + 1, sizeof *by_birth);
    if (!by_birth)
        return ulna_out_of_memory(error);
    ulna_status status = check_overlaps(blocks, by_birth, count, error);
    free(by_birth);
    if (arena_size)
        *arena_size = top;
    return status;
}
