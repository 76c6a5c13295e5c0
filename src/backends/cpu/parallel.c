#include "backends/cpu/parallel.h"

#include <math.h>

#include "base/float_mode.h"
#include "base/threads/workers.h"

enum {
    /* To start a loop on threads that are spinning and to see it end: about 1.5 microseconds. */
    HANDOVER_CYCLES = 5000,
    /* The caller also writes a cache line for each thread, and reads it back. */
    CYCLES_PER_OFFER = 500,
    /* A thread that has no core of its own costs context switches, which take some microseconds
     * each. A session may be given such threads, but only long steps use them. */
    CYCLES_PER_SURPLUS_THREAD = 100000,
    /* A big core is about so many times as fast as a little one. */
    SHARES_PER_UNEVEN_THREAD = 3,

    /* With several ranges each, threads that are early can relieve those that are late... */
    RANGES_PER_SHARE = 4,
    /* ...if a range is worth moving to another core. */
    SHORTEST_STOLEN_CYCLES = 12000,
    /* A run can be interrupted only between ranges, so none should take more than milliseconds. */
    LONGEST_RANGE_CYCLES = 10000000,
    MOST_RANGES = 1 << 20, /* however wild the estimate */
};

/* Short work takes about so much longer on other cores, since its operands have to follow it. */
#define MOVED_WORK_FACTOR 1.5

/* On n cores the work takes moved / n + HANDOVER_CYCLES + n * CYCLES_PER_OFFER, which is least
 * where n is the square root below. */
static int64_t cores_for(double cycles, int64_t most) {
    const double moved = MOVED_WORK_FACTOR * cycles;
    const double cores = fmin(floor(sqrt(moved / CYCLES_PER_OFFER)), (double)most);
    const bool gains =
        cores > 1 && moved / cores + HANDOVER_CYCLES + cores * CYCLES_PER_OFFER <= cycles;
    return gains ? (int64_t)cores : 1;
}

int64_t ulna_cpu_shares_for(const ulna_step_call *call, double cycles) {
    const int64_t threads = (int64_t)call->thread_count;
    if (threads == 1 || cycles <= HANDOVER_CYCLES)
        return 1;
    const int64_t cores = cores_for(cycles, (int64_t)ulna_workers_core_count(call->workers));
    const int64_t worth =
        ulna_max(cores, (int64_t)fmin(cycles / CYCLES_PER_SURPLUS_THREAD, (double)threads));
    if (worth < threads || !ulna_workers_are_uneven(call->workers))
        return worth;
    return (int64_t)fmax(
        fmin(cycles / SHORTEST_STOLEN_CYCLES, (double)(threads * SHARES_PER_UNEVEN_THREAD)),
        (double)threads);
}

typedef struct tasks {
    ulna_task_fn *task;
    void *context;
    const ulna_interruption *interruption;
} tasks;

static void run_unless_interrupted(void *context, size_t index, size_t thread) {
    const tasks *t = context;
    if (!ulna_is_interrupted(t->interruption))
        t->task(t->context, index, thread);
}

static void share_tasks(const ulna_step_call *call, int64_t shares, int64_t count,
                        ulna_task_fn *task, void *context) {
    if (shares > 1) {
        tasks t = {task, context, call->interruption};
        call->host->parallel_for_on(call->workers, (size_t)shares, (size_t)count,
                                    run_unless_interrupted, &t);
        return;
    }
    for (int64_t index = 0; index < count && !ulna_is_interrupted(call->interruption); index++)
        task(context, (size_t)index, 0);
}

void ulna_cpu_run_tasks(const ulna_step_call *call, int64_t shares, int64_t count,
                        ulna_task_fn *task, void *context) {
    ulna_float_mode usual = ulna_float_mode_flush();
    share_tasks(call, shares, count, task, context);
    ulna_float_mode_restore(usual);
}

void ulna_cpu_ask_scratch(ulna_step_call *call, double cycles, int64_t size) {
    const int64_t threads = ulna_cpu_threads_on(call, ulna_cpu_shares_for(call, cycles));
    call->scratch_size = (size_t)ulna_max((int64_t)call->scratch_size,
                                          threads * ulna_round_up(size, ULNA_ALIGNMENT));
}

typedef struct ranges {
    ulna_range_fn *range;
    void *context;
    int64_t count, parts;
    char *scratch;
    size_t scratch_stride; /* from thread to thread */
} ranges;

static void run_range(void *context, size_t index, size_t thread) {
    const ranges *r = context;
    const int64_t part = (int64_t)index;
    const ulna_cpu_thread own = {thread,
                                 r->scratch ? r->scratch + thread * r->scratch_stride : NULL};
    r->range(r->context, r->count * part / r->parts, r->count * (part + 1) / r->parts, own);
}

void ulna_cpu_run_ranges(const ulna_step_call *call, int64_t count, double cycles,
                         ulna_range_fn *range, void *context) {
    const int64_t shares = ulna_cpu_shares_for(call, cycles);
    if (shares == 1 && cycles < LONGEST_RANGE_CYCLES) {
        range(context, 0, count, (ulna_cpu_thread){0, call->scratch});
        return;
    }
    const bool is_long = cycles > (double)(shares * RANGES_PER_SHARE * SHORTEST_STOLEN_CYCLES);
    const int64_t parts = ulna_max(shares * (is_long ? RANGES_PER_SHARE : 1),
                                   (int64_t)fmin(cycles / LONGEST_RANGE_CYCLES, MOST_RANGES));
    const size_t stride =
        call->scratch_size / (size_t)ulna_max(ulna_cpu_threads_on(call, shares), 1);
    ranges r = {range,         context,
                count,         ulna_min(count, parts),
                call->scratch, stride - stride % ULNA_ALIGNMENT};
    share_tasks(call, shares, r.parts, run_range, &r);
}

/* The grid is cut into strips of columns, whose rows are numbered one strip after another. */
typedef struct strips {
    ulna_block_fn *block;
    void *context;
    int64_t rows, columns, width;
} strips;

static void run_strips(void *context, int64_t first, int64_t end, ulna_cpu_thread thread) {
    const strips *s = context;
    while (first < end) {
        const int64_t row = first % s->rows, column = first / s->rows * s->width;
        const int64_t rows = ulna_min(s->rows - row, end - first);
        s->block(s->context,
                 &(ulna_block){row, row + rows, column, ulna_min(column + s->width, s->columns)},
                 thread);
        first += rows;
    }
}

void ulna_cpu_run_blocks(const ulna_step_call *call, int64_t rows, int64_t columns, int64_t grain,
                         double cycles, ulna_block_fn *block, void *context) {
    const int64_t shares = ulna_cpu_shares_for(call, cycles), wanted = shares * RANGES_PER_SHARE;
    if (shares == 1 && cycles < LONGEST_RANGE_CYCLES) {
        block(context, &(ulna_block){0, rows, 0, columns}, (ulna_cpu_thread){0, call->scratch});
        return;
    }
    strips s = {block, context, rows, columns, columns};
    int64_t count = rows;
    if (shares > 1 && rows < wanted && columns > grain) {
        s.width = ulna_round_up(ulna_divide_up(columns, wanted), grain);
        count *= ulna_divide_up(columns, s.width);
    }
    ulna_cpu_run_ranges(call, count, cycles, run_strips, &s);
}
