/* Each thread's share of a step's scratch memory. */
#ifndef ULNA_CPU_GEMM_WORKSPACE_H
#define ULNA_CPU_GEMM_WORKSPACE_H

#include "backends/cpu/split.h"
#include "backends/cpu/step.h"

/* Hands out the offset of the next `size` bytes, aligned. */
static inline int64_t ulna_reserve_part(int64_t *used, int64_t size) {
    int64_t offset = *used;
    *used += ulna_round_up(size, ULNA_ALIGNMENT);
    return offset;
}

/* Each thread that a step uses has a workspace. It may start with a note of the work whose results
 * it holds, so that the thread's next task need not pack the same input again. Its other parts are
 * then reserved from ULNA_NOTE_SIZE on. */
typedef struct ulna_workspaces {
    int64_t shares; /* from ulna_cpu_shares_for() */
    int64_t size;   /* of each */
} ulna_workspaces;

enum {
    ULNA_NOTE_SIZE = ULNA_ALIGNMENT,
    ULNA_NO_WORK = -2, /* -1 would pass for the task before task 0 */
};

static inline int64_t ulna_workspaces_size(const ulna_workspaces *spaces,
                                           const ulna_step_call *call) {
    return spaces->size * ulna_cpu_threads_on(call, spaces->shares);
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
    for (int64_t thread = 0; thread < ulna_cpu_threads_on(call, spaces->shares); thread++)
        *(int64_t *)ulna_workspace(spaces, scratch, (size_t)thread) = ULNA_NO_WORK;
    ulna_cpu_run_tasks(call, spaces->shares, count, task, context);
}

/* One block of a split, as a thread meets it. */
typedef struct ulna_block_task {
    int64_t sheet;
    ulna_block block;
    char *workspace;
    size_t thread;
    bool is_first;      /* in this workspace, during this run */
    bool has_same_rows; /* as the thread's block before, whose packed input is thus still there */
    bool continues;     /* that block downwards */
} ulna_block_task;

typedef void ulna_block_task_fn(void *context, const ulna_block_task *task);
/* Runs all blocks of a split. The workspaces must have room for a note. */
void ulna_run_split(const ulna_split *split, const ulna_workspaces *spaces,
                    const ulna_step_call *call, char *scratch, ulna_block_task_fn *run,
                    void *context);

static inline ulna_status ulna_refuse_huge_window(const ulna_step_call *call) {
    return ulna_fail(call->error, ULNA_ERROR_LIMIT, "its window is too large to hold in memory");
}

#endif
