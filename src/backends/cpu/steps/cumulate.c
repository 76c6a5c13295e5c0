/* Running sums and products. As in the reference, the totals are 64 bits wide. */
#include <string.h>

#include "backends/cpu/codings.h"
#include "backends/cpu/kernels/typed.h"
#include "backends/cpu/steps/steps.h"
#include "ops/support/number.h"
#include "ops/support/operands.h"
#include "ops/support/walk.h"

enum {
    TILE_LENGTH = ULNA_TYPED_TILE_SIZE / sizeof(ulna_number),
    FEWEST_VECTOR_LINES = 16, /* fewer side by side are quicker one by one */
    COLUMN_GRAIN = 64,        /* so that threads share no cache line */
    CYCLES_PER_ELEMENT = 2,
};

typedef struct scan {
    const ulna_typed_kernels *kernels;
    ulna_cumulate_attrs attrs;
    ulna_type type, total_type;
    ulna_binary_kind operation;
    ulna_number identity;
} scan;

static void widen(const ulna_step_call *call, ulna_number *terms, int64_t first, int64_t count) {
    const scan *s = call->compiled;
    const char *x = call->inputs[0]->data;
    s->kernels->cast(s->total_type, terms, s->type, x + first * ulna_element_size(s->type), count);
}

static void store(const ulna_step_call *call, const ulna_number *totals, int64_t first,
                  int64_t count) {
    const scan *s = call->compiled;
    char *y = call->outputs[0]->data;
    s->kernels->cast(s->type, y + first * ulna_element_size(s->type), s->total_type, totals, count);
}

/* Replaces terms that lie `stride` apart with running totals, and gives the last. */
static inline ulna_number scan_line(const scan *s, ulna_number total, ulna_number *terms,
                                    int64_t count, int64_t stride) {
    const bool exclusive = s->attrs.exclusive;
#define SCAN(type, field, operator)                                                                \
    do {                                                                                           \
        type running = total.field;                                                                \
        for (int64_t i = 0; i < count; i++) {                                                      \
            const type previous = running;                                                         \
            running = running operator terms[i * stride].field;                                    \
            terms[i * stride].field = exclusive ? previous : running;                              \
        }                                                                                          \
        total.field = running;                                                                     \
    } while (0)
    if (s->total_type == ULNA_FLOAT64 && s->attrs.product)
        SCAN(double, real, *);
    else if (s->total_type == ULNA_FLOAT64)
        SCAN(double, real, +);
    else if (s->attrs.product)
        SCAN(uint64_t, bits, *);
    else
        SCAN(uint64_t, bits, +);
    return total;
}

/* All the lines that start side by side at `first`, a tile of them at a time. */
static void scan_few_lines(const ulna_step_call *call, int64_t first) {
    const scan *s = call->compiled;
    const ulna_lines *lines = call->state;
    const int64_t width = lines->stride;
    ulna_number totals[FEWEST_VECTOR_LINES], terms[TILE_LENGTH];
    for (int64_t done = 0, rows; done < lines->length; done += rows) {
        rows = ulna_min(TILE_LENGTH / width, lines->length - done);
        const int64_t at = first + (s->attrs.reverse ? lines->length - done - rows : done) * width;
        ulna_number *start = terms + (s->attrs.reverse ? (rows - 1) * width : 0);
        widen(call, terms, at, rows * width);
        for (int64_t i = 0; i < width; i++)
            totals[i] = scan_line(s, done ? totals[i] : s->identity, start + i, rows,
                                  s->attrs.reverse ? -width : width);
        store(call, terms, at, rows * width);
    }
}

/* Where each group of lines that lie side by side is small, a tile holds several whole groups. */
static void scan_short_lines(const ulna_step_call *call, int64_t first, int64_t end) {
    const scan *s = call->compiled;
    const ulna_lines *lines = call->state;
    const int64_t width = lines->stride, group = lines->length * width;
    ulna_number terms[TILE_LENGTH];
    ulna_number *start = terms + (s->attrs.reverse ? group - width : 0);
    for (int64_t count; first < end; first += count) {
        count = ulna_min(TILE_LENGTH / group * group, end - first);
        widen(call, terms, first, count);
        for (int64_t at = 0; at < count; at += group)
            for (int64_t i = 0; i < width; i++)
                scan_line(s, s->identity, start + at + i, lines->length,
                          s->attrs.reverse ? -width : width);
        store(call, terms, first, count);
    }
}

/* Up to a tile of lines that lie side by side, each in a SIMD lane. */
static void scan_many_lines(const ulna_step_call *call, int64_t first, int64_t count) {
    const scan *s = call->compiled;
    const ulna_lines *lines = call->state;
    ulna_number totals[TILE_LENGTH], terms[TILE_LENGTH];
    for (int64_t i = 0; i < count; i++)
        totals[i] = s->identity;
    for (int64_t i = 0; i < lines->length; i++) {
        const int64_t at = first + (s->attrs.reverse ? lines->length - 1 - i : i) * lines->stride;
        widen(call, terms, at, count);
        if (s->attrs.exclusive)
            store(call, totals, at, count);
        s->kernels->binary(s->operation, s->total_type, totals, totals, terms, count);
        if (!s->attrs.exclusive)
            store(call, totals, at, count);
    }
}

/* Where the output's type loses nothing, each row of totals is made from the one before. */
static void scan_in_output(const ulna_step_call *call, int64_t first, int64_t count) {
    const scan *s = call->compiled;
    const ulna_lines *lines = call->state;
    const int64_t size = ulna_element_size(s->type);
    const int64_t start = first + (s->attrs.reverse ? (lines->length - 1) * lines->stride : 0);
    const int64_t stride = (s->attrs.reverse ? -size : size) * lines->stride;
    const char *x = (const char *)call->inputs[0]->data + start * size;
    char *y = (char *)call->outputs[0]->data + start * size;
    memcpy(y, x, (size_t)(count * size));
    for (int64_t i = 1; i < lines->length; i++)
        s->kernels->binary(s->operation, s->type, y + i * stride, y + (i - 1) * stride,
                           x + i * stride, count);
}

static void run_block(void *context, const ulna_block *block, ulna_cpu_thread thread) {
    (void)thread;
    const ulna_step_call *call = context;
    const scan *s = call->compiled;
    const ulna_lines *lines = call->state;
    const int64_t group = lines->length * lines->stride;
    if (lines->stride < FEWEST_VECTOR_LINES && group <= TILE_LENGTH) {
        scan_short_lines(call, block->first_row * group, block->end_row * group);
        return;
    }
    for (int64_t outer = block->first_row; outer < block->end_row; outer++) {
        const int64_t first = outer * group;
        if (lines->stride < FEWEST_VECTOR_LINES)
            scan_few_lines(call, first);
        else if (!s->attrs.exclusive && s->type != ULNA_FLOAT32 && s->type != ULNA_BOOL)
            scan_in_output(call, first + block->first_column,
                           block->end_column - block->first_column);
        else
            for (int64_t i = block->first_column; i < block->end_column; i += TILE_LENGTH)
                scan_many_lines(call, first + i, ulna_min(TILE_LENGTH, block->end_column - i));
    }
}

static ulna_status reshape(ulna_step_call *call) {
    const ulna_shape *shape = &call->inputs[0]->shape;
    const int axis = ulna_axis_operand(call->inputs[1], shape->rank);
    *(ulna_lines *)call->state = ulna_lines_of(shape, axis, axis);
    return ULNA_OK;
}

static ulna_status run(ulna_step_call *call) {
    const ulna_lines *lines = call->state;
    ulna_cpu_run_blocks(call, lines->count / lines->stride, lines->stride, COLUMN_GRAIN,
                        (double)(lines->count * lines->length) * CYCLES_PER_ELEMENT, run_block,
                        call);
    return ULNA_OK;
}

ulna_status ulna_cpu_match_cumulate(ulna_cpu_compiler *compiler, const ulna_node *node) {
    const ulna_tensor *x = node->inputs[0];
    if (!ulna_is_native(x) || !ulna_codings_match(x, node->outputs[0]))
        return ULNA_OK;
    scan s = {compiler->cpu->kernels.typed, *(const ulna_cumulate_attrs *)node->attrs, x->type,
              .total_type = ulna_widest_type(x->type)};
    s.operation = s.attrs.product ? ULNA_BINARY_MUL : ULNA_BINARY_ADD;
    s.identity = ulna_number_from(
        ulna_type_is_float(x->type) ? ULNA_DOMAIN_REAL : ULNA_DOMAIN_SIGNED, s.attrs.product != 0);
    const ulna_step_desc step = {
        .kernel = "cumulate",
        .state_size = sizeof(ulna_lines),
        .reshape = reshape,
        .run = run,
    };
    return ulna_cpu_add_node_step(compiler, node, step, &s, sizeof s);
}
