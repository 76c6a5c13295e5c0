/* Sums, means, maxima and minima over any axes, as passes that each shorten one run of axes. A long
 * run takes several passes, which keeps sums precise and gives threads ranges of pixels. */
#include <string.h>

#include "backends/cpu/codings.h"
#include "backends/cpu/kernels/reduce.h"
#include "backends/cpu/steps/steps.h"
#include "graph/element.h"
#include "graph/shape.h"
#include "ops/reduce/axes.h"
#include "ops/support/broadcast.h"
#include "ops/support/magnitudes.h"
#include "ops/support/operands.h"

enum {
    ROWS_PER_CHUNK = 64,       /* few enough terms for an f32 sum to stay precise */
    ELEMENTS_PER_CHUNK = 4096, /* of a contiguous run */
    CHUNK_CYCLES = 4,          /* to scale and store a result */
    COLUMN_GRAIN = 64,         /* so that threads share no cache line, even of 8-bit input */
    MAX_PASSES = 16,           /* enough for four runs of 2^64 elements in all */
};

typedef struct reduction {
    const ulna_reduce_kernels *totals;
    const ulna_coding_kernels *codings;
    const ulna_node *node;
    ulna_reduce_kind kind;
    bool is_pool; /* the axes are the spatial ones */
    ulna_coding x, y;
} reduction;

/* From [outer, length, inner] to [outer, chunks, inner]. The last chunk may be short. */
typedef struct pass {
    int64_t outer, length, inner;
    int64_t chunk, chunks;
} pass;

typedef struct schedule {
    int count;
    float terms;
    bool needs_doubles; /* in place of the passes */
    pass passes[MAX_PASSES];
} schedule;

static int64_t result_count(const pass *p) {
    return p->outer * p->chunks * p->inner;
}

static void add_passes(schedule *to, int64_t outer, int64_t length, int64_t inner) {
    do {
        int64_t chunk = ulna_clamp(length, 1, inner == 1 ? ELEMENTS_PER_CHUNK : ROWS_PER_CHUNK);
        int64_t chunks = ulna_max(ulna_divide_up(length, chunk), 1);
        to->passes[to->count++] = (pass){outer, length, inner, chunk, chunks};
        length = chunks;
    } while (length > 1);
}

/* Outer runs go first, since they are vectorized along what lies inside them. */
static void schedule_passes(schedule *p, const ulna_shape *shape, uint32_t axes) {
    int64_t outer = 1;
    for (int axis = 0; axis < shape->rank;) {
        int64_t length = 1;
        for (; axis < shape->rank && (axes >> axis & 1U || shape->dims[axis] == 1); axis++)
            length *= shape->dims[axis];
        if (length > 1)
            add_passes(p, outer, length, ulna_shape_span(shape, axis, shape->rank));
        if (axis < shape->rank)
            outer *= shape->dims[axis++];
    }
}

static ulna_status reshape(ulna_step_call *call) {
    const reduction *r = call->compiled;
    const ulna_shape *shape = &call->inputs[0]->shape;
    int64_t results = ulna_shape_count(&call->outputs[0]->shape);
    int64_t terms = ulna_shape_count(shape) / results;
    schedule *p = call->state;
    *p = (schedule){.terms = (float)terms};
    p->needs_doubles = !r->is_pool && !ulna_float_totals_suffice(r->node, terms);
    if (p->needs_doubles) {
        call->scratch_size = (size_t)results * sizeof(double);
        return ULNA_OK;
    }
    if (terms <= 1)
        add_passes(p, 1, terms, results);
    else
        schedule_passes(p, shape,
                        r->is_pool ? (1U << (shape->rank - 1)) - 2
                                   : ulna_reduction_mask(call->inputs[1], shape->rank));
    /* Passes write to two places in turn, and each writes less than the one before. */
    for (int i = 0; i < 2 && i < p->count - (r->y.type == ULNA_FLOAT32); i++)
        call->scratch_size += (size_t)result_count(&p->passes[i]) * sizeof(float);
    return ULNA_OK;
}

typedef struct job {
    const ulna_reduce_kernels *kernels;
    const pass *pass;
    ulna_reduction total; /* without its offset */
    float zero_point;
    int64_t element_size;
    void *x;
    float *y;
} job;

static void total_chunks(const job *j, const ulna_block *block, int64_t first, int64_t count,
                         ulna_even_rows x, int64_t length) {
    int64_t inner = j->pass->inner;
    ulna_reduction total = j->total;
    total.offset = -j->zero_point * (total.kind == ULNA_REDUCE_SUM ? (float)length : 1);
    if (inner == 1) {
        j->kernels->of_rows(&total, j->y + first, x, count, length);
        return;
    }
    int64_t taps[ROWS_PER_CHUNK];
    for (int64_t i = 0; i < length; i++)
        taps[i] = i * inner * j->element_size;
    const int64_t column = block->first_column;
    j->kernels->of_windows(&total, ulna_float_rows(j->y + first * inner + column, inner),
                           &(ulna_windows){ulna_even_rows_at(x, column * j->element_size), count,
                                           taps, length, block->end_column - column});
}

/* The block's rows are chunks, and its columns run along `inner`. Chunks that are alike and evenly
 * spaced go to the kernel together. */
static void run_chunks(void *context, const ulna_block *block, ulna_cpu_thread thread) {
    (void)thread;
    const job *j = context;
    const pass *p = j->pass;
    int64_t row_size = p->inner * j->element_size;
    bool is_even = p->length == p->chunks * p->chunk;
    for (int64_t first = block->first_row, end = block->end_row, count; first < end;
         first += count) {
        int64_t outer = first / p->chunks, chunk = first % p->chunks;
        count = is_even ? end - first : ulna_clamp(p->chunks - 1 - chunk, 1, end - first);
        ulna_even_rows x = {j->x, p->chunk * row_size};
        total_chunks(j, block, first, count,
                     ulna_even_rows_at(x, (outer * p->length + chunk * p->chunk) * row_size),
                     ulna_min(p->chunk, p->length - chunk * p->chunk));
    }
}

/* For quantized sums that are so large that f32 could be more than 1 LSB out. */
static void sum_in_doubles(const ulna_step_call *call) {
    const ulna_value *x = call->inputs[0], *y = call->outputs[0];
    const int64_t results = ulna_shape_count(&y->shape);
    double *sums = memset(call->scratch, 0, (size_t)results * sizeof(double));
    const ulna_shape kept =
        ulna_shape_without(&x->shape, ulna_reduction_mask(call->inputs[1], x->shape.rank), true);
    ulna_walk walk = {.shape = x->shape, .strides = {ulna_broadcast_strides(&kept, kept.rank)}};
    ULNA_FOR_EACH_POSITION (i, &walk)
        sums[walk.offsets[0]] += ulna_value_get(x, i);
    for (int64_t i = 0; i < results; i++)
        ulna_value_set(y, i, sums[i]);
}

static ulna_status run(ulna_step_call *call) {
    const reduction *r = call->compiled;
    const schedule *p = call->state;
    if (p->needs_doubles) {
        sum_in_doubles(call);
        return ULNA_OK;
    }
    void *output = call->outputs[0]->data;
    bool is_mean = r->kind == ULNA_REDUCE_MEAN;
    job j = {
        .kernels = r->totals,
        .total = {is_mean ? ULNA_REDUCE_SUM : r->kind, r->x.type, .factor = r->x.scale},
        .zero_point = r->x.zero_point,
        .element_size = r->x.size,
        .x = call->inputs[0]->data,
    };
    for (int i = 0; i < p->count; i++) {
        bool is_last = i + 1 == p->count;
        j.pass = &p->passes[i];
        j.y = is_last && r->y.type == ULNA_FLOAT32
                  ? output
                  : (float *)call->scratch + i % 2 * result_count(p->passes);
        if (is_last && is_mean)
            j.total.factor /= p->terms;
        const int64_t chunks = j.pass->outer * j.pass->chunks;
        const double cycles =
            (double)chunks * CHUNK_CYCLES +
            (double)(j.pass->outer * j.pass->length * j.pass->inner) * ULNA_REDUCING_CYCLES;
        ulna_cpu_run_blocks(call, chunks, j.pass->inner, COLUMN_GRAIN, cycles, run_chunks, &j);
        j = (job){r->totals, j.pass, {j.total.kind, ULNA_FLOAT32, 0, 1}, 0, sizeof(float),
                  j.y,       NULL};
    }
    if (j.x != output)
        r->codings->encode(&r->y, (ulna_even_rows){output, 0}, j.x, 1,
                           result_count(&p->passes[p->count - 1]));
    return ULNA_OK;
}

ulna_status ulna_cpu_match_reduce(ulna_cpu_compiler *compiler, const ulna_node *node) {
    reduction r = {
        .totals = compiler->cpu->kernels.reduce,
        .codings = compiler->cpu->kernels.coding,
        .node = node,
        .is_pool = node->op == ULNA_OP_POOL,
        .x = ulna_coding_of(node->inputs[0]),
        .y = ulna_coding_of(node->outputs[0]),
    };
    if (r.is_pool)
        r.kind = ((const ulna_pool_attrs *)node->attrs)->kind == ULNA_POOL_MAX ? ULNA_REDUCE_MAX
                                                                               : ULNA_REDUCE_MEAN;
    else
        r.kind = ((const ulna_reduce_attrs *)node->attrs)->kind;
    if (r.kind == ULNA_REDUCE_PRODUCT || !ulna_holds_reals(node->inputs[0]) ||
        !ulna_holds_reals(node->outputs[0]))
        return r.is_pool ? ULNA_OK : ulna_cpu_match_typed_reduce(compiler, node);
    ulna_step_desc step = {
        .kernel = "reduce",
        .state_size = sizeof(schedule),
        .reshape = reshape,
        .run = run,
    };
    return ulna_cpu_add_node_step(compiler, node, step, &r, sizeof r);
}
