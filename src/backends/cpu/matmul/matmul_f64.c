/* MATMUL of f64. A task is a band of one left matrix's rows, with one panel of the right one. */
#include "backends/cpu/kernels/matmul_f64.h"

#include <string.h>

#include "backends/cpu/matmul/matmul.h"
#include "backends/cpu/matmul/operands.h"
#include "graph/element.h"

enum {
    BIAS = 2,
    BAND_ROWS = 96,        /* whole tiles, and few enough that threads can share one panel */
    MAX_UNPACKED_ROWS = 6, /* one tile reads a panel only once, so packing would gain nothing */
    MULTIPLY_ADDS_PER_CYCLE = 8,
};

typedef struct matmul {
    const ulna_matmul_f64_kernels *kernels;
    const ulna_matmul_attrs *attrs;
} matmul;

typedef struct schedule {
    ulna_matmul_operands operands;
    int64_t bands, panels;
    double cycles;
} schedule;

static ulna_status reshape(ulna_step_call *call) {
    const matmul *m = call->compiled;
    schedule *p = call->state;
    const ulna_matmul_operands *o = &p->operands;
    const int64_t count = ulna_shape_count(&call->outputs[0]->shape),
                  width = m->kernels->panel_columns;
    if (count == 0)
        return ULNA_OK;
    ULNA_TRY(ulna_arrange_matmul(&p->operands, m->attrs, call));
    const int64_t depth = o->left.matrix.depth;
    p->bands = ulna_divide_up(o->rows, BAND_ROWS);
    p->panels = ulna_divide_up(o->columns, width);
    p->cycles = (double)count * (double)(depth + 1) / MULTIPLY_ADDS_PER_CYCLE;
    /* The initial sums, and a panel. */
    ulna_cpu_ask_scratch(call, p->cycles, (1 + depth) * width * (int64_t)sizeof(double));
    return ULNA_OK;
}

static ulna_even_rows pack_panel(const ulna_matrix_part *part, int64_t width, double *packed) {
    const char *source = part->data;
    const size_t size = sizeof *packed;
    if (part->columns < width)
        memset(packed, 0, (size_t)(part->depth * width) * size);
    for (int64_t k = 0; k < part->depth; k++) {
        if (!part->is_transposed)
            memcpy(packed + k * width, source + k * part->stride, (size_t)part->columns * size);
        for (int64_t i = 0; part->is_transposed && i < part->columns; i++)
            memcpy(packed + k * width + i, source + i * part->stride + k * (int64_t)size, size);
    }
    return (ulna_even_rows){packed, width * (int64_t)size};
}

/* Tasks go down the bands first, so that neighbours share a packed panel. */
static void run_tasks(void *context, int64_t first, int64_t end, ulna_cpu_thread thread) {
    const ulna_step_call *call = context;
    const matmul *m = call->compiled;
    const schedule *p = call->state;
    const ulna_matmul_operands *o = &p->operands;
    const int64_t width = m->kernels->panel_columns, size = sizeof(double);
    double *start = thread.scratch;
    ulna_f64_job job = {.start = start, .depth = o->left.matrix.depth};
    for (int64_t task = first; task < end; task++) {
        const int64_t row = task % p->bands * BAND_ROWS,
                      column = task / p->bands % p->panels * width;
        const int64_t pair = task / p->bands / p->panels;
        if (task == first || row == 0) {
            const ulna_matrix_part right = ulna_matmul_part(o, &o->right, pair, column, width);
            const bool is_in_place =
                o->rows <= MAX_UNPACKED_ROWS && !right.is_transposed && right.columns == width;
            job.panel = is_in_place ? (ulna_even_rows){(void *)right.data, right.stride}
                                    : pack_panel(&right, width, start + width);
            job.columns = right.columns;
            memset(start, 0, (size_t)(width * size));
            if (call->inputs[BIAS])
                ulna_value_get_many(call->inputs[BIAS], column, 1, right.columns, start);
        }
        const ulna_matrix_part left = ulna_matmul_part(o, &o->left, pair, row, BAND_ROWS);
        job.left = left.data;
        job.rows = left.columns;
        job.row_stride = left.is_transposed ? left.stride : size;
        job.depth_stride = left.is_transposed ? size : left.stride;
        job.output = (ulna_even_rows){(double *)call->outputs[0]->data +
                                          (pair * o->rows + row) * o->columns + column,
                                      o->columns * size};
        m->kernels->multiply(&job);
    }
}

static ulna_status run(ulna_step_call *call) {
    const schedule *p = call->state;
    ulna_cpu_run_ranges(call, ulna_shape_count(&p->operands.batch) * p->panels * p->bands,
                        p->cycles, run_tasks, call);
    return ULNA_OK;
}

ulna_status ulna_cpu_match_matmul_f64(ulna_cpu_compiler *compiler, const ulna_node *node) {
    const matmul m = {compiler->cpu->kernels.matmul_f64, node->attrs};
    if (m.attrs->dynamic_range != ULNA_DYNAMIC_NONE || node->inputs[0]->type != ULNA_FLOAT64 ||
        node->inputs[1]->type != ULNA_FLOAT64 || node->outputs[0]->type != ULNA_FLOAT64)
        return ULNA_OK;
    const ulna_step_desc step = {
        .kernel = "matmul_f64", .state_size = sizeof(schedule), .reshape = reshape, .run = run};
    return ulna_cpu_add_node_step(compiler, node, step, &m, sizeof m);
}
