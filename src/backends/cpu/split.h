/* Choosing how to cut a grid of work, such as a GEMM's output, into tasks.
 *
 * A block is some rows of some columns of one sheet. Each cut repeats work: blocks side by side
 * fetch and pack the same input, and blocks one above the other fetch the same weights. A step
 * states these costs, and gets the split with which its busiest thread is expected to finish
 * soonest.
 *
 * In a regular split each task is one block. They are numbered down the rows first, so that a
 * thread's contiguous share of them keeps to the same weights. Where the columns do not divide
 * among the threads, a staggered split may be better: it walks down one grain of columns after
 * another, and gives each thread one task, which is an equal stretch of that walk.
 *
 *     regular   0 2 4     staggered   0 1 2     (4 threads on 3 grains of columns)
 *               0 2 4                 0 1 3
 *               1 3 5                 0 2 3
 *               1 3 5                 1 2 3
 */
#ifndef ULNA_CPU_SPLIT_H
#define ULNA_CPU_SPLIT_H

#include "backends/cpu/parallel.h"

enum {
    /* A lone row goes to a GEMV kernel, which is slower and rounds differently. */
    ULNA_LEAST_GEMM_ROWS = 2
};

typedef struct ulna_grid_work {
    int64_t sheets; /* separate grids, such as images, groups or heads */
    int64_t rows, columns;

    int64_t usual_rows;   /* in a task on one thread, as the caches like it; no task gets more */
    int64_t least_rows;   /* optional: cutting further leaves no task with fewer */
    int64_t row_grain;    /* optional: the kernel is quickest on a multiple of so many rows */
    int64_t column_grain; /* columns are cut only at multiples of this */
    int64_t lanes;        /* optional: the kernel computes whole vectors of so many columns */

    /* In cycles. */
    double cell;   /* for each row of each column */
    double row;    /* for each row of a task, however few its columns: its input */
    double column; /* for each column of a task, however few its rows: starting the kernel */
    double task;   /* for each task, whatever its size */
    /* For each column that a thread meets: fetching its weights into the core's cache... */
    double weights;
    int64_t cached_columns; /* ...which every task does again if it has more columns than this */
    /* For each column that a thread begins below its top: computing the halo, which is the rows
     * above that its windows reach. */
    double halo;
} ulna_grid_work;

typedef struct ulna_split {
    int64_t sheets, rows, columns, column_grain, least_rows; /* as in the work */
    int64_t shares;                                          /* no more than there are tasks */
    int64_t part_rows;                                       /* the most that a block has */
    /* If it is regular, all parts of the rows but the last have `part_rows`. Those of the columns
     * are as near to equal as whole grains allow. */
    int64_t row_parts, column_parts;
    bool is_staggered;
    int64_t weighted_columns; /* if so: the columns, with a narrow last grain counted by its time */
} ulna_split;

/* `shares` is from ulna_cpu_shares_for(). */
ulna_split ulna_choose_split(const ulna_grid_work *work, int64_t shares);
/* For a step that finds its blocks from `part_rows` and the numbers of parts by itself. */
ulna_split ulna_choose_regular_split(const ulna_grid_work *work, int64_t shares);

static inline int64_t ulna_task_count(const ulna_split *split) {
    return split->is_staggered ? split->shares
                               : split->sheets * split->row_parts * split->column_parts;
}

typedef void ulna_sheet_block_fn(void *context, int64_t sheet, const ulna_block *block);
/* Calls `visit` for each block of a task. */
void ulna_visit_blocks(const ulna_split *split, int64_t task, ulna_sheet_block_fn *visit,
                       void *context);

/* The length of the fewest equal parts of `total` that are at most `longest`. */
static inline int64_t ulna_even_length(int64_t total, int64_t longest) {
    return ulna_divide_up(total, ulna_divide_up(total, ulna_max(longest, 1)));
}

#endif
