#include "backends/cpu/gemm/workspace.h"

typedef struct note {
    int64_t sheet; /* ULNA_NO_WORK at first */
    ulna_block block;
} note;

_Static_assert(sizeof(note) <= ULNA_NOTE_SIZE, "a note has room");

typedef struct split_run {
    const ulna_split *split;
    const ulna_workspaces *spaces;
    char *scratch;
    ulna_block_task_fn *run;
    void *context;
    const ulna_interruption *interruption;
    size_t thread;
} split_run;

static void run_block(void *context, int64_t sheet, const ulna_block *block) {
    const split_run *r = context;
    if (r->split->is_staggered && ulna_is_interrupted(r->interruption))
        return;
    char *workspace = ulna_workspace(r->spaces, r->scratch, r->thread);
    note *last = (note *)workspace;
    const ulna_block *before = &last->block;
    const bool is_same_sheet = last->sheet == sheet;
    const ulna_block_task task = {
        .sheet = sheet,
        .block = *block,
        .workspace = workspace,
        .thread = r->thread,
        .is_first = last->sheet == ULNA_NO_WORK,
        .has_same_rows = is_same_sheet && before->first_row == block->first_row &&
                         before->end_row == block->end_row,
        .continues = is_same_sheet && before->end_row == block->first_row &&
                     before->first_column == block->first_column &&
                     before->end_column == block->end_column,
    };
    *last = (note){sheet, *block};
    r->run(r->context, &task);
}

static void run_task(void *context, size_t task, size_t thread) {
    split_run own = *(const split_run *)context;
    own.thread = thread;
    ulna_visit_blocks(own.split, (int64_t)task, run_block, &own);
}

/* The layers of small models are single blocks, and so short that finding those would show. */
static void run_whole(void *context, size_t index, size_t thread) {
    (void)index, (void)thread;
    const split_run *r = context;
    const ulna_block_task task = {.block = {0, r->split->rows, 0, r->split->columns},
                                  .workspace = r->scratch,
                                  .is_first = true};
    r->run(r->context, &task);
}

void ulna_run_split(const ulna_split *split, const ulna_workspaces *spaces,
                    const ulna_step_call *call, char *scratch, ulna_block_task_fn *run,
                    void *context) {
    split_run r = {split, spaces, scratch, run, context, call->interruption, 0};
    const int64_t count = ulna_task_count(split);
    if (count == 1)
        ulna_cpu_run_tasks(call, 1, 1, run_whole, &r);
    else
        ulna_run_in_workspaces(spaces, call, scratch, count, run_task, &r);
}
