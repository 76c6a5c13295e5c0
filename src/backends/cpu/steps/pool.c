/* Max and average pooling, row by row of the output. */
#include <math.h>

#include "backends/cpu/codings.h"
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
    ROW_CYCLES = 100, /* for listing the taps of its windows */
    PIXEL_GRAIN = 16, /* threads that share a row take multiples of this, for the same reason */
};

typedef struct pool {
    const ulna_reduce_kernels *totals;
    const ulna_coding_kernels *codings;
    const ulna_node *node;
    bool is_max, counts_padding;
    bool stays_8bit;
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
} schedule;

static double window_loads(const schedule *scheduled) {
    return (double)scheduled->max_taps * (double)scheduled->geometry.input_channels;
}

static double row_loads(const schedule *scheduled) {
    return window_loads(scheduled) * (double)scheduled->geometry.axes[WIDTH].output;
}

static bool needs_encoding(const pool *p) {
    return !p->stays_8bit && p->y.type != ULNA_FLOAT32;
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
    /* A vector holds four times as many 8-bit elements as floats. */
    const double load_cycles = ULNA_REDUCING_CYCLES / (p->stays_8bit ? 4 : 1);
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
    int64_t floats = needs_encoding(p) ? g->axes[WIDTH].output * g->input_channels : 0;
    ulna_cpu_ask_scratch(call, cycles_of(call),
                         to->max_taps * (int64_t)sizeof(int64_t) + floats * (int64_t)sizeof(float));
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

static void pool_windows(const pool *p, ulna_even_rows y, const ulna_windows *windows,
                         const span *const spans[3], float *floats) {
    if (p->stays_8bit) {
        p->totals->max_8bit(p->x.type, y, windows);
        return;
    }
    ulna_reduction total = {ULNA_REDUCE_MAX, p->x.type, -p->x.zero_point, p->x.scale};
    if (!p->is_max) {
        float divisor = (float)spans[DEPTH]->divisor * (float)spans[HEIGHT]->divisor *
                        (float)spans[WIDTH]->divisor;
        total.kind = ULNA_REDUCE_SUM;
        total.offset *= (float)windows->tap_count;
        total.factor /= divisor > 0 ? divisor : 1;
    }
    p->totals->of_windows(
        &total, needs_encoding(p) ? ulna_float_rows(floats, windows->channels) : y, windows);
    if (needs_encoding(p))
        p->codings->encode(&p->y, y, floats, windows->count, windows->channels);
}

static void pool_block(void *context, const ulna_block *block, ulna_cpu_thread thread) {
    const ulna_step_call *call = context;
    const pool *p = call->compiled;
    const schedule *scheduled = call->state;
    const ulna_window_axis *axes = scheduled->geometry.axes;
    ulna_even_rows x = {call->inputs[0]->data, ulna_row_stride(call->inputs[0]) * p->x.size};
    ulna_even_rows y = {call->outputs[0]->data, ulna_row_stride(call->outputs[0]) * p->y.size};
    int64_t image_pixels = axes[DEPTH].input * axes[HEIGHT].input * axes[WIDTH].input;
    int64_t *taps = thread.scratch;
    bool has_slow_rows = row_loads(scheduled) > MOST_LOADS;
    for (int64_t row = block->first_row; row < block->end_row; row++) {
        int64_t plane = row / axes[HEIGHT].output, image = plane / axes[DEPTH].output;
        const span *spans[3] = {&scheduled->spans[DEPTH][plane % axes[DEPTH].output],
                                &scheduled->spans[HEIGHT][row % axes[HEIGHT].output]};
        for (int64_t column = block->first_column; column < block->end_column;
             column += spans[WIDTH]->alike) {
            if (has_slow_rows && ulna_is_interrupted(call->interruption))
                return;
            spans[WIDTH] = &scheduled->spans[WIDTH][column];
            ulna_windows windows = {
                .starts = {ulna_even_row(x, image * image_pixels + spans[WIDTH]->first),
                           x.stride * axes[WIDTH].stride},
                .count = ulna_min(spans[WIDTH]->alike, block->end_column - column),
                .taps = taps,
                .tap_count = list_taps(axes, spans, x.stride, taps),
                .channels = scheduled->geometry.input_channels,
            };
            pool_windows(p, ulna_even_rows_at(y, (row * axes[WIDTH].output + column) * y.stride),
                         &windows, spans, (float *)(taps + scheduled->max_taps));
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
    pool p = {
        .totals = compiler->cpu->kernels.reduce,
        .codings = compiler->cpu->kernels.coding,
        .node = node,
        .is_max = attrs->kind == ULNA_POOL_MAX,
        .counts_padding = attrs->count_padding,
        .stays_8bit =
            attrs->kind == ULNA_POOL_MAX && ulna_holds_ordered_8bit(x) && ulna_codings_match(x, y),
        .x = ulna_coding_of(x),
        .y = ulna_coding_of(y),
    };
    if (!p.stays_8bit &&
        (attrs->kind == ULNA_POOL_L2 || !ulna_holds_reals(x) || !ulna_holds_reals(y)))
        return ULNA_OK;
    if (!p.stays_8bit && is_global(&p))
        return ulna_cpu_match_reduce(compiler, node);
    if (!ulna_float_averages_suffice(node))
        return ULNA_OK;
    ulna_step_desc step = {
        .kernel = p.is_max ? "max_pool" : "average_pool",
        .strided_inputs = 1,
        .strided_outputs = 1,
        .state_size = sizeof(schedule),
        .reshape = reshape,
        .fill_table = fill_spans,
        .run = run,
    };
    return ulna_cpu_add_node_step(compiler, node, step, &p, sizeof p);
}
