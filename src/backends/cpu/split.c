#include "backends/cpu/split.h"

#include <math.h>

enum {
    TASK_CYCLES = 300, /* to take a task and to find its operands */
    /* More tasks than this for each thread would even out little. */
    MOST_TASKS_PER_SHARE = 4,
};

/* Cores differ in speed and start at different times. Stealing evens that out, but for about this
 * part of a task. */
#define UNEVEN_END 0.1
/* A finer split must promise at least this, as the costs are rough. */
#define WORTHWHILE_RATIO 0.99

/* A core fetches weights while it computes, but waits for the first ones. About this part of the
 * shorter activity is not hidden behind the longer. */
#define UNHIDDEN_PART 0.33

static double overlapped(double computing, double fetching) {
    return fmax(computing, fetching) + UNHIDDEN_PART * fmin(computing, fetching);
}

/* Choosing a regular split */

static double task_cycles(const ulna_grid_work *work, double rows, double columns) {
    const bool is_cached = columns <= (double)work->cached_columns;
    return TASK_CYCLES + work->task +
           columns * (rows * work->cell + work->column + (is_cached ? 0 : work->weights));
}

/* What the busiest thread is expected to take: the largest task, and then some others. */
static double elapsed_cycles(const ulna_grid_work *work, const ulna_split *split) {
    const int64_t stacked = work->sheets * split->row_parts; /* tasks that have the same columns */
    const int64_t tasks = ulna_divide_up(stacked * split->column_parts, split->shares);
    const int64_t grains = ulna_divide_up(work->columns, work->column_grain);
    const int64_t widest =
        ulna_min(ulna_divide_up(grains, split->column_parts) * work->column_grain, work->columns);
    const double mean_rows = (double)work->rows / (double)split->row_parts;
    const double mean_columns = (double)work->columns / (double)split->column_parts;
    /* An incomplete tile wastes about half of what a row takes. */
    const double waste = work->row_grain > 0 && split->part_rows % work->row_grain != 0 ? 0.5 : 0;

    const double largest = task_cycles(work, (double)split->part_rows + waste, (double)widest);
    /* Its other tasks have the same columns, but thieves take some of those that are wide. */
    const double other = task_cycles(work, mean_rows + waste, (mean_columns + (double)widest) / 2);
    double cycles = (1 + UNEVEN_END) * largest + (double)(tasks - 1) * other;
    /* A thread keeps its packed input for as long as its tasks have the same rows. */
    cycles += work->row *
              ((double)split->part_rows + (stacked > 1 ? (double)(tasks - 1) * mean_rows : 0));
    if (widest <= work->cached_columns) {
        const bool straddles =
            split->column_parts > 1 && tasks % stacked != 0 && stacked % tasks != 0;
        const int64_t parts_met = ulna_max(ulna_divide_up(tasks, stacked), 1 + straddles);
        cycles = overlapped(cycles, work->weights *
                                        ((double)widest + (double)(parts_met - 1) * mean_columns));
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
    ulna_split split = s->best;
    split.part_rows = part_rows;
    split.row_parts = ulna_divide_up(work->rows, part_rows);
    split.column_parts = 0;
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

static search search_regular(const ulna_grid_work *work, int64_t shares) {
    const ulna_split usual = {
        .sheets = work->sheets,
        .rows = work->rows,
        .columns = work->columns,
        .column_grain = work->column_grain,
        .least_rows = work->least_rows,
        .shares = shares,
        .part_rows = work->usual_rows,
        .row_parts = ulna_divide_up(work->rows, work->usual_rows),
        .column_parts = 1,
    };
    if (shares == 1 || work->sheets == 0 || work->rows == 0 || work->columns == 0)
        return (search){work, usual, 0};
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
    s.best.shares = ulna_min(shares, ulna_task_count(&s.best));
    return s;
}

ulna_split ulna_choose_regular_split(const ulna_grid_work *work, int64_t shares) {
    return search_regular(work, shares).best;
}

/* Choosing a staggered split */

/* A kernel is less efficient on a narrow last grain, and saves only about three quarters of the
 * vectors which that lacks. */
static int64_t weighted_columns(const ulna_grid_work *work) {
    const int64_t computed = ulna_round_up(work->columns, ulna_max(work->lanes, 1));
    return computed + (ulna_round_up(computed, work->column_grain) - computed) / 4;
}

/* A stretch is the bottom of one grain, perhaps some whole grains, and the top of another. */
static double staggered_cycles(const ulna_grid_work *work, int64_t shares) {
    const double grain = (double)work->column_grain, rows = (double)work->rows;
    const double grains = (double)weighted_columns(work) / grain / (double)shares;
    const double columns_met = (ceil(grains) + 1) * grain, rows_met = fmin(grains, 2) * rows;
    const double blocks = (grains < 2 ? 2 : 3) + floor(rows_met / (double)work->usual_rows) *
                                                     (work->usual_rows < work->rows);
    /* It ends at a whole row, and so is half of one too long on average. */
    const double computing = (1 + UNEVEN_END) * (grains * rows + 0.5) * grain * work->cell +
                             blocks * (TASK_CYCLES + work->task) + columns_met * work->column +
                             rows_met * work->row;
    return overlapped(computing, columns_met * work->weights) + grain * work->halo;
}

/* Every stretch and every block must come to `least_rows`, and a block must not fetch its weights
 * anew. */
static bool can_stagger(const ulna_grid_work *work, int64_t shares) {
    const int64_t grains = ulna_divide_up(work->columns, work->column_grain);
    const int64_t least = 2 * ulna_max(work->least_rows, 1);
    return shares > 1 && work->sheets == 1 && grains > 1 && work->usual_rows >= least &&
           work->rows * (grains - 1) >= least * shares &&
           (work->usual_rows == work->rows ||
            ulna_divide_up(grains, shares) * work->column_grain <= work->cached_columns);
}

ulna_split ulna_choose_split(const ulna_grid_work *work, int64_t shares) {
    search s = search_regular(work, shares);
    if (can_stagger(work, shares) && staggered_cycles(work, shares) < s.best_cycles) {
        s.best.is_staggered = true;
        s.best.weighted_columns = weighted_columns(work);
        s.best.shares = shares;
        s.best.part_rows = work->usual_rows;
    }
    return s.best;
}

/* Finding the blocks */

static void visit_regular(const ulna_split *split, int64_t task, ulna_sheet_block_fn *visit,
                          void *context) {
    const int64_t stacked = split->sheets * split->row_parts;
    ulna_block block = {0, split->rows, 0, split->columns};
    if (split->column_parts > 1) {
        const int64_t part = task / stacked, grain = split->column_grain;
        const int64_t grains = ulna_divide_up(split->columns, grain);
        block.first_column = grains * part / split->column_parts * grain;
        block.end_column =
            ulna_min(grains * (part + 1) / split->column_parts * grain, split->columns);
        task %= stacked;
    }
    if (split->row_parts > 1) {
        block.first_row = task % split->row_parts * split->part_rows;
        block.end_row = ulna_min(block.first_row + split->part_rows, split->rows);
        task /= split->row_parts;
    }
    visit(context, task, &block);
}

typedef struct place {
    int64_t row, column;
} place;

static place start_of_stretch(const ulna_split *split, int64_t task) {
    const int64_t grain = split->column_grain, all = split->weighted_columns;
    const double reached = (double)all * (double)task / (double)split->shares;
    const int64_t column = (int64_t)reached / grain * grain;
    const double part = (reached - (double)column) / (double)ulna_clamp(all - column, 1, grain);
    const int64_t row = llround(part * (double)split->rows);
    if (task == split->shares || split->rows - row < ulna_max(split->least_rows, 1))
        return (place){0, ulna_min(column + grain, split->columns)};
    return (place){row < split->least_rows ? 0 : row, column};
}

static void visit_in_parts(const ulna_split *split, ulna_block whole, ulna_sheet_block_fn *visit,
                           void *context) {
    const int64_t rows = whole.end_row - whole.first_row,
                  parts = ulna_divide_up(rows, split->part_rows);
    for (int64_t i = 0; i < parts; i++)
        visit(context, 0,
              &(ulna_block){whole.first_row + rows * i / parts,
                            whole.first_row + rows * (i + 1) / parts, whole.first_column,
                            whole.end_column});
}

static void visit_staggered(const ulna_split *split, int64_t task, ulna_sheet_block_fn *visit,
                            void *context) {
    const place end = start_of_stretch(split, task + 1);
    for (place at = start_of_stretch(split, task);
         at.column < end.column || (at.column == end.column && at.row < end.row);) {
        const bool are_whole = at.row == 0 && at.column < end.column;
        const ulna_block block = {
            at.row, at.column < end.column ? split->rows : end.row, at.column,
            are_whole ? end.column : ulna_min(at.column + split->column_grain, split->columns)};
        visit_in_parts(split, block, visit, context);
        at = (place){0, block.end_column};
    }
}

void ulna_visit_blocks(const ulna_split *split, int64_t task, ulna_sheet_block_fn *visit,
                       void *context) {
    (split->is_staggered ? visit_staggered : visit_regular)(split, task, visit, context);
}
