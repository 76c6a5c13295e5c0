/* NONZERO. x is cut into parts, which are counted first so that each knows where to write. */
#include "ops/index/nonzero.h"

#include "backends/cpu/steps/index/elements.h"
#include "backends/cpu/steps/steps.h"

enum {
    CYCLES_PER_ELEMENT = 2,
    MOST_PARTS = 64, /* more threads than this would only wait for memory */
};

typedef struct job {
    const ulna_value *x, *y;
    int64_t count, part_size;
    int64_t found_before[MOST_PARTS + 1];
} job;

static void count_parts(void *context, int64_t first, int64_t end, ulna_cpu_thread thread) {
    (void)thread;
    job *j = context;
    for (int64_t part = first; part < end; part++)
        j->found_before[part + 1] = ulna_count_nonzero(
            j->x, part * j->part_size, ulna_min((part + 1) * j->part_size, j->count));
}

/* Brings each coordinate back into its axis, by carrying to the one before. */
static void carry(int64_t *coordinates, const ulna_shape *shape) {
    for (int axis = shape->rank - 1; axis > 0 && coordinates[axis] >= shape->dims[axis]; axis--) {
        coordinates[axis - 1] += coordinates[axis] / shape->dims[axis];
        coordinates[axis] %= shape->dims[axis];
    }
}

static void list_parts(void *context, int64_t first_part, int64_t end_part,
                       ulna_cpu_thread thread) {
    (void)thread;
    const job *j = context;
    const ulna_index_list y = ulna_index_list_of(j->y);
    const int last = j->x->shape.rank - 1;
    const int64_t end = ulna_min(end_part * j->part_size, j->count);
    const int64_t row_length = j->x->shape.dims[last];
    int64_t coordinates[ULNA_MAX_RANK] = {0}, row_start = 0;
    uint16_t places[ULNA_FLAG_CHUNK] = {0};
    int64_t written = j->found_before[first_part] * (last + 1);
    for (int64_t first = first_part * j->part_size; first < end; first += ULNA_FLAG_CHUNK) {
        const int count = (int)ulna_min(end - first, ULNA_FLAG_CHUNK);
        uint8_t flags[ULNA_FLAG_CHUNK];
        if (ulna_flag_nonzero(j->x, first, count, flags) == 0)
            continue;
        /* This has no branch on the data, which could not be predicted. */
        int found = 0;
        for (int i = 0; i < count; found += flags[i++])
            places[found] = (uint16_t)i;
        for (int i = 0; i < found; i++) {
            const int64_t place = first + places[i];
            if (place - row_start >= row_length) {
                coordinates[last] = place - row_start;
                carry(coordinates, &j->x->shape);
                row_start = place - coordinates[last];
            }
            for (int axis = 0; axis < last; axis++)
                ulna_store_index(y, written++, coordinates[axis]);
            ulna_store_index(y, written++, place - row_start);
        }
    }
}

static ulna_status run(ulna_step_call *call) {
    job j = {.x = call->inputs[0], .y = call->outputs[0]};
    j.count = ulna_shape_count(&j.x->shape);
    const double cycles = (double)j.count * CYCLES_PER_ELEMENT;
    j.part_size = ulna_divide_up(j.count, ulna_min(ulna_cpu_shares_for(call, cycles), MOST_PARTS));
    const int64_t parts = ulna_divide_up(j.count, j.part_size);
    ulna_cpu_run_ranges(call, parts - 1, (double)j.count * ULNA_REDUCING_CYCLES, count_parts, &j);
    for (int64_t part = 1; part < parts; part++)
        j.found_before[part] += j.found_before[part - 1];
    ulna_cpu_run_ranges(call, parts, cycles, list_parts, &j);
    return ULNA_OK;
}

ulna_status ulna_cpu_match_nonzero(ulna_cpu_compiler *compiler, const ulna_node *node) {
    if (!ulna_has_whole_bytes(node->outputs[0]))
        return ULNA_OK;
    ulna_step_desc step = {.kernel = "nonzero", .run = run};
    return ulna_cpu_add_node_step(compiler, node, step, &node->op, sizeof node->op);
}
