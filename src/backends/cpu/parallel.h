/* Running a step's work on as many threads as it is worth. Costs are rough counts of the cycles
 * that one core would take. */
#ifndef ULNA_CPU_PARALLEL_H
#define ULNA_CPU_PARALLEL_H

#include <ulna/backend.h>

#include "base/numbers.h"

/* What the simplest loops cost, with operands in a core's own cache. */
#define ULNA_COPYING_CYCLES 0.06 /* for each byte */
#define ULNA_REDUCING_CYCLES                                                                       \
    0.2 /* for each element that goes into a sum or a maximum of floats                            \
         */
#define ULNA_SHUFFLING_CYCLES                                                                      \
    0.5 /* for each element that is transposed or looked up in a table                             \
         */

/* The number of equal shares to divide some work into. That is one for each thread that it is
 * worth, but more if some threads run on little cores, so that the big ones can take several. */
int64_t ulna_cpu_shares_for(const ulna_step_call *call, double cycles);

/* The threads that work on so many shares. Each task's `thread` is below this. */
static inline int64_t ulna_cpu_threads_on(const ulna_step_call *call, int64_t shares) {
    return ulna_min(shares, (int64_t)call->thread_count);
}

/* Runs a GEMM's `task` for each index below `count`, with subnormals flushed to zero. Once the run
 * is interrupted the rest are skipped, so what tasks write must not steer the caller. */
void ulna_cpu_run_tasks(const ulna_step_call *call, int64_t shares, int64_t count,
                        ulna_task_fn *task, void *context);

/* What follows is for work that costs the same however it is cut; split.h is for the rest. Ranges
 * and blocks are skipped as tasks are, but keep the caller's floating-point mode. */

/* While reshaping: asks for `size` bytes of scratch memory for each thread that so many cycles are
 * worth. The functions below, given no more cycles, pass each thread its own. A step
 * that runs several loops asks for each. */
void ulna_cpu_ask_scratch(ulna_step_call *call, double cycles, int64_t size);

typedef struct ulna_cpu_thread {
    size_t index;
    void *scratch; /* its own, if the step has used ulna_cpu_ask_scratch() */
} ulna_cpu_thread;

typedef void ulna_range_fn(void *context, int64_t first, int64_t end, ulna_cpu_thread thread);
/* Covers [0, count) with ranges. `cycles` is for all of them. */
void ulna_cpu_run_ranges(const ulna_step_call *call, int64_t count, double cycles,
                         ulna_range_fn *range, void *context);

typedef struct ulna_block {
    int64_t first_row, end_row, first_column, end_column;
} ulna_block;

typedef void ulna_block_fn(void *context, const ulna_block *block, ulna_cpu_thread thread);
/* Covers a grid with blocks. They are whole rows, unless there are too few of those for the
 * threads. Rows are then cut at multiples of `grain` columns. */
void ulna_cpu_run_blocks(const ulna_step_call *call, int64_t rows, int64_t columns, int64_t grain,
                         double cycles, ulna_block_fn *block, void *context);

#endif
