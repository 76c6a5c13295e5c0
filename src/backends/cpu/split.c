#include "backends/cpu/split.h"

enum {
    TASK_CYCLES = 300, /* to take a task and to find its operands */
    /* More tasks than this for each thread would even out little. */
    MOST_TASKS_PER_SHARE = 4,
};

/* Cores differ in speed and start at different times. Stealing evens that out, but for about this
 * part of a task. */
#define UNEVEN_END 0.0625
/* A finer split must promise at least this, as the costs are rough. */
#define WORTHWHILE_RATIO 0.99

static double task_cycles(const ulna_grid_work *work, double rows, double columns) {
    const bool is_cached = columns <= (double)work->cached_columns;
    return TASK_CYCLES + work->task +
           columns * (rows * work->cell + work->column + (is_cached ? 0 : work->weights));
}

/* What the busiest thread is expected to take: the largest task, and average ones for the rest. */
static double elapsed_cycles(const ulna_grid_work *work, const ulna_split *split) {
    const int64_t stacked = work->sheets * split->row_parts; /* tasks that have the same columns */
    const int64_t tasks = ulna_divide_up(stacked * split->column_parts, split->shares);
    const int64_t grains = ulna_divide_up(work->columns, work->column_grain);
    const int64_t widest =
        ulna_min(ulna_divide_up(grains, split->column_parts) * work->column_grain, work->columns);
    const double mean_rows = (double)work->rows / (double)split->row_parts;
    const double mean_columns = (double)work->columns / (double)split->column_parts;
    /* An incomplete tile wastes about as much as one more row would take. */
    const double waste = work->row_grain > 0 && split->part_rows % work->row_grain != 0 ? 0.5 : 0;

    const double largest = task_cycles(work, (double)split->part_rows + waste, (double)widest);
    double cycles = (1 + UNEVEN_END) * largest +
                    (double)(tasks - 1) * task_cycles(work, mean_rows + waste, mean_columns);
    /* A thread keeps its packed input for as long as its tasks have the same rows. */
    cycles += work->row *
              ((double)split->part_rows + (stacked > 1 ? (double)(tasks - 1) * mean_rows : 0));
    if (widest <= work->cached_columns) {
        const bool straddles =
            split->column_parts > 1 && tasks % stacked != 0 && stacked % tasks != 0;
        const int64_t parts_met = ulna_max(ulna_divide_up(tasks, stacked), 1 + straddles);
        cycles += work->weights * ((double)widest + (double)(parts_met - 1) * mean_columns);
    }
    return cycles + (tasks % split->row_parts != 0 ? work->halo * (double)widest : 0);
}

typedef struct search {
    const ulna_grid_work *work;
    ulna_split best;
    double best_cycles;
} search;

/* Tries the cuts of the columns that give each thread one task, two tasks and so on, and the
 * finest. */
static void try_part_rows(search *s, int64_t part_rows) {
    const ulna_grid_work *work = s->work;
    const int64_t grains = ulna_divide_up(work->columns, work->column_grain);
    ulna_split split = {part_rows, ulna_divide_up(work->rows, part_rows), 0, s->best.shares};
    const int64_t last_rows = work->rows - (split.row_parts - 1) * part_rows;
    if (part_rows > work->usual_rows ||
        (part_rows < work->usual_rows && last_rows < work->least_rows))
        return;
    for (int64_t each = 0; split.column_parts < grains; each++) {
        const int64_t parts =
            each > MOST_TASKS_PER_SHARE
                ? grains
                : ulna_clamp(each * split.shares / (work->sheets * split.row_parts), 1, grains);
        if (parts == split.column_parts)
            continue;
        split.column_parts = parts;
        const double cycles = elapsed_cycles(work, &split);
        if (cycles < WORTHWHILE_RATIO * s->best_cycles) {
            s->best = split;
            s->best_cycles = cycles;
        }
    }
}

ulna_split ulna_choose_split(const ulna_grid_work *work, int64_t shares) {
    const ulna_split usual = {work->usual_rows, ulna_divide_up(work->rows, work->usual_rows), 1,
                              shares};
    if (shares == 1 || work->sheets == 0 || work->rows == 0 || work->columns == 0)
        return usual;
    search s = {work, usual, elapsed_cycles(work, &usual)};
    try_part_rows(&s, work->usual_rows);
    const int64_t most_parts =
        ulna_min(usual.row_parts + MOST_TASKS_PER_SHARE * shares / work->sheets + 1, work->rows);
    for (int64_t parts = usual.row_parts, tried = work->usual_rows; parts <= most_parts; parts++) {
        const int64_t even = ulna_divide_up(work->rows, parts);
        const int64_t whole = ulna_round_up(even, ulna_max(work->row_grain, 1));
        if (whole < tried)
            try_part_rows(&s, tried = whole);
        if (even < tried)
            try_part_rows(&s, tried = even);
    }
    s.best.shares = ulna_min(shares, work->sheets * s.best.row_parts * s.best.column_parts);
    return s.best;
}
