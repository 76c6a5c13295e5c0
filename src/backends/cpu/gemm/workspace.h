/* Each thread's share of a step's scratch memory. */
#ifndef ULNA_CPU_GEMM_WORKSPACE_H
#define ULNA_CPU_GEMM_WORKSPACE_H

#include "backends/cpu/step.h"

/* Hands out the offset of the next `size` bytes, aligned. */
static inline int64_t ulna_reserve_part(int64_t *used, int64_t size) {
    int64_t offset = *used;
    *used += ulna_round_up(size, ULNA_ALIGNMENT);
    return offset;
}

/* A workspace starts with a note of the work that it holds, so that the thread's next task can
 * carry on from there. Its parts are reserved from ULNA_NOTE_SIZE on. */
typedef struct ulna_workspaces {
    int64_t threads; /* that are worth using */
    int64_t size;
} ulna_workspaces;

enum {
    ULNA_NOTE_SIZE = ULNA_ALIGNMENT,
    ULNA_NO_WORK = -2, /* not even the work before the first */
};

/* Once any threads are woken, each of the session's may take a task. */
static inline int64_t ulna_workspace_count(const ulna_workspaces *spaces,
                                           const ulna_step_call *call) {
    return spaces->threads > 1 ? (int64_t)call->thread_count : 1;
}

static inline int64_t ulna_workspaces_size(const ulna_workspaces *spaces,
                                           const ulna_step_call *call) {
    return spaces->size * ulna_workspace_count(spaces, call);
}

static inline char *ulna_workspace(const ulna_workspaces *spaces, char *scratch, size_t thread) {
    return scratch + (int64_t)thread * spaces->size;
}

/* Notes the present work, and gives the one before. */
static inline int64_t ulna_note_work(char *workspace, int64_t work) {
    int64_t *note = (int64_t *)workspace, before = *note;
    *note = work;
    return before;
}

static inline void ulna_run_in_workspaces(const ulna_workspaces *spaces, const ulna_step_call *call,
                                          char *scratch, int64_t count, ulna_task_fn *task,
                                          void *context) {
    for (int64_t thread = 0; thread < ulna_workspace_count(spaces, call); thread++)
        *(int64_t *)ulna_workspace(spaces, scratch, (size_t)thread) = ULNA_NO_WORK;
    ulna_cpu_run_tasks(call, spaces->threads, count, task, context);
}

/* The length of equal parts of `total` that are at most `longest`, and if possible as many as
 * `multiple` divides. */
static inline int64_t ulna_even_length(int64_t total, int64_t longest, int64_t multiple) {
    int64_t parts = ulna_round_up(ulna_divide_up(total, ulna_max(longest, 1)), multiple);
    return ulna_divide_up(total, parts);
}

static inline ulna_status ulna_refuse_huge_window(const ulna_step_call *call) {
    return ulna_fail(call->error, ULNA_ERROR_LIMIT, "its window is too large to hold in memory");
}

#endif
