#include "backends/cpu/step.h"

#include <math.h>
#include <string.h>

#include "base/float_mode.h"
#include "base/threads/workers.h"

enum {
    /* Handing a job to another core, with its data, costs about half of this. */
    CYCLES_PER_THREAD = 12000,
    RANGES_PER_THREAD = 4,
    /* A run can be interrupted between ranges. */
    LONGEST_RANGE_CYCLES = 10000000,
    MOST_RANGES = 1 << 20,
    /* A big core is about so many times as fast as a little one. */
    UNEVEN_SHARES = 3,
};

bool ulna_cpu_is_uncovered(const ulna_cpu_compiler *compiler, const ulna_node *node) {
    return node && compiler->cpu->host->is_open(compiler->host_compiler, node) &&
           !(compiler->is_deferred && compiler->is_deferred[node->id]);
}

const ulna_node *ulna_cpu_sole_reader(const ulna_cpu_compiler *compiler,
                                      const ulna_tensor *tensor) {
    if (tensor->output_count > 0 || !tensor->first_use)
        return NULL;
    const ulna_node *reader = tensor->first_use->node;
    for (const ulna_use *use = tensor->first_use; use; use = use->next)
        if (use->node != reader)
            return NULL;
    return ulna_cpu_is_uncovered(compiler, reader) ? reader : NULL;
}

void *ulna_cpu_allocate(const ulna_cpu_compiler *compiler, size_t size) {
    return compiler->cpu->host->allocate(compiler->host_compiler, size);
}

ulna_status ulna_cpu_add_step(ulna_cpu_compiler *compiler, const ulna_step_desc *step) {
    ulna_step_desc sized = *step;
    sized.size = sizeof sized;
    return compiler->cpu->host->add_step(compiler->host_compiler, &sized, compiler->error);
}

ulna_status ulna_cpu_add_node_step(ulna_cpu_compiler *compiler, const ulna_node *node,
                                   ulna_step_desc step, const void *compiled, size_t size) {
    void *copy = ulna_cpu_allocate(compiler, size);
    if (!copy)
        return ulna_out_of_memory(compiler->error);
    step.compiled = memcpy(copy, compiled, size);
    step.nodes = &node;
    step.node_count = 1;
    step.inputs = (const ulna_tensor *const *)node->inputs;
    step.input_count = node->input_count;
    step.outputs = (const ulna_tensor *const *)node->outputs;
    step.output_count = node->output_count;
    return ulna_cpu_add_step(compiler, &step);
}

void ulna_cpu_ask_scratch(ulna_step_call *call, int64_t size) {
    call->scratch_size = call->thread_count * (size_t)ulna_round_up(size, ULNA_ALIGNMENT);
}

int64_t ulna_cpu_threads_for(const ulna_step_call *call, double cycles) {
    double worth = cycles / CYCLES_PER_THREAD;
    int64_t most =
        (int64_t)call->thread_count * (ulna_workers_are_uneven(call->workers) ? UNEVEN_SHARES : 1);
    return worth < (double)most ? ulna_max((int64_t)worth, 1) : most;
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

static void share_tasks(const ulna_step_call *call, int64_t threads, int64_t count,
                        ulna_task_fn *task, void *context) {
    if (threads > 1) {
        tasks t = {task, context, call->interruption};
        call->host->parallel_for_on(call->workers, (size_t)threads, (size_t)count,
                                    run_unless_interrupted, &t);
        return;
    }
    for (int64_t index = 0; index < count && !ulna_is_interrupted(call->interruption); index++)
        task(context, (size_t)index, 0);
}

void ulna_cpu_run_tasks(const ulna_step_call *call, int64_t threads, int64_t count,
                        ulna_task_fn *task, void *context) {
    ulna_float_mode usual = ulna_float_mode_flush();
    share_tasks(call, threads, count, task, context);
    ulna_float_mode_restore(usual);
}

typedef struct ranges {
    ulna_range_fn *range;
    void *context;
    int64_t count, parts;
} ranges;

static void run_range(void *context, size_t index, size_t thread) {
    const ranges *r = context;
    int64_t part = (int64_t)index;
    r->range(r->context, r->count * part / r->parts, r->count * (part + 1) / r->parts, thread);
}

void ulna_cpu_run_ranges(const ulna_step_call *call, int64_t count, double cycles_each,
                         ulna_range_fn *range, void *context) {
    double cycles = (double)count * cycles_each;
    int64_t threads = ulna_cpu_threads_for(call, cycles);
    if (threads == 1 && cycles < LONGEST_RANGE_CYCLES) {
        range(context, 0, count, 0);
        return;
    }
    bool is_long = cycles > (double)(threads * RANGES_PER_THREAD * CYCLES_PER_THREAD);
    int64_t parts = ulna_max(threads * (is_long ? RANGES_PER_THREAD : 1),
                             (int64_t)fmin(cycles / LONGEST_RANGE_CYCLES, MOST_RANGES));
    ranges r = {range, context, count, ulna_min(count, parts)};
    share_tasks(call, threads, r.parts, run_range, &r);
}
