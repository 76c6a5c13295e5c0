/* Pooling, row by row of the output. */
#include <math.h>

#include "backends/cpu/codings.h"
#include "backends/cpu/gemm/workspace.h"
#include "backends/cpu/kernels/copy.h"
#include "backends/cpu/kernels/reduce.h"
#include "backends/cpu/steps/steps.h"
#include "graph/shape.h"
#include "ops/support/magnitudes.h"
#include "ops/window/geometry.h"

enum {
    DEPTH,
    HEIGHT,
    WIDTH,
};

enum {
    /* Windows that are alike go to the kernel together, up to so many. */
    MOST_ALIKE = 1024,
    /* A row that reads more numbers goes in parts, between which a run can be interrupted. */
    MOST_LOADS = 1 << 24,
    /* Windows whose totals lie no more bytes apart are made as one run, with all that lies between
     * them, since each alone would fill little of a vector. There must be enough to repay a copy.
     */
    NARROW_STRIDE = 32,
    FEWEST_NARROW_WINDOWS = 8,
    SEPARATING_GAIN = 2, /* in loads, that repays pooling down the image first and then across */
    ROW_CYCLES = 100,    /* for listing the taps of its windows */
    PIXEL_GRAIN = 16,    /* threads that share a row take multiples of this, for the same reason */
};

typedef struct pool {
    const ulna_kernel_set *kernels;
    const ulna_node *node;
    ulna_pool_kind kind;
    bool counts_padding;
    bool keeps_type; /* it picks stored values, where the others compute in float32 */
    ulna_coding x, y;
} pool;

/* The part of one output's window that lies on the image, along one axis. */
typedef struct span {
    int64_t first, count;
    int64_t divisor;
    int64_t alike; /* outputs from this one on whose spans differ only by the stride */
} span;

typedef struct schedule {
    ulna_window_geometry geometry;
    const span *spans[3];
    int64_t max_taps;
    bool is_separable;
    /* Where a thread's scratch memory has room for these, in bytes after its taps. */
    int64_t unencoded, narrow_run, column_totals;
} schedule;

static double window_loads(const schedule *scheduled) {
    return (double)scheduled->max_taps * (double)scheduled->geometry.input_channels;
}

static double row_loads(const schedule *scheduled) {
    return window_loads(scheduled) * (double)scheduled->geometry.axes[WIDTH].output;
}

/* Of one channel's total. */
static int64_t total_size(const pool *p) {
    return p->keeps_type ? p->x.size : (int64_t)sizeof(float);
}

static bool needs_encoding(const pool *p) {
    return !p->keeps_type && p->y.type != ULNA_FLOAT32;
}

static ulna_window_geometry geometry_of(const ulna_node *node, const ulna_shape *x,
                                        const ulna_shape *y) {
    return ulna_window_geometry_of(node, x, NULL, y);
}

static int64_t row_count(const ulna_window_geometry *g) {
    return g->batch * g->axes[DEPTH].output * g->axes[HEIGHT].output;
}

static double cycles_of(const ulna_step_call *call) {
    const pool *p = call->compiled;
    const schedule *scheduled = call->state;
    const double load_cycles = ULNA_REDUCING_CYCLES * (double)total_size(p) / sizeof(float);
    return (double)row_count(&scheduled->geometry) *
           (row_loads(scheduled) * load_cycles + ROW_CYCLES);
}

static ulna_status reshape(ulna_step_call *call) {
    const pool *p = call->compiled;
    schedule *to = call->state;
    const ulna_window_geometry *g = &to->geometry;
    to->geometry = geometry_of(p->node, &call->inputs[0]->shape, &call->outputs[0]->shape);
    to->max_taps = 1;
    for (int i = 0; i < 3; i++) {
        call->table_size += (size_t)g->axes[i].output * sizeof(span);
        to->max_taps *= ulna_min(g->axes[i].size, g->axes[i].input);
    }
    const ulna_window_axis *across = &g->axes[WIDTH];
    const int64_t pixel_size = g->input_channels * total_size(p);
    const double row_taps = (double)ulna_max(ulna_min(across->size, across->input), 1);
    const double separate_loads =
        (double)across->input * (double)to->max_taps / row_taps + (double)across->output * row_taps;
    to->is_separable =
        p->kind != ULNA_POOL_L2 && across->input > 0 &&
        SEPARATING_GAIN * separate_loads < (double)across->output * (double)to->max_taps;
    int64_t used = to->max_taps * (int64_t)sizeof(int64_t);
    to->unencoded = ulna_reserve_part(&used, needs_encoding(p) ? across->output * pixel_size : 0);
    to->narrow_run = ulna_reserve_part(
        &used, pixel_size <= NARROW_STRIDE
                   ? ulna_min(ulna_max(across->input, across->output), MOST_ALIKE) * NARROW_STRIDE
                   : 0);
    to->column_totals = ulna_reserve_part(&used, to->is_separable ? across->input * pixel_size : 0);
    ulna_cpu_ask_scratch(call, cycles_of(call), used);
    return ULNA_OK;
}

static span span_of(const pool *p, const ulna_window_axis *axis, int64_t output) {
    int64_t start = output * axis->stride - axis->pad_before;
    int64_t skipped = ulna_window_taps_before(axis, start, 0);
    int64_t count = ulna_window_taps_before(axis, start, axis->input) - skipped;
    return (span){
        .first = count > 0 ? start + skipped * axis->dilation : 0,
        .count = count,
        .divisor = p->counts_padding
                       ? ulna_window_taps_before(axis, start, axis->input + axis->pad_after)
                       : count,
        .alike = 1,
    };
}

static void fill_spans(ulna_step_call *call) {
    schedule *to = call->state;
    span *spans = call->table;
    const int64_t most = (int64_t)fmin(MOST_LOADS / (window_loads(to) + 1), MOST_ALIKE);
    for (int i = 0; i < 3; i++) {
        const ulna_window_axis *axis = &to->geometry.axes[i];
        for (int64_t output = axis->output - 1; output >= 0; output--) {
            span *s = &spans[output];
            *s = span_of(call->compiled, axis, output);
            if (output + 1 < axis->output && s[1].first == s->first + axis->stride &&
                s[1].count == s->count && s[1].divisor == s->divisor && s[1].alike < most)
                s->alike += s[1].alike;
        }
        to->spans[i] = spans;
        spans += axis->output;
    }
}

/* Gives their number. */
static int64_t list_taps(const ulna_window_axis *axes, const span *const spans[3],
                         int64_t pixel_size, int64_t *taps) {
    int64_t count = 0;
    for (int64_t z = 0; z < spans[DEPTH]->count; z++) {
        for (int64_t y = 0; y < spans[HEIGHT]->count; y++) {
            int64_t row = (spans[DEPTH]->first + z * axes[DEPTH].dilation) * axes[HEIGHT].input +
                          spans[HEIGHT]->first + y * axes[HEIGHT].dilation;
            for (int64_t x = 0; x < spans[WIDTH]->count; x++)
                taps[count++] = (row * axes[WIDTH].input + x * axes[WIDTH].dilation) * pixel_size;
        }
    }
    return count;
}

/* One thread's work on one row of the output. */
typedef struct row_job {
    const pool *pool;
    const schedule *schedule;
    char *scratch;
    ulna_even_rows x; /* the pixels of the image, or else the totals of its columns */
    ulna_type type;   /* of those */
    const span *spans[3];
} row_job;

static void apply_kernel(const pool *p, const ulna_reduction *total, ulna_even_rows y,
                         const ulna_windows *windows) {
    const ulna_reduce_kernels *kernels = p->kernels->reduce;
    if (p->keeps_type)
        (total->type == ULNA_FLOAT16 ? p->kernels->f16.reduce : kernels)
            ->max_stored(total->type, y, windows);
    else
        (p->kind == ULNA_POOL_L2 ? kernels->rms_of_windows : kernels->of_windows)(total, y,
                                                                                  windows);
}

static void total_windows(const row_job *j, const ulna_reduction *total, ulna_even_rows y,
                          const ulna_windows *windows) {
    const int64_t size = total_size(j->pool),
                  spacing = windows->starts.stride / ulna_element_size(j->type);
    if (spacing * size > NARROW_STRIDE || windows->count < FEWEST_NARROW_WINDOWS ||
        windows->count > MOST_ALIKE) {
        apply_kernel(j->pool, total, y, windows);
        return;
    }
    const ulna_even_rows run = {j->scratch + j->schedule->narrow_run, spacing * size};
    ulna_windows whole = *windows;
    whole.channels += (windows->count - 1) * spacing;
    whole.count = 1;
    apply_kernel(j->pool, total, run, &whole);
    j->pool->kernels->copy->copy(y, run, windows->count, windows->channels * size);
}

static ulna_reduce_kind reduction_of(const pool *p) {
    return p->kind == ULNA_POOL_MAX ? ULNA_REDUCE_MAX : ULNA_REDUCE_SUM;
}

static const span one_tap = {.count = 1};

/* Totals each column of the rows that the windows cover, and makes those totals the job's input. */
static void total_columns(row_job *j) {
    const ulna_window_geometry *g = &j->schedule->geometry;
    const span *spans[3] = {j->spans[DEPTH], j->spans[HEIGHT], &one_tap};
    int64_t *taps = (int64_t *)j->scratch;
    const ulna_even_rows totals = {j->scratch + j->schedule->column_totals,
                                   g->input_channels * total_size(j->pool)};
    const ulna_windows columns = {j->x, g->axes[WIDTH].input, taps,
                                  list_taps(g->axes, spans, j->x.stride, taps), g->input_channels};
    total_windows(j, &(ulna_reduction){reduction_of(j->pool), j->type, 0, 1}, totals, &columns);
    j->x = totals;
    j->type = j->pool->keeps_type ? j->type : ULNA_FLOAT32;
}

static void pool_windows(const row_job *j, ulna_even_rows y, int64_t count) {
    const pool *p = j->pool;
    const ulna_window_geometry *g = &j->schedule->geometry;
    const span *const *spans = j->spans, *const across[3] = {&one_tap, &one_tap, spans[WIDTH]};
    int64_t *taps = (int64_t *)j->scratch;
    const ulna_windows windows = {
        .starts = {ulna_even_row(j->x, spans[WIDTH]->first), j->x.stride * g->axes[WIDTH].stride},
        .count = count,
        .taps = taps,
        .tap_count =
            list_taps(g->axes, j->schedule->is_separable ? across : spans, j->x.stride, taps),
        .channels = g->input_channels,
    };
    ulna_reduction total = {reduction_of(p), j->type, -p->x.zero_point, p->x.scale};
    if (p->kind != ULNA_POOL_MAX) {
        float divisor = (float)spans[DEPTH]->divisor * (float)spans[HEIGHT]->divisor *
                        (float)spans[WIDTH]->divisor;
        total.factor /= divisor > 0 ? divisor : 1;
    }
    if (p->kind == ULNA_POOL_AVERAGE)
        total.offset *= (float)(spans[DEPTH]->count * spans[HEIGHT]->count * spans[WIDTH]->count);
    else if (p->kind == ULNA_POOL_L2)
        total.factor *= p->x.scale;
    float *floats = (float *)(j->scratch + j->schedule->unencoded);
    total_windows(j, &total, needs_encoding(p) ? ulna_float_rows(floats, windows.channels) : y,
                  &windows);
    if (needs_encoding(p))
        p->kernels->coding->encode(&p->y, y, floats, count, windows.channels);
}

static void pool_block(void *context, const ulna_block *block, ulna_cpu_thread thread) {
    const ulna_step_call *call = context;
    const pool *p = call->compiled;
    const schedule *scheduled = call->state;
    const ulna_window_axis *axes = scheduled->geometry.axes;
    ulna_even_rows x = {call->inputs[0]->data, ulna_row_stride(call->inputs[0]) * p->x.size};
    ulna_even_rows y = {call->outputs[0]->data, ulna_row_stride(call->outputs[0]) * p->y.size};
    int64_t image_pixels = axes[DEPTH].input * axes[HEIGHT].input * axes[WIDTH].input;
    bool has_slow_rows = row_loads(scheduled) > MOST_LOADS;
    for (int64_t row = block->first_row; row < block->end_row; row++) {
        int64_t plane = row / axes[HEIGHT].output, image = plane / axes[DEPTH].output;
        row_job j = {p,
                     scheduled,
                     thread.scratch,
                     ulna_even_rows_at(x, image * image_pixels * x.stride),
                     p->x.type,
                     {&scheduled->spans[DEPTH][plane % axes[DEPTH].output],
                      &scheduled->spans[HEIGHT][row % axes[HEIGHT].output]}};
        if (scheduled->is_separable)
            total_columns(&j);
        for (int64_t column = block->first_column; column < block->end_column;
             column += j.spans[WIDTH]->alike) {
            if (has_slow_rows && ulna_is_interrupted(call->interruption))
                return;
            j.spans[WIDTH] = &scheduled->spans[WIDTH][column];
            pool_windows(&j, ulna_even_rows_at(y, (row * axes[WIDTH].output + column) * y.stride),
                         ulna_min(j.spans[WIDTH]->alike, block->end_column - column));
        }
    }
}

static ulna_status run(ulna_step_call *call) {
    const ulna_window_geometry *g = &((const schedule *)call->state)->geometry;
    ulna_cpu_run_blocks(call, row_count(g), g->axes[WIDTH].output, PIXEL_GRAIN, cycles_of(call),
                        pool_block, call);
    return ULNA_OK;
}

static bool is_global(const pool *p) {
    const ulna_shape *x = &p->node->inputs[0]->shape, *y = &p->node->outputs[0]->shape;
    if (!ulna_shape_is_known(x) || !ulna_shape_is_known(y))
        return false;
    ulna_window_geometry g = geometry_of(p->node, x, y);
    for (int i = 0; i < 3; i++) {
        span s = span_of(p, &g.axes[i], 0);
        if (g.axes[i].output != 1 || s.count == 0 || s.count != g.axes[i].input ||
            s.divisor != s.count)
            return false;
    }
    return true;
}

ulna_status ulna_cpu_match_pool(ulna_cpu_compiler *compiler, const ulna_node *node) {
    const ulna_pool_attrs *attrs = node->attrs;
    const ulna_tensor *x = node->inputs[0], *y = node->outputs[0];
    static const char *const names[] = {[ULNA_POOL_MAX] = "max_pool",
                                        [ULNA_POOL_AVERAGE] = "average_pool",
                                        [ULNA_POOL_L2] = "l2_pool"};
    pool p = {
        .kernels = &compiler->cpu->kernels,
        .node = node,
        .kind = attrs->kind,
        .counts_padding = attrs->count_padding,
        .keeps_type = attrs->kind == ULNA_POOL_MAX && ulna_codings_match(x, y) &&
                      (ulna_holds_ordered_8bit(x) || x->type == ULNA_FLOAT64 ||
                       (x->type == ULNA_FLOAT16 && compiler->cpu->kernels.f16.reduce)),
        .x = ulna_coding_of(x),
        .y = ulna_coding_of(y),
    };
    if (!p.keeps_type && (!ulna_holds_reals(x) || !ulna_holds_reals(y)))
        return ULNA_OK;
    if (!p.keeps_type && p.kind != ULNA_POOL_L2 && is_global(&p))
        return ulna_cpu_match_reduce(compiler, node);
    if (!ulna_float_averages_suffice(node))
        return ULNA_OK;
    ulna_step_desc step = {
        .kernel = names[p.kind],
        .strided_inputs = 1,
        .strided_outputs = 1,
        .state_size = sizeof(schedule),
        .reshape = reshape,
        .fill_table = fill_spans,
        .run = run,
    };
    return ulna_cpu_add_node_step(compiler, node, step, &p, sizeof p);
}
